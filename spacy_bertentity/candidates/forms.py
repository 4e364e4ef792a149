"""The surface forms in which added entities may be written, as a table with a row for each.

Besides names and aliases, the forms include what is derived from them: a name without its bracket
or a common ending, its first or last words, its initials, "L. Voss" and "P. major".
"""

import html
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from spacy_bertentity.arrays import Array, Table, paired, ranges
from spacy_bertentity.candidates.common_nouns import term_votes
from spacy_bertentity.candidates.types import named_kinds
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.aliases import ANCHOR, DECLARED
from spacy_bertentity.kb.columns import numbers
from spacy_bertentity.text.abbreviations import long_form_length, looks_abbreviated
from spacy_bertentity.text.normalizing import WORD
from spacy_bertentity.text.phrases import Phrases
from spacy_bertentity.text.words import Analyzer, Words, analyzer_for, previous


class FormKind(IntEnum):
    """Where a form comes from, the most trusted first. The values are stored."""

    NAME = 0
    ALIAS = 1
    ANCHOR = 2  # an annotated mention, or a link's text
    UNQUALIFIED = 3  # a name less an ending, which counts if other names share that
    FIRST_PART = 4  # "Walt" for "Walt Disney"
    LAST_PART = 5
    SHORTENED = 6  # "W. Disney"
    INITIALS = 7
    ID = 8
    DESCRIPTION = 9  # which is never looked up by its keys


# The columns that `Phrases` has too.
_PHRASE_COLUMNS = (
    *("bag", "joined", "root", "singular", "cased", "literal", "edges", "marks", "function_words"),
    *("n_content", "n_letters", "is_lower", "is_acronym", "lower_share"),
)
_DESCRIPTION_CHARACTERS = 300

_QUALIFIER = re.compile(r"\s+\(([^()]*)\)$")
_CODE = re.compile(r"[^\W\d][\w.:-]{0,15}")  # an id that people write, such as a ticker
_BINOMIAL = re.compile(r"([A-Z])[a-z]+ ([a-z]+(?:us|a|um|is|i|ae|es|or|ens|ans|x))")
_ENTITIES_AT_ONCE = 4096
_MOST_PARTED_WORDS = 5


class Forms(NamedTuple):
    """A table of surface forms, grouped by entity, and the vocabulary that their `words` key."""

    forms: pa.Table
    vocabulary: pa.Table

    def only(self, is_kept: Array) -> "Forms":
        """Return a copy with the forms that the mask `is_kept` marks, and the same vocabulary."""
        return self if is_kept.all() else self._replace(forms=self.forms.filter(is_kept))

    def followed_by(self, *others: "Forms") -> "Forms":
        """Return a copy with the others' forms appended, and the vocabularies merged."""
        forms, vocabulary = map(pa.concat_tables, zip(self, *others, strict=True))
        distinct = np.unique(numbers(vocabulary, "key"), return_index=True)[1]
        return Forms(forms.combine_chunks(), vocabulary.take(distinct).combine_chunks())


class _Spelling(NamedTuple):
    entity: int
    kind: int
    links: int
    lacks_bracket: bool
    text: str


def build_forms(kb: KnowledgeBase, rows: Sequence[int], lang: str) -> Forms:
    """Derive the surface forms of the entities in these ascending KB rows, in language `lang`."""
    analyzer = analyzer_for(lang)
    aliases, owners = kb.aliases.table, numbers(kb.aliases.table, "entity")
    is_listed = (numbers(aliases, "is_name") == DECLARED) | (numbers(aliases, "links") > 0)
    places = np.flatnonzero(np.isin(owners, rows) & is_listed)
    places = places[np.argsort(owners[places], kind="stable")]
    owners, parts = owners[places], []
    starts = range(0, max(len(rows), 1), _ENTITIES_AT_ONCE)
    for start in tqdm(starts, "Indexing names", leave=False, disable=None, delay=2):
        batch = np.array(rows[start : start + _ENTITIES_AT_ONCE], np.int32)
        listed = aliases.take(places[np.isin(owners, batch)])
        parts.append(_forms(kb, batch, listed, analyzer))
    return parts[0].followed_by(*parts[1:])


def edited_forms(before: Forms, kb: KnowledgeBase, changed: Sequence[int], lang: str) -> Forms:
    """Return the surface forms of an edited KB, deriving only those that have changed.

    Args:
        before: The forms before the edit.
        kb: The KB after it.
        changed: The rows of the entities that were added, changed or removed.
        lang: spaCy's code for the language.
    """
    is_kept = ~np.isin(numbers(before.forms, "entity"), changed)
    new = build_forms(kb, np.intersect1d(changed, kb.aliases.declared).astype(int).tolist(), lang)
    return before.only(is_kept).followed_by(new)


