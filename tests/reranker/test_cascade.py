from dataclasses import replace

import numpy as np
import pytest
import spacy

from spacy_bertentity.doc_annotations import write_mentions
from spacy_bertentity.evaluation.thresholds import NO_MARGIN
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.mentions import Mention, Thresholds
from spacy_bertentity.reranker import model
from spacy_bertentity.reranker.cascade import Cascade, repeat_key
from spacy_bertentity.reranker.paragraphs import BriefReading
from spacy_bertentity.reranker.query import Query, Source
from tests.reranker.helpers import ENTITIES, RERANKER, example, make_reranker

CASCADE = Cascade(Thresholds(0.5, 0.1), KnowledgeBase.from_entities(ENTITIES))
SOURCE = Source(spacy.blank("en")("Jordan and Jordan met Xaver"))


def query(start=0, given=False, candidates=(), confidence=1.0):
    return Query.of(SOURCE, Mention(start, start + 1, "", given, [*candidates], confidence))


@pytest.mark.parametrize(
    ("scores", "count", "further"),
    [
        ((0.99, 0.005), 0, 0),
        ((0.5, 0.4), 2, 2),
        ((0.7, 0.1), 2, 0),
        ((0.4, 0.01), 1, 0),
        ((0.02, 0.01), 0, 0),
    ],
)
def test_only_an_open_answer_is_read(scores, count, further):
    candidates = [*zip(("Jordan", "Michael_Jordan"), scores, strict=True)]
    assert CASCADE.n_to_read(query(), candidates) == count
    assert len(CASCADE.to_read_further(query(), candidates)) == further


def test_less_is_read_of_a_name_that_a_wikis_linker_knows():
    candidates = [("Jordan", 0.8), ("Michael_Jordan", 0.1)]
    queries = query(candidates=candidates), query(candidates=[("Jordan", 0.01)])
    assert [CASCADE.n_to_read(asked, candidates) for asked in queries] == [0, 2]


def test_a_guess_that_the_check_of_names_would_refuse_is_not_read():
    assert [CASCADE.n_to_read(query(4, given), [("Oslo", 0.6)]) for given in (False, True)] == [
        0,
        1,
    ]


def test_repeats_share_a_reading_only_where_the_linker_saw_the_same():
    country, player = [("Jordan", 0.6), ("Michael_Jordan", 0.3)], [("Michael_Jordan", 0.6)]
    tied = [("Jordan", 0.5), ("Michael_Jordan", 0.5)]
    assert repeat_key(query(0, True, country)) == repeat_key(query(2, True, country))
    crowd, unknown = [("Jordan", 0.01), ("Michael_Jordan", 0.01)], [("Jordan", 0.01)]
    for first, second in (country, player), *((same, same) for same in (tied, crowd, unknown, [])):
        queries = query(0, True, first), query(2, True, second)
        assert len({*map(repeat_key, queries)}) == 2


@pytest.fixture
def read(encoder, monkeypatch):
    """The kinds of reading that reranking some mentions takes."""
    kinds, lay_out = [], model.lay_out

    def recorded(readings, *more):
        kinds.extend(
            "brief" if isinstance(reading, BriefReading) else "whole" for reading in readings
        )
        return lay_out(readings, *more)

    def rerank(mentions, **settings):
        kinds.clear()
        reranker = make_reranker(encoder, pipe=settings, m=4, n=6).get_pipe(RERANKER)
        reranker.rerank([SOURCE.doc], [mentions])
        return kinds

    monkeypatch.setattr(model, "lay_out", recorded)
    return rerank


CLOSE = Mention(0, 1, "", False, [("Jordan", 0.52), ("Michael_Jordan", 0.46)], settled="Jordan")


def test_further_paragraphs_follow_the_first_and_repeats_are_read_once(read):
    mentions = [CLOSE, replace(CLOSE, start=2, end=3)]
    assert read(mentions) == ["brief", "whole"]
    for settings in {"cascade": False}, {"exact": True}, {"margin": 1.0}:
        assert read(mentions, **settings) == ["whole", "whole"]


