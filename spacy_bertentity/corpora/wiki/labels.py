"""One parsed page as a `Doc`, with its labels.

Editors link a name once a page at most, so unlinked text is not all negative.

- `doc.ents` has the editors' links, and tokens are split at their edges.
- `doc.spans["implied"]` has the mentions that the page settles: repeats of an anchor or of its
  title, and their surnames and acronyms. They train like links.
- `doc.spans["weak"]` has other matches of the most linked aliases.
- Other words are marked as outside any mention if they do not look like names.
- All the rest is marked as missing, and predictions there are not scored.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, cast

import numpy as np
import pyarrow as pa
from flashtext import KeywordProcessor
from spacy.attrs import ENT_IOB, ENT_KB_ID, ENT_TYPE, IS_STOP, IS_UPPER, LOWER, ORTH
from spacy.language import Language
from spacy.tokens import Span

from spacy_bertentity import gold
from spacy_bertentity.corpora.wiki.graph import Target
from spacy_bertentity.kb.keys import initials
from spacy_bertentity.text.tokens import sentence_starts, split_tokens, token_edges

_MISSING, _INSIDE, _OUTSIDE, _BEGIN = range(4)  # spaCy's ENT_IOB values
_MAX_BOLD_NAMES = 3  # of the lead, that count as names of the page's subject

_QUALIFIER = re.compile(r" \([^()]*\)$")
_MAX_PERSON_WORDS = 4

# flashtext takes about 2 KB an alias, in every worker.
MAX_ALIASES = 300_000
_WELL_KNOWN_LINKS = 5
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


class AliasMatcher:
    """Finds known aliases in a text. The table `aliases` has each `alias`, its `links` and `ids`.

    This is the trie of Section 3.2 of Broscheit (2019).
    """

    def __init__(self, aliases: pa.Table) -> None:
        # Case-insensitive flashtext shifts offsets after "İ", and its words are ASCII by default.
        self._trie = KeywordProcessor(case_sensitive=True)
        self._trie.set_non_word_boundaries(_word_characters())
        self._well_known: dict[str, list[str]] = {}
        for row in aliases.to_pylist():
            self._trie.add_keyword(row["alias"])
            if row["links"] >= _WELL_KNOWN_LINKS and " " not in row["alias"]:
                self._well_known[row["alias"]] = row["ids"]

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the character offsets of the longest aliases in `text`, which do not overlap."""
        for _, start, end in self._trie.extract_keywords(text, span_info=True):
            yield start, end

    def means_something_else(self, word: str, entity_id: str) -> bool:
        """Whether `word` is often linked, and never to `entity_id`: "Africa" and South Africa."""
        return word in self._well_known and entity_id not in self._well_known[word]


@cache
def _word_characters() -> frozenset[str]:
    return frozenset(
        char
        for char in map(chr, range(0x10000))
        if unicodedata.category(char)[0] in "LMN"
        and not unicodedata.name(char, "").startswith(_UNSPACED_SCRIPTS)
    )


