"""Looking mentions' texts up among a wiki's aliases, for a batch at once.

A text is looked up exactly, and again loosely, by the normal form in `kb.keys`. An unknown name is
also looked up by its longest known start and end.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from spacy_bertentity.arrays import Array, Table, group_best, group_max, group_sum
from spacy_bertentity.kb.keys import name_keys, trimmed
from spacy_bertentity.search.passage import TokenPassages

_CANDIDATES_PER_ALIAS = 16
_LONGEST_ACRONYM = 4
_MAX_NAME_WORDS = 5


class Alias(IntEnum):
    """The ways in which a text leads to an alias."""

    EXACT = 0
    LOOSE = 1
    START = 2  # the longest alias that starts an unknown name, or a plural's singular
    END = 3


class CandidateRows:
    """What some aliases can mean, less the links of the passages that they stand in.

    There is a row for each `alias`, by number, and `entity`, with its `links` and whether the
    alias `is_name` of it. Each alias has a `total` of links, and `is_named` or not.
    """

    def __init__(self, passages: TokenPassages, numbers: Array, texts: Sequence[str], n_exact: int):
        """Look texts up among the KB's aliases.

        Args:
            passages: The docs' words, with the KB.
            numbers: The number of each text's passage.
            texts: The texts.
            n_exact: How many of the first texts must match exactly. The others match loosely.
        """
        aliases, page_links, both = passages.kb.aliases, passages.page_links, name_keys(texts)
        keys = np.concatenate([both["exact"][:n_exact], both["loose"][n_exact:]])
        exact, loose = aliases.rows(keys[:n_exact]), aliases.loose_rows(keys[n_exact:])
        owners, rows = np.append(exact[0], loose[0] + n_exact), np.append(exact[1], loose[1])
        entities, size = aliases.entities[rows], len(texts)
        merged = owners * (len(passages.kb.entities) + 1) + entities
        _, self.first_row, pair = np.unique(merged, return_index=True, return_inverse=True)
        self.alias, self.entity = owners[self.first_row], entities[self.first_row].astype(np.int64)
        self.links = group_sum(pair, aliases.links[rows], 0)
        self.is_name = group_sum(pair, aliases.is_name[rows], 0) > 0
        if len(page_links.entity):
            cells = numbers[self.alias], keys[self.alias], self.entity
            counts = (page_links.of_pairs(form, *cells) for form in ("exact", "loose"))
            self.links = np.maximum(self.links - np.where(self.alias < n_exact, *counts), 0)
            self.is_name &= ~page_links.are_absent(numbers[self.alias], self.entity)
        self.total = group_sum(self.alias, self.links, size)
        self.is_named = group_sum(self.alias, self.is_name, size) > 0
        self.is_known = self.is_named | (self.total > 0)
        self.unlinked = group_max(owners, aliases.unlinked[rows], size)

    def suggested(self) -> Array:
        """Return whether each row is among its alias's most linked entities or its first titles."""
        is_linked = self.links > 0
        if group_sum(self.alias, None, 1).max() <= _CANDIDATES_PER_ALIAS:
            return is_linked | self.is_name
        is_chosen = np.zeros(len(self.alias), bool)
        by_links = self.links - self.first_row / (self.first_row.max() + 1)
        for is_due, scores in (is_linked, by_links), (self.is_name, -self.entity):
            due = np.flatnonzero(is_due)
            is_chosen[due[group_best(self.alias[due], scores[due], _CANDIDATES_PER_ALIAS)]] = True
        return is_chosen


