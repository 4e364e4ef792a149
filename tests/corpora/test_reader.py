from itertools import pairwise

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_bertentity.corpora.excerpts import Page
from spacy_bertentity.corpora.fragments import KeepCapped, KeepInformative, cut_fragments
from spacy_bertentity.corpora.reader import FragmentReader, PageReader
from spacy_bertentity.errors import InputError
from spacy_bertentity.text.tokens import split_tokens
from tests.helpers import annotate, links

NLP = spacy.blank("en")


def reader(corpus, keep=None, **settings):
    return FragmentReader(
        str(corpus / "train"), str(corpus / "kb"), keep or KeepCapped(), **settings
    )


def test_setting_one_fragments_overlap_by_twenty():
    fragments = cut_fragments(300, 110, 20, np.array([], int))
    assert list(fragments) == [(0, 110), (90, 200), (180, 290), (270, 300)]


@given(st.integers(0, 200), st.integers(1, 30), st.integers(0, 10), st.sets(st.integers(0, 200)))
def test_fragments_cover_the_page(n_tokens, stride, overlap, breaks):
    length = stride + overlap
    fragments = list(cut_fragments(n_tokens, length, overlap, np.array(sorted(breaks), int)))
    assert {i for start, end in fragments for i in range(start, end)} == set(range(n_tokens))
    assert all(end - start <= length for start, end in fragments)
    assert all(end - start == overlap for (_, end), (start, _) in pairwise(fragments))


@given(st.text("ab .-\n\u00a0é", max_size=20), st.sets(st.integers(0, 20)))
def test_splitting_tokens_keeps_the_text_and_makes_the_edges(text, offsets):
    offsets = {offset for offset in offsets if offset < len(text)}
    doc = split_tokens(NLP(text), text, offsets)
    assert doc.text == text
    assert offsets <= {edge for token in doc for edge in (token.idx, token.idx + len(token))}


def test_setting_one_wants_one_rare_link_or_three_frequent_ones():
    keep = KeepInformative(n_frequent=10).for_epoch()
    assert [keep(rows) for rows in ([], [10], [9], [1, 2], [1, 2, 2])] == [0, 1, 0, 0, 1]


def test_setting_two_caps_each_entitys_fragments_each_epoch():
    rule = KeepCapped(cap=2)
    for keep in (rule.for_epoch(), rule.for_epoch()):
        assert [keep(rows) for rows in ([], [1, 1], [1], [1], [1, 2])] == [0, 1, 1, 0, 1]


def test_a_link_that_an_edge_cuts_is_unannotated():
    doc = annotate(NLP, "Go to New York or Oslo", {"New York": "NYC", "Oslo": "Oslo"})
    left, right = (
        Page(doc, is_counted=True).excerpt(*part, NLP.vocab) for part in ((0, 3), (3, 6))
    )
    assert [token.ent_iob_ for token in left.reference] == ["O", "O", ""]
    assert [token.ent_iob_ for token in right.reference] == ["", "O", "B"]
    assert links(right.reference) == {"Oslo": "Oslo"}
    assert not right.predicted.ents


def test_fragments_carry_their_labels_and_their_pages_names(demo_corpus):
    references = [example.reference for example in reader(demo_corpus, length=40)(NLP)]
    assert max(map(len, references)) <= 40
    for reference in references:
        names = {
            (name.text, name.kb_id, name.counted) for name in reference.user_data["page_names"]
        }
        assert reference.ents
        assert {(ent.text, ent.kb_id_, True) for ent in reference.ents} <= names
        assert {(s.text, s.kb_id_, False) for s in reference.spans["implied"]} <= names
    assert any(reference.spans["implied"] for reference in references)


def test_the_order_depends_on_seed_and_epoch_alone(demo_corpus):
    def epochs(seed):
        read = reader(demo_corpus, seed=seed)
        return [[example.text for example in read(NLP)] for _ in range(2)]

    first, second = epochs(1)
    assert [first, second] == epochs(1) != epochs(2)
    assert first != second
    assert sorted(first) == sorted(second)


def test_only_links_in_the_vocabulary_keep_a_fragment(demo_corpus):
    assert len(list(reader(demo_corpus, KeepCapped(cap=3), vocab_size=1)(NLP))) == 3


def test_an_empty_epoch_is_an_error_not_a_hang(demo_corpus):
    with pytest.raises(InputError, match="no fragment"):
        list(reader(demo_corpus, KeepCapped(cap=0))(NLP))


def test_pages_for_scoring_are_bounded(demo_corpus):
    examples = PageReader(str(demo_corpus / "dev"), limit=3, max_tokens=30)(NLP)
    assert [len(example.reference) for example in examples] == [30] * 3


def test_a_damaged_shard_is_named(tmp_path):
    (tmp_path / "bad.spacy").write_bytes(b"not a shard")
    with pytest.raises(InputError, match=r"bad\.spacy"):
        list(PageReader(str(tmp_path))(NLP))
