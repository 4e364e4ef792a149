import json

import pytest

from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.errors import InputError
from tests.readers.test_annotation_formats import NLP, read, unannotated

XML = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><source/><date/><key/><document><id>7</id>
<passage><infon key="type">title</infon><offset>0</offset><text>Malmö &amp; gout</text>
 <annotation><infon key="type">Index</infon><infon key="identifier">D9</infon><text/></annotation>
 <annotation><infon key="type">Disease</infon><infon key="identifier">MESH:D1</infon>
  <location offset="9" length="4"/><text>gout</text></annotation>
</passage>
<passage><offset>40</offset>
 <sentence><offset>40</offset><text>Ear and eye pain.</text>
  <annotation><infon key="MESH">D2|D3</infon><infon key="CompositeRole">CompositeMention</infon>
   <location offset="40" length="16"/><text>Ear and eye pain</text></annotation>
  <annotation><infon key="MESH">D3</infon><infon key="CompositeRole">IndividualMention</infon>
   <location offset="48" length="8"/><text>eye pain</text></annotation>
 </sentence>
 <sentence><offset>58</offset><text>Flu, hot or cold feet.</text></sentence>
 <annotation><infon key="MESH">-1</infon><location offset="58" length="3"/><text>Flu</text>
 </annotation>
 <annotation><infon key="MESH">D4</infon><location offset="63" length="3"/>
  <location offset="75" length="4"/><text>hot feet</text></annotation>
</passage>
<relation id="R1"><infon key="type">CID</infon></relation>
</document></collection>
"""
IN_XML = [("gout", "MESH:D1"), ("Ear and eye pain", "D2"), ("Flu", "NIL")]


def document(**infons):
    gout = {"infons": infons, "text": "gout", "locations": [{"offset": 9, "length": 4}]}
    passages = [{"offset": 0, "text": "Title"}, {"offset": 6, "text": "On gout", "sentences": []}]
    return {"id": "7", "infons": {}, "passages": passages, "annotations": [gout]}


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_xml(tmp_path, encoding):
    assert read(tmp_path / "a.xml", XML.replace("UTF-8", encoding).encode(encoding)) == [IN_XML]
    [example] = read_examples(tmp_path / "a.xml", NLP)
    assert example.text == "Malmö & gout Ear and eye pain. Flu, hot or cold feet."
    assert example.reference.ents[0].label_ == "Disease"
    assert unannotated(tmp_path / "a.xml") == ["hot", "or", "cold", "feet"]


@pytest.mark.parametrize(
    "save",
    [
        lambda documents: json.dumps({"source": "", "documents": documents}, indent=1),
        lambda documents: json.dumps({"PubTator3": documents}).encode("utf-8-sig"),
        lambda documents: json.dumps([{"documents": documents}]),
        lambda documents: "\n".join(map(json.dumps, documents)),
        json.dumps,
    ],
)
def test_json(tmp_path, save):
    documents = [document(identifier="D1,D2"), document(identifier=None), document(cui="-")]
    assert read(tmp_path / "a.json", save(documents)) == [[("gout", i)] for i in ("D1", "", "NIL")]


def test_an_infon_of_another_name_is_an_id_only_if_the_kb_has_it(tmp_path):
    with pytest.raises(InputError, match='name an id\'s infon "identifier"'):
        read(tmp_path / "a.json", document(annotator="Q", code="D1"))
    assert read(tmp_path / "a.json", known={"D1"}) == [[("gout", "D1")]]


def test_a_misplaced_annotation_costs_a_warning(tmp_path, caplog):
    assert read(tmp_path / "a.xml", XML.replace('offset="9"', 'offset="2"')) == [IN_XML[1:]]
    assert "a.xml, line 6: " in caplog.text
    assert "gout" in unannotated(tmp_path / "a.xml")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (XML[:-20], "damaged BioC.*line 23"),
        (json.dumps(document())[:-9], "damaged BioC"),
        ({"infons": {}, "passages": ["gout"]}, "document 1: it lacks BioC's structure"),
    ],
)
def test_faults_are_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a", content)


def test_xml_cannot_draw_in_another_file(tmp_path):
    (secret := tmp_path / "secret").write_text("gout")
    declared = XML.replace('SYSTEM "BioC.dtd"', f'[<!ENTITY x SYSTEM "{secret.as_uri()}">]')
    with pytest.raises(InputError, match="damaged BioC"):
        read(tmp_path / "a.xml", declared.replace("&amp; gout", "&amp; &x;"))
