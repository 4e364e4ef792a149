"""A vocabulary's term, whatever its format and languages, and the entity that it becomes."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.keys import exact_form
from spacy_bertentity.readers.entities.records import MAX_NAME_LENGTH
from spacy_bertentity.readers.entities.source_file import Records

Tagged = tuple[str, str]  # a language tag, and a text

OBO_NAMESPACE = r"https?://(?:purl\.obolibrary\.org/obo|www\.ebi\.ac\.uk/efo)/"
_OBO_IRIS = [
    re.compile(OBO_NAMESPACE + prefix_and_rest)
    for prefix_and_rest in (
        r"([A-Za-z]\w*)_(\d+)",  # the prefix may have an underscore, as in APOLLO_SV_00000001
        r"([A-Za-z][^\W_]*)_([^/#]+)",
        r"([A-Za-z][\w.-]*)#_(.+)",
    )
]
_BUILT_IN = (
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "http://www.w3.org/2000/01/rdf-schema#",
    "http://www.w3.org/2002/07/owl#",
    "http://www.w3.org/2004/02/skos/core#",
    "http://www.w3.org/2008/05/skos-xl#",
    "http://www.geneontology.org/formats/oboInOwl#",
)
_CURATION = re.compile(r"https?://(orcid\.org/|purl\.obolibrary\.org/obo/IAO_)")
_NEUTRAL = ("mul", "", "und", "zxx")
_MULTILINGUAL_PIPELINES = ("xx", "mul")
_SAME_LANGUAGE = {"no": "nb", "fil": "tl"}


@dataclass(slots=True)
class Term:
    """What a vocabulary says of one term. Each list has its best text first."""

    names: list[str] = field(default_factory=list)
    synonyms: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)
    is_left_out: bool = False  # as it is obsolete, or only serves to describe others

    def record(self, id_: str, **fields: Any) -> dict[str, Any] | None:
        """Return the fields of the entity `id_`, or None if the term `is_left_out` or has no name.

        Further `fields` add to the usual ones, or replace them.
        """
        names = [*filter(_is_usable, dict.fromkeys(self.names))]
        synonyms = [*filter(_is_usable, self.synonyms)]
        if self.is_left_out or not self.names or not (names or synonyms):
            return None
        name, *aliases = names + synonyms
        return {
            "id": id_,
            "name": name,
            "description": next(filter(str.strip, self.definitions), ""),
            "aliases": [*dict.fromkeys(aliases)],
            "url": id_ if id_.startswith(("http://", "https://")) else "",
            "meta": self.meta,
        } | fields


def term_records(terms: Mapping[str, Term]) -> Records:
    """Yield a number and an entity for each usable term in a mapping from ids to `terms`."""
    for number, (id_, term) in enumerate(terms.items(), 1):
        if record := term.record(id_):
            yield number, record


def short_id(iri: str) -> str:
    """Shorten an IRI in the OBO Foundry's or EFO's style to an id such as "HP:0000118".

    Any other IRI stays whole.
    """
    matches = (pattern.fullmatch(iri) for pattern in _OBO_IRIS)
    return next((f"{match[1]}:{match[2]}" for match in matches if match), iri)


def is_bookkeeping(iri: str, *, is_individual: bool) -> bool:
    """Whether an IRI is part of OWL or SKOS or, if it `is_individual`, is a curator or a status."""
    return iri.startswith(_BUILT_IN) or (is_individual and bool(_CURATION.match(iri)))


@lru_cache(maxsize=4096)
def preference(tag: str, lang: str) -> int | None:
    """Rank how well a language tag suits `lang`: 0 is best, and None is not at all.

    The language itself comes first, then its regional variants, then "mul" or no tag. A
    multilingual pipeline takes every language, and prefers English.
    """
    tag, lang = tag.lower().replace("_", "-"), lang.lower().replace("_", "-")
    is_multilingual = lang in _MULTILINGUAL_PIPELINES
    lang = "en" if is_multilingual else lang
    tests = [
        tag == lang,
        tag == _primary(lang),
        _primary(tag) == _primary(lang),
        tag in _NEUTRAL,
        is_multilingual,
    ]
    return tests.index(True) if any(tests) else None


def in_language(texts: Iterable[Tagged], lang: str) -> list[str]:
    """Return the texts whose tags suit the language, best first."""
    ranked = [(rank, text) for tag, text in texts if (rank := preference(tag, lang)) is not None]
    return [text for _, text in sorted(ranked, key=lambda pair: pair[0])]


class LanguageCoverage:
    """Counts the terms of the vocabulary `name` that are dropped for having no name in `lang`."""

    def __init__(self, name: object, lang: str) -> None:
        self._name, self._lang = name, lang
        self._named = self._foreign = 0
        self._tags: Counter[str] = Counter()

    def add(self, tags: list[str]) -> None:
        """Count one term, by the language tags of its names."""
        if any(preference(tag, self._lang) is not None for tag in tags):
            self._named += 1
        elif tags:
            self._foreign += 1
            self._tags.update(tags)

    def report(self) -> None:
        """Warn of the terms named only in other languages, or raise `InputError` if all are."""
        if not self._foreign:
            return
        others = ", ".join(tag for tag, _ in self._tags.most_common(8))
        if not self._named:
            raise InputError(
                f'{self._name} has no names in the language "{self._lang}". It has: {others}.'
            )
        warnings.warn(
            f"{self._name}: {self._foreign:,} of {self._foreign + self._named:,} terms are left "
            f'out, as they have no name in the language "{self._lang}". They have: {others}.',
            stacklevel=2,
        )


def _primary(tag: str) -> str:
    primary = tag.partition("-")[0]
    return _SAME_LANGUAGE.get(primary, primary)


def _is_usable(name: str) -> bool:
    """Chemical vocabularies list formulas as names, and one must not spoil the whole file."""
    return len(name) <= MAX_NAME_LENGTH and bool(exact_form(name))
