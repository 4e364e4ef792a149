"""Seeing why a span was linked or not, and overruling that."""

import json

import pytest
import spacy

from spacy_bertentity import add_entities, explain
from spacy_bertentity.cli.explain import explain as explain_command
from spacy_bertentity.cli.link import link
from spacy_bertentity.errors import InputError
from tests.helpers import LINKER, catalogue, copy_of, links
from tests.reranker.helpers import RERANKER, given

ENTITIES = [
    {"id": kb_id, "name": name, "type": "ORG"}
    for kb_id, name in {"T": "Target", "B": "Ball", "A": "Acme", "AL": "Acme Labs"}.items()
]
TEXT = "We hit the target with a ball at Acme Labs."


@pytest.fixture(params=[[LINKER], [RERANKER], [LINKER, RERANKER]], ids="+".join)
def make(request, encoder):
    def make(**settings):
        nlp = catalogue(encoder, {"A": "Acme"}, **settings)
        add_entities(nlp, ENTITIES)
        nlp.select_pipes(enable=request.param)
        return nlp

    return make


@pytest.mark.parametrize(
    ("always", "expected"),
    [(False, {}), (["B", "A", "unknown"], {"ball": "B"}), (True, {"target": "T", "ball": "B"})],
)
def test_always_link_makes_listed_names_mentions(make, always, expected):
    nlp = make(always_link=always)
    assert links(nlp(TEXT)) == links(nlp(nlp(TEXT))) == expected | {"Acme Labs": "AL"}


def test_always_link_warns_of_a_name_in_place_of_an_id(make):
    with pytest.warns(UserWarning, match="the KB lacks 'Target'"):
        make(always_link=["B", "Target"])(TEXT)


def test_always_link_chooses_among_any_number_of_namesakes(make):
    nlp = make(always_link=True, threshold=0.9)
    towns = ["Oslo", "Bergen", "York", "Amman", "Tavik"]
    add_entities(nlp, [{"id": n, "name": "Orlo", "description": f"Near {n}."} for n in towns])
    assert links(nlp("They met in orlo, Bergen.")) == {"orlo": "Bergen"}
    assert links(nlp("They met in orlo."))["orlo"] in towns


def test_never_link_rules_out_phrases_and_all_inside_them(make):
    nlp = make(never_link=["the acme prize", "Acme Labs"], always_link=True)
    assert links(nlp("Acme Labs won the ACME prizes. (@Acme Labs)")) == {}
    assert [ent.start for ent in nlp("Acme won the Acme Prize, the Acme way.").ents] == [0, 7]
    assert links(nlp(given(nlp, "Ask Acme Labs", "Acme Labs")))["Acme Labs"] == "AL"


def test_the_settings_go_by_words_with_plurals_but_not_across_sentences(make):
    nlp = make(never_link=["Acme box", "Acme prize"], always_link=["bat", "IT"])
    add_entities(nlp, [{"id": "bat", "name": "Battery", "type": "ORG"}, {"id": "IT", "name": "IT"}])
    assert links(nlp("The Acme boxes have batteries, and it is for IT.")) == {
        "batteries": "bat",
        "IT": "IT",
    }
    assert links(nlp("We like Acme. Prize money is good.")) == {"Acme": "A"}


def test_always_link_of_one_id_leaves_its_namesakes_to_the_context(make):
    nlp = make(always_link=["Oslo"])
    add_entities(
        nlp, [{"id": n, "name": "Orlo", "description": f"Near {n}."} for n in ("Oslo", "York")]
    )
    assert links(nlp("They met in orlo, York.")) == {"orlo": "York"}


def test_the_settings_hold_in_a_reranker_behind_a_linker(encoder, tmp_path):
    add_entities(nlp := catalogue(encoder, {"A": "Acme"}), ENTITIES)
    nlp.get_pipe(RERANKER).always_link, nlp.get_pipe(RERANKER).never_link = ["T"], ["Acme Labs"]
    nlp.to_disk(tmp_path)
    assert links(nlp(TEXT)) == links(spacy.load(tmp_path)(TEXT)) == {"target": "T"}
    assert [row.text for row in explain(nlp, TEXT).rows if row.kb_id != "NIL"] == ["target"]
    nlp.get_pipe(RERANKER).never_link = "Acme"
    with pytest.raises(InputError, match="never_link is a list"):
        nlp(TEXT)


def test_the_settings_hold_for_a_wikis_entities(gated):
    nlp, text = copy_of(gated), "We flew from New York to Oslo."
    linker = nlp.get_pipe(LINKER)
    linker.never_link = ["to Oslo"]
    assert links(nlp(text)) == {"New York": "New_York_City"}
    linker.never_link, linker.threshold = [], 1.1
    add_entities(nlp, [{"id": "A", "name": "Acme"}])
    linker.always_link = ["Oslo"]
    assert links(nlp(text)) == {"Oslo": "Oslo"}


def test_explain_has_each_span_with_the_pipelines_answer(make):
    nlp = make(never_link=["a ball"])
    rows = {row.text: row for row in explain(nlp, TEXT).rows}
    assert {text: rows[text].outcome for text in ("target", "ball", "Acme", "Acme Labs")} == {
        "target": "under the threshold",
        "ball": "ruled out by never_link",
        "Acme": 'overlaps "Acme Labs"',
        "Acme Labs": "linked",
    }
    (ent,), linked, missed = nlp(TEXT).ents, rows["Acme Labs"], rows["target"]
    assert (linked.start, linked.kb_id, linked.score) == (ent.start_char, "AL", ent._.link_score)
    assert missed.candidates == [("T", "Target", missed.score)]
    assert missed.score < missed.threshold == 0.3
    assert dict(missed.evidence)["it is an ordinary word"] < 0


def test_explain_takes_given_mentions_and_leaves_their_doc_alone(make):
    doc = given(nlp := make(), "Ask Zorp or Target", "Zorp", "Target")
    rows = {row.text: (row.kb_id, row.threshold) for row in explain(nlp, doc).rows}
    assert rows == {"Zorp": ("NIL", 0.05), "Target": ("T", 0.05)}
    assert not any(ent.kb_id_ for ent in doc.ents)


def test_explain_says_what_a_wiki_knows(gated):
    rows = {row.text: row for row in explain(gated, "Oslo is cold.").rows}
    assert rows["Oslo"].kb_id == "Oslo"
    assert any("links with this text go there" in x.text for x in rows["Oslo"].evidence)


def test_an_explanation_shows_users_text_as_text(encoder):
    explanation = explain(catalogue(encoder, {"<i>[red]": "Acme"}), "Ask Acme")
    assert "<i>[red]" in str(explanation)
    assert "&lt;i&gt;[red]" in explanation._repr_html_()
    assert "No span" in str(explain(catalogue(encoder, {"A": "Acme"}), ""))


def test_the_commands_explain_and_take_a_threshold(encoder, tmp_path, capsys):
    add_entities(nlp := catalogue(encoder, {"A": "Acme"}), ENTITIES)
    nlp.to_disk(tmp_path / "nlp")
    explain_command(str(tmp_path / "nlp"), TEXT)
    assert capsys.readouterr().out == f"{explain(nlp, TEXT)}\n"
    (tmp_path / "in.txt").write_text(TEXT)
    for threshold, expected in (None, ["AL"]), (1.0, []):
        link(str(tmp_path / "nlp"), [tmp_path / "in.txt"], tmp_path / "out", threshold=threshold)
        assert [x["kb_id"] for x in json.loads((tmp_path / "out").read_text())["ents"]] == expected
