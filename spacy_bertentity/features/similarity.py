"""Evidence that a phrase names an entity whose names all differ from it, word by word."""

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
from spacy_bertentity.candidates.forms import FormKind
from spacy_bertentity.candidates.retrieval import PhraseQueries, Route
from spacy_bertentity.model.scorer import Feature, Features
from spacy_bertentity.model.vectors import row_products, unit
from spacy_bertentity.text.frequencies import RARE_WORD

_LEAST_ALIKE = 0.6  # words that have less of their letters in common are simply different
_SHORTEST_MISSPELT = 5


class AlignedWords(Table):
    """The content words on one side of each `pair`, with their distances to the other side's."""

    def total(self, values: Array | None) -> Array:
        """Sum a value of the words over each pair, or count the words if it is None."""
        return group_sum(self.pair, values, self.n_pairs)

    def most(self, values: Array) -> Array:
        """Return the highest value that a word of each pair has, and at least 0."""
        return group_max(self.pair, values, self.n_pairs)


class Alignment:
    """Word alignments of the matches between queries (`written`) and names (`listed`)."""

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
        """Whether two of the unmatched words are opposites, as "hypotension" and "hypertension"."""
        are_opposites = self.index.analyzer.rules.are_opposites
        return self._of_unmatched([*map(are_opposites, *self._distinct_texts)])

    @cached_property
    def differs_by_a_slip(self) -> Array:
        """Whether the two differ by one typo, in one word that the language does not have."""
        written, listed = self.written, self.listed
        is_slip = cpdist(*self._distinct_texts, scorer=OSA.distance, score_cutoff=1) == 1
        is_odd = written.is_unmatched & written.may_be_misspelt
        are_single = written.total(written.is_unmatched) * listed.total(listed.is_unmatched) == 1
        return self._of_unmatched(is_slip) & (written.most(is_odd) > 0) & are_single

    def _of_unmatched(self, is_so: Array | list[bool]) -> Array:
        """Return whether each pair has two unmatched words for which the flag is set."""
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

    def _written_side(self) -> AlignedWords:
        pairs, places = self.queries.words_of(self.matches.phrase)
        words = self.queries.words[places]
        _, firsts, word = np.unique(words.plain, True, True)
        texts = [normal.plain for normal in self.queries.normals(places[firsts])]
        side = self._side(pairs, words, word, texts)
        is_long = words.n_letters >= _SHORTEST_MISSPELT
        side.may_be_misspelt = is_long & words.is_alpha & ~words.is_known
        side.is_lower = words.is_lower
        return side

    def _listed_side(self) -> AlignedWords:
        pairs, rows = self.index.words_of(self.matches.form)
        distinct, word = np.unique(rows, return_inverse=True)
        texts = self.index.strings("vocabulary", "text", distinct)
        return self._side(pairs, self.index.vocabulary[rows], word, texts)

    def _side(self, pairs: Array, words: Table, word: Array, texts: list[str]) -> AlignedWords:
        uses, vectors = self.index.uses(words.stem), self.index.vectors.of_words(texts)
        sums = sparse_rows(pairs, word, np.ones(len(word)), (self.size, len(texts)))
        strings = np.array(texts, object)
        edges = pairs.searchsorted(np.arange(self.size + 1)).tolist()
        flat = strings[word].tolist()
        return AlignedWords(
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


def centred(cosines: Array) -> Array:
    """Rescale cosines to the range of other features, so that one spread suits all weights."""
    return 5 * (cosines - 0.7)


def _has_code(side: AlignedWords) -> Array:
    return side.most(side.is_unmatched & side.is_code)


def _lacked(side: AlignedWords) -> Array:
    return side.total(side.idf * side.distance)


def _lacks_head(x: Alignment) -> Array:
    """How far the phrase lacks the name's head, unless the catalogue's names often omit it."""
    listed, is_head = x.listed, x.listed.stem == x.form.head[x.listed.pair]
    return listed.most(listed.distance * is_head * (1 - ramp(listed.optional_share, 0, 0.5)))


def _missing_share(x: Alignment) -> Array:
    return 3 * _lacked(x.listed) / (x.listed.total(x.listed.idf) + 0.1)


def _length(x: Alignment) -> Array:
    return np.log(x.written.total(None).clip(1) / 2)


def _strange_share(x: Alignment) -> Array:
    written = x.written
    return written.total(written.distance * written.is_strange) / written.total(None).clip(1)


def _is_swapped(x: Alignment) -> Array:
    return 1 - np.maximum(*(side.most(side.by_swaps) for side in (x.written, x.listed)))


def _is_proper_name(x: Alignment) -> Array:
    """A term such as "Merkel cell tumor" is not what "Angela Merkel" means."""
    queries, words = x.queries, x.queries.words
    is_proper = words.is_title & (words.lower_share < 0.3)
    is_name = (queries.least(is_proper * 1.0) > 0) & words.is_known[queries.start]
    return is_name[x.matches.phrase] & (not x.index.analyzer.rules.capitalises_nouns)


def _extends_model(x: Alignment) -> Array:
    """All of a name with a number, and then a word with a capital: "Pixel 8 Pro"."""
    written, words = x.written, x.queries.words
    last = words[x.queries.end[x.matches.phrase] - 1]
    is_model = x.listed.most(x.listed.is_code) > 0
    is_complete = is_model & (x.listed.most(x.listed.is_unmatched) == 0)
    is_added = written.most(written.is_unmatched & (written.stem == last.stem[written.pair])) > 0
    return is_complete & is_added & last.is_title & (x.form.n_content > 1)


def _adds_plain_words(x: Alignment) -> Array:
    """All of a name of several words, with no other name: "Kestrel electric kettle"."""
    is_complete = (x.listed.most(x.listed.is_unmatched) == 0) & (x.form.n_content > 1)
    return is_complete & (x.written.most(x.written.is_unmatched & ~x.written.is_lower) == 0)


SIMILAR_FEATURES: Features = {
    "similar spelling": {
        "is_similar": Feature("it is no listed name", -1.0, 1.5, lambda x: 1),
        "is_searched": Feature("only a search found the name", -0.1, -1.0, lambda x: x.is_searched),
        "spelling": Feature("how alike the spelling is", 0.7, 0.1, lambda x: centred(x.spelling)),
        "trigrams": Feature(
            "how many rare runs of letters they share",
            0.4,
            0.8,
            lambda x: centred(x.matches.trigrams) * x.is_searched,
        ),
        "is_near_main_name": Feature(
            "it is like the main name", 0.2, 0.2, lambda x: x.form.kind == FormKind.NAME
        ),
        "is_misspelt": Feature(
            "it is the name with a slip",
            9.0,
            2.0,
            lambda x: (x.differs_by_a_slip & ~x.has_opposites) * max(0, 1 - x.index.crowding),
        ),
    },
    "similar meaning": {
        "meaning": Feature("how alike the meaning is", 0.9, 0.4, lambda x: centred(x.meaning)),
    },
    "differing words": {
        "extra_words": Feature("it has other words", -1.7, -0.1, lambda x: _lacked(x.written)),
        "missing_words": Feature("it lacks words", -1.7, -0.7, lambda x: _lacked(x.listed)),
        "extra_name": Feature(
            "it has another proper name",
            -1.8,
            -0.1,
            lambda x: x.written.most(x.written.by_letters * (1 - x.written.lower_share)),
        ),
        "lacks_head": Feature("it lacks the name's head", -0.1, -0.1, _lacks_head),
        "missing_share": Feature("it lacks much of the name", -0.1, -0.5, _missing_share),
        "length": Feature("a long phrase is often a paraphrase", 0.2, 0.5, _length),
        "strange_words": Feature(
            "neither the language nor the catalogue has its words", -0.1, -1.5, _strange_share
        ),
        "is_swapped": Feature("its other words often stand for the name's", 0.1, 1.5, _is_swapped),
        "adds_plain_words": Feature("it only adds ordinary words", 3.6, 0.1, _adds_plain_words),
    },
    "contradictions": {
        "codes_differ": Feature(
            "they have different numbers or codes",
            -10.0,
            -8.0,
            lambda x: _has_code(x.written) * _has_code(x.listed),
        ),
        "extra_code": Feature("it adds a number", -2.0, -0.5, lambda x: _has_code(x.written)),
        "missing_code": Feature("it lacks a number", -2.0, -0.9, lambda x: _has_code(x.listed)),
        "extends_model": Feature("it adds a name to a model's", -9.0, -6.0, _extends_model),
        "is_opposite": Feature("it says the opposite", -10.0, -10.0, lambda x: x.has_opposites),
        "is_proper_name": Feature("it is a proper name", 0.0, -5.0, _is_proper_name),
    },
}
