"""What the pipes leave alone, and how they share a doc with other components and each other."""

import json
import multiprocessing

import pytest
import spacy
import torch
from spacy.tokens import DocBin

from spacy_bertentity import add_entities
from spacy_bertentity.cli.link import link
from spacy_bertentity.doc_annotations import write_mentions
from spacy_bertentity.mentions import Mention, Thresholds
from spacy_bertentity.pipeline.assemble import assemble_pipeline
from tests.helpers import LINKER, catalogue, copy_of, links, make_examples
from tests.reranker.helpers import RERANKER

NAMES = {"may": "May", "first": "first", "3m": "3M", "acme": "Acme", "crux": "Crux Labs"}


@pytest.fixture(params=[[LINKER], [RERANKER], [LINKER, RERANKER]], ids="+".join)
def pipes(request, encoder):
    def make(**settings):
        nlp = catalogue(encoder, NAMES, **settings)
        nlp.select_pipes(enable=request.param)
        return nlp

    return make


def with_ents(nlp, text, **ents):
    """Each entity is its label, and then any id."""
    doc = nlp.make_doc(text)
    starts = {name: text.index(name) for name in ents}
    doc.ents = [doc.char_span(i, i + len(name), *ents[name].split()) for name, i in starts.items()]
    return doc


def everything(doc):
    groups = {"ents": doc.ents, **doc.spans}
    return {
        key: [(s.text, s.label_, s.kb_id_, s._.link_candidates) for s in spans]
        for key, spans in groups.items()
    }


def twice(nlp, doc):
    first = everything(doc := nlp(doc))
    assert everything(nlp(doc)) == first
    return doc


def test_numbers_and_dates_are_left_alone(pipes):
    text, labels = "In May Acme first got 3M", {"May": "DATE", "first": "ORDINAL", "3M": "MONEY"}
    doc = twice(nlp := pipes(), with_ents(nlp, text, Acme="ORG", **labels))
    assert links(doc) == {"May": "", "Acme": "acme", "first": "", "3M": ""}
    assert [ent.label_ for ent in doc.ents] == ["DATE", "ORG", "ORDINAL", "MONEY"]
    assert [span.text for span in doc.spans["links"]] == ["Acme"]
    doc = twice(nlp := pipes(labels_discard=["ORG"]), with_ents(nlp, text, Acme="ORG", **labels))
    assert links(doc) == {"May": "may", "Acme": "", "first": "first", "3M": "3m"}


@pytest.mark.parametrize(("overwrite", "expected"), [(True, "acme"), (False, "theirs")])
def test_overwrite_decides_about_another_components_id(pipes, overwrite, expected):
    nlp = pipes(overwrite=overwrite)
    doc = with_ents(nlp, "Acme 3M May", Acme="ORG theirs", May="ORG NIL", **{"3M": "ORG"})
    assert links(twice(nlp, doc)) == {"Acme": expected, "3M": "3m", "May": "may"}


def test_without_overwrite_a_pipe_still_revises_its_own_ids(pipes):
    nlp = pipes(overwrite=False)
    doc = nlp(with_ents(nlp, "Acme", Acme="ORG"))
    for _, pipe in nlp.pipeline:
        pipe.nil_threshold = 1.1
    assert links(nlp(doc)) == {"Acme": "NIL"}


def test_a_users_span_that_is_left_alone_stays_in_its_group(pipes):
    doc = (nlp := pipes(overwrite=False)).make_doc("May Acme 3M")
    spans = doc.char_span(0, 3, "DATE"), doc.char_span(4, 8, "ORG", "mine"), doc[2:]
    doc.spans["links"] = spans
    assert [span.kb_id_ for span in twice(nlp, doc).spans["links"]] == ["", "mine", "3m"]


def test_output_key_names_the_group_that_is_written_and_followed(encoder):
    nlp = catalogue(encoder, NAMES, output_key="shop")
    add_entities(nlp, [{"id": "acme", "name": "Acme", "description": "cold " * 1000}])  # is read
    nlp.get_pipe(RERANKER).margin = 1.0
    (doc,) = DocBin(docs=[twice(nlp, "We like Acme")]).get_docs(spacy.blank("en").vocab)
    assert (list(doc.spans), links(doc)) == (["shop"], {"Acme": "acme"})
    assert doc.ents[0]._.link_first_stage != doc.ents[0]._.link_candidates != []


@pytest.fixture(params=["links", "shop"])
def two_linkers(request, gated, encoder):
    """A trained linker, and then one for a catalogue, in the same span group or in its own."""

    def make(names, **settings):
        shop = catalogue(encoder, names, reranker=False, output_key=request.param, **settings)
        nlp = copy_of(gated)
        nlp.add_pipe(LINKER, "shop", source=shop)
        return nlp

    return make


def test_two_linkers_keep_each_others_links(two_linkers, tmp_path):
    two_linkers({"cold": "cold"}).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    doc = twice(nlp, "Oslo is cold.")
    assert {e.kb_id_: e._.link_candidates[0][0] for e in doc.ents} == {
        "Oslo": "Oslo",
        "cold": "cold",
    }
    doc = twice(nlp, with_ents(nlp, "Oslo is cold.", Oslo="GPE", cold="STATE"))
    assert links(doc) == {"Oslo": "Oslo", "cold": "cold"}
    assert all(ent._.link_candidates[0][0] == ent.kb_id_ for ent in doc.ents)