class AliasLookup:
    """Some `texts` in their usual spellings, and the `candidates` of the aliases of each.

    A row of `candidates` has a `text`, by number, and the `Alias` by which it was found. `total`,
    `is_named` and `unlinked` have a row for each `Alias`, and a column for each text.
    """

    def __init__(self, passages: TokenPassages, numbers: Array, texts: Sequence[str]) -> None:
        """`numbers` are those of the texts' passages."""
        self.passages, self.numbers, size = passages, numbers, len(texts)
        self.texts = self._usual_spellings(texts)
        whole = CandidateRows(passages, np.tile(numbers, 2), self.texts * 2, size)
        found = [(whole, np.arange(2 * size))]
        found += self._known_parts(np.flatnonzero(~whole.is_known[size:]))
        self.total, self.is_named, self.unlinked = facts = np.zeros((3, len(Alias), size))
        rows = []
        for candidates, cells in found:  # each alias's place in the matrices, or -1
            is_used, kept = cells >= 0, cells[candidates.alias] >= 0
            values = np.array([candidates.total, candidates.is_named, candidates.unlinked])
            facts.reshape(3, -1)[:, cells[is_used]] = values[:, is_used]
            columns = (
                candidates.entity,
                candidates.links,
                candidates.is_name,
                candidates.suggested(),
            )
            rows.append(np.array([cells[candidates.alias], *columns], np.int64)[:, kept])
        cell, entity, links, is_name, is_suggested = np.concatenate(rows, 1)
        alias, text = np.divmod(cell, max(size, 1))
        self.candidates = Table(text=text, alias=alias, entity=entity, links=links, is_name=is_name)
        self.candidates.is_suggested = is_suggested > 0

    def _usual_spellings(self, texts: Sequence[str]) -> list[str]:
        """News writes "NEW YORK" and "Sony Corp." where editors link "New York" and "Sony"."""
        texts = [*texts]
        if due := [at for at, x in enumerate(texts) if x.isupper() and len(x) > _LONGEST_ACRONYM]:
            spellings = [texts[at] for at in due] + [texts[at].title() for at in due]
            upper, title = np.split(self._exact(due * 2, spellings).total, 2)
            for at in np.compress(title > upper, due):
                texts[at] = texts[at].title()
        shorter = [*map(trimmed, texts)]
        if due := [at for at, text in enumerate(texts) if shorter[at] != text]:
            for at in np.compress(~self._exact(due, [texts[at] for at in due]).is_known, due):
                texts[at] = shorter[at]
        if due := self._plurals(texts):
            loose = CandidateRows(self.passages, self.numbers[due], [texts[at] for at in due], 0)
            for at in np.compress(~loose.is_known, due):
                texts[at] = texts[at][:-1]
        return texts

    def _plurals(self, texts: Sequence[str]) -> list[int]:
        """A concept's page has the singular, though its plural may be the title of some work."""
        has_concepts = bool(self.passages.kb.concepts)
        return [at for at, x in enumerate(texts) if has_concepts and x[-1:] == "s" and x.islower()]

    def _known_parts(self, unknown: Array) -> list[tuple[CandidateRows, Array]]:
        """The longest aliases that start and end names: "Costco Wholesale", "OAO Gazprom"."""
        size, plurals = len(self.texts), self._plurals(self.texts)
        cells = [Alias.START * size + at for at in plurals]
        parts = [self.texts[at][:-1] for at in plurals]
        for at in unknown.tolist():
            words = self.texts[at].split()
            for cut in range(1, len(words) if len(words) <= _MAX_NAME_WORDS else 0):
                cells += [Alias.START * size + at, Alias.END * size + at]
                parts += [" ".join(words[:-cut]), " ".join(words[cut:])]
        if not parts:
            return []
        places = np.array(cells)
        candidates = self._exact(places % size, parts)
        linked = np.flatnonzero(candidates.total)
        longest = linked[np.unique(places[linked], return_index=True)[1]]
        chosen = np.full(len(parts), -1)
        chosen[longest] = places[longest]
        return [(candidates, chosen)]

    def _exact(self, places: Sequence[int] | Array, texts: Sequence[str]) -> CandidateRows:
        return CandidateRows(self.passages, self.numbers[places], texts, len(texts))
