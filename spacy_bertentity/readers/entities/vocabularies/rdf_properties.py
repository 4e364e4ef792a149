"""The properties and classes by which OWL and SKOS vocabularies describe their terms."""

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


TYPE, SUBCLASS_OF, DEPRECATED, NOTATION, CONCEPT = _iris(
    "rdf:type", "rdfs:subClassOf", "owl:deprecated", "skos:notation", "skos:Concept"
)

# Properties, best first.
PREFERRED_LABELS = _iris("skos:prefLabel", "xl:prefLabel")
NAMES = (*PREFERRED_LABELS, *_iris("rdfs:label"))
SYNONYMS = _iris(
    *("skos:altLabel", "xl:altLabel", "skos:hiddenLabel", "xl:hiddenLabel"),
    *("oio:hasExactSynonym", "oio:hasNarrowSynonym", "oio:hasBroadSynonym"),
    *("oio:hasRelatedSynonym", "oio:hasSynonym"),
    *("obo:IAO_0000118", "efo:alternative_term", "ncit:P90"),
)
DEFINITIONS = _iris(
    *("skos:definition", "obo:IAO_0000115", "oio:hasDefinition", "efo:definition", "ncit:P97"),
    *("dct:description", "dc:description", "skos:scopeNote"),
)
COMMENTS = _iris("rdfs:comment")
# A label or a definition may be a node, which has its text under one of these.
NODE_TEXTS = _iris("xl:literalForm", "rdf:value", "esco:nodeLiteral", "rdfs:label")
NODE_LANGUAGES = _iris("esco:language")
STATUSES = _iris("isothes:status", "euvoc:status", "adms:status", "vs:term_status")

# Classes.
CLASSES = frozenset(_iris("owl:Class", "rdfs:Class"))
TERMS = CLASSES | {CONCEPT, *_iris("owl:NamedIndividual", "owl:Thing")}
OBSOLETE = frozenset(_iris("owl:DeprecatedClass", "oio:ObsoleteClass"))
NOT_TERMS = frozenset(
    _iris(
        *("owl:Ontology", "skos:ConceptScheme", "skos:Collection", "skos:OrderedCollection"),
        *("isothes:ConceptGroup", "isothes:ThesaurusArray", "xl:Label", "esco:NodeLiteral"),
        *("rdf:Property", "owl:ObjectProperty", "owl:DatatypeProperty", "owl:AnnotationProperty"),
        *("rdfs:Datatype", "oio:Synonym", "oio:Definition", "oio:DbXref", "oio:Subset"),
    )
)
