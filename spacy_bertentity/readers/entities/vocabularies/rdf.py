"""OWL ontologies and SKOS thesauri: their classes, individuals and concepts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from sys import intern
from typing import Any, NamedTuple

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.source_file import (
    EntityFormat,
    Records,
    SourceFile,
    first_key_paths,
)
from spacy_bertentity.readers.entities.vocabularies import terms
from spacy_bertentity.readers.entities.vocabularies.triples import read_triples

_SUFFIXES = (".owl", ".rdf", ".rdfs", ".skos", ".xml", ".ttl", ".n3", ".nt", ".nq", ".trig")
_BLANK = "_:"  # starts the name of a node that has no IRI
_NAMESPACES = {
    "adms": "http://www.w3.org/ns/adms#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dct": "http://purl.org/dc/terms/",
    "efo": "http://www.ebi.ac.uk/efo/",
    "esco": "http://data.europa.eu/esco/model#",
    "euvoc": "http://publications.europa.eu/ontology/euvoc#",
    "isothes": "http://purl.org/iso25964/skos-thes#",
    "ncit": "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#",
    "obo": "http://purl.obolibrary.org/obo/",
    "oio": "http://www.geneontology.org/formats/oboInOwl#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "vs": "http://www.w3.org/2003/06/sw-vocab-status/ns#",
    "xl": "http://www.w3.org/2008/05/skos-xl#",
}


def _iris(*names: str) -> tuple[str, ...]:
    parts = (name.split(":") for name in names)
    return tuple(_NAMESPACES[prefix] + rest for prefix, rest in parts)


_TYPE, _SUBCLASS_OF, _DEPRECATED, _NOTATION, _CONCEPT = _iris(
    "rdf:type", "rdfs:subClassOf", "owl:deprecated", "skos:notation", "skos:Concept"
)

# Properties, best first.
_PREFERRED_LABELS = _iris("skos:prefLabel", "xl:prefLabel")
_NAMES = (*_PREFERRED_LABELS, *_iris("rdfs:label"))
_SYNONYMS = _iris(
    *("skos:altLabel", "xl:altLabel", "skos:hiddenLabel", "xl:hiddenLabel"),
    *("oio:hasExactSynonym", "oio:hasNarrowSynonym", "oio:hasBroadSynonym"),
    *("oio:hasRelatedSynonym", "oio:hasSynonym"),
    *("obo:IAO_0000118", "efo:alternative_term", "ncit:P90"),
)
_DEFINITIONS = _iris(
    *("skos:definition", "obo:IAO_0000115", "oio:hasDefinition", "efo:definition", "ncit:P97"),
    *("dct:description", "dc:description", "skos:scopeNote"),
)
_COMMENTS = _iris("rdfs:comment")
# A label or a definition may be a node, which has its text under one of these.
_NODE_TEXTS = _iris("xl:literalForm", "rdf:value", "esco:nodeLiteral", "rdfs:label")
_NODE_LANGUAGES = _iris("esco:language")
_STATUSES = _iris("isothes:status", "euvoc:status", "adms:status", "vs:term_status")

# Classes.
_CLASSES = frozenset(_iris("owl:Class", "rdfs:Class"))
_TERMS = _CLASSES | {_CONCEPT, *_iris("owl:NamedIndividual", "owl:Thing")}
_OBSOLETE = frozenset(_iris("owl:DeprecatedClass", "oio:ObsoleteClass"))
_NOT_TERMS = frozenset(
    _iris(
        *("owl:Ontology", "skos:ConceptScheme", "skos:Collection", "skos:OrderedCollection"),
        *("isothes:ConceptGroup", "isothes:ThesaurusArray", "xl:Label", "esco:NodeLiteral"),
        *("rdf:Property", "owl:ObjectProperty", "owl:DatatypeProperty", "owl:AnnotationProperty"),
        *("rdfs:Datatype", "oio:Synonym", "oio:Definition", "oio:DbXref", "oio:Subset"),
    )
)
_TEXTS = {*_NAMES, *_SYNONYMS, *_DEFINITIONS, *_COMMENTS, *_NODE_TEXTS, *_NODE_LANGUAGES, _NOTATION}
_OBSOLETE_STATUSES = ("obsolete", "deprecated", "retired")


class _Value(NamedTuple):
    predicate: str
    tag: str | None  # None if the text is a node's name
    text: str


class _Graph:
    """Nodes' types and texts, held as triples come in any order. Foreign texts keep only a tag."""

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
        """Whether a node has a value under any of the predicates, in any language."""
        return any(value.predicate in predicates for value in self._values[node])

    def texts(self, node: str, predicates: tuple[str, ...]) -> list[terms.Tagged]:
        """Return a node's tagged texts in the order of the predicates.

        A value may be a literal, or a node with a text, as in SKOS-XL.
        """
        values = [value for value in self._values[node] if value.predicate in predicates]
        values.sort(key=lambda value: predicates.index(value.predicate))
        return [text for value in values for text in self._resolve(value)]

    def _resolve(self, value: _Value) -> Iterator[terms.Tagged]:
        if value.tag is not None:
            yield value.tag, value.text
        elif value.text not in self.obsolete:
            values = self._values.get(value.text, [])
            stated = next((v.text for v in values if v.predicate in _NODE_LANGUAGES), "")
            for predicate, tag, text in values:
                if predicate in _NODE_TEXTS and tag is not None:
                    yield tag or stated, text

    def _add(self, triple: Any) -> None:
        predicate = triple.predicate.value
        if predicate in _TEXTS:
            self._values[_name(triple.subject)].append(self._value(predicate, triple.object))
        elif _says_obsolete(predicate, triple):
            self.obsolete.add(_name(triple.subject))
        elif predicate == _TYPE and not (node := _name(triple.subject)).startswith(_BLANK):
            self.types[node].append(intern(_name(triple.object)))

    def _value(self, predicate: str, term: Any) -> _Value:
        if not hasattr(term, "language"):
            return _Value(intern(predicate), None, _name(term))
        tag = intern(term.language or "")
        if terms.preference(tag, self._lang) is None:
            foreign = _Value(predicate, tag, "")
            return self._shared.setdefault(foreign, foreign)
        return _Value(intern(predicate), tag, term.value.strip())


