"""Ids and marks that a doc came with, and scores on docs that were made from others."""

import pytest
from spacy.tokens import Doc, DocBin, Span

from spacy_bertentity.doc_annotations import write_mentions
from spacy_bertentity.mentions import Mention, Thresholds
from tests.helpers import LINKER, catalogue, links
from tests.reranker.helpers import RERANKER

# A reranker alone detects nothing in a doc that has an NER's marks.
DETECTING = pytest.mark.parametrize("nlp", [[LINKER], [LINKER, RERANKER]], indirect=True)


@pytest.fixture(scope="module")
def both(encoder):
    return catalogue(encoder, {"T": "Tesla", "C": "Crux Labs"})


@pytest.fixture(params=[[LINKER], [RERANKER], [LINKER, RERANKER]], ids="+".join)
def nlp(request, both):
    with both.select_pipes(enable=request.param):
        yield both


def marks(doc):
    return [token.ent_iob_ for token in doc]


@pytest.mark.parametrize("place", ["ents", "links", "sc"])
def test_nil_never_replaces_an_id(nlp, place, monkeypatch):
    for _, pipe in nlp.pipeline:
        monkeypatch.setattr(pipe, "nil_threshold", 1.1)
        monkeypatch.setattr(pipe, "spans_key", "sc")
    doc = nlp.make_doc("Zorp and Tesla and Blub")
    spans = [
        Span(doc, i, i + 1, "ORG", kb_id=kb_id) for i, kb_id in [(0, "Q1"), (2, "Q2"), (4, "")]
    ]
    if place == "ents":
        doc.ents = spans
    else:
        doc.spans[place] = spans
    for _ in range(2):
        (doc,) = DocBin(docs=[nlp(doc)]).get_docs(nlp.vocab)
        for group in (doc.ents, *doc.spans.values()):
            assert [span.kb_id_ for span in group] == ["Q1", "Q2", "NIL"]
        assert [ent._.link_name for ent in doc.ents] == [None] * 3


def test_an_id_comes_back_when_the_link_that_replaced_it_is_withdrawn(both):
    doc = both.make_doc("Tesla")
    doc.ents = [Span(doc, 0, 1, "ORG", kb_id="Q1")]
    for score, expected in (0.9, "T"), (0.8, "T"), (0.0, "Q1"), (0.0, "Q1"):
        write_mentions(doc, [Mention(0, 1, "ORG", True, [("T", score)])], Thresholds())
        assert links(doc) == {"Tesla": expected}


@pytest.mark.parametrize(
    ("default", "expected"), [("outside", "OOBOBOOBOB"), ("unmodified", "--B-B--B-B")]
)
def test_blocked_tokens_are_left_alone(nlp, default, expected):
    doc = nlp.make_doc("We like Tesla and @Tesla and Crux Labs and Tesla")
    doc.set_ents([], blocked=[doc[2:3], doc[4:5], doc[7:8]], default=default)
    for _ in range(2):
        assert [mark or "-" for mark in marks(nlp(doc))] == [*expected]
        assert [(s.start, s.kb_id_) for s in (*doc.ents, *doc.spans["links"])] == [(9, "T")] * 2


def test_a_given_span_on_blocked_tokens_is_linked_only_in_its_group(nlp):
    doc = nlp.make_doc("We like Tesla")
    doc.set_ents([], blocked=[doc[2:]])
    doc.spans["links"] = [doc[2:]]
    assert (marks(nlp(doc)), doc.ents, doc.spans["links"][0].kb_id_) == ([*"OOB"], (), "T")


@DETECTING
def test_missing_marks_stay_unless_the_doc_has_no_others(nlp):
    doc = nlp.make_doc("We all like Tesla")
    doc.set_ents([], missing=[doc[1:]])
    assert marks(nlp(doc)) == ["O", "", "", "B"]
    assert marks(nlp("We all like Tesla")) == [*"OOOB"]


def test_a_doc_made_from_others_has_ids_and_no_scores(nlp):
    docs = [nlp("We like Tesla."), nlp("Ask Crux Labs.")]
    assert all(doc.ents[0]._.link_score > 0 for doc in docs)
    joined, part = Doc.from_docs(docs), docs[1][1:].as_doc(copy_user_data=True)
    spans = *joined.ents, *joined.spans["links"], *part.ents
    assert [(span.kb_id_, span._.link_score) for span in spans] == [(id_, None) for id_ in "TCTCC"]
