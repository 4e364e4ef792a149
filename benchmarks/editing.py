"""How long adding or removing one entity takes: `python benchmarks/editing.py PIPELINE`.

Six entities are added and removed, one at a time. A sentence shows whether each is linked once it
is added, and is no candidate once it is removed.
"""

import sys
from statistics import median
from time import perf_counter

import spacy

from spacy_bertentity import add_entities, remove_entities

NAMES = ["Zorblax", "Kestrel K2", "Ana Quillfeather", "blue widget", "ACME-9000", "Port Vael"]

nlp = spacy.load(sys.argv[1])
print({name: len(pipe.kb.entities) for name, pipe in nlp.pipeline}, "entities")
seconds: dict[str, list[float]] = {"Adding": [], "Removing": []}
linked = returned = 0
for number, name in enumerate(NAMES):
    kb_id, text = f"new-{number}", f"Reporters in London asked about {name} on Monday."
    start = perf_counter()
    add_entities(nlp, [{"id": kb_id, "name": name, "description": "Something new."}])
    seconds["Adding"].append(perf_counter() - start)
    linked += (name, kb_id) in [(ent.text, ent.kb_id_) for ent in nlp(text).ents]
    start = perf_counter()
    remove_entities(nlp, [kb_id])
    seconds["Removing"].append(perf_counter() - start)
    doc = nlp(text)
    returned += any(kb_id in dict(span._.link_candidates) for span in doc.spans["links"])
for action, times in seconds.items():
    print(f"{action}: median {median(times):.2f} s, slowest {max(times):.2f} s")
print(f"Of {len(NAMES)}: {linked} detected and linked, {returned} returned after removal")
