"""The annotated catalogues that the default weights learn from, and their scores under any."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import spacy
import srsly
from spacy.language import Language
from spacy.training import Example

from benchmarks.catalogues.tasks import Catalogue, Scores
from spacy_bertentity import add_entities
from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.evaluation.counts import Counts, Link
from spacy_bertentity.kb import NIL
from spacy_bertentity.matching.answers import ScoredSpan, answers
from spacy_bertentity.matching.ranking import Ranking
from spacy_bertentity.mentions import Thresholds
from spacy_bertentity.model.scorer import Scorer
from spacy_bertentity.readers.annotations.annotated import Annotated, Mark, reference_doc
from spacy_bertentity.training.matcher.choices import AnnotatedCandidates
from tests.matching.cases import CASES, parse

LINKER = "bert_entity_linker"
_MOST_TRAINING_TEXTS = 300


class Material(NamedTuple):
    name: str
    lessons: Sequence[AnnotatedCandidates]
    scored: AnnotatedCandidates | None  # the one of `dev.jsonl`, if it is a catalogue
    detects: bool = True
    is_of_senses: bool = False


def load_catalogue(data: Path, catalogue: Catalogue) -> Material:
    folder, nlp = data / catalogue.name, _pipeline(catalogue.lang, catalogue.encoder)
    add_entities(nlp, folder / catalogue.entities, columns=catalogue.columns, replace=True)
    splits = [read_examples(folder / "dev.jsonl", nlp)]
    if catalogue.has_train:
        splits.append(read_examples(folder / "train.jsonl", nlp)[:_MOST_TRAINING_TEXTS])
    matcher = nlp.get_pipe(LINKER).matcher
    lessons = [
        AnnotatedCandidates(matcher, examples, detect=catalogue.detects) for examples in splits
    ]
    return Material(catalogue.name, lessons, lessons[0], catalogue.detects)


def load_senses(data: Path) -> list[Material]:
    """Everyday words with all of their senses listed, and with only the first or the second."""
    nlp, path = _pipeline("en", ""), data / "senses" / "entities.jsonl"
    examples, lessons = read_examples(path.with_name("dev.jsonl"), nlp), []
    entities = [*srsly.read_jsonl(path)]
    for ending in "", ".0", ".1":
        add_entities(nlp, [x for x in entities if x["id"].endswith(ending)], replace=True)
        lessons.append(AnnotatedCandidates(nlp.get_pipe(LINKER).matcher, examples, detect=False))
    parts = {"senses": lessons[:1], "one sense": lessons[1:]}
    return [Material(name, x, x[0], False, is_of_senses=True) for name, x in parts.items()]


def load_cases() -> Material:
    """The tests' model-labelled sentences, as no public catalogue is as small as users' are."""
    nlp, lessons = _pipeline("en", ""), []
    for case in CASES.values():
        add_entities(nlp, case.entities, replace=True)
        examples: dict[bool, list[Example]] = {True: [], False: []}
        for text, spans in map(parse, case.texts):
            marks = [
                Mark(start, end, kb_id, label or "ENTITY") for start, end, kb_id, label, _ in spans
            ]
            example = Example(nlp.make_doc(text), reference_doc(Annotated(text, marks), nlp))
            examples[not any(only_given for *_, only_given in spans)].append(example)
        matcher = nlp.get_pipe(LINKER).matcher
        lessons += [
            AnnotatedCandidates(matcher, x, detect=detect) for detect, x in examples.items() if x
        ]
    return Material("cases", lessons, None)


def score(material: Material, scorer: Scorer) -> Scores:
    """As `python -m benchmarks.catalogues` scores a linker that has these weights."""
    lesson = material.scored
    assert lesson is not None
    pairs = _given_pairs(lesson, scorer)
    listed = [right == chosen for right, chosen in pairs if right in lesson.kb.entities]
    nils = [chosen == NIL for right, chosen in pairs if right == NIL]
    f1 = _detected_counts(lesson, scorer).f1 if material.detects else None
    return Scores(sum(listed) / len(listed), f1, sum(nils) / len(nils) if nils else None)


def n_wrong(material: Material, scorer: Scorer) -> int:
    """The given mentions with a wrong answer, and the false and the missed links."""
    pairs = (pair for lesson in material.lessons for pair in _given_pairs(lesson, scorer))
    counts = sum((_detected_counts(lesson, scorer) for lesson in material.lessons), Counts())
    return sum(a != b for a, b in pairs) + counts.false_positives + counts.false_negatives


def _given_pairs(lesson: AnnotatedCandidates, scorer: Scorer) -> list[tuple[str, str]]:
    gold = [link.kb_id for truth in lesson.truths for link in truth.mentions]
    given = answers(Ranking(lesson.given, scorer), 1, detect=False)
    return [(kb_id, _decided(x, Thresholds().given)) for kb_id, x in zip(gold, given, strict=True)]


def _detected_counts(lesson: AnnotatedCandidates, scorer: Scorer) -> Counts:
    found: list[list[Link]] = [[] for _ in lesson.truths]
    for x in answers(Ranking(lesson.bare, scorer), 1):
        found[x.text].append(Link(x.start, x.end, _decided(x, Thresholds().detected)))
    pairs = zip(lesson.truths, found, strict=True)
    return sum((truth.strong(links, lesson.kb.entities) for truth, links in pairs), Counts())


def _decided(answer: ScoredSpan, threshold: float) -> str:
    return next((kb_id for kb_id, score in answer.candidates if score >= threshold), NIL)


@cache
def _pipeline(lang: str, encoder: str) -> Language:
    nlp = spacy.blank(lang)
    nlp.add_pipe(LINKER, config={"model": {"encoder": {"name": encoder}}} if encoder else {})
    return nlp
