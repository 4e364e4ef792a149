from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_bertentity.kb import NO_ROW, Entity, KnowledgeBase
from spacy_bertentity.kb.changes import Entry, with_entries, with_links, without
from spacy_bertentity.kb.keys import keys_of
from spacy_bertentity.search.index import SearchIndex

WORDS = ["ab", "cd", "ef", "gh"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
edits = st.lists(st.tuples(st.sampled_from("123456"), st.none() | st.tuples(texts, texts)))


def embed(names):
    counts = np.array([[name.count(word) + 0.1 for word in WORDS] for name in names], np.float32)
    return counts / np.linalg.norm(counts, axis=1, keepdims=True)


@settings(max_examples=30)
@given(edits)
def test_an_edited_index_finds_what_a_new_one_would(edits):
    state = {str(n): ("gh", "gh cd") for n in range(4, 200)}
    kb = KnowledgeBase.from_entities([])
    kb = with_entries(kb, [Entry(Entity(id_, *texts)) for id_, texts in state.items()]).kb
    index = SearchIndex.build(kb, embed)
    for id_, texts in edits:
        change = with_entries(kb, [Entry(Entity(id_, *texts))]) if texts else without(kb, [id_])
        kb, index, state[id_] = change.kb, index.edited(change, embed), texts
    rows = kb.entities.rows(list(state))
    assert [row == NO_ROW for row in rows] == [texts is None for texts in state.values()]
    live = {row: texts for row, texts in zip(rows, state.values(), strict=True) if texts}
    among = range(len(kb.entities))
    cosines = np.zeros((1, len(among)))
    cosines[0, list(live)] = embed([name for name, _ in live.values()]) @ embed(["ab"])[0]
    for searched in (index, SearchIndex.from_dict(index.to_dict())):
        assert np.allclose(searched.name_vectors.cosines(embed(["ab"]), among), cosines, atol=0.02)
        with patch("spacy_bertentity.search.vector_index._MANY", 4):
            (near,) = searched.name_vectors.search(embed(["ab"]), among, len(among))
            matched = searched.texts.search(keys_of(WORDS[:2]), among, len(among))
        assert np.allclose(near.at(np.array(among)), cosines[0], atol=0.02)
        assert set(near.best) == set(live)
        scores = searched.texts.scores(keys_of(WORDS[:2]), among)
        assert np.allclose(matched.at(np.array(among)), scores)
        assert set(matched.best) == set(np.flatnonzero(scores))
        for word in WORDS:
            found = np.flatnonzero(searched.texts.scores(keys_of([word]), among))
            assert set(found) == {row for row, (_, text) in live.items() if word in text}
            named = {row for row, (name, _) in live.items() if name == word}
            assert kb.aliases.lookup(word).named == named
        assert [searched.traits.length[row] for row in live] == [
            len(t.split()) for _, t in live.values()
        ]


@pytest.mark.parametrize("n_removed", [1, 20, 60])
def test_removed_entities_take_no_places_in_a_search(indexed, monkeypatch, n_removed):
    monkeypatch.setattr("spacy_bertentity.search.vectors._REACH", 1)
    texts = ["ab ef"] + ["ef"] * 19 + ["ef cd gh"] * 40
    kb = KnowledgeBase.from_entities([Entity(str(n), text, text) for n, text in enumerate(texts)])
    change = without(kb, [*map(str, range(n_removed))])
    index = SearchIndex.build(kb, embed).edited(change, embed)
    (near,) = index.name_vectors.search(embed(["ef"]), range(60), 2)
    for signal in (near, index.texts.search(keys_of(["ab", "ef"]), range(60), 2, budget=5)):
        assert len(signal.best) == min(2, 60 - n_removed)
        assert all(signal.best >= n_removed)


def test_counts_stay_with_an_entity_that_keeps_its_name():
    kb = KnowledgeBase.from_links([("Thor", "1"), ("Thor", "1"), ("the god", "1")])
    same = with_entries(kb, [Entry(Entity("1", "Thor Odinson"), {"thor": 0})]).kb
    other = with_entries(kb, [Entry(Entity("1", "Loki"))]).kb
    assert (same.aliases.lookup("the god").links, same.entities[0].links) == ({0: 1}, 3)
    assert (other.aliases.lookup("the god").links, other.entities.rows(["1"])) == ({}, [1])


def test_further_links_add_up_and_nil_counts_against_an_alias():
    kb = KnowledgeBase.from_links([("Thor", "1")])
    kb = with_links(kb, [("Thor", "1"), ("Thor", "NIL"), ("Thor", "NIL")])
    assert (kb.aliases.lookup("Thor").ranked(), kb.entities[0].links) == ([(0, 0.5)], 2)


def test_urls_are_an_entitys_own_or_its_wikis():
    names = {"C++_(a?)": "C++ (a?)", "Q42": "Douglas Adams", "Q5": "Q5"}
    kb = KnowledgeBase.from_entities([*map(Entity, names, names.values())], base_url="w/")
    kb = with_entries(kb, [Entry(Entity("a", "A")), Entry(Entity("b", "B", url="u"))]).kb
    wikidata = "https://www.wikidata.org/wiki/Q42"
    assert [*map(kb.url, range(5))] == ["w/C%2B%2B_(a%3F)", wikidata, "w/Q5", "", "u"]
