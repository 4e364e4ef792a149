"""A vocabulary's term, whatever its format, and the entity that it becomes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from spacy_bertentity.kb.keys import exact_form
from spacy_bertentity.readers.entities.records import MAX_NAME_LENGTH
from spacy_bertentity.readers.entities.source_file import Records

_OBO_NAMESPACE = r"https?://(?:purl\.obolibrary\.org/obo|www\.ebi\.ac\.uk/efo)/"
_OBO_IRIS = [
    re.compile(_OBO_NAMESPACE + prefix_and_rest)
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


@dataclass(slots=True)
class Term:
    """Each list has its best text first."""

    names: list[str] = field(default_factory=list)
    synonyms: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)
    is_obsolete: bool = False

    def record(self, id_: str) -> dict[str, Any] | None:
        """The entity's fields, or None for a term that is obsolete or has no name."""
        names = [*filter(_is_usable, dict.fromkeys(self.names))]
        synonyms = [*filter(_is_usable, self.synonyms)]
        if self.is_obsolete or not self.names or not (names or synonyms):
            return None
        name, *aliases = names + synonyms
        record: dict[str, Any] = {
            "id": id_,
            "name": name,
            "description": next(filter(str.strip, self.definitions), ""),
            "aliases": [*dict.fromkeys(aliases)],
        }
        if id_.startswith(("http://", "https://")):
            record["url"] = id_
        return record | ({"meta": self.meta} if self.meta else {})


def term_records(terms: Mapping[str, Term]) -> Records:
    for number, (id_, term) in enumerate(terms.items(), 1):
        if record := term.record(id_):
            yield number, record


def short_id(iri: str) -> str:
    """Such as "HP:0000118" for an IRI in the OBO Foundry's style. Any other stays whole."""
    matches = (pattern.fullmatch(iri) for pattern in _OBO_IRIS)
    return next((f"{match[1]}:{match[2]}" for match in matches if match), iri)


def is_bookkeeping(iri: str, *, is_individual: bool) -> bool:
    """Whether this is part of OWL or SKOS themselves, or is a curator or a curation status."""
    return iri.startswith(_BUILT_IN) or (is_individual and bool(_CURATION.match(iri)))


def _is_usable(name: str) -> bool:
    """Chemical vocabularies list formulas as names, and one must not spoil the whole file."""
    return len(name) <= MAX_NAME_LENGTH and bool(exact_form(name))