@pytest.mark.parametrize("ents", [{}, {"Oslo": "GPE"}], ids=["detected", "given"])
@pytest.mark.parametrize(("overwrite", "expected"), [(True, "shop"), (False, "Oslo")])
def test_overwrite_decides_between_two_linkers(two_linkers, ents, overwrite, expected):
    nlp = two_linkers({"shop": "Oslo"}, overwrite=overwrite)
    assert links(twice(nlp, with_ents(nlp, "Oslo is cold.", **ents))) == {"Oslo": expected}


def test_of_two_linkers_overlapping_names_the_longer_stays(two_linkers):
    nlp = two_linkers({"song": "Oslo is cold", "york": "York"})
    assert links(twice(nlp, "Oslo is cold.")) == {"Oslo is cold": "song"}
    assert links(twice(nlp, "We flew from New York to Oslo."))["New York"] == "New_York_City"


@pytest.mark.parametrize("place", ["last", "between"])
def test_links_are_reported_after_merge_entities(encoder, tmp_path, place):
    nlp = catalogue(encoder, {"C": "Crux Labs", "B": "Bolt"})
    nlp.add_pipe("merge_entities", **({"last": True} if place == "last" else {"after": LINKER}))
    assert links(nlp(nlp("Crux Labs likes Bolt"))) == {"Crux Labs": "C", "Bolt": "B"}
    nlp.to_disk(tmp_path / "nlp")
    (tmp_path / "in.txt").write_text("Crux Labs likes Bolt")
    link(str(tmp_path / "nlp"), [tmp_path / "in.txt"], tmp_path / "out.jsonl")
    found = json.loads((tmp_path / "out.jsonl").read_text())["ents"]
    assert [(e["start"], e["text"], e["kb_id"]) for e in found] == [
        (0, "Crux Labs", "C"),
        (16, "Bolt", "B"),
    ]
    assert all(ent["score"] > 0.5 for ent in found)


def test_pieces_that_are_joined_to_a_given_span_leave_it_given(gated):
    doc = with_ents(gated, "New York", **{"New York": "GPE"})
    joined = Mention(0, 2, "ENTITY", False, [("York", 0.9)])
    write_mentions(doc, [Mention(0, 2, "GPE", True, [("NYC", 0.9)]), joined], Thresholds())
    assert everything(doc)["links"] == [("New York", "GPE", "NYC", [["NYC", 0.9]])]


def test_scoring_changes_no_threshold_and_tuning_does(gated):
    nlp = copy_of(gated)
    linker, useless = nlp.get_pipe(LINKER), Thresholds(1.1, 1.1)
    linker.tuned = useless
    assert (nlp.evaluate(make_examples(nlp))["link_f"], linker.tuned) == (0, useless)
    linker.tune(make_examples(nlp))
    assert nlp.evaluate(make_examples(nlp))["link_f"] > 0.8


def test_a_forked_child_keeps_its_threads_until_it_links(gated):
    def child(results):
        before = torch.get_num_threads()
        gated("Oslo is cold.")
        results.put((before, torch.get_num_threads()))

    context = multiprocessing.get_context("fork")
    torch.set_num_threads(2)
    try:
        context.Process(target=child, args=[results := context.Queue()]).start()
        assert results.get(timeout=60) == (2, 1)
    finally:
        torch.set_num_threads(1)


def test_a_second_reranker_keeps_the_firsts_links(encoder):
    nlp = catalogue(encoder, {"A": "Acme", "A2": "Acme"}, threshold=0.2)
    expected, other = links(nlp("Acme likes Crux")), catalogue(encoder, {"C": "Crux"})
    for name in other.pipe_names:
        nlp.add_pipe(name, f"second_{name}", source=other)
    assert expected.keys() == {"Acme"}
    assert links(nlp("Acme likes Crux")) == expected | {"Crux": "C"}


def test_a_corrected_id_of_a_detected_mention_is_not_overwritten(encoder):
    nlp = catalogue(encoder, NAMES, overwrite=False)
    doc = nlp.get_pipe(LINKER)(nlp.make_doc("We like Acme"))
    doc.ents = [doc.char_span(8, 12, doc.ents[0].label_, "mine")]
    assert links(twice(nlp, doc)) == {"Acme": "mine"}


def test_assemble_gives_the_reranker_the_linkers_scope(encoder, tmp_path):
    scope = {"overwrite": False, "labels_discard": ["TEAM"], "output_key": "shop"}
    catalogue(encoder, NAMES, reranker=False, **scope).to_disk(tmp_path / "linker")
    catalogue(encoder, NAMES).to_disk(tmp_path / "both")
    assemble_pipeline(tmp_path / "linker", tmp_path / "both").to_disk(tmp_path / "assembled")
    assert spacy.load(tmp_path / "assembled").get_pipe(RERANKER).settings.items() >= scope.items()
