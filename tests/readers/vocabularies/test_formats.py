"""One small ontology gives the same entities in every format, however it was saved."""

import bz2
import gzip
import json
import lzma
from codecs import BOM_UTF8
from io import BytesIO
from zipfile import ZipFile

import pytest
from pyoxigraph import RdfFormat, parse, serialize

from spacy_bertentity.errors import InputError

OBO = "http://purl.obolibrary.org/obo/"
EXPECTED = {
    "KN:0000001": ("Bowline", 'A "fixed" loop.', ["King of knots", "Nœud de chaise"]),
    "KN:0000002": ("Sheet bend", "", []),
}
FLAT = r"""format-version: 1.2
import: other.obo

[Term]
id: KN:0000001
name: Bowline
def: "A \"fixed\" loop." [KN:editors]
synonym: "King of knots" EXACT layperson []
synonym: "Nœud de chaise" RELATED []

[Term]
id: KN:0000002
name: Sheet bend
comment: To be checked.

[Term]
id: KN:0000003
name: obsolete Granny knot
is_obsolete: true

[Typedef]
id: tied_with
name: tied with
"""
NODES = [
    {
        "id": OBO + "KN_0000001",
        "lbl": "Bowline",
        "type": "CLASS",
        "meta": {
            "definition": {"val": 'A "fixed" loop.', "xrefs": ["KN:editors"]},
            "synonyms": [
                {"pred": "hasExactSynonym", "val": "King of knots"},
                {"pred": "hasRelatedSynonym", "val": "Nœud de chaise"},
            ],
        },
    },
    {"id": OBO + "KN_0000002", "lbl": "Sheet bend", "meta": {"comments": ["To be checked."]}},
    {"id": OBO + "KN_0000003", "lbl": "obsolete Granny knot", "meta": {"deprecated": True}},
    {"id": OBO + "kn#tied_with", "lbl": "tied with", "type": "PROPERTY"},
]
OWL = r"""@prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
obo:kn.owl a owl:Ontology; rdfs:label "Knots"; owl:imports obo:other.owl .
obo:KN_0000001 a owl:Class; rdfs:label "Bowline"; obo:IAO_0000115 "A \"fixed\" loop.";
    oio:hasRelatedSynonym "Nœud de chaise"; oio:hasExactSynonym "King of knots"@en .
[] a owl:Axiom; owl:annotatedSource obo:KN_0000001; rdfs:label "a source" .
obo:KN_0000002 a owl:Class; rdfs:label "Sheet bend"; rdfs:comment "To be checked." .
obo:KN_0000003 a owl:Class; rdfs:label "obsolete Granny knot"; owl:deprecated true .
obo:RO_0000001 a owl:ObjectProperty; rdfs:label "tied with" .
obo:IAO_0000122 a owl:NamedIndividual; rdfs:label "ready for release" .
owl:Thing a owl:Class; rdfs:label "Thing" .
"""
SKOS = r"""@prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix : <http://www.w3.org/2004/02/skos/core#> .
obo:kn a :ConceptScheme; :prefLabel "Knots"@en .
obo:KN_0000001 a :Concept; :prefLabel "Palstek"@de, "Bowline"@en; :hiddenLabel "Nœud de chaise";
    :altLabel "King of knots"@en; :definition "A \"fixed\" loop."@en .
obo:KN_0000002 :prefLabel "Sheet bend"@en .
"""


def owl_as(syntax):
    return serialize(parse(OWL, RdfFormat.TURTLE), format=RdfFormat.from_extension(syntax))


FILES = {
    "kn.obo": FLAT.encode(),
    "kn.json": json.dumps({"graphs": [{"id": OBO + "kn.owl", "nodes": NODES}]}, indent=2).encode(),
    "kn.owl": owl_as("rdf"),
    "kn.xml": owl_as("rdf"),
    "turtle.owl": OWL.encode(),
    "triples.owl": owl_as("nt"),
    "kn.nt": owl_as("nt"),
    "kn.nq": owl_as("nq"),
    "kn.trig": owl_as("trig"),
    "kn.jsonld": owl_as("jsonld"),
    "ld.json": owl_as("jsonld"),
    "skos.ttl": SKOS.encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_entities(read, name):
    content = FILES[name]
    assert read(name, content) == EXPECTED
    assert read(name.upper(), BOM_UTF8 + content.replace(b"\n", b"\r\n")) == EXPECTED
    with ZipFile(archive := BytesIO(), "w") as zipped:
        zipped.writestr(name, content)
    assert read("download.zip", archive.getvalue()) == EXPECTED
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        assert read(f"{name}.{suffix}", module.compress(content)) == EXPECTED


@pytest.mark.parametrize("name", ["kn.obo", "kn.json", "kn.owl", "kn.nt", "kn.jsonld"])
def test_an_unfinished_download_is_refused(read, name):
    with pytest.raises(InputError, match="truncated"):
        read(f"{name}.gz", gzip.compress(FILES[name] + (b" " * 9999 + b"\n") * 300)[:-20])


@pytest.mark.parametrize(
    "extra",
    [
        {"graphs": [{"nodes": []}]},
        {"@context": "https://schema.org", "@id": "x"},
        {"labels": {"en": {"language": "en"}}, "claims": {}},
    ],
)
def test_plain_entities_are_not_taken_for_a_vocabulary(read, extra):
    line = json.dumps(extra | {"id": "1", "name": "Bowline"})
    assert read("a.json", line) == {"1": ("Bowline", "", [])}