def _forms(kb: KnowledgeBase, rows: Array, aliases: pa.Table, analyzer: Analyzer) -> Forms:
    spellings = sorted({*_spellings(kb, rows.tolist(), aliases, analyzer)})
    entity, kind, links, lacks_bracket = (
        np.array([x[:4] for x in spellings], np.int64).reshape(-1, 4).T
    )
    words = analyzer.split([spelling.text for spelling in spellings], are_names=True)
    whole = Phrases(words, *words.bounds())
    names = whole.trimmed()
    cuts = [
        (np.arange(len(names)), kind, names.start, names.end, lacks_bracket.astype(np.uint64)),
        *_unqualified(whole, entity, kind),
        *_parts(names, kind),
    ]
    source, kinds, start, end, ending = map(np.concatenate, zip(*cuts, strict=True))
    order = np.lexsort((kinds, entity[source]))
    order = order[(end > start)[order]]
    source, forms = source[order], Phrases(words, start[order], end[order])
    types = named_kinds(kb.entities.values("type", rows.tolist()))[rows.searchsorted(entity)]
    facts = Table(entity=entity, type=types, is_description=kind == FormKind.DESCRIPTION)
    owners, places = forms.content
    is_spelt_out = (kinds[order] <= FormKind.UNQUALIFIED) | (kinds[order] == FormKind.DESCRIPTION)
    owners, places = owners[is_spelt_out[owners]], places[is_spelt_out[owners]]
    edges = owners.searchsorted(np.arange(len(forms) + 1))
    columns = {
        "entity": entity[source].astype(np.int32),
        "kind": kinds[order].astype(np.uint8),
        "links": links[source] * (kinds[order] == kind[source]),
        "ending": ending[order],
        "type": types[source],
        "vote": term_votes(facts, whole, analyzer)[source],
        "head": words.stem[head_words(forms)],
        "has_legal_form": (whole.sum(words.is_legal_form & ~words.is_first) > 0)[source],
        "has_ampersand": forms.sum(words.after_ampersand) > 0,
        "text": pa.array(_texts(forms, source, kinds[order] == kind[source]), pa.large_string()),
        "words": pa.LargeListArray.from_arrays(edges, words.plain[places]),
        **{name: _narrow(getattr(forms, name)) for name in _PHRASE_COLUMNS},
    }
    return Forms(pa.table(columns), _vocabulary(words, places, analyzer))


def head_words(phrases: Phrases) -> Array:
    """Return the index of each phrase's head: its last word before any comma or preposition.

    It is "Anemia" in "Anemia, Hemolytic", and "lack" in "lack of iron".
    """
    words = phrases.words
    stops = np.flatnonzero(words.after_comma | (words.stem == 0) & (words.n_letters > 1))
    stops = np.append(stops, len(words))
    ends = np.minimum(stops[stops.searchsorted(phrases.start, "right")], phrases.end)
    nouns = np.append(0, np.flatnonzero(~words.is_code & (words.stem > 0)))
    return np.maximum(nouns[np.maximum(nouns.searchsorted(ends) - 1, 0)], phrases.start)


def _spellings(
    kb: KnowledgeBase, rows: list[int], aliases: pa.Table, analyzer: Analyzer
) -> Iterator[_Spelling]:
    ids, names, descriptions = (kb.entities.values(x, rows) for x in ("id", "name", "description"))
    main = dict(zip(rows, names, strict=True))
    columns = (aliases[name].to_pylist() for name in ("entity", "alias", "is_name", "links"))
    for row, alias, is_name, links in zip(*columns, strict=True):
        kind = (
            FormKind.NAME
            if alias == main[row]
            else FormKind.ANCHOR
            if is_name == ANCHOR
            else FormKind.ALIAS
        )
        for lacks_bracket, text in _variants(alias := html.unescape(alias), analyzer):
            yield _Spelling(row, kind, links, lacks_bracket, text)
        if kind == FormKind.ALIAS and (latin := _BINOMIAL.fullmatch(alias)):
            yield _Spelling(row, FormKind.SHORTENED, 0, False, f"{latin[1]}. {latin[2]}")
    for row, kb_id, name, description in zip(rows, ids, names, descriptions, strict=True):
        if description:
            yield _Spelling(
                row, FormKind.DESCRIPTION, 0, False, description[:_DESCRIPTION_CHARACTERS]
            )
        if _CODE.fullmatch(kb_id):
            yield _Spelling(row, FormKind.ID, 0, False, kb_id)
        if " " in name:
            yield from (
                _Spelling(row, kind, 0, False, text) for kind, text in _shortened(name, analyzer)
            )


