"""How a reference `Doc` says what is linked: the contract between corpora, pipes and scorer."""

import struct
from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np
import srsly
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc, Span, SpanGroup

# Span groups
LINKS = "links"  # every mention, where `doc.ents` cannot hold them all
IMPLIED = "implied"  # mentions that nobody linked but that the page settles, such as repeats
WEAK = "weak"  # other uses of known aliases; their p(e|m) is in the KB

# Key in the attrs of a group that a pipe wrote: its record of each mention
PREDICTED = "mentions"

# Labels
ENTITY = "ENTITY"
CONCEPT = "WIKI_CONCEPT"  # a link to a common noun or a date, in a corpus of named entities
ALIAS = "ALIAS"
PART_OF_NAME = "PART_OF_NAME"  # an alias inside a longer run of capitalised words
NUMERIC_LABELS = ("CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME")  # spaCy's

# Keys in `doc.user_data`
PAGE_ID = "page_id"  # the entity that a page is about
PAGE_NAMES = "page_names"  # a fragment's list of `PageName`
PAGE_TEXT = "page_text"  # the part of its page that is a fragment's context
COUNTED_PAGE = "counted_page"  # the id of a fragment's page, if its links are in the KB
WORLD = "world"  # the part of the KB that the doc's entities are in
CANDIDATES = "candidates"  # by `span_key`: the only ids that a mention may be linked to
ALLOWED_IDS, ALLOWED_TYPES = "allowed_ids", "allowed_types"  # of the entities that it may link to
CATEGORIES = "categories"  # by `span_key`: Zeshel's kind of mention


class PageName(NamedTuple):
    """A name that occurs on the page that a fragment was cut from."""

    text: str
    kb_id: str
    counted: bool  # it is a link, and so is among the KB's counts


def span_key(span: Span) -> str:
    """Return a span's character offsets as "start:end", the key of data that is stored for it."""
    return f"{span.start_char}:{span.end_char}"


def text_of(doc: Doc) -> str:
    """Return `doc.text`, without the cost of making an object for each token."""
    strings, (keys, spaces) = (
        doc.vocab.strings,
        np.asarray(doc.to_array([ORTH, SPACY]), np.uint64).reshape(-1, 2).T.tolist(),
    )
    return "".join(
        [strings[x] + " " if y else strings[x] for x, y in zip(keys, spaces, strict=True)]
    )


def page_data(page: Doc, *, listed: bool = True) -> dict[str, Any]:
    """Return a page's `user_data` for its world and categories, and its candidates if `listed`."""
    keys = (WORLD, CATEGORIES, CANDIDATES) if listed else (WORLD, CATEGORIES)
    return {key: page.user_data[key] for key in keys if key in page.user_data}


def link_groups(doc: Doc) -> dict[str, SpanGroup]:
    """Return the span groups that linkers and rerankers wrote on a doc, by their keys."""
    groups = doc.spans.data.items()
    return {key: group for key, group in groups if isinstance(group.attrs.get(PREDICTED), dict)}


def current_spans(doc: Doc, key: str) -> list[Span]:
    """Return the spans of `doc.spans[key]` by their characters, as merges leave tokens stale.

    A span whose offsets are no longer tokens' edges is dropped.
    """
    if key not in doc.spans:
        return []
    spans = (span_at(doc, *packed) for packed in packed_spans(doc.spans[key]))
    return [span for span in spans if span is not None]


def packed_spans(group: SpanGroup) -> list[tuple[int, ...]]:
    """Return the id, `kb_id`, label and character offsets of each span in a group."""
    try:
        return [(s.id, s.kb_id, s.label, s.start_char, s.end_char) for s in group]
    except IndexError:  # a span lies past the last token, and so can be read only in packed form
        packed = srsly.msgpack_loads(group.to_bytes())["spans"]
        return [struct.unpack(">QQQ8xll", span) for span in packed]


def span_at(doc: Doc, span_id: int, kb_id: int, label: int, start: int, end: int) -> Span | None:
    """Return the span with these attributes, or None if its edges are inside tokens.

    Args:
        doc: Its doc.
        span_id: The hash of its `Span.id_`.
        kb_id: The hash of its entity's id.
        label: The hash of its label.
        start: Its first character.
        end: The character after its last.
    """
    if start < end:
        return doc.char_span(start, end, label, kb_id, span_id=span_id)
    place = bisect_left(range(len(doc)), start, key=lambda i: doc[i].idx)
    return Span(doc, place, place, label, kb_id=kb_id, span_id=span_id)


def gold_groups(reference: Doc) -> dict[str, SpanGroup]:
    """Return a reference doc's span groups by key, less any that a linker left on it."""
    return {key: group for key, group in reference.spans.items() if PREDICTED not in group.attrs}


def gold_mentions(reference: Doc) -> list[Span]:
    """Return a reference doc's `ents`, its `LINKS` and the user's spans with ids, in text order."""
    groups = gold_groups(reference)
    custom = [span for key in groups if key not in (LINKS, IMPLIED, WEAK) for span in groups[key]]
    found = [*groups.get(LINKS, ()), *reference.ents, *(span for span in custom if span.kb_id)]
    found.sort(key=lambda span: bool(span.kb_id))  # of equal spans, one with an id stays
    spans = {(span.start, span.end): span for span in found}
    return [spans[edges] for edges in sorted(spans)]


def is_picked(reference: Doc) -> bool:
    """Return whether a reference doc has only chosen mentions labelled, and is else unannotated.

    Those are mostly hard ones, and so say which candidate is right, but not how often there is a
    mention or a NIL.
    """
    marks = {token.ent_iob_ for token in reference}
    return "" in marks and "O" not in marks