def _says_obsolete(predicate: str, triple: Any) -> bool:
    if predicate in (_TYPE, _SUBCLASS_OF):
        return _name(triple.object) in _OBSOLETE
    if predicate == _DEPRECATED:
        return _name(triple.object).strip().lower() in ("true", "1")
    is_status = predicate in _STATUSES
    return is_status and _name(triple.object).lower().rpartition("/")[2] in _OBSOLETE_STATUSES


def _name(term: Any) -> str:
    """An IRI, a literal's text, or a name for a blank node or a quoted triple."""
    has_value = type(term).__name__ in ("NamedNode", "Literal")
    return term.value if has_value else f"{_BLANK}{term}"


def _read(file: SourceFile) -> Records:
    graph = _Graph(read_triples(file), file.lang)
    iris = [iri for iri in _term_iris(graph) if graph.has(iri, _NAMES)]
    if not iris:
        raise InputError(
            f"{file.path} has no class, individual or concept with an rdfs:label or a "
            "skos:prefLabel. Files that it imports are not read."
        )
    coverage = terms.LanguageCoverage(file.path, file.lang)
    for number, iri in enumerate(iris, 1):
        if iri not in graph.obsolete:
            coverage.add([tag for tag, _ in graph.texts(iri, _NAMES)])
            if record := _term(graph, iri, file.lang).record(terms.short_id(iri)):
                yield number, record
    coverage.report()


def _term_iris(graph: _Graph) -> Iterator[str]:
    classes = {iri for iri, types in graph.types.items() if _CLASSES.intersection(types)}
    kinds_of_term = _TERMS | classes
    # A thesaurus may declare classes for its concepts, such as "Descriptor".
    schema = {kind for types in graph.types.values() if _CONCEPT in types for kind in types}
    for iri in graph.described():
        types = graph.types.get(iri, [])
        if iri.startswith(_BLANK) or _NOT_TERMS.intersection(types):
            continue
        if iri in schema or terms.is_bookkeeping(iri, is_individual=iri not in classes):
            continue
        if kinds_of_term.intersection(types) or graph.has(iri, _PREFERRED_LABELS):
            yield iri


def _term(graph: _Graph, iri: str, lang: str) -> terms.Term:
    def texts(predicates: tuple[str, ...]) -> list[str]:
        return terms.in_language(graph.texts(iri, predicates), lang)

    term = terms.Term(texts(_NAMES), texts(_SYNONYMS), texts(_DEFINITIONS))
    if (id_ := terms.short_id(iri)) == iri:  # in OBO's ontologies, a comment is an editor's aside
        term.definitions += texts(_COMMENTS)
    if notations := [code for code in texts((_NOTATION,)) if code != id_]:
        term.meta["notation"] = notations[0]
    return term


def _is_json_ld(head: bytes) -> bool:
    """JSON with a plain "name" is a list of entities, even if it has a context."""
    paths = first_key_paths(head)
    is_expanded = "@id" in paths and any(path.startswith(("@type.", "http")) for path in paths)
    return (is_expanded or bool({"@context", "@graph"} & paths)) and "name" not in paths


RDF = EntityFormat((*_SUFFIXES, ".jsonld"), _read, unit="term", has_columns=False)
JSON_LD = EntityFormat((".json",), _read, _is_json_ld, unit="term", has_columns=False)
