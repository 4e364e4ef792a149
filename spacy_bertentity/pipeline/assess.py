"""Scoring a saved pipeline on a file, beside the baselines."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.training import Example

from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.corpora.mention_reader import mention_example
from spacy_bertentity.doc_annotations import read_mentions
from spacy_bertentity.errors import InputError
from spacy_bertentity.evaluation.baseline import (
    is_catalogue,
    look_up_aliases,
    look_up_nearest,
    look_up_titles,
    match_folded_names,
    score_dictionary,
)
from spacy_bertentity.evaluation.breakdowns import score_overshadowed, score_types
from spacy_bertentity.evaluation.curves import detected_outcomes, given_outcomes, score_calibration
from spacy_bertentity.evaluation.retrieval import score_ranks
from spacy_bertentity.evaluation.scorer import (
    Answers,
    accuracy,
    gold_spans,
    read_truth,
    score_given,
    score_links,
)
from spacy_bertentity.gold import CANDIDATES, page_data
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.mentions import Mention, Thresholds
from spacy_bertentity.pipeline.answering import answer_in_steps, with_predictions
from spacy_bertentity.pipeline.devices import use_device
from spacy_bertentity.pipeline.loading import (
    find_trained,
    last_trained,
    load_pipeline,
)
from spacy_bertentity.reranker.pipe import MprReranker

Scores = dict[str, dict[str, Any]]
_GivenAnswers = Sequence[Sequence[Mention]]


class EvaluationSample(NamedTuple):
    """Which gold mentions are scored. With a sample, the rest of each page is unannotated."""

    sample: int = 0  # mentions to draw; 0 is all
    seed: int = 0
    listed: bool = True  # whether the data's own candidate lists are used


@dataclass(frozen=True)
class Assessment:
    """A pipeline's scores and KB, with its answers and the dictionary baseline's, for a report."""

    scores: Scores
    kb: KnowledgeBase
    model: Answers
    dictionary: Answers


def assess(
    pipeline: str, data: Path, *, gpu_id: int = -1, selection: EvaluationSample | None = None
) -> Assessment:
    """Return a saved pipeline's scores and answers on annotated texts, beside the baselines'.

    Scoring changes no threshold. The scores have these sections:
        model, dictionary: `score_links` and the `threshold`, if the pipeline finds mentions.
        folded_names: The same for a catalogue's names in any case.
        linker: The same without the reranker, if there are both components.
        given: `score_given` for the model and each baseline.
        types, overshadowed, ranks: `score_types`, `score_overshadowed` and `score_ranks`.
        calibration: `score_calibration` for `given` and for `detected` mentions.
        unseen: With both components, the accuracy on given mentions whose entity the linker lacks,
            beside that of looking their text up among the titles.
        from_benchmarks: How many entities each benchmark's file added to the linker, if any did.

    Args:
        pipeline: Its folder or package name.
        data: The annotations' file or folder.
        gpu_id: The GPU to use, or -1.
        selection: The gold mentions to score, which by default are all.
    """
    if not data.exists():
        raise InputError(f"{data} does not exist.")
    use_device(gpu_id)
    nlp = load_pipeline(pipeline)
    last = last_trained(nlp, pipeline)
    linker, reranker = find_trained(nlp, BertEntityLinker), find_trained(nlp, MprReranker)
    kb = last.kb
    assert kb is not None
    examples = select_examples(data, nlp, selection or EvaluationSample(), kb.entities)
    linked, model = answer_in_steps(nlp, examples, pipeline)
    given, detects = model.given, model.detects
    scores = {"ranks": score_ranks(examples, given, last.thresholds)}
    scores["overshadowed"] = score_overshadowed(examples, given, last.thresholds, kb)
    if linker and linker.from_benchmarks:
        scores["from_benchmarks"] = linker.from_benchmarks
    sides, chosen = {"model": model}, 0.0
    if linker and linker.kb and reranker:
        with nlp.select_pipes(disable=reranker.name):
            sides["linker"] = Answers(
                with_predictions(nlp, examples), linked, linker.thresholds, True
            )
        scores["unseen"] = _unseen(examples, given, reranker.thresholds, linker.kb, kb)
    if is_catalogue(kb):
        sides["folded_names"] = match_folded_names(examples, kb, detects)
        sides["nearest_name"] = look_up_nearest(examples, kb)
    scores |= {name: _scores(answers, kb) for name, answers in sides.items() if answers.detects}
    if detects:
        scores["dictionary"] = score_dictionary(examples, kb)
        chosen = scores["dictionary"]["threshold"]
    sides["dictionary"] = Answers(
        examples, look_up_aliases(examples, kb), Thresholds(chosen, 0), detects
    )
    scores["given"] = {name: score_given(answers) for name, answers in sides.items()}
    scores["types"], scores["calibration"] = score_types(model, kb), _calibration(model, kb)
    return Assessment(scores, kb, model, sides["dictionary"])


def select_examples(
    data: Path, nlp: Language, selection: EvaluationSample, known: Container[str] = ()
) -> list[Example]:
    """Return annotated texts as examples to score, or one example for each sampled mention.

    Args:
        data: The annotations' file or folder.
        nlp: The pipeline that tokenizes them.
        selection: The sample's size and seed, and whether the data's candidate lists are kept.
        known: The KB's ids, which win where a format leaves a choice of ids.
    """
    examples = read_examples(data, nlp, known=known)
    spans = [span for example in examples for span in gold_spans(example.reference)]
    if 0 < selection.sample < len(spans):
        drawn = Random(selection.seed).sample(spans, selection.sample)
        references = [mention_example(span, nlp.vocab).reference for span in drawn]
        examples = [Example(nlp.make_doc(reference.text), reference) for reference in references]
    for example in examples:
        example.predicted.user_data |= page_data(example.reference, listed=False)
        if not selection.listed:
            example.reference.user_data.pop(CANDIDATES, None)
    return examples


def _calibration(model: Answers, kb: KnowledgeBase) -> dict[str, Any]:
    scores = {"given": score_calibration(given_outcomes(model))}
    if model.detects:
        found = [[m for m in read_mentions(eg.predicted) if not m.given] for eg in model.examples]
        scores["detected"] = score_calibration(
            detected_outcomes(model.examples, kb.entities, found)
        )
    return scores


def _scores(answers: Answers, kb: KnowledgeBase) -> dict[str, Any]:
    examples, given, thresholds, _ = answers
    scores = score_links(examples, vocabulary=kb.entities, given=given, thresholds=thresholds)
    return scores | {"threshold": thresholds.detected}


def _unseen(
    examples: Sequence[Example],
    given: _GivenAnswers,
    thresholds: Thresholds,
    vocabulary: KnowledgeBase,
    kb: KnowledgeBase,
) -> dict[str, Any]:
    """Accuracy on the given mentions whose entity only the reranker can link."""
    ids = {span.kb_id_ for example in examples for span in gold_spans(example.reference)}
    unseen = {kb_id for kb_id in ids if kb_id in kb.entities and kb_id not in vocabulary.entities}
    truths = [read_truth(example.reference) for example in examples]
    titles = [look_up_titles(gold_spans(example.reference), kb) for example in examples]
    return {
        "gold": sum(len(truth.links(unseen)) for truth in truths),
        "model": accuracy(truths, given, unseen, thresholds),
        "titles": accuracy(truths, titles, unseen, Thresholds()),
    }
