"""How a phrase and a name that differ compare, word by word."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import OSA, Indel
from rapidfuzz.process import cpdist

from spacy_bertentity.arrays import (
    Array,
    Table,
    group_max,
    group_sum,
    join,
    paired,
    ramp,
    sparse_rows,
)
from spacy_bertentity.candidates.retrieval import PhraseQueries, Route
from spacy_bertentity.model.vectors import row_products, unit
from spacy_bertentity.text.frequencies import RARE_WORD

_LEAST_ALIKE = 0.6  # words that have less of their letters in common are simply different
_SHORTEST_MISSPELT = 5


class Side(Table):
    """The words of one side of each `pair`, with their distances from the other side's."""

    def total(self, values: Array | None) -> Array:
        return group_sum(self.pair, values, self.n_pairs)

    def most(self, values: Array) -> Array:
        return group_max(self.pair, values, self.n_pairs)


class Alignment:
    """Rows of a phrase and a form. `written` has the phrases' words, and `listed` the forms'."""

    def __init__(self, queries: PhraseQueries, matches: Table) -> None:
        self.queries, self.matches, self.index = queries, matches, queries.index
        self.form, self.size = self.index.forms[matches.form], len(matches.form)
        self.is_searched = matches.route == Route.SEARCH
        self.written, self.listed = self._written_side(), self._listed_side()
        self._left, self._right = join(self.written.pair, self.listed.pair)
        sides = (self.written, self._left), (self.listed, self._right)
        is_equal = self.written.stem[self._left] == self.listed.stem[self._right]
        for side, places in sides:
            side.is_unmatched = group_max(places, is_equal, len(side.pair)) == 0
        # Only the words that found no equal are compared by their letters and their meanings.
        is_open = self.written.is_unmatched[self._left] | self.listed.is_unmatched[self._right]
        self._left, self._right = self._left[is_open], self._right[is_open]
        letters, meanings = self._similarities()
        stems = self.written.stem[self._left], self.listed.stem[self._right]
        swaps = self.index.interchangeability(*stems)
        for side, places in (self.written, self._left), (self.listed, self._right):
            nearest = (group_max(places, x, len(side.pair)) for x in (letters, meanings, swaps))
            by_letters, by_meaning, side.by_swaps = ((1 - x) * side.is_unmatched for x in nearest)
            side.by_letters, side.distance = by_letters, np.minimum(by_letters, by_meaning)
            side.distance = np.minimum(side.distance, side.by_swaps)

    @cached_property
    def meaning(self) -> Array:
        """The cosine of the two names' static vectors."""
        return row_products(self.written.sums, self.listed.sums)

    @cached_property
    def spelling(self) -> Array:
        """The share of their letters that the two have in common, whatever their spacing."""
        return cpdist(self.written.joined, self.listed.joined, scorer=Indel.normalized_similarity)

    @cached_property
    def has_opposites(self) -> Array:
        are_opposites = self.index.analyzer.rules.are_opposites
        return self._of_unmatched([*map(are_opposites, *self._distinct_texts)])

    @cached_property
    def differs_by_a_slip(self) -> Array:
        """In one word, which is no word of the language."""
        written, listed = self.written, self.listed
        is_slip = cpdist(*self._distinct_texts, scorer=OSA.distance, score_cutoff=1) == 1
        is_odd = written.is_unmatched & written.may_be_misspelt
        are_single = written.total(written.is_unmatched) * listed.total(listed.is_unmatched) == 1
        return self._of_unmatched(is_slip) & (written.most(is_odd) > 0) & are_single

    def _of_unmatched(self, is_so: Array | list[bool]) -> Array:
        """Whether it is so of two words that both lack an equal."""
        are_both = self.written.is_unmatched[self._left] & self.listed.is_unmatched[self._right]
        flags = np.asarray(is_so, bool)[self._distinct] & are_both
        return group_max(self.written.pair[self._left], flags, self.size) > 0

    def _similarities(self) -> tuple[Array, Array]:
        left, right = self.written.word[self._left], self.listed.word[self._right]
        _, firsts, self._distinct = np.unique(paired(left, right), True, True)
        left, right = left[firsts], right[firsts]
        self._distinct_texts = self.written.texts[left], self.listed.texts[right]
        letters = cpdist(*self._distinct_texts, scorer=Indel.normalized_similarity)
        meanings = row_products(unit(self.written.vectors)[left], unit(self.listed.vectors)[right])
        is_code = self.written.is_code[self._left] | self.listed.is_code[self._right]
        letters, meanings = ramp(letters, _LEAST_ALIKE, 1), ramp(meanings, 0.1, 0.8)
        return letters[self._distinct] * ~is_code, meanings[self._distinct] * ~is_code

    def _written_side(self) -> Side:
        pairs, places = self.queries.words_of(self.matches.phrase)
        words = self.queries.words[places]
        _, firsts, word = np.unique(words.plain, True, True)
        texts = [normal.plain for normal in self.queries.normals(places[firsts])]
        side = self._side(pairs, words, word, texts)
        is_long = words.n_letters >= _SHORTEST_MISSPELT
        side.may_be_misspelt = is_long & words.is_alpha & ~words.is_known
        side.is_lower = words.is_lower
        return side

    def _listed_side(self) -> Side:
        pairs, rows = self.index.words_of(self.matches.form)
        distinct, word = np.unique(rows, return_inverse=True)
        texts = self.index.strings("vocabulary", "text", distinct)
        return self._side(pairs, self.index.vocabulary[rows], word, texts)

    def _side(self, pairs: Array, words: Table, word: Array, texts: list[str]) -> Side:
        uses, vectors = self.index.uses(words.stem), self.index.vectors.of_words(texts)
        sums = sparse_rows(pairs, word, np.ones(len(word)), (self.size, len(texts)))
        strings = np.array(texts, object)
        edges = pairs.searchsorted(np.arange(self.size + 1)).tolist()
        flat = strings[word].tolist()
        return Side(
            pair=pairs,
            n_pairs=self.size,
            word=word,
            texts=strings,
            vectors=vectors,
            sums=unit(sums @ vectors),
            joined=["".join(flat[start:end]) for start, end in pairwise(edges)],
            stem=words.stem,
            idf=uses.idf,
            optional_share=uses.optional_share,
            is_code=words.is_code,
            is_strange=(uses.n_names == 0) & (words.lower_frequency < RARE_WORD),
            lower_share=words.lower_share,
        )
