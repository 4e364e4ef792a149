"""What an RDF file says of its terms. Triples come in any order, so this much is held."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from sys import intern
from typing import Any, NamedTuple

from spacy_bertentity.readers.entities.vocabularies import rdf_properties as rdf
from spacy_bertentity.readers.entities.vocabularies.languages import Tagged, preference

BLANK = "_:"  # starts the name of a node that has no IRI

_TEXTS = {
    *(*rdf.NAMES, *rdf.SYNONYMS, *rdf.DEFINITIONS, *rdf.COMMENTS),
    *(*rdf.NODE_TEXTS, *rdf.NODE_LANGUAGES, rdf.NOTATION),
}
_OBSOLETE_STATUSES = ("obsolete", "deprecated", "retired")


class _Value(NamedTuple):
    predicate: str
    tag: str | None  # None if the text is a node's name
    text: str


class Graph:
    """The types of nodes, and their texts. A text that does not suit `lang` keeps only its tag."""

    def __init__(self, triples: Iterable[Any], lang: str) -> None:
        self.types: defaultdict[str, list[str]] = defaultdict(list)
        self.obsolete: set[str] = set()
        self._values: defaultdict[str, list[_Value]] = defaultdict(list)
        self._shared: dict[_Value, _Value] = {}
        self._lang = lang
        for triple in triples:
            self._add(triple)

    def described(self) -> list[str]:
        """The nodes that have a text, in the file's order."""
        return list(self._values)

    def has(self, node: str, predicates: tuple[str, ...]) -> bool:
        return any(value.predicate in predicates for value in self._values[node])

    def texts(self, node: str, predicates: tuple[str, ...]) -> list[Tagged]:
        """In the order of the predicates, whether they are literals or nodes such as SKOS-XL's."""
        values = [value for value in self._values[node] if value.predicate in predicates]
        values.sort(key=lambda value: predicates.index(value.predicate))
        return [text for value in values for text in self._resolve(value)]

    def _resolve(self, value: _Value) -> Iterator[Tagged]:
        if value.tag is not None:
            yield value.tag, value.text
        elif value.text not in self.obsolete:
            own = self._values.get(value.text, [])
            stated = next((v.text for v in own if v.predicate in rdf.NODE_LANGUAGES), "")
            for predicate, tag, text in own:
                if predicate in rdf.NODE_TEXTS and tag is not None:
                    yield tag or stated, text

    def _add(self, triple: Any) -> None:
        predicate = triple.predicate.value
        if predicate in _TEXTS:
            self._values[_name(triple.subject)].append(self._value(predicate, triple.object))
        elif _says_obsolete(predicate, triple):
            self.obsolete.add(_name(triple.subject))
        elif predicate == rdf.TYPE and not (node := _name(triple.subject)).startswith(BLANK):
            self.types[node].append(intern(_name(triple.object)))

    def _value(self, predicate: str, term: Any) -> _Value:
        if not hasattr(term, "language"):
            return _Value(intern(predicate), None, _name(term))
        tag = intern(term.language or "")
        if preference(tag, self._lang) is None:
            foreign = _Value(predicate, tag, "")
            return self._shared.setdefault(foreign, foreign)
        return _Value(intern(predicate), tag, term.value.strip())


def _says_obsolete(predicate: str, triple: Any) -> bool:
    if predicate in (rdf.TYPE, rdf.SUBCLASS_OF):
        return _name(triple.object) in rdf.OBSOLETE
    if predicate == rdf.DEPRECATED:
        return _name(triple.object).strip().lower() in ("true", "1")
    is_status = predicate in rdf.STATUSES
    return is_status and _name(triple.object).lower().rpartition("/")[2] in _OBSOLETE_STATUSES


def _name(term: Any) -> str:
    """An IRI, a literal's text, or a name for a blank node or a quoted triple."""
    has_value = type(term).__name__ in ("NamedNode", "Literal")
    return term.value if has_value else f"{BLANK}{term}"