class LabelledPage:
    """A parsed page as a labelled `doc`, with counts of its `unlinked` uses of aliases.

    Args:
        page: A row of a parsed batch, with the page's title, text and links.
        targets: The entities that its title and its links' targets lead to.
        nlp: The pipeline whose tokenizer makes the doc.
        matcher: Finds known aliases in the text.
    """

    def __init__(
        self,
        page: Mapping[str, Any],
        targets: Mapping[str, Target],
        nlp: Language,
        matcher: AliasMatcher,
    ) -> None:
        self._page, self._targets, self._matcher = page, targets, matcher
        self._text: str = page["text"]
        edges = (link[edge] for link in page["links"] for edge in ("start", "end"))
        self.doc = split_tokens(nlp.tokenizer(self._text), self._text, edges)
        self.doc.user_data[gold.PAGE_ID] = targets[page["title"]].id
        self.unlinked: Counter[str] = Counter()

        starts, ends = token_edges(self.doc)
        self._token_from = dict(zip(starts.tolist(), range(len(starts)), strict=True))
        self._token_after = dict(zip(ends.tolist(), range(1, len(ends) + 1), strict=True))
        self._read_case()
        self._columns = np.zeros((len(self.doc), 3), np.uint64)
        self._columns[~self._may_be_name, 0] = _OUTSIDE
        self._taken = bytearray(len(self.doc))

        self._add_links()
        self._add_matches()
        self.doc.from_array([ENT_IOB, ENT_TYPE, ENT_KB_ID], cast(Any, self._columns))

    def _read_case(self) -> None:
        orth, lower, is_stop, is_upper = self.doc.to_array([ORTH, LOWER, IS_STOP, IS_UPPER]).T
        # A sentence's first word has its capital for free, if it is also an everyday word.
        everyday = (is_stop > 0) | np.isin(lower, orth)
        self._may_be_name = (orth != lower) & ~(sentence_starts(self.doc) & everyday)
        self._is_stop_word = (is_stop > 0) & (is_upper == 0)

    def _add_links(self) -> None:
        strings = self.doc.vocab.strings
        for link in self._page["links"]:
            start, end = self._token_from[link["start"]], self._token_after[link["end"]]
            self._take(start, end)
            if target := self._target(link):
                label = gold.ENTITY if target.named else gold.CONCEPT
                self._columns[start:end] = _INSIDE, strings.add(label), strings.add(target.id)
                self._columns[start, 0] = _BEGIN

    def _target(self, link: Mapping[str, Any]) -> Target | None:
        by_anchor = self._targets.get(f"{link['target']}#{link['anchor']}")
        return by_anchor or (None if link.get("is_section") else self._targets.get(link["target"]))

    def _add_matches(self) -> None:
        implied: list[Span] = []
        weak: list[Span] = []
        matches = sorted(self._matches(), key=lambda match: (match[0] - match[1], match[0]))
        for first, after, entity_id in matches:  # longest first, and implied before weak
            start, end = self._token_from.get(first), self._token_after.get(after)
            if start is None or end is None or any(self._taken[start:end]):
                continue
            if not entity_id:
                self.unlinked[self._text[first:after]] += 1
            if end - start == 1 and self._is_stop_word[start]:
                continue
            self._take(start, end)
            if self._has_name_beside(start, end):
                weak.append(Span(self.doc, start, end, gold.PART_OF_NAME))
            elif entity_id:
                implied.append(Span(self.doc, start, end, gold.ENTITY, kb_id=entity_id))
            else:
                weak.append(Span(self.doc, start, end, gold.ALIAS))
        self.doc.spans[gold.IMPLIED] = sorted(implied, key=lambda span: span.start)
        self.doc.spans[gold.WEAK] = sorted(weak, key=lambda span: span.start)

    def _matches(self) -> Iterator[tuple[int, int, str]]:
        for name, entity_id in self._implied_names().items():
            start = self._text.find(name)
            while start >= 0:
                yield start, start + len(name), entity_id
                start = self._text.find(name, start + 1)
        for start, end in self._matcher.find(self._text):
            yield start, end, ""

    def _implied_names(self) -> dict[str, str]:
        links = ((link["anchor"], self._target(link)) for link in self._page["links"])
        anchors = [(anchor, target.id) for anchor, target in links if target and target.named]
        entity = self._targets[self._page["title"]]
        name = self._page.get("name") or self._page["title"].replace("_", " ")
        titles = [
            name,
            *(self._page.get("aliases") or ()),
            *self._page["bold_names"][:_MAX_BOLD_NAMES],
        ]
        subject = [(name, entity.id) for name in titles if entity.named]
        return _unambiguous_names(anchors, subject, set(self._text.split()), self._matcher)

    def _take(self, start: int, end: int) -> None:
        self._taken[start:end] = b"\1" * (end - start)
        self._columns[start:end, 0] = _MISSING

    def _has_name_beside(self, start: int, end: int) -> bool:
        """Whether an unlinked capitalised word adjoins, as "Sting" does in "Chicago Sting"."""
        return any(
            0 <= i < len(self._taken) and self._may_be_name[i] and not self._columns[i, 2]
            for i in (start - 1, end)
        )


def _unambiguous_names(
    anchors: Iterable[tuple[str, str]],
    subject: Iterable[tuple[str, str]],
    page_words: Container[str],
    matcher: AliasMatcher,
) -> dict[str, str]:
    """Map each name that has a single meaning on this page to that entity's id.

    `anchors` and `subject` are (name, id) pairs: the page's links, and what it calls itself.
    """
    subject_ids = {_QUALIFIER.sub("", name): entity_id for name, entity_id in subject}
    linked = set(anchors)
    surnames = _unambiguous(_surnames(linked, page_words))
    acronyms = _unambiguous((initials(name), id_) for name, id_ in (*linked, *subject_ids.items()))
    short = surnames | acronyms
    names = {s: id_ for s, id_ in short.items() if not matcher.means_something_else(s, id_)}
    names |= (
        _unambiguous(_surnames(subject_ids.items(), page_words))
        | subject_ids
        | _unambiguous(linked)
    )
    return {name: id_ for name, id_ in names.items() if len(name) > 1 and not name.islower()}


def _surnames(
    names: Iterable[tuple[str, str]], page_words: Container[str]
) -> Iterator[tuple[str, str]]:
    for name, entity_id in names:
        *given, last = name.split(" ")
        looks_personal = 0 < len(given) < _MAX_PERSON_WORDS and all(
            word[:1].isupper() and not word.endswith(",") for word in (*given, last)
        )
        # "University" is no surname if the page also speaks of a university.
        if looks_personal and not last.isupper() and last.lower() not in page_words:
            yield last, entity_id


def _unambiguous(names: Iterable[tuple[str, str]]) -> dict[str, str]:
    ids_by_name = defaultdict(set)
    for name, entity_id in names:
        ids_by_name[name].add(entity_id)
    return {name: ids.pop() for name, ids in ids_by_name.items() if len(ids) == 1}