def test_a_repeat_keeps_its_own_linkers_scores_in_any_batch(encoder):
    nlp = make_reranker(encoder, pipe={"margin": 0.9})
    reranker, sure = nlp.get_pipe(RERANKER), [("Jordan", 0.74), ("Amman", 0.05)]
    mentions = [CLOSE, replace(CLOSE, start=2, end=3, candidates=sure, confidence=0.8)]
    (alone,) = reranker.rerank([SOURCE.doc], [mentions])
    assert alone[1].first_stage[0][1] > 0.7 and alone[1].first_stage[1][0] == "Amman"
    others = [Mention(at, at + 1, "", False, [("Oslo", 0.6)], settled="Oslo") for at in range(255)]
    _, later = reranker.rerank([nlp.make_doc("Oslo " * 255), SOURCE.doc], [others, mentions])
    for first, second in zip(alone, later, strict=True):
        assert dict(second.candidates) == pytest.approx(dict(first.candidates), abs=1e-5)


def test_further_paragraphs_scores_replace_those_of_the_first(encoder, monkeypatch):
    def predict(_, readings):
        """The player wins, but only once more than the first paragraphs are read."""
        pairs = ((reading, text) for reading in readings for text in reading.texts)
        won = [
            not isinstance(reading, BriefReading) and "player" in text for reading, text in pairs
        ]
        return 3 * np.array(won, np.float32)

    reranker = make_reranker(encoder, m=4, n=6).get_pipe(RERANKER)
    monkeypatch.setattr(type(reranker.model), "predict", predict)
    assert reranker.rerank([SOURCE.doc], [[CLOSE]])[0][0].best == "Michael_Jordan"


def test_a_mention_that_cannot_reach_the_threshold_is_left_as_it_came(read):
    faint = replace(CLOSE, candidates=[("Jordan", 0.2), ("Michael_Jordan", 0.19)], confidence=0.4)
    unknown = replace(CLOSE, candidates=[("Jordan", 0.01)], settled="NIL")
    assert read([faint]) == read([unknown], least_linker_score=0.05) == []
    assert read([faint], cascade=False) and read([unknown])


def test_given_mentions_are_still_read_where_detected_ones_are_not(encoder, tmp_path):
    nlp = make_reranker(encoder)
    nlp.get_pipe(RERANKER).detected_margin, nlp.get_pipe(RERANKER).tuned_margin = NO_MARGIN, 0.1
    nlp.to_disk(tmp_path)
    reranker, is_open = spacy.load(tmp_path).get_pipe(RERANKER), replace(CLOSE, given=True)
    is_nil = replace(is_open, candidates=[("Jordan", 0.2)], settled="NIL")
    is_sure = replace(is_nil, settled="Jordan")

    def is_read(mention):
        return reranker.rerank([SOURCE.doc], [[mention]])[0] != [mention]

    assert [*map(is_read, (CLOSE, is_open, is_nil, is_sure))] == [False, True, True, False]
    reranker.margin = 0.1
    assert is_read(CLOSE)


@pytest.mark.parametrize(
    ("answer", "leaked", "margin"),
    [("Michael_Jordan", [], 0.1), ("Jordan", [], NO_MARGIN), ("Michael_Jordan", [0], None)],
)
def test_detected_mentions_are_read_if_that_mends_dev_pages(
    encoder, monkeypatch, answer, leaked, margin
):
    def predict(_, readings):
        return np.array([9 * ("player" in x) for read in readings for x in read.texts], np.float32)

    nlp = make_reranker(encoder)
    reranker = nlp.get_pipe(RERANKER)
    monkeypatch.setattr(type(reranker.model), "predict", predict)
    monkeypatch.setattr(KnowledgeBase, "held_out_rows", lambda _: np.array(leaked, int))
    examples = [example(nlp, "Jordan left.", {"Jordan": answer}) for _ in range(9)]
    for case in examples:
        write_mentions(case.predicted, [replace(CLOSE, label="ENTITY")], Thresholds())
    reranker.tune_detected_margin(examples)
    assert reranker.detected_margin == margin
