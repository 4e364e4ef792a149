"""OWL ontologies and SKOS thesauri: their classes, individuals and concepts."""

from collections.abc import Iterator

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.json_head import first_key_paths
from spacy_bertentity.readers.entities.source_file import Format, Records, SourceFile
from spacy_bertentity.readers.entities.vocabularies import rdf_properties as rdf
from spacy_bertentity.readers.entities.vocabularies.languages import Coverage, in_language
from spacy_bertentity.readers.entities.vocabularies.rdf_graph import BLANK, Graph
from spacy_bertentity.readers.entities.vocabularies.terms import Term, is_bookkeeping, short_id
from spacy_bertentity.readers.entities.vocabularies.triples import read_triples

_SUFFIXES = (
    *(".owl", ".rdf", ".rdfs", ".skos", ".xml", ".ttl", ".n3", ".nt", ".nq", ".trig", ".jsonld"),
    *(".owx", ".ofn", ".omn"),  # only to say how to convert them
)


def _read(file: SourceFile) -> Records:
    graph = Graph(read_triples(file), file.lang)
    iris = [iri for iri in _term_iris(graph) if graph.has(iri, rdf.NAMES)]
    if not iris:
        raise InputError(
            f"{file.path} has no class, individual or concept with an rdfs:label or a "
            "skos:prefLabel. Files that it imports are not read."
        )
    coverage = Coverage(file.path, file.lang)
    for number, iri in enumerate(iris, 1):
        if iri not in graph.obsolete:
            coverage.add([tag for tag, _ in graph.texts(iri, rdf.NAMES)])
            if record := _term(graph, iri, file.lang).record(short_id(iri)):
                yield number, record
    coverage.report()


def _term_iris(graph: Graph) -> Iterator[str]:
    classes = {iri for iri, types in graph.types.items() if rdf.CLASSES.intersection(types)}
    kinds_of_term = rdf.TERMS | classes
    # A thesaurus may declare classes for its concepts, such as "Descriptor".
    schema = {kind for types in graph.types.values() if rdf.CONCEPT in types for kind in types}
    for iri in graph.described():
        types = graph.types.get(iri, [])
        if iri.startswith(BLANK) or rdf.NOT_TERMS.intersection(types):
            continue
        if iri in schema or is_bookkeeping(iri, is_individual=iri not in classes):
            continue
        if kinds_of_term.intersection(types) or graph.has(iri, rdf.PREFERRED_LABELS):
            yield iri


def _term(graph: Graph, iri: str, lang: str) -> Term:
    def texts(predicates: tuple[str, ...]) -> list[str]:
        return in_language(graph.texts(iri, predicates), lang)

    term = Term(texts(rdf.NAMES), texts(rdf.SYNONYMS), texts(rdf.DEFINITIONS))
    if (id_ := short_id(iri)) == iri:  # in OBO's ontologies, a comment is an editor's aside
        term.definitions += texts(rdf.COMMENTS)
    if notations := [code for code in texts((rdf.NOTATION,)) if code != id_]:
        term.meta["notation"] = notations[0]
    return term


def _is_json_ld(head: bytes) -> bool:
    """JSON with a plain "name" is a list of entities, even if it has a context."""
    paths = first_key_paths(head)
    is_expanded = "@id" in paths and any(path.startswith(("@type.", "http")) for path in paths)
    return (is_expanded or bool({"@context", "@graph"} & paths)) and "name" not in paths


RDF = Format(_SUFFIXES, _read, unit="term", has_columns=False)
JSON_LD = Format((".json",), _read, _is_json_ld, unit="term", has_columns=False)