def _variants(text: str, analyzer: Analyzer) -> Iterator[tuple[bool, str]]:
    """Yield the text with and without its bracket, and both sides of "Wirt/Wirtin".

    Each comes after whether it lacks a bracket that qualifies the name.
    """
    is_qualified = False
    if text[-1:] == ")" and (qualifier := _QUALIFIER.search(text)):
        whole, text, inside = text, text[: qualifier.start()], qualifier[1]
        before = [*map(analyzer.normal, WORD.findall(text))]
        is_qualified = not (looks_abbreviated(inside) and long_form_length(inside, before))
        yield False, whole if is_qualified else inside
    sides = [side.strip() for side in text.split("/")] if "/" in text else ()
    if len(sides) == 2 and len(sides[0]) > 3 and sides[0][:3] == sides[1][:3]:
        yield from ((is_qualified, side) for side in sides)
    yield is_qualified, text


def _shortened(name: str, analyzer: Analyzer) -> Iterator[tuple[FormKind, str]]:
    """Yield a name's initials, and its form with an initial for the first of two words.

    A name with a number has no short forms, as the rest is what its siblings are called too.
    """
    words = WORD.findall(name)
    while words and analyzer.normal(words[-1]).plain in analyzer.rules.legal_forms:
        words.pop()
    content = [word for word in words if analyzer.normal(word).is_content]
    if 2 <= len(content) <= _MOST_PARTED_WORDS and all(map(str.isalpha, words)):
        yield FormKind.INITIALS, "".join(word[0].upper() for word in content)
        if len(words) > len(content):
            yield FormKind.INITIALS, "".join(word[0] for word in words)
            yield FormKind.INITIALS, "".join(word[0] if word in content else word for word in words)
        elif len(words) == 2 and len(words[1]) > 3:
            yield FormKind.SHORTENED, f"{words[0][0].upper()}. {words[1]}"


def _unqualified(names: Phrases, entity: Array, kind: Array) -> Iterator[tuple[Array, ...]]:
    """Yield what precedes a comma, a dash or a legal form's end, with the key of what follows.

    A name that its entity also lists in another order is only turned round, and has no ending.
    """
    words, twins = names.words, paired(entity, names.bag)
    _, distinct, counts = np.unique(twins, return_inverse=True, return_counts=True)
    is_cut = words.after_comma | words.after_dash | previous(words.is_legal_form)
    cuts = np.flatnonzero(is_cut & ~words.is_first & ~words.is_end & ~words.is_legal_form)
    cuts = cuts[((kind <= FormKind.ALIAS) & (counts[distinct] == 1))[words.text[cuts]]]
    source = words.text[cuts]
    rest = Phrases(words, names.start[source], cuts).trimmed()
    ending = Phrases(words, cuts, names.end[source]).bag
    yield source, np.full(len(cuts), FormKind.UNQUALIFIED), rest.start, rest.end, ending


def _parts(names: Phrases, kind: Array) -> Iterator[tuple[Array, ...]]:
    """Yield the first words, and the last word, of each main name of a few words."""
    words, is_short = names.words, (names.n_content > 1) & (names.n_content <= _MOST_PARTED_WORDS)
    is_odd = ~words.is_alpha | words.is_unspaced | words.after_hyphen & words.is_capitalised
    is_plain = (names.sum(is_odd) == 0) & (names.marks == 0)
    parted = np.flatnonzero((kind == FormKind.NAME) & is_short & is_plain)
    start, end = names.start[parted], names.end[parted]
    owners, lasts = ranges(start, end - start - 1)
    for part, source, first, last in (
        (FormKind.FIRST_PART, parted[owners], start[owners], lasts),
        (FormKind.LAST_PART, parted, end - 1, end - 1),
    ):
        is_kept = (words.stem[last] > 0) & (Phrases(words, first, last + 1).n_letters > 2)
        source, first, last = source[is_kept], first[is_kept], last[is_kept]
        yield source, np.full(len(source), part), first, last + 1, np.zeros(len(source), np.uint64)


def _texts(forms: Phrases, source: Array, is_whole: Array) -> list[str]:
    texts = np.array(forms.words.texts, object)[source]
    texts[~is_whole] = forms.words.surfaces(forms.start[~is_whole], forms.end[~is_whole])
    return texts.tolist()


def _narrow(column: Array) -> Array:
    return column.astype({"i": np.int32, "f": np.float32}.get(column.dtype.kind, column.dtype))


def _vocabulary(words: Words, places: Array, analyzer: Analyzer) -> pa.Table:
    """A row for each plain word. Of its spellings, one in lower case gives the stem."""
    places = places[np.argsort(~words.is_lower[places], kind="stable")]
    keys, firsts = np.unique(words.plain[places], return_index=True)
    places = places[firsts]
    normals = [analyzer.normal(words.strings[place]) for place in places.tolist()]
    return pa.table(
        {
            "key": keys,
            "text": pa.array([normal.plain for normal in normals], pa.large_string()),
            "stem_text": pa.array([normal.stem for normal in normals], pa.large_string()),
            **{name: getattr(words, name)[places] for name in _VOCABULARY_COLUMNS},
        }
    )


_VOCABULARY_COLUMNS = ("stem", "lower_frequency", "lower_share", "is_code", "is_stop")
