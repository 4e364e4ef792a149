"""How soon `kb.search` answers: `python benchmarks/browsing.py DATA/places/entities.jsonl.bz2`.

Each query is a random entity's name with one letter left out.

The first search builds the index, and is timed apart.
"""

from pathlib import Path
from random import Random
from time import perf_counter

import numpy as np
import spacy
import typer

from spacy_bertentity import get_kb
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.changes import with_entries
from spacy_bertentity.readers.entities import read_entries


def main(entities: Path, queries: int = 1000, k: int = 5) -> None:
    nlp, entries = spacy.blank("en"), read_entries(entities)
    # The search needs no encoder, and so none of the rest that `add_entities` does.
    linker = nlp.add_pipe("bert_entity_linker")
    linker.kb = with_entries(KnowledgeBase.from_entities([]), entries).kb
    kb, random, start = get_kb(nlp), Random(0), perf_counter()
    kb.search("first")
    print(f"The first search of {len(kb):,} entities takes {perf_counter() - start:.1f} s.")
    seconds, n_found = [], 0
    for entry in random.choices(entries, k=queries):
        name = entry.entity.name
        gap, start = random.randrange(len(name)), perf_counter()
        found = kb.search(name[:gap] + name[gap + 1 :], k)
        seconds.append(perf_counter() - start)
        n_found += any(kb[kb_id].name == name for kb_id, _ in found)
    middle, slow, slowest = 1000 * np.quantile(seconds, [0.5, 0.99, 1])
    print(
        f"Later ones take {middle:.1f} ms, 99% at most {slow:.1f}, and the slowest {slowest:.1f}."
    )
    print(f"The name is among the best {k} for {n_found / queries:.1%}.")


if __name__ == "__main__":
    typer.run(main)
