from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_bertentity.doc_annotations import write_mentions
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import Entity, KnowledgeBase
from spacy_bertentity.mentions import Mention, Thresholds
from tests.helpers import LINKER, SENTENCES, links, results
from tests.reranker.helpers import ENTITIES, RERANKER, add_reranker, given, make_reranker


@pytest.fixture(scope="module")
def alone(encoder):
    return make_reranker(encoder)


@pytest.fixture
def behind(gated, encoder):
    def make(**pipe):
        nlp = spacy.blank("en")
        nlp.add_pipe(LINKER, source=gated)
        return add_reranker(nlp, encoder, pipe=pipe)

    return make


def after_linker(nlp, text, *mentions):
    doc = nlp.make_doc(text)
    write_mentions(doc, mentions, Thresholds())
    return nlp(doc)


def test_a_rulers_entities_keep_their_edges_and_labels_and_get_ids(encoder):
    nlp = spacy.blank("en")
    patterns = [{"label": "GPE", "pattern": name, "id": "x"} for name in ("TROMSØ", "Malmo")]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    doc = add_reranker(nlp, encoder)("From TROMSØ to Malmo and Oslo")
    found = [(ent.text, ent.label_, ent.id_, ent.kb_id_) for ent in doc.ents]
    assert found == [("TROMSØ", "GPE", "x", "Tromsø"), ("Malmo", "GPE", "x", "Malmö")]
    scores = [score for _, score in doc.ents[0]._.link_candidates]
    assert scores == sorted(scores, reverse=True)
    assert 0 < doc.ents[0]._.link_score == scores[0] <= sum(scores) <= 1


def test_blank_docs_and_mentions_are_no_error(alone):
    docs = list(alone.pipe(["", " \t\n", given(alone, "\u200b", "\u200b"), given(alone, "?", "?")]))
    assert [len(doc.ents) for doc in docs] == [0, 0, 1, 1]


def test_an_empty_list_gives_nil_and_an_unknown_candidate_is_named(alone):
    (ent,) = alone(given(alone, "Oslo", "Oslo", candidates={"0:4": []})).ents
    assert (ent.kb_id_, ent._.link_candidates, ent._.link_score) == ("NIL", [], 0)
    with pytest.raises(InputError, match="no 'Rome'"):
        alone(given(alone, "Oslo", "Oslo", candidates={"0:4": ["Rome"]}))


def test_worlds_are_kept_apart(encoder):
    nlp = make_reranker(encoder, entities=None)
    entities = [Entity("city", "Oslo"), Entity("wet", "Bergen"), Entity("ship", "Oslo")]
    kb = KnowledgeBase.from_entities(entities, worlds={"north": [0, 2], "south": [2, 3]})
    nlp.get_pipe(RERANKER).set_kb(kb)
    docs = [given(nlp, "Oslo", "Oslo", world=world) for world in ("south", "north", None, "south")]
    found = [{kb_id for kb_id, _ in doc.ents[0]._.link_candidates} for doc in nlp.pipe(docs)]
    assert found == [{"ship"}, {"city", "wet"}, {"city", "wet", "ship"}, {"ship"}]
    with pytest.raises(InputError, match="no world 'east'"):
        nlp(given(nlp, "Oslo", "Oslo", world="east"))


@pytest.mark.parametrize(
    ("is_given", "expected"),
    [(False, ["Chicago Bulls", "Oslo", "Bulls"]), (True, ["Chicago", "Bulls", "Oslo", "Bulls"])],
)
def test_detected_pieces_of_one_name_are_joined(encoder, is_given, expected):
    nlp = make_reranker(encoder, pipe={"threshold": 0.0})
    pieces = [Mention(i, i + 1, "X", is_given, [("Amman", 0.01)]) for i in (0, 1, 2, 4)]
    doc = after_linker(nlp, "Chicago Bulls Oslo and Bulls", *pieces)
    assert [ent.text for ent in doc.ents] == expected
    assert [ent.text for ent in nlp(doc).ents] == expected


def test_only_unsure_mentions_are_read(alone):
    sure = Mention(0, 1, "X", True, [("Oslo", 0.95), ("Bergen", 0.1)])
    close = Mention(2, 3, "X", True, [("Oslo", 0.4), ("Bergen", 0.39)])
    first, second = after_linker(alone, "Bergen and Bergen", sure, close).ents
    assert (first.kb_id_, first._.link_candidates) == ("Oslo", [["Oslo", 0.95], ["Bergen", 0.1]])
    assert second.kb_id_ == "Bergen"
    assert dict(second._.link_first_stage)["Oslo"] == pytest.approx(0.4, abs=0.02)


