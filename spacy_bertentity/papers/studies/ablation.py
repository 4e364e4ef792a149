"""Presets of one component, trained alike and compared with the first of them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
from spacy.language import Language
from spacy.training import Example

from spacy_bertentity.errors import InputError
from spacy_bertentity.evaluation.retrieval import outcomes_of
from spacy_bertentity.evaluation.scorer import given_answers, gold_spans, read_truth, to_link
from spacy_bertentity.kb import NIL
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.papers.studies.results import ResultRow, Tables, Tally, estimate
from spacy_bertentity.papers.studies.runner import StudyRunner
from spacy_bertentity.pipeline.assess import EvaluationSample, select_examples
from spacy_bertentity.pipeline.loading import last_trained, load_pipeline
from spacy_bertentity.reranker.pipe import MprReranker


class _Measured(NamedTuple):
    tallies: dict[str, Tally]  # by measure
    milliseconds: float  # a mention
    steps: int


def compare(runner: StudyRunner, names: Sequence[str], selection: EvaluationSample) -> Tables:
    """Train the named presets by a runner, and return tables of their dev and test scores.

    Each run's last model is scored on the `selection` of mentions, so that all have had the same
    budget, and is compared with the first.
    """
    presets = [runner.preset(name) for name in names]
    if len({tuple(preset.config()["nlp"]["pipeline"]) for preset in presets}) != 1:
        raise InputError("Name some presets: all of the linker, or all of the reranker.")
    models = [runner.train(name) / "model-last" for name in names]
    tables: Tables = {}
    for split in ("dev", "test"):
        found = [_measure(model, runner.corpus / split, selection) for model in models]
        pages, mentions = len(found[0].tallies["Accuracy"]), found[0].tallies["Accuracy"][:, 1]
        title = f"{split}: {mentions.sum():,.0f} mentions on {pages:,} pages, with 95% intervals"
        tables[title] = [
            {"System": preset.title, **_row(measured, found[0], selection.seed)}
            for preset, measured in zip(presets, found, strict=True)
        ]
    return tables


def _row(measured: _Measured, first: _Measured, seed: int) -> ResultRow:
    row: ResultRow = {"Steps": measured.steps}
    for name, tally in measured.tallies.items():
        row[name] = estimate(tally, seed)
        row[f"{name}, change"] = (
            None if measured is first else estimate(tally, seed, first.tallies[name])
        )
    return row | {"ms a mention": measured.milliseconds}


def _measure(model: Path, data: Path, selection: EvaluationSample) -> _Measured:
    nlp = load_pipeline(model)
    pipe, examples = last_trained(nlp, model), select_examples(data, nlp, selection)
    count = _count_reranked if isinstance(pipe, MprReranker) else _count_linked
    count(nlp, pipe, examples[:1])  # so that set-up is not timed
    start = perf_counter()
    counts = count(nlp, pipe, examples)
    seconds, mentions = perf_counter() - start, sum(len(gold_spans(x.reference)) for x in examples)
    tallies = {name: _by_page(examples, of_measure) for name, of_measure in counts.items()}
    return _Measured(tallies, 1000 * seconds / mentions, nlp.config["training"]["max_steps"])


def _count_linked(
    nlp: Language, linker: BertEntityLinker, examples: Sequence[Example]
) -> dict[str, list[tuple[int, int]]]:
    """Of the given mentions, accuracy is over those in the vocabulary, and NIL over the rest."""
    known, f1, accuracy, nil = linker.parts()[0].entities, [], [], []
    docs = nlp.pipe(example.predicted.copy() for example in examples)
    for example, doc, given in zip(
        examples, docs, linker.answer_gold_mentions(examples), strict=True
    ):
        truth = read_truth(example.reference)
        found = truth.strong(map(to_link, doc.ents), known)
        right = 2 * found.true_positives
        f1.append((right, right + found.false_positives + found.false_negatives))
        hits = [mention.settled == id_ for mention, id_ in given_answers([truth], [given], known)]
        accuracy.append((sum(hits), len(hits)))
        answers = given_answers([truth], [given], None)
        hits = [mention.settled == NIL for mention, id_ in answers if id_ not in known]
        nil.append((sum(hits), len(hits)))
    return {"Strong F1": f1, "Accuracy": accuracy, "NIL": nil}


def _count_reranked(
    nlp: Language, reranker: MprReranker, examples: Sequence[Example]
) -> dict[str, list[tuple[int, int]]]:
    """Normalized: over the mentions whose entity is among their candidates."""
    accuracy = []
    for example, given in zip(examples, reranker.link_gold_mentions(examples), strict=True):
        outcomes = outcomes_of([example], [given], reranker.thresholds)
        hits = [outcome.is_best for outcome in outcomes if outcome.first_rank < np.inf]
        accuracy.append((sum(hits), len(hits)))
    return {"Accuracy": accuracy}


def _by_page(examples: Sequence[Example], counts: Sequence[tuple[int, int]]) -> Tally:
    """A sample has an example for each mention, so several may be of one page."""
    pages: defaultdict[str, Tally] = defaultdict(lambda: np.zeros(2))
    for example, pair in zip(examples, counts, strict=True):
        pages[example.reference.text] += pair
    return np.stack(list(pages.values()))
