"""Cutting a name out of a token changes nothing else, in its doc or in any other."""

import cProfile
import pstats
from collections import Counter, UserDict, deque
from dataclasses import dataclass
from itertools import accumulate
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span, Token
from spacy.training import Example
from thinc.api import fix_random_seed

from spacy_bertentity.doc_annotations import write_mentions
from spacy_bertentity.mentions import Mention, Thresholds
from spacy_bertentity.retokenizing import split_tokens_at_mentions
from tests.helpers import LINKER, catalogue, links

NAMES = {"T": "Tesla", "A": "Acme"}
STUCK = ["@Tesla", "Tesla(TSLA)", "@Acme(ACM)", "<b>Acme</b>"]
WORDS = ["we", "like", "a", "lot", "didn't", "Oslo", "Tesla", ".", ",", "\n"]
COMPONENTS = ["tagger", "parser", "ner"]
ATTRIBUTES = ["ORTH", "SPACY", "NORM", "LEMMA", "TAG", "POS", "MORPH", "DEP", "SENT_START"]


@pytest.fixture(scope="module")
def shop(encoder):
    return catalogue(encoder, NAMES, reranker=False)


def cut(doc, *offsets):
    """Link these stretches of characters, as a pipe does."""
    spans = [doc.char_span(*pair, alignment_mode="expand") for pair in offsets]
    mentions = [
        Mention(span.start, span.end, "ORG", False, [("id", 1.0)], characters=pair)
        for span, pair in zip(spans, offsets, strict=True)
    ]
    write_mentions(doc, split_tokens_at_mentions(doc, mentions), Thresholds())
    return doc


@pytest.fixture(scope="module", params=["shared tok2vec", "separate tok2vecs"])
def components(request):
    """A tagger, a parser and an NER with random weights, so that any shifted input shows."""
    fix_random_seed(0)
    nlp = spacy.blank("en")
    tok2vec = {
        "@architectures": "spacy.HashEmbedCNN.v2",
        **{"width": 16, "depth": 1, "embed_size": 100, "window_size": 1, "maxout_pieces": 2},
        **{"subword_features": False, "pretrained_vectors": None},
    }
    if request.param == "shared tok2vec":
        nlp.add_pipe("tok2vec", config={"model": tok2vec})
        tok2vec = {"@architectures": "spacy.Tok2VecListener.v1", "width": 16}
    nlp.add_pipe("tagger", config={"model": {"tok2vec": tok2vec}})
    nlp.add_pipe("parser", config={"model": {"tok2vec": tok2vec}, "min_action_freq": 1})
    nlp.add_pipe("ner", config={"model": {"tok2vec": tok2vec}})
    gold = {"tags": [*"NVN"], "heads": [1, 1, 1], "deps": ["nsubj", "ROOT", "obj"]}
    example = Example.from_dict(nlp.make_doc("we like May"), gold | {"entities": [(8, 11, "DATE")]})
    nlp.initialize(lambda: [example])
    random = np.random.default_rng(0)
    for name in COMPONENTS:  # their last layers start as zeros
        for node in nlp.get_pipe(name).model.walk():
            if node.has_param("W") and not node.get_param("W").any():
                node.set_param("W", random.normal(size=node.get_param("W").shape).astype("f"))
    return nlp


def run(pipes, docs):
    for pipe in pipes:
        docs = pipe.pipe(docs)
    return list(docs)


def described(doc):
    entities = ["ENT_IOB", "ENT_TYPE", "ENT_KB_ID"]
    return doc.to_array([*ATTRIBUTES, "HEAD", *entities]).tolist()


def assert_only_cut(before, after):
    """Every token is as it was, or is in parts of which one has its role."""
    assert after.text == before.text
    parts = [after.char_span(token.idx, token.idx + len(token)) for token in before]
    mains = [next((t for t in span if t.text[0].isalnum()), span[0]) for span in parts]
    old, new = (doc.to_array(ATTRIBUTES).tolist() for doc in (before, after))
    for token, span, main in zip(before, parts, mains, strict=True):
        assert len(span) > 1 or new[main.i] == old[token.i]
        assert (main.tag, main.dep, main.head) == (token.tag, token.dep, mains[token.head.i])
        assert span[0].is_sent_start == token.is_sent_start
        assert not any(part.is_sent_start for part in span[1:])
        assert not token.dep or all(part.head == main for part in span if part != main)
        if before.tensor.size:
            assert (after.tensor[span.start : span.end] == before.tensor[token.i]).all()
    assert len(after.tensor) == (len(after) if before.tensor.size else 0)
    assert after.has_annotation("SENT_START") == before.has_annotation("SENT_START")
    old_ents, new_ents = (
        {(e.start_char, e.text, e.label) for e in d.ents} for d in (before, after)
    )
    assert old_ents <= new_ents


