from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin, Span
from spacy.vocab import Vocab

from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.linker.decoding import equal_runs, gated_spans
from tests.helpers import LINKER, SENTENCES, links, results


def test_scores_and_candidates_are_plain_values_best_first(trained):
    ent = trained("Oslo is cold.").ents[0]
    scores = [score for _, score in ent._.link_candidates]
    assert ent.label_ == "ENTITY"
    assert ent._.link_candidates[0] == ["Oslo", ent._.link_score]
    assert {type(score) for score in scores} == {float}
    assert 1 >= scores[0] > 0.5
    assert scores == sorted(scores, reverse=True)
    assert len({kb_id for kb_id, _ in ent._.link_candidates}) == 8


def test_given_entities_keep_their_edges_labels_and_ids(trained):
    doc = trained.make_doc("We flew from New York to Oslo.")
    doc.ents = [Span(doc, 4, 5, "GPE", span_id="rule-1")]
    doc = trained(doc)
    assert [(e.text, e.label_, e.id_, e.kb_id_, e._.link_given) for e in doc.ents] == [
        ("York", "GPE", "rule-1", "New_York_City", True),
        ("Oslo", "ENTITY", "", "Oslo", False),
    ]
    assert [span.text for span in doc.spans["links"]] == ["New York", "York", "Oslo"]


def test_a_second_run_gives_the_same_and_leaves_no_stale_ids(trained, monkeypatch):
    doc = trained.make_doc("Jordan left the Bulls in 1998.")
    doc.ents = [Span(doc, 0, 1, "PERSON")]
    first = results(trained(doc))
    assert results(trained(doc)) == first
    monkeypatch.setattr(trained.get_pipe(LINKER), "detect", False)
    assert [token.ent_kb_id_ for token in trained(doc)] == ["Michael_Jordan"] + [""] * 6


def test_thresholds_in_the_config_win(trained, monkeypatch):
    doc = trained.make_doc("Jordan left the Bulls in 1998.")
    doc.ents = [Span(doc, 0, 1, "PERSON")]
    monkeypatch.setattr(trained.get_pipe(LINKER), "threshold", 1.1)
    assert links(trained(doc)) == {"Jordan": "Michael_Jordan"}
    monkeypatch.setattr(trained.get_pipe(LINKER), "nil_threshold", 1.1)
    assert links(trained(doc)) == {"Jordan": "NIL"}
    assert doc.spans["links"][1]._.link_candidates[0][0] == "Chicago_Bulls"


def test_a_batch_with_blank_docs_links_as_its_docs_do_alone(trained):
    texts = ["", "Oslo is cold.", " \t\n", "\u200b", "Bergen is wet.", ""]
    expected = [{}, {"Oslo": "Oslo"}, {}, {}, {"Bergen": "Bergen"}, {}]
    assert [links(doc) for doc in trained.pipe(texts)] == expected
    assert [links(trained(text)) for text in texts] == expected


def test_a_given_blank_mention_is_nil(trained):
    doc = trained.make_doc("\n\nOslo is cold.")
    doc.ents = [Span(doc, 0, 1, "ODD")]
    assert links(trained(doc)) == {"\n\n": "NIL", "Oslo": "Oslo"}


def test_a_name_is_whole_on_every_window_edge(gated):
    doc = gated("We flew from New York to Oslo. " * 300)
    assert [ent.text for ent in doc.ents] == ["New York", "Oslo"] * 300


def test_unicode_form_and_spacing_do_not_matter(gated):
    for name in ("Malmö", "Malmo\u0308"):
        assert links(gated(f"Then visit {name} and Oslo Bergen."))[name] == "Malmö"
    assert links(gated("We flew from New\u00a0York to Oslo."))["New\u00a0York"] == "New_York_City"


def test_results_survive_a_docbin(trained):
    doc = trained(SENTENCES[0][0])
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (copy,) = DocBin().from_bytes(data).get_docs(Vocab())
    assert results(copy) == results(doc)
    assert not doc.user_data


@given(
    st.lists(st.sampled_from(["Oslo", "New", "York", " ", "\n", "\u200b"]) | st.text(max_size=4))
)
def test_mentions_are_ordered_disjoint_and_have_visible_edges(trained_with, parts):
    for head in ("gated", "paper"):
        doc = trained_with(head)(" ".join(parts))
        spans = doc.spans["links"]
        assert all(left.end <= right.start for left, right in pairwise(spans))
        assert all(span[i].text.strip("\u200b \n") for span in spans for i in (0, -1))


def edges(spans):
    return [*zip(spans.start.tolist(), spans.end.tolist(), strict=True)]


def test_the_gate_cuts_runs_where_a_mention_begins():
    inside = np.array([0.9, 0.9, 0.9, 0.0, 0.6, 0.0, 0.9])
    begins = np.array([0.9, 0.1, 0.9, 0.9, 0.1, 0.1, 0.1])
    assert edges(gated_spans(inside, begins)) == [(0, 2), (2, 3), (4, 5), (6, 7)]


def test_a_doubtful_word_stays_inside_a_name_but_not_at_its_edge():
    inside = np.array([0.3, 0.9, 0.3, 0.9, 0.3, 0.0, 0.3])
    found = gated_spans(inside, np.zeros(7))
    assert (edges(found), found.confidence.tolist()) == ([(1, 4), (6, 7)], [1.0, 0.6])


@pytest.mark.parametrize(
    ("entities", "spans"),
    [([], []), ([3, 3], [(0, 2)]), ([3, 3, 4, NO_ROW, 3], [(0, 2), (2, 3), (4, 5)])],
)
def test_the_papers_spans_are_runs_of_one_entity(entities, spans):
    assert edges(equal_runs(np.array(entities, int))) == spans
