from dataclasses import replace

import numpy as np
import pytest
import srsly
from hypothesis import given
from hypothesis import strategies as st

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.kb.keys import RunKeys, exact_form, exact_keys, keys_of, loose_keys

LINKS = (
    [("Paris", "Paris")] * 6
    + [("Paris", "Paris_Hilton"), ("Paris Hilton", "Paris_Hilton"), ("Hilton", "Paris_Hilton")]
    + [("New York", "New_York_City")] * 2
    + [("Paris", "007")]
)


@pytest.fixture
def kb():
    return KnowledgeBase.from_links(LINKS)


def test_entities_are_ranked_by_their_links(kb):
    assert [(entity.id, entity.links) for entity in map(kb.entities.__getitem__, range(4))] == [
        ("Paris", 6),
        ("Paris_Hilton", 3),
        ("New_York_City", 2),
        ("007", 1),
    ]
    assert kb.entities.rows(["007", "7", "Paris"]) == [3, NO_ROW, 0]


def test_priors_are_shares_of_an_alias_links(kb):
    assert kb.aliases.lookup("Paris").ranked() == [(0, 6 / 8), (1, 1 / 8), (3, 1 / 8)]
    assert kb.aliases.lookup("Lyon").ranked() == []


def test_a_vocabulary_keeps_the_share_of_the_entities_that_it_leaves_out(kb):
    top = kb.vocabulary(1)
    assert len(top.entities) == 1
    assert top.aliases.lookup("Paris").links == {0: 6, NO_ROW: 2}
    assert top.aliases.lookup("Paris").ranked() == [(0, 0.75)]
    assert top.aliases.lookup("Hilton").ranked() == []


def test_the_nil_discount_is_the_papers(kb):
    kb = replace(kb, nil_rate=0.6)  # so each link excuses 1.5 unlinked uses
    probabilities = kb.link_probability([10, 10, 10, 0], [15, 3, 45, 9])
    assert probabilities == pytest.approx([1, 1, 10 / (10 + 30), 0])


def test_matches_are_runs_of_whole_words_however_they_are_spaced(kb):
    matches = kb.aliases.matches(["Parisian", "Paris", "Hilton", "in", "New", "York"])
    found = zip(matches.starts.tolist(), matches.ends.tolist(), matches.links.tolist(), strict=True)
    assert sorted(found) == [(1, 2, 8), (1, 3, 1), (2, 3, 1), (4, 6, 2)]
    longest = matches.longest(matches.links > 0)
    assert [(matches.starts[i], matches.ends[i]) for i in longest] == [(1, 3), (4, 6)]


def test_keys_forgive_what_they_should():
    assert len({*exact_keys(["Malmö FF", "Malmo\u0308\u00a0FF", "Malmö\u200b FF"])}) == 1
    assert len({*exact_keys(["US", "us", "U.S."])}) == 3
    assert len({*loose_keys(["US", "the U.S.", "us's"])}) == 1
    assert len({*loose_keys(["Acme", "Acme, Inc.", "ACME Corp.'s", "Acme & Co."])}) == 1
    assert len({*loose_keys(["Malmö", "malmo", "MALMO\u0308"])}) == 1
    assert len({*loose_keys(["か", "が"])}) == 2
    assert len({*loose_keys(["C", "C++", "C#"])}) == 3


def test_keys_never_change_as_saved_kbs_hold_them():
    base = 0x9E3779B97F4A7C15
    assert keys_of(["", "ab"]).tolist() == [0, (ord("a") + ord("b") * base) % 2**64]


@given(st.lists(st.text(max_size=5), max_size=8), st.integers(1, 4))
def test_a_run_has_the_key_of_its_joined_text(texts, length):
    joined = ["".join(texts[i : i + length]) for i in range(len(texts) - length + 1)]
    starts = np.arange(len(joined))
    wanted = ["".join(map(exact_form, texts[i : i + length])) for i in starts]
    assert RunKeys(texts).between(starts, starts + length).tolist() == keys_of(wanted).tolist()
    assert keys_of(joined * 40).tolist() == keys_of(joined).tolist() * 40  # many take another way


def test_a_loaded_kb_is_mapped_and_outlives_its_files(kb, tmp_path):
    kb.to_disk(tmp_path)
    loaded = KnowledgeBase.from_disk(tmp_path)
    assert not loaded.entities.links.flags.owndata
    kb.vocabulary(1).to_disk(tmp_path)
    assert loaded.entities[3].id == "007"
    assert loaded.aliases.lookup("Paris") == kb.aliases.lookup("Paris")


def test_a_newer_or_damaged_kb_is_refused_by_name(kb, tmp_path):
    kb.to_disk(tmp_path)
    (tmp_path / "aliases.arrow").write_bytes(b"ARROW1")
    with pytest.raises(InputError, match=r"aliases\.arrow is missing or damaged"):
        KnowledgeBase.from_disk(tmp_path)
    srsly.write_json(tmp_path / "kb.json", {"format": 99})
    with pytest.raises(InputError, match=r"kb\.json has format version 99"):
        KnowledgeBase.from_disk(tmp_path)