def test_a_rejected_detection_can_be_linked_outside_the_linkers_vocabulary(encoder):
    nlp = make_reranker(encoder, [*ENTITIES, Entity("Bodø", "Bodø", type="GPE")])
    rejected = Mention(1, 2, "ENTITY", False, [("Oslo", 0.01), ("Only_the_linkers", 0.01)])
    doc = after_linker(nlp, "To Bodø", rejected)
    (ent,) = doc.ents
    assert (ent.kb_id_, ent.label_, ent._.link_given) == ("Bodø", "GPE", False)
    assert "Only_the_linkers" in dict(ent._.link_candidates)
    before = results(doc)
    assert results(nlp(doc)) == before


def test_behind_the_linker_it_links_an_entity_that_no_text_links(behind):
    nlp = behind(margin=1.0)
    doc = nlp(given(nlp, "Oslo is cold. Tromsø too.", "Tromsø"))
    assert links(doc) == {"Oslo": "Oslo", "Tromsø": "Tromsø"}
    before = results(doc)
    assert results(nlp(doc)) == results(nlp.get_pipe(RERANKER)(doc)) == before


def test_a_doubtful_detection_stays_doubtful(alone):
    doubtful = Mention(0, 1, "ENTITY", False, [("Oslo", 0.18), ("Bergen", 0.02)], confidence=0.2)
    doc = after_linker(alone, "Oslo", doubtful)
    assert not doc.ents
    assert doc.spans["links"][0]._.link_score == pytest.approx(0.2, abs=0.03)
    before = results(doc)
    assert results(alone(doc)) == before


def test_a_list_or_a_world_overrules_a_sure_linker(encoder):
    nlp = make_reranker(encoder, entities=None, pipe={"nil_threshold": 0.0})
    entities = [Entity("city", "Oslo"), Entity("ship", "Oslo")]
    kb = KnowledgeBase.from_entities(entities, worlds={"north": [0, 1], "south": [1, 2]})
    nlp.get_pipe(RERANKER).set_kb(kb)
    for user_data in ({"world": "south"}, {"candidates": {"0:4": ["ship"]}}):
        doc = nlp.make_doc("Oslo")
        doc.user_data |= user_data
        write_mentions(doc, [Mention(0, 1, "X", True, [("city", 0.99)])], Thresholds())
        assert [kb_id for kb_id, _ in nlp(doc).ents[0]._.link_candidates] == ["ship"]


@pytest.mark.parametrize("lists", [None, ["Oslo"], {(0, 4): ["Oslo"]}, {"0:4": "Oslo"}])
def test_malformed_candidate_lists_are_explained(alone, lists):
    with pytest.raises(InputError, match="START:END"):
        alone(given(alone, "Oslo", "Oslo", candidates=lists))


def test_with_no_margin_the_linkers_answers_stand(behind, gated):
    nlp = behind(margin=0.0)
    for text, _ in SENTENCES:
        assert results(nlp(text)) == results(gated(text))


def test_an_entity_that_the_user_removed_does_not_come_back(alone):
    doc = alone(given(alone, "Oslo and Bergen", "Oslo", "Bergen"))
    doc.ents = doc.ents[1:]
    assert links(alone(doc)) == {"Bergen": "Bergen"}


def test_scores_survive_a_docbin(alone):
    doc = alone(given(alone, "To Oslo", "Oslo"))
    stored = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes())
    (copy,) = stored.get_docs(spacy.blank("en").vocab)
    assert results(copy) == results(doc)
    assert copy.ents[0]._.link_first_stage == doc.ents[0]._.link_first_stage


def test_docs_share_batches_within_the_piece_budget(encoder, batch_shapes):
    nlp = make_reranker(encoder, piece_budget=400, pipe={"cascade": False})
    batch_shapes.clear()
    docs = list(nlp.pipe(given(nlp, f"{number} to Oslo", "Oslo") for number in range(100)))
    assert all(links(doc) == {"Oslo": "Oslo"} for doc in docs)
    assert max(rows * width for rows, width in batch_shapes) <= 400
    assert len(batch_shapes) < len(docs)


def test_threads_give_the_serial_results(behind):
    nlp, texts = behind(margin=1.0), [text for text, _ in SENTENCES] * 3
    with ThreadPoolExecutor(8) as pool:
        assert [*map(results, pool.map(nlp, texts))] == [results(nlp(text)) for text in texts]
