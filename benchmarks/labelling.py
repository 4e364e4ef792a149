"""What `suggest` is worth: `python benchmarks/labelling.py PIPELINE TRAIN DEV`.

A simulated annotator answers from TRAIN's gold: its id for a span that the gold has, and otherwise
NIL. Beside the suggested mentions are as many random ones of those that the pipeline proposes,
and as many random gold mentions, which no user could draw without the gold.
"""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import fmean

import spacy
import typer
from spacy.language import Language
from spacy.training import Example

from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.corpora.suggestions import annotate_answer
from spacy_bertentity.evaluation.scorer import read_truth, score_links
from spacy_bertentity.kb import NIL
from spacy_bertentity.pipeline.answering import with_predictions
from spacy_bertentity.pipeline.suggesting import suggest_mentions
from spacy_bertentity.readers.annotations.annotated import reference_doc
from spacy_bertentity.training.finetune import FinetuneSettings, finetune_and_measure

Place = tuple[str, int, int]  # a text, and offsets in it


def main(pipeline: str, train: Path, dev: Path, count: int = 100, seeds: int = 3) -> None:
    nlp = spacy.load(pipeline)
    examples = read_examples(train, nlp)
    gold = {
        (example.text, start, end): kb_id
        for example in examples
        for start, end, kb_id in read_truth(example.reference).mentions
    }
    print(f"Before: F1 {_f1(nlp, dev):.1f}", flush=True)
    docs = [nlp.make_doc(example.text) for example in examples]
    suggested = [*_whole_places(suggest_mentions(nlp, docs, count), examples)]
    proposed = [(doc.text, s.start_char, s.end_char) for doc in docs for s in doc.spans["links"]]
    pools = {"suggested": suggested, "random proposed": proposed, "random gold": [*gold]}
    for name, pool in pools.items():
        scores = []
        for seed in range(seeds):
            nlp, places = spacy.load(pipeline), Random(seed).sample(pool, min(count, len(pool)))
            answers = [_example(nlp, place, gold.get(place, NIL)) for place in places]
            finetune_and_measure(nlp, [], answers, FinetuneSettings(seed=seed))
            scores.append(_f1(nlp, dev))
        each = ", ".join(f"{score:.1f}" for score in scores)
        print(f"{count} {name}: F1 {fmean(scores):.1f} ({each})", flush=True)


def _whole_places(suggestions: list, examples: list[Example]) -> Iterator[Place]:
    """A suggestion may have only a part of its text."""
    texts = [example.text for example in examples]
    for suggestion in suggestions:
        text = next(text for text in texts if suggestion.text in text)
        yield (
            text,
            text.index(suggestion.text) + suggestion.start,
            text.index(suggestion.text) + suggestion.end,
        )


def _example(nlp: Language, place: Place, kb_id: str) -> Example:
    task = dict(zip(("text", "start", "end"), place, strict=True))
    return Example(nlp.make_doc(task["text"]), reference_doc(annotate_answer(task, kb_id), nlp))


def _f1(nlp: Language, dev: Path) -> float:
    return 100 * score_links(with_predictions(nlp, read_examples(dev, nlp)))["link_all_f"]


if __name__ == "__main__":
    typer.run(main)
