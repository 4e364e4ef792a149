import math
from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_bertentity.kb.columns import table_from_bytes, table_to_bytes
from spacy_bertentity.kb.keys import keys_of
from spacy_bertentity.search.bm25 import Postings
from spacy_bertentity.search.terms import words_of
from spacy_bertentity.search.vector_index import VectorIndex
from spacy_bertentity.search.vectors import VectorTable
from tests.helpers import unit_vectors

WORDS = st.lists(st.sampled_from("abcdef"), max_size=8)


@given(st.lists(WORDS, min_size=1, max_size=8), WORDS, st.data())
def test_scores_are_bm25_with_the_rarity_of_the_world_searched(texts, query, data):
    start = data.draw(st.integers(0, len(texts) - 1))
    world = texts[start : data.draw(st.integers(start + 1, len(texts)))]
    usual = sum(map(len, texts)) / max(sum(map(bool, texts)), 1) or 1

    def idf(word):
        having = max(sum(word in text for text in world), 1)
        return math.log(1 + (len(world) - having + 0.5) / (having + 0.5))

    def bm25(text):
        counts, norm = Counter(text), 1.2 * (0.25 + 0.75 * len(text) / usual)
        return sum(idf(word) * counts[word] * 2.2 / (counts[word] + norm) for word in set(query))

    most = 2.2 * sum(map(idf, set(query))) or 1
    stored = table_from_bytes(table_to_bytes(Postings.build(map(keys_of, texts)).table))
    scores = Postings(stored).scores(keys_of(query), range(start, start + len(world)))
    assert scores.tolist() == pytest.approx([bm25(text) / most for text in world], rel=2e-3)


@given(st.lists(WORDS, min_size=5, max_size=12), WORDS, st.integers(0, 20), st.integers(0, 1))
def test_a_pruned_search_scores_exactly_and_finds_the_rarest_term(texts, query, budget, start):
    postings, among = Postings.build(map(keys_of, texts)), range(start, len(texts))
    with patch("spacy_bertentity.search.vector_index._MANY", 4):
        signal = postings.search(keys_of(query), among, len(texts), budget)
    assert np.allclose(signal.at(np.array(among)), postings.scores(keys_of(query), among))
    having = [rows for word in set(query) if (rows := {n for n in among if word in texts[n]})]
    if sum(map(len, having)) <= budget:
        assert set(signal.best) == set().union(*having)
    else:
        fewest = min(map(len, having))
        assert any(rows <= set(signal.best) for rows in having if len(rows) == fewest)
        assert len(signal.best) <= max(budget, fewest)


def test_cells_are_stored_with_many_vectors_and_keep_to_a_world(indexed, monkeypatch):
    vectors = unit_vectors(600)
    built = VectorTable.build([[n, n + 1] for n in range(0, 600, 2)], vectors.__getitem__)
    stored = table_to_bytes(built.whole())
    monkeypatch.delattr(VectorIndex, "build")
    monkeypatch.setattr("spacy_bertentity.search.vectors._REACH", 20)
    table = VectorTable(table_from_bytes(stored))
    signals = table.search(vectors, range(100, 200), 3)
    assert all(n // 2 in signals[n].best for n in range(200, 400))
    assert all(100 <= row < 200 for signal in signals for row in signal.best)
    assert table_to_bytes(table.whole()) == stored


def test_an_entity_scores_as_its_nearest_vector():
    vectors = unit_vectors(6)
    texts = [["0"], ["1", "2", "3"], ["4", "5"]]
    table = VectorTable.build(texts, lambda names: vectors[[*map(int, names)]])
    cosines = vectors @ vectors.T
    expected = np.stack([cosines[:, 1:4].max(1), cosines[:, 4:].max(1)], 1)
    assert table.cosines(vectors, range(1, 3)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("İzmir's  ＭＡＬＭÖ, Malmo\u0308", ["izmir", "s", "malmo", "malmo"]),
        ("東京に Pacifistas", ["東", "京", "に", "pacifista"]),
        ("दिल्ली", ["दिल्ली"]),
    ],
)
def test_words_are_found_in_any_script_and_form(text, words):
    assert words_of(text) == words
