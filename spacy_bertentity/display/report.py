"""The page that `bertentity evaluate --report` writes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from spacy_bertentity.display.pages import TEMPLATES, DisplayedEntity
from spacy_bertentity.evaluation.curves import Curve, detected_curve, given_curve
from spacy_bertentity.evaluation.mistakes import (
    Mistake,
    MistakeKind,
    detected_mistakes,
    given_mistakes,
    hits_by_frequency,
)
from spacy_bertentity.evaluation.scorer import TITLES, Answers
from spacy_bertentity.kb import KnowledgeBase

_SHOWN_OF_A_KIND = 200


class _ReportSection(NamedTuple):
    """One way of asking: with mentions to find, or with mentions given."""

    title: str
    threshold: float
    curves: dict[str, Curve]
    mistakes: dict[MistakeKind, list[Mistake]]


def render_report(
    title: str,
    tables: Sequence[Any],
    model: Answers,
    dictionary: Answers,
    kb: KnowledgeBase,
    calibration: Mapping[str, Any],
) -> str:
    """Return an evaluation as one HTML page, without scripts or outside files.

    It has the scores, precision against recall, the calibration, accuracy by an entity's link
    count, and the first errors of each kind in context.

    Args:
        title: The page's title.
        tables: The header and the rows of each table of scores.
        model: The pipeline's answers.
        dictionary: The dictionary baseline's answers.
        kb: The pipeline's KB.
        calibration: The calibration scores of "given" and of any "detected" mentions.
    """
    by_model, by_dictionary = hits_by_frequency(model, kb), hits_by_frequency(dictionary, kb)
    bands = [
        (band, len(hits), fmean(hits), fmean(by_dictionary[band]))
        for band, hits in by_model.items()
    ]
    return TEMPLATES.get_template("report.html").render(
        title=title,
        tables=tables,
        bands=bands,
        calibrations={
            name: calibration[kind]
            for kind, name in TITLES.items()
            if kind in calibration and calibration[kind]["bins"]
        },
        settings=list(_sections(model, dictionary, kb)),
        shown=partial(DisplayedEntity.of, kb=kb),
        limit=_SHOWN_OF_A_KIND,
    )


def _sections(model: Answers, dictionary: Answers, kb: KnowledgeBase) -> Iterator[_ReportSection]:
    sides = {"Model": model, "Dictionary": dictionary}
    if model.detects:
        curves = {
            name: detected_curve(answers.examples, kb.entities) for name, answers in sides.items()
        }
        mistakes = _by_kind(detected_mistakes(model, kb))
        yield _ReportSection(TITLES["detected"], model.thresholds.detected, curves, mistakes)
    curves = {name: given_curve(answers, kb.entities) for name, answers in sides.items()}
    mistakes = _by_kind(given_mistakes(model, kb))
    yield _ReportSection(TITLES["given"], model.thresholds.given, curves, mistakes)


def _by_kind(mistakes: Sequence[Mistake]) -> dict[MistakeKind, list[Mistake]]:
    return {kind: [mistake for mistake in mistakes if mistake.kind == kind] for kind in MistakeKind}