@pytest.mark.parametrize("place", range(4), ids=["first", "after tagger", "after parser", "last"])
@settings(max_examples=12)
@given(
    st.lists(st.lists(st.sampled_from(WORDS + STUCK), max_size=8).map(" ".join), max_size=3),
    st.sampled_from(STUCK),
)
def test_a_split_changes_no_other_doc_and_no_other_token(shop, components, place, texts, stuck):
    texts = [f"We like {stuck} a lot.", *texts, "we like Oslo a lot , we didn't ."]
    pipes, linker = [pipe for _, pipe in components.pipeline], shop.get_pipe(LINKER)
    place += len(pipes) - len(COMPONENTS)
    earlier, later = pipes[:place], pipes[place:]
    before = run(earlier, map(components.make_doc, texts))
    linked = run([linker], [doc.copy() for doc in before])
    for old, new in zip(before, linked, strict=True):
        assert_only_cut(old, new)
        assert all(e.text in NAMES.values() for e in new.ents if e._.link_given is False)
    if "ner" not in components.pipe_names[:place]:
        assert [*links(linked[0])] in (["Tesla"], ["Acme"])
    alone = [run(later, [doc.copy()])[0] for doc in linked]
    together = run([*earlier, linker, *later], map(components.make_doc, texts))
    assert [*map(described, together)] == [*map(described, alone)]
    assert described(together[-1]) == described(components(texts[-1]))
    for old, new in zip(linked, together, strict=True):
        assert {e.start_char: e.kb_id for e in old.ents}.items() <= {
            e.start_char: e.kb_id for e in new.ents
        }.items()


def test_the_span_is_exact_behind_a_shared_transformer(shop, encoder):
    nlp = spacy.blank("en")
    nlp.add_pipe("transformer", config={"model": {"name": encoder}})
    listener = {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "pooling": {"@layers": "reduce_mean.v1"},
    }
    tagger = nlp.add_pipe("tagger", config={"model": {"tok2vec": listener}})
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("we like"), {"tags": ["N", "V"]})])
    with nlp.select_pipes(disable="tagger"):
        docs = [*nlp.pipe(["We like @Tesla \n a lot.", "Oslo is cold."])]
    vectors = tagger.model.get_ref("tok2vec").predict
    before = vectors(docs)
    after = vectors(run([shop.get_pipe(LINKER)], docs))
    assert links(docs[0]) == {"Tesla": "T"}
    np.testing.assert_allclose(after[0], before[0][[0, 1, 2, 2, 3, 4, 5, 6]])
    np.testing.assert_allclose(after[1], before[1])


class Pair(NamedTuple):
    token: Token
    span: Span


@dataclass(frozen=True)
class Relation:
    subject: Token


def test_stored_spans_and_tokens_keep_their_words(shop):
    doc, other = (shop.make_doc("I like @Tesla a lot.") for _ in range(2))
    held, shared = doc[4], [doc[3]]
    shared.append(shared)
    stored = doc.user_data["._.", "hit", None, None] = {
        "span": Span(doc, 3, 5, "AMOUNT"),
        "around": doc[1:4],
        "pair": Pair(doc[2], doc[4:]),
        "nested": [(Relation(doc[4]),), {doc[4]: {doc[3]}}],
        "shared": (shared, shared),
        "foreign": (other[3], other[3:5]),
    }
    doc.cats, doc.user_hooks["vector"] = {"CARS": 1.0}, len
    assert links(shop(doc)) == {"Tesla": "T"}
    assert (stored["span"].text, stored["span"].label_) == ("a lot", "AMOUNT")
    assert stored["around"].text == "like @Tesla a"
    assert (stored["pair"].token.text, stored["pair"].span.text) == ("Tesla", "lot.")
    assert stored["nested"] == [(Relation(doc[5]),), {doc[5]: {doc[4]}}]
    assert shared[0].i == 4
    assert [(x.doc, x.text) for x in stored["foreign"]] == [(other, "a"), (other, "a lot")]
    assert (doc.cats, doc.vector, held.text) == ({"CARS": 1.0}, 7, "lot")


class Plain:
    def __init__(self, held):
        self.held = held


class Slotted:
    __slots__ = ("held", "unset")

    def __init__(self, held):
        self.held = held


