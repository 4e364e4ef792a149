"""The forms by which an added entity may be written, as a table with a row for each."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum

import numpy as np
import pyarrow as pa
from spacy.util import minibatch
from tqdm import tqdm

from spacy_bertentity.encoding.sentences import SentenceEncoder
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.aliases import ANCHOR, DECLARED
from spacy_bertentity.kb.columns import numbers
from spacy_bertentity.matching.abbreviations import long_form_length, looks_abbreviated
from spacy_bertentity.matching.words import Analyzer, Name, Word


class Kind(IntEnum):
    """Where a form comes from, the most trusted first. The values are stored."""

    NAME = 0
    ALIAS = 1
    ANCHOR = 2  # an annotated mention, or a link's text
    PART = 3  # "Disney" for "Walt Disney"
    INITIALS = 4


SCHEMA = pa.schema(
    {
        "entity": pa.int32(),
        "kind": pa.uint8(),
        "links": pa.int64(),
        "text": pa.large_string(),
        "stems": pa.large_string(),
        "bag": pa.uint64(),
        "joined": pa.uint64(),
        "head": pa.uint64(),  # the key of the word that the others modify
        "words": pa.large_list(pa.uint64()),
        "pieces": pa.large_list(pa.int32()),
    }
)

_QUALIFIER = re.compile(r"\s+\(([^()]*)\)$")
_ENTITIES_AT_ONCE = 32  # few, so that their objects are gone before a full garbage collection
_MOST_PARTED_WORDS = 5

Form = tuple[Name, Kind, int]  # with its links


def build_forms(
    kb: KnowledgeBase, rows: Sequence[int], analyzer: Analyzer, encoder: SentenceEncoder | None
) -> pa.Table:
    """The forms of these entities."""
    aliases = _aliases(kb, rows)
    named = zip(rows, kb.entities.values("name", rows), strict=True)
    progress = tqdm(named, "Indexing names", len(rows), False, unit="entity", disable=None, delay=2)
    parts = [SCHEMA.empty_table()]
    for batch in minibatch(progress, _ENTITIES_AT_ONCE):
        forms = [(row, *f) for row, name in batch for f in _forms(name, aliases[row], analyzer)]
        parts += [_table(forms, encoder)] if forms else []
    return pa.concat_tables(parts).combine_chunks()


def _aliases(kb: KnowledgeBase, rows: Sequence[int]) -> dict[int, list[tuple[str, Kind, int]]]:
    table = kb.aliases.table.filter(np.isin(numbers(kb.aliases.table, "entity"), rows))
    columns = (table[name].to_pylist() for name in ("entity", "alias", "is_name", "links"))
    aliases = defaultdict(list)
    for row, alias, is_name, links in zip(*columns, strict=True):
        if is_name == DECLARED or links:
            aliases[row].append((alias, Kind.ANCHOR if is_name == ANCHOR else Kind.ALIAS, links))
    return aliases


def _forms(name: str, aliases: list[tuple[str, Kind, int]], analyzer: Analyzer) -> list[Form]:
    listed = [(text, Kind.NAME if text == name else kind, links) for text, kind, links in aliases]
    forms: dict[str, Form] = {}
    for text, kind, links in sorted(listed, key=lambda alias: (alias[1], alias[0])):
        for spelling in _spellings(html.unescape(text), analyzer):
            forms.setdefault(spelling, (analyzer.parse(spelling), kind, links))
    for own in [form for form, kind, _ in forms.values() if kind == Kind.NAME]:
        for spelling, kind in () if _QUALIFIER.search(own.text) else _short_forms(own.words):
            forms.setdefault(spelling, (analyzer.parse(spelling), kind, 0))
    return [form for form in forms.values() if form[0].words]


def _spellings(text: str, analyzer: Analyzer) -> Iterator[str]:
    """The text with and without its bracket, and both sides of "Wirt/Wirtin"."""
    if qualifier := _QUALIFIER.search(text):
        whole, text, inside = text, text[: qualifier.start()], qualifier[1]
        is_short = looks_abbreviated(inside) and long_form_length(inside, analyzer.words(text))
        yield inside if is_short else whole
    yield text
    sides = [side.strip() for side in text.split("/")]
    if len(sides) == 2 and len(sides[0]) > 3 and sides[0][:3] == sides[1][:3]:
        yield from sides


def _short_forms(words: Sequence[Word]) -> Iterator[tuple[str, Kind]]:
    """Of a name in capitals: how it starts, its last word, and its initials.

    A name with a number has none, as the rest is what its siblings are called too.
    """
    texts, content = [word.text for word in words], [word for word in words if word.key]
    has_capitals = all(word.text.isalpha() and word.text != word.text.lower() for word in content)
    if not (has_capitals and 2 <= len(content) <= _MOST_PARTED_WORDS):
        return
    for end in range(1, len(words)):
        if words[end - 1].key and len(part := " ".join(texts[:end])) > 2:
            yield part, Kind.PART
    if len(texts[-1]) > 2 and texts[-1].isalpha():
        yield texts[-1], Kind.PART
    if all(word.text[0].isupper() for word in content):
        yield "".join(word.text[0] for word in content), Kind.INITIALS
        yield "".join(word.text[0] for word in words), Kind.INITIALS  # BoA
        yield "".join(word.text[0] if word.key else word.text for word in words), Kind.INITIALS


def head_of(name: Name) -> Word:
    """The last word before any comma or preposition: "Anemia, Hemolytic", "lack of iron"."""
    first = name.text.partition(", ")[0]
    head = name.content[0]
    for word in name.words:
        if (not word.key and word.plain != "s") or word.text not in first:
            break
        head = word if len(word.stem) > 2 else head
    return head


def _table(forms: list[tuple[int, Name, Kind, int]], encoder: SentenceEncoder | None) -> pa.Table:
    rows, names, kinds, links = zip(*forms, strict=True)
    texts = [name.for_encoder for name in names]
    columns = {
        "entity": rows,
        "kind": kinds,
        "links": links,
        "text": [name.text for name in names],
        "stems": [" ".join(name.stems) for name in names],
        "bag": [name.bag for name in names],
        "joined": [name.joined for name in names],
        "head": [head_of(name).key for name in names],
        "words": [[word.key for word in name.content] for name in names],
        "pieces": encoder.pieces(texts) if encoder else [[]] * len(names),
    }
    return pa.table(columns, SCHEMA)
