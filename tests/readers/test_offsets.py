"""Offsets that were counted on another form of the text are read rightly, or refused."""

import json
import re
from functools import partial
from unicodedata import normalize

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.errors import InputError
from spacy_bertentity.gold import gold_mentions
from spacy_bertentity.readers.annotations.offsets import find_quoted, refuse_miscounted

NLP = spacy.blank("en")
TEXT = "Dear Zoë 🙂,\nwe left\nNew Orlo for Malmö, and stay there."
NAMES = ["New Orlo", "Malmö"]
nfc, nfd = partial(normalize, "NFC"), partial(normalize, "NFD")


def windows(text):
    return text.replace("\n", "\r\n")


def utf16(text):
    return "x" * (len(text.encode("utf-16-le")) // 2)


# How the text is stored, what its offsets were counted on, and the cause that is named.
CASES = {
    "gained returns": (windows, str, "line end as one"),
    "lost returns": (str, windows, "line end as two"),
    "decomposed": (nfd, str, "NFC"),
    "composed": (str, nfd, "NFD"),
    "bytes": (str, str.encode, "UTF-8"),
    "two at once": (str, lambda text: utf16(windows(text)), "line end as two.*UTF-16"),
}
every_case = pytest.mark.parametrize(("stored", "counted", "cause"), CASES.values(), ids=CASES)


def spans(counted, names=NAMES):
    for name in names:
        before = TEXT[: TEXT.index(name)]
        yield len(counted(before)), len(counted(before + name)), name


def write(folder, kind, text, marks, is_quoted):
    marks = [(start, end, name if is_quoted else "") for start, end, name in marks]
    if kind == "brat":
        (folder / "a.txt").write_bytes(text.encode())
        lines = (f"T{a}\tX {a} {b}\t{name}\nN{a}\tR T{a} W:Q\tx\n" for a, b, name in marks)
        (folder / "a.ann").write_bytes("".join(lines).encode())
        return folder / "a.ann"
    values = [{"start": a, "end": b} | ({"text": name} if name else {}) for a, b, name in marks]
    results = [{"from_name": "id", "value": value | {"choices": ["Q"]}} for value in values]
    plain = {"text": text, "spans": [value | {"kb_id": "Q"} for value in values]}
    records = {
        "jsonl": plain,
        "prodigy": plain | {"answer": "accept"},
        "elevant": {"text": text, "labels": [{"span": m[:2], "entity_id": "Q"} for m in marks]},
        "label studio": {"data": {"text": text}, "annotations": [{"result": results}]},
    }
    (folder / "a.json").write_text(json.dumps([records[kind]]))
    return folder / "a.json"


def mentions(path):
    return [nfc(span.text) for span in gold_mentions(read_examples(path, NLP)[0].reference)]


@every_case
@pytest.mark.parametrize("kind", ["jsonl", "prodigy", "elevant", "label studio", "brat"])
def test_bare_offsets_are_refused_with_their_cause(tmp_path, kind, stored, counted, cause):
    assert mentions(write(tmp_path, kind, stored(TEXT), spans(stored), False)) == NAMES
    with pytest.raises(InputError, match=f"may mean '(New Orlo|Malmö)'.*{cause}"):
        mentions(write(tmp_path, kind, stored(TEXT), spans(counted), False))


@every_case
def test_quoted_words_are_found_or_name_the_cause(tmp_path, stored, counted, cause):
    for kind in ("label studio", "brat"):
        assert mentions(write(tmp_path, kind, stored(TEXT), spans(counted), True)) == NAMES
    with pytest.raises(InputError, match=f"not 'New Orlo'.*{cause}"):
        mentions(write(tmp_path, "jsonl", stored(TEXT), spans(counted), True))


@pytest.mark.parametrize("lead", [" ", "\ufeff", "\n\n"])
def test_a_start_that_was_not_counted_is_noticed(tmp_path, lead):
    assert mentions(write(tmp_path, "label studio", lead + TEXT, spans(str), True)) == NAMES
    with pytest.raises(InputError, match="that the text starts with"):
        mentions(write(tmp_path, "jsonl", lead + TEXT, spans(str), False))


def test_pubtators_text_may_have_been_decomposed(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(
        nfd("1|t|Zoë in Malmö.\n1\t7\t12\tMalmö\tX\tQ").encode()
    )
    assert mentions(path) == ["Malmö"]


def test_a_discontinuous_mention_moves_too(tmp_path):
    (tmp_path / "a.txt").write_text("\n" * 9 + "left or right bank is a fine place")
    (tmp_path / "a.ann").write_text(
        "T1\tX 18 22;32 36\tleft bank\nT2\tX 47 52\tplace\nN1\tR T2 W:Q\tx"
    )
    doc = read_examples(tmp_path / "a.ann", NLP)[0].reference
    assert [token.text for token in doc if not token.ent_iob] == ["left", "or", "right", "bank"]


@pytest.mark.parametrize("text", ["Malmö, then", "Malmö. Then"])
def test_a_span_that_took_in_punctuation_is_noticed(text):
    with pytest.raises(ValueError, match="may mean 'Malmö'"):
        refuse_miscounted(text, [(0, 6)])


@pytest.mark.parametrize("name", ["(X)", "[R]", "\uff08東\uff09"])
@pytest.mark.parametrize(("stored", "counted"), [(str, windows), (windows, str)])
def test_a_span_that_slid_onto_a_bracket_is_noticed(name, stored, counted):
    text = f"Hi\nsee {name} now"
    start = counted(text).index(name) + 1
    with pytest.raises(ValueError, match=f"may mean '{name[1]}'.*line end"):
        refuse_miscounted(stored(text), [(start, start + 1)])


@pytest.mark.parametrize(
    "name", ["Nestlé S.A.", "Nestlé Corp.", "Malmö ", ".NET", "Yahoo!", "(+)-A (b)"]
)
def test_true_offsets_may_have_odd_edges(tmp_path, name):
    path = write(tmp_path, "jsonl", f"See {name} now\nor never", [(4, 4 + len(name), "")], False)
    assert mentions(path) == [name.strip()]


@given(st.text("a é🙂한\n", max_size=20), st.sampled_from([*CASES.values()]))
def test_a_word_is_found_after_any_text(before, case):
    stored, counted, _ = case
    text, start = stored(f"{before} Orlo x"), len(counted(f"{before} "))
    edges = re.search("Orlo", text).span()
    assert find_quoted(text, [(start, start + 4)], "Orlo") == edges
    refuse_miscounted(text, [edges])