@pytest.mark.parametrize(
    ("store", "fetch"),
    [
        (Plain, lambda stored: stored.held),
        (Slotted, lambda stored: stored.held),
        (lambda held: SimpleNamespace(held=held), lambda stored: stored.held),
        (lambda held: deque([held]), deque.pop),
        (lambda held: UserDict(held=held), lambda stored: stored["held"]),
        (lambda held: Counter([Relation(held)]), lambda stored: [*stored.elements()][-1].subject),
    ],
)
def test_spans_and_tokens_keep_their_words_in_any_object(shop, store, fetch):
    doc = shop.make_doc("I like @Tesla a lot.")
    doc.user_data.update(span=store(doc[3:5]), token=store(doc[4]))
    assert links(shop(doc)) == {"Tesla": "T"}
    assert [fetch(doc.user_data[key]).text for key in ("span", "token")] == ["a lot", "lot"]


def test_a_long_chain_of_objects_and_hashed_spans_are_moved(shop):
    doc = shop.make_doc("I like @Tesla a lot.")
    chain = last = Plain(doc[4])
    for _ in range(5000):
        chain = Plain(chain)
    doc.user_data.update(chain=chain, counts=Counter([doc[3:5], (doc[4], 1)] * 2), nlp=shop)
    assert links(shop(doc)) == {"Tesla": "T"}
    assert last.held.i == 5
    assert doc.user_data["counts"][doc[4:6]] == doc.user_data["counts"][doc[5], 1] == 2


def test_extension_values_stay_on_their_words(shop, monkeypatch):
    for kind in ("token", "span"):
        extensions = getattr(spacy.tokens.underscore.Underscore, f"{kind}_extensions")
        monkeypatch.setitem(extensions, "note", (None, None, None, None))
    doc = shop.make_doc("I like @Tesla a lot.")
    doc[2]._.note, doc[4]._.note, doc[2:4]._.note = "handle", "noun", doc[4]
    notes = [token._.note for token in shop(doc)]
    assert notes == [None, None, "handle", "handle", None, "noun", None]
    assert doc[2:5]._.note.i == 5


@pytest.mark.parametrize("key", ["mine", "links"])
def test_empty_spans_stay_in_their_group(shop, key):
    doc = shop.make_doc("I like @Tesla a lot.")
    doc.spans[key] = [Span(doc, i, i, "GAP") for i in (0, 2, 3, 6)]
    gaps = [(s.start, s.end, s.start_char) for s in shop(shop(doc)).spans[key] if s.label_ == "GAP"]
    assert gaps == [(0, 0, 0), (2, 2, 7), (4, 4, 14), (7, 7, 20)]


@given(st.lists(st.tuples(st.integers(1, 3), st.booleans()), min_size=1), st.booleans())
def test_a_long_unspaced_token_is_cut_in_many_places(stretches, ends_in_space):
    edges = [0, *accumulate(length for length, _ in stretches)]
    text = ("彼は東京のSonyで働いています" * edges[-1])[: edges[-1]] + " " * ends_in_space
    names = [(edges[i], edges[i + 1]) for i, (_, is_name) in enumerate(stretches) if is_name]
    doc = cut(Doc(spacy.vocab.Vocab(), [text.strip()], [ends_in_space]), *names)
    (copy,) = DocBin(docs=[doc]).get_docs(doc.vocab)
    for result in (doc, copy):
        assert (result.text, len([*result.sents])) == (text, 1)
        assert [(ent.start_char, ent.end_char) for ent in result.ents] == names
        assert all(len(ent) == 1 for ent in result.ents)


def test_a_parsed_doc_is_filled_once_however_many_tokens_are_cut(shop):
    class CountingDoc(Doc):
        passes = 0

        def from_array(self, attrs, array):
            self.passes += 1
            return super().from_array(attrs, array)

        def retokenize(self):
            raise AssertionError("it goes over the whole doc for each split")

    def work(n):
        words, heads = ["like", "@Tesla"] * n, [i - i % 2 for i in range(2 * n)]
        doc = CountingDoc(shop.vocab, words, heads=heads, deps=["ROOT", "obj"] * n)
        with cProfile.Profile() as profile:
            cut(doc, *((12 * i + 6, 12 * i + 11) for i in range(n)))
        assert [(ent.text, ent.root.head.i) for ent in doc.ents] == [
            ("Tesla", 3 * i) for i in range(n)
        ]
        return doc.passes, pstats.Stats(profile).total_calls

    (few_passes, few_calls), (passes, calls) = work(30), work(300)
    assert passes == few_passes
    assert calls <= 10 * few_calls
