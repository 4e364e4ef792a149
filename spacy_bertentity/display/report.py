"""The page that `bertentity evaluate --report` writes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from spacy_bertentity.display.pages import TEMPLATES, Shown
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


class Setting(NamedTuple):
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
    calibration: Mapping[str, Any] | None = None,
) -> str:
    ours, theirs = hits_by_frequency(model, kb), hits_by_frequency(dictionary, kb)
    bands = [(band, len(hits), fmean(hits), fmean(theirs[band])) for band, hits in ours.items()]
    return TEMPLATES.get_template("report.html").render(
        title=title,
        tables=tables,
        bands=bands,
        calibrations={
            name: calibration[kind]
            for kind, name in TITLES.items()
            if calibration and kind in calibration and calibration[kind]["bins"]
        },
        settings=list(_settings(model, dictionary, kb)),
        shown=partial(Shown.of, kb=kb),
        limit=_SHOWN_OF_A_KIND,
    )


def _settings(model: Answers, dictionary: Answers, kb: KnowledgeBase) -> Iterator[Setting]:
    sides = {"Model": model, "Dictionary": dictionary}
    if model.detects:
        curves = {name: detected_curve(own.examples, kb.entities) for name, own in sides.items()}
        mistakes = _by_kind(detected_mistakes(model, kb))
        yield Setting(TITLES["detected"], model.thresholds.detected, curves, mistakes)
    curves = {name: given_curve(own, kb.entities) for name, own in sides.items()}
    mistakes = _by_kind(given_mistakes(model, kb))
    yield Setting(TITLES["given"], model.thresholds.given, curves, mistakes)


def _by_kind(mistakes: Sequence[Mistake]) -> dict[MistakeKind, list[Mistake]]:
    return {kind: [mistake for mistake in mistakes if mistake.kind == kind] for kind in MistakeKind}
