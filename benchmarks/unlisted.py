"""How often a given term whose entity was removed is NIL: `python -m benchmarks.unlisted FOLDER`.

A tenth of the entities in a catalogue's `dev.jsonl` are left out of it, in five random draws.
"""

from pathlib import Path
from random import Random
from statistics import mean

import spacy
import typer

from spacy_bertentity import add_entities, remove_entities
from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.kb import NIL

_DRAWS = 5


def main(folder: Path) -> None:
    nlp = spacy.blank("en")
    linker = nlp.add_pipe("bert_entity_linker")
    examples = read_examples(folder / "dev.jsonl", nlp)
    gold = [span.kb_id_ for example in examples for span in gold_spans(example.reference)]
    listed, unlisted = [], []
    for seed in range(_DRAWS):
        add_entities(nlp, next(folder.glob("entities.*")), replace=True)
        ids = sorted({kb_id for kb_id in gold if kb_id in linker.kb.entities})
        removed = Random(seed).sample(ids, len(ids) // 10)
        remove_entities(nlp, removed)
        answers = (x.settled for in_doc in linker.answer_gold_mentions(examples) for x in in_doc)
        for kb_id, answer in zip(gold, answers, strict=True):
            if kb_id in removed:
                unlisted.append(answer == NIL)
            elif kb_id in ids:
                listed.append(answer == kb_id)
    print(f"Removed entities: {mean(unlisted):.1%} NIL. The others: {mean(listed):.1%} right.")


if __name__ == "__main__":
    typer.run(main)
