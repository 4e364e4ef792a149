import json
import sys

import pytest

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities import read_entries
from spacy_bertentity.readers.entities.vocabularies import triples

PREFIXES = """@prefix : <urn:> .
@prefix dct: <http://purl.org/dc/terms/> .
@prefix esco: <http://data.europa.eu/esco/model#> .
@prefix euvoc: <http://publications.europa.eu/ontology/euvoc#> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
"""
SKOS = "http://www.w3.org/2004/02/skos/core#"
LIFT = """:a a skos:Concept; skos:definition "Hebt."@de, "Lifts."@en;
    skos:prefLabel "Aufzug"@de, "lift"@en-GB, "elevator"@EN, "heis"@no; skos:altLabel "L1" ."""


def rdf_xml(body, doctype=""):
    namespaces = f'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{SKOS}"'
    return f"{doctype}<rdf:RDF {namespaces}>\n{body}\n</rdf:RDF>"


@pytest.mark.parametrize(
    ("lang", "expected"),
    [
        ("en", ("elevator", "Lifts.", ["lift", "L1"])),
        ("en-GB", ("lift", "Lifts.", ["elevator", "L1"])),
        ("de", ("Aufzug", "Hebt.", ["L1"])),
        ("nb", ("heis", "", ["L1"])),
        ("xx", ("elevator", "Lifts.", ["lift", "Aufzug", "heis", "L1"])),
    ],
)
def test_texts_are_in_the_pipelines_language(read, lang, expected):
    assert read("a.ttl", PREFIXES + LIFT, lang) == {"urn:a": expected}


def test_terms_without_the_language_are_reported(read):
    text = PREFIXES + LIFT + ':b skos:prefLabel "stairs"@en .'
    with pytest.warns(UserWarning, match='1 of 2 terms are left out.* "de". They have: en'):
        assert list(read("a.ttl", text, "de")) == ["urn:a"]
    with pytest.raises(InputError, match=r'no names in the language "fi". It has: en, de'):
        read("a.ttl", text, "fi")


def test_a_web_address_is_the_url_and_a_notation_is_kept(write):
    iri = "https://example.org/lift"
    text = f'<{iri}> skos:prefLabel "lift"@en, "Aufzug"@de; skos:notation "L1" .'
    entity = read_entries(write("a.ttl", PREFIXES + text), lang="de")[0].entity
    assert (entity.name, entity.url, entity.meta) == ("Aufzug", iri, {"notation": "L1"})


def test_labels_and_definitions_may_be_nodes(read):
    text = """:l1 a xl:Label; xl:literalForm "baker"@en; rdfs:label "baker"@en .
        :a xl:prefLabel :l1, [xl:literalForm "Bäcker"@de]; xl:hiddenLabel :absent;
            xl:altLabel [xl:literalForm "bread maker"@en],
                [xl:literalForm "baxter"@en; owl:deprecated true];
            dct:description [esco:language "de"; esco:nodeLiteral "Backt."],
                [esco:language "en"; esco:nodeLiteral "Bakes."] .
        :b skos:prefLabel "cook"; skos:definition [rdf:value "Cooks."@en]; rdfs:comment "Hm." ."""
    assert read("a.ttl", PREFIXES + text) == {
        "urn:a": ("baker", "Bakes.", ["bread maker"]),
        "urn:b": ("cook", "Cooks.", []),
    }


@pytest.mark.parametrize(
    "statement",
    [
        'owl:deprecated "1"',
        "a owl:DeprecatedClass",
        "rdfs:subClassOf oio:ObsoleteClass",
        "euvoc:status <urn:concept-status/DEPRECATED>",
        '<http://purl.org/iso25964/skos-thes#status> "obsolete"',
        "a skos:Collection",
    ],
)
def test_obsolete_terms_and_groups_are_left_out(read, statement):
    text = f':a skos:prefLabel "a"; owl:deprecated false . :b skos:prefLabel "b"; {statement} .'
    assert list(read("a.ttl", PREFIXES + text)) == ["urn:a"]


