import json
import random
import re

import pytest

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.vocabularies.terms import short_id

OBO = "http://purl.obolibrary.org/obo/"


@pytest.mark.parametrize(
    ("iri", "expected"),
    [
        (OBO + "HP_0000118", "HP:0000118"),
        (OBO + "NCBITaxon_9606", "NCBITaxon:9606"),
        (OBO + "NCIT_C3262", "NCIT:C3262"),
        (OBO + "APOLLO_SV_00000001", "APOLLO_SV:00000001"),
        (OBO + "NCBITaxon_species_group", "NCBITaxon:species_group"),
        (OBO + "KN#_a_b", "KN:a_b"),
        ("http://www.ebi.ac.uk/efo/EFO_0000001", "EFO:0000001"),
        (OBO + "hp#part_of", OBO + "hp#part_of"),
        ("http://example.org/c_12", "http://example.org/c_12"),
    ],
)
def test_only_iris_in_obos_style_are_shortened(iri, expected):
    assert short_id(iri) == expected


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("name: reef knot ! a comment", "reef knot"),
        ('name: reef knot {source="a ! b"} ! a comment', "reef knot"),
        ("  Name :reef knot  ", "reef knot"),
        ("name: 2-{[amino]oxy} {acid}", "2-{[amino]oxy} {acid}"),
        (r"name: a\Wb \! c \{d=e\} \\", "a b ! c {d=e} \\"),
        ("comment: a\rname: reef knot\r", "reef knot"),
        ("name: Heave! knot", "Heave! knot"),
        ("name: reef \\\nknot", "reef knot"),
        ('! a comment \\\nname: 3\'-end: "free"', '3\'-end: "free"'),
    ],
)
def test_a_name_loses_only_its_comment_and_qualifiers(read, line, name):
    assert read("a.obo", f"[Term]\nid: KN:1 ! x\n{line}\n") == {"KN:1": (name, "", [])}


def test_stanzas_with_one_id_are_one_term_and_only_named_terms_count(read):
    text = f"""idspace: kn {OBO} "knots"
        idspace: KN urn:knots:
        [Term]
        id: KN:1
        name: bowline
        [Typedef]
        id: part_of
        name: part of
        [Term]
        id: KN:2
        [Instance]
        id: kn:KN_3
        name: Gordian knot
        is_obsolete: false
        [Term] ! again
        id: KN:1
        exact_synonym: "king of knots" []
        synonym: "{"C" * 1001}" RELATED SMILES []
        synonym: "" EXACT []"""
    assert read("a.obo", text) == {
        "KN:1": ("bowline", "", ["king of knots"]),
        "KN:3": ("Gordian knot", "", []),
    }


def test_any_escaped_text_is_read_back(read):
    rng = random.Random(0)
    texts = ["a" + "".join(rng.choices('"\\!{}[]=: nWé', k=12)) + "z" for _ in range(300)]
    escaped = [re.sub(r'["\\!{]', r"\\\g<0>", text) for text in texts]
    stanzas = (
        f'[Term]\nid: KN:{i}\nname: {text} {{a="b"}}\ndef: "{text}" [x:1 "y"] ! "z"\n'
        for i, text in enumerate(escaped)
    )
    assert [*read("a.obo", "".join(stanzas)).values()] == [(text, text, []) for text in texts]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[Term]\nid: A:1\nname: a \\", "truncated"),
        ("format-version: 1.2\n", "no entities"),
    ],
)
def test_a_bad_obo_file_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read("a.obo", text)


def test_an_obo_graph_gives_terms_from_all_its_graphs(read):
    flag = {"pred": "http://www.w3.org/2002/07/owl#deprecated", "val": "true"}
    first = [
        {"id": OBO + "KN_1", "meta": {"synonyms": [{"val": "king of knots"}]}},
        {"id": OBO + "KN_2", "lbl": "old", "meta": {"basicPropertyValues": [flag]}},
        {"id": "https://orcid.org/0000", "lbl": "a curator", "type": "INDIVIDUAL"},
    ]
    graphs = [{"nodes": first}, {"nodes": [{"id": "KN:1", "lbl": "bowline", "meta": None}]}]
    assert read("a.json", json.dumps({"@context": {}, "graphs": graphs})) == {
        "KN:1": ("bowline", "", ["king of knots"])
    }


@pytest.mark.parametrize(
    ("flawed", "message"),
    [
        ("[Term]\nname: a", 'line 4: a stanza without exactly one "id"'),
        ("[Term]\nid: A:1\nname: a\n\nid: A:2\nname: b", 'line 4: .* exactly one "id"'),
        ('def: "cut sho', 'line 4: a "def" that is not in double quotes'),
        ("stray\nwords", 'lines 4, 5: a line that is not "tag: value"'),
    ],
)
def test_a_flaw_in_an_obo_file_costs_a_warning(read, flawed, message):
    with pytest.warns(UserWarning, match=message):
        assert read("a.obo", f"[Term]\nid: K:1\nname: k\n{flawed}") == {"K:1": ("k", "", [])}


@pytest.mark.parametrize("text", ['A kind of "reef knot".', 'a 5" loop', 'the "big" one', '"a"'])
def test_unescaped_quotes_are_part_of_the_text(read, text):
    stanza = f'[Term]\nid: K:1\nname: k\ndef: "{text}" [a:b]\nsynonym: "{text}" EXACT lay []'
    assert read("a.obo", stanza) == {"K:1": ("k", text, [text])}


def test_synonym_types_and_subsets_are_no_terms(read):
    synonym = {"val": "BL", "synonymType": OBO + "OMO_0003000"}
    nodes = [
        {"id": OBO + "kn#layperson", "lbl": "layperson term"},
        {"id": OBO + "KN_1", "lbl": "bowline", "type": "CLASS", "meta": {"synonyms": [synonym]}},
        {"id": OBO + "OMO_0003000", "lbl": "abbreviation"},
    ]
    graph = json.dumps({"graphs": [{"nodes": nodes}]})
    assert read("a.json", graph) == {"KN:1": ("bowline", "", ["BL"])}


def test_a_bad_node_costs_a_warning_and_a_cut_graph_is_refused(read):
    start = '{"graphs": [{"nodes": [{"id": "A:1", "lbl": "a"}, '
    with pytest.warns(UserWarning, match="nodes 2, 3: what does not fit"):
        assert [*read("a.json", start + '{"lbl": "a"}, {"id": "A:2", "lbl": 3}]}]}')] == ["A:1"]
    with pytest.raises(InputError, match=r"after node 1: .* cut short"):
        read("a.json", start + '{"id": "A')
