"""How well the components choose among the senses of everyday words, and reject unlisted ones.

    python -m benchmarks.senses DATA/senses [--reranker TRAINED_PIPELINE]

`fit` reads every other sentence without its span, and the others are scored. In the skewed set,
about 95% of a word's sentences have its first sense.
"""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import mean
from time import perf_counter

import spacy
import srsly
from spacy.language import Language
from spacy.training import Example

from spacy_bertentity import add_entities
from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.entities import read_entries
from spacy_bertentity.training.fit import FitSettings, fit_pipeline, new_pipeline

LINKER, RERANKER = "bert_entity_linker", "mpr_reranker"
_RARE_SHARE = 0.035  # of the other senses' sentences that stay in the skewed set


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reranker", help="a pipeline with one that was trained on other entities")
    arguments = parser.parse_args()
    path, nlp = arguments.folder / "entities.jsonl", new_pipeline(FitSettings())
    if arguments.reranker:
        nlp.remove_pipe(RERANKER)
        nlp.add_pipe(RERANKER, source=spacy.load(arguments.reranker))
    entities, examples = [*srsly.read_jsonl(path)], read_examples(path.with_name("dev.jsonl"), nlp)
    print(f"{'':34}{'The linker':>22}{'Both':>22}")
    add_entities(nlp, [entity for entity in entities if _is_first(entity["id"])], replace=True)
    _print("First senses only: linked / NIL", nlp, examples)
    add_entities(nlp, entities, replace=True)
    _print("All senses", nlp, examples)
    random = Random(0)
    skewed = [x for x in examples if _is_first(_gold(x)) or random.random() < _RARE_SHARE]
    for title, chosen in ("Half", examples), ("Half of the skewed set", skewed):
        _print(title, nlp, chosen[1::2])
        fitted = new_pipeline(FitSettings())
        fit_pipeline(read_entries(path), [x.text for x in chosen[::2]], [], fitted, seed=0)
        _print("  after fit", fitted, chosen[1::2])


def _print(title: str, nlp: Language, examples: Sequence[Example]) -> None:
    cells, known = [], nlp.get_pipe(LINKER).kb.entities
    for names in [LINKER], [LINKER, RERANKER]:
        with nlp.select_pipes(enable=names):
            start, ids = perf_counter(), _linked_ids(nlp, examples)
        cost = f"{1000 * (perf_counter() - start) / len(examples):.1f} ms"
        pairs = [*zip(map(_gold, examples), ids, strict=True)]
        listed = [gold == kb_id for gold, kb_id in pairs if gold in known]
        unlisted = [kb_id == NIL for gold, kb_id in pairs if gold not in known]
        cells.append(
            " / ".join(f"{100 * mean(x):.1f}" for x in (listed, unlisted) if x) + f", {cost}"
        )
    print(f"{title:34}{cells[0]:>22}{cells[1]:>22}")


def _linked_ids(nlp: Language, examples: Sequence[Example]) -> list[str]:
    docs = [nlp.make_doc(example.text) for example in examples]
    for doc, example in zip(docs, examples, strict=True):
        (span,) = gold_spans(example.reference)
        doc.ents = [doc.char_span(span.start_char, span.end_char, "WORD", alignment_mode="expand")]
    return [next(x.kb_id_ for x in doc.ents if x._.link_given) for doc in nlp.pipe(docs)]


def _gold(example: Example) -> str:
    return gold_spans(example.reference)[0].kb_id_


def _is_first(kb_id: str) -> bool:
    return kb_id.endswith(".0")


if __name__ == "__main__":
    main()