def test_individuals_count_but_not_publishers_or_a_thesauruss_own_classes(read):
    text = """:Ship a owl:Class; rdfs:label "ship"; rdfs:comment "Floats." .
        <#vasa> a :Ship; rdfs:label "Vasa" .
        :publisher a dct:Agent; rdfs:label "the publisher" .
        :Descriptor a owl:Class; rdfs:label "descriptor" .
        :sail a skos:Concept, :Descriptor; rdfs:label "sail" ."""
    assert read("a.ttl", PREFIXES + text) == {
        "urn:Ship": ("ship", "Floats.", []),
        "#vasa": ("Vasa", "", []),
        "urn:sail": ("sail", "", []),
    }


def test_xml_entities_and_a_json_ld_context_within_the_file_are_read(read):
    body = '<Concept rdf:about="&n;a" xml:lang="en"><prefLabel>a &amp; b</prefLabel></Concept>'
    doctype = '<!DOCTYPE rdf:RDF [<!ENTITY u "urn"> <!ENTITY n "&u;:">]>'
    node = {"id": "urn:a", "prefLabel": {"@value": "a & b", "@language": "en"}}
    json_ld = json.dumps({"@context": {"@vocab": SKOS, "id": "@id"}, "@graph": [node]})
    expected = {"urn:a": ("a & b", "", [])}
    assert read("a.rdf", rdf_xml(body, doctype)) == read("a.json", json_ld) == expected


def test_no_other_file_is_fetched(read, write):
    other = write("other.json", json.dumps({"@context": {"@vocab": SKOS}})).as_uri()
    with pytest.raises(InputError, match="context in another file, and none is fetched"):
        read("a.jsonld", json.dumps({"@context": other, "@id": "urn:a", "prefLabel": "a"}))
    body = '<Concept rdf:about="urn:a"><prefLabel>&x;</prefLabel></Concept>'
    with pytest.raises(InputError, match='line 1: the XML entity "x" is in another file'):
        read("a.rdf", rdf_xml(body, f'<!DOCTYPE r [<!ENTITY x SYSTEM "{other}">]>'))
    other = write("other.ttl", PREFIXES + LIFT).as_uri()
    with pytest.raises(InputError, match="Files that it imports are not read"):
        read("a.ttl", f"{PREFIXES} :o a owl:Ontology; owl:imports <{other}> .")


GROWING = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(5))
BAD_FILES = {
    "line 2: the XML is damaged or cut short": rdf_xml("<Concept/>").rpartition("\n")[0],
    "is over 10,000 characters": rdf_xml("", f'<!DOCTYPE r [<!ENTITY e0 "a">{GROWING}]>'),
    "OWL/XML.*robot convert": '<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>',
    "functional syntax.*robot convert": "# Knots\nPrefix(:=<urn:>)\nOntology(<urn:o>)",
    "Manchester syntax": "Prefix: : <urn:>\nOntology: <urn:o>",
    "line 11: not valid RDF": PREFIXES + ':a skos:prefLabel "a',
    "line 2: the JSON is damaged": '{"@id": "urn:a",\n"a"',
    "nested too deeply": '{"a":' * 200_000,
    "not UTF-8": rdf_xml("").encode("utf-16"),
    "in single quotes": "<!DOCTYPE r [<!ENTITY a 'b'>]>" + rdf_xml(""),
    "Only UTF-8": '<?xml version="1.0" encoding="ISO-8859-1"?>' + rdf_xml(""),
    "no class, individual or concept": PREFIXES + ":a a owl:Class .",
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(read, message):
    with pytest.raises(InputError, match=rf"a\.owl.*{message}"):
        read("a.owl", BAD_FILES[message])


def test_json_ld_has_a_limit(read, monkeypatch):
    monkeypatch.setattr(triples, "MAX_JSON_LD_BYTES", 10)
    with pytest.raises(InputError, match="JSON-LD may have 10 bytes"):
        read("a.jsonld", '{"@id": "urn:a"}')


def test_the_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyoxigraph", None)
    with pytest.raises(InputError, match=r"spacy-bertentity\[rdf\]"):
        read("a.ttl", PREFIXES + LIFT)
