"""Candidate retrieval: from phrases to the forms that they may stand for.

A listed name's candidates are its entities. Another detected phrase gets the few best names that
differ from it in one word. Another given one is compared with all names, by letter trigrams and
static vectors.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from spacy_bertentity.arrays import (
    Array,
    Table,
    among,
    group_best,
    group_max,
    group_sum,
    join,
    paired,
    positions,
    sparse_rows,
)
from spacy_bertentity.candidates.forms import FormKind
from spacy_bertentity.candidates.index import NameIndex
from spacy_bertentity.candidates.spans import PhraseQuery
from spacy_bertentity.model.vectors import row_products, unit
from spacy_bertentity.search.trigrams import TrigramIndex
from spacy_bertentity.text.phrases import Phrases
from spacy_bertentity.text.words import Normal

Found = tuple[Array, Array]  # phrases, and a form for each

_MOST_NEIGHBOURS, _KEPT_NEIGHBOURS = 60, 3  # forms under one key, and for one phrase
_SHORTLIST, _KEPT_SIMILAR = 120, 30  # forms, and entities
_MOST_SHARING = 4
_FEW_TERMS = 0.1
_PHRASES_AT_ONCE, _FORMS_AT_ONCE = 32, 16_384


class Route(IntEnum):
    """How a form was found."""

    KEY = 0  # it has the phrase's words or its letters
    ROOT = 1  # the phrase is an adjective of it
    NEIGHBOUR = 2  # they differ in one word
    SEARCH = 3


class PhraseQueries(Phrases):
    """A batch's distinct `lookups` as phrases, analysed and embedded as the index's names are."""

    def __init__(self, index: NameIndex, lookups: list[PhraseQuery]) -> None:
        texts = [lookup.text for lookup in lookups]
        names = Phrases.of_names(index.analyzer, texts)
        super().__init__(names.words, names.start, names.end)
        self.index, self.texts = index, texts
        flags = np.array([lookup[1:] for lookup in lookups], bool).reshape(-1, 2)
        self.is_compared, self.is_given = flags.T

    def words_of(self, phrases: Array) -> tuple[Array, Array]:
        """Return, for each content word, an index into `phrases` and its row in `words`."""
        owners, places = self.content
        chosen, found = join(phrases, owners)
        return chosen, places[found]

    def normals(self, places: Array) -> list[Normal]:
        """Return the normal forms of the words at these places in `words`."""
        strings, normal = self.words.strings, self.index.analyzer.normal
        return [normal(strings[place]) for place in places.tolist()]

    def word_vectors(self, places: Array) -> Array:
        """Return the static vectors of the words at these places in `words`."""
        return self.index.vectors.of_words([normal.plain for normal in self.normals(places)])

    def vectors(self, phrases: Array) -> Array:
        """Return a unit vector for each of these phrases, from its words' static vectors."""
        owners, places = self.words_of(phrases)
        shape = len(phrases), len(places)
        sums = sparse_rows(owners, np.arange(len(places)), np.ones(len(places)), shape)
        return unit(sums @ self.word_vectors(places))


class Retriever:
    """Finds phrases' candidate names in an index. Each step costs more, and sees fewer phrases."""

    def __init__(self, index: NameIndex) -> None:
        self.index = index

    def find(self, queries: PhraseQueries) -> Table:
        """Return a table of the queries' matches: `phrase`, `form`, `route`, `trigrams` cosine.

        Only a phrase that is no entity's name is compared with names that differ from it.
        """
        keyed = self._by_keys(queries)
        forms = self.index.forms[keyed[1]]
        is_name = forms.is_listed & (forms.kind != FormKind.UNQUALIFIED)
        is_open = (group_max(keyed[0], is_name, len(queries)) == 0) & (queries.n_letters > 0)
        is_given = queries.is_given & queries.is_compared
        near = self._by_neighbours(queries, np.flatnonzero(is_open & queries.is_compared))
        *searched, trigrams = self._by_search(queries, np.flatnonzero(is_open & is_given), near)
        near = near[0][~is_given[near[0]]], near[1][~is_given[near[0]]]
        found = [keyed, self._by_roots(queries, np.flatnonzero(is_open)), near, searched]
        phrase, form = map(np.concatenate, zip(*found, strict=True))
        route = np.repeat([*Route], [len(phrases) for phrases, _ in found])
        trigrams = np.append(np.zeros(len(form) - len(trigrams)), trigrams)
        return Table(phrase=phrase, form=form, route=route, trigrams=trigrams)

    def _by_keys(self, queries: PhraseQueries) -> Found:
        phrases, forms = self.index.keys.find(np.concatenate([queries.bag, queries.joined]))
        phrases %= max(len(queries), 1)
        distinct = np.unique(paired(phrases, forms), return_index=True)[1]
        phrases, forms = phrases[distinct], forms[distinct]
        # "Was" is not short for "Wiskott-Aldrich syndrome", whereas "WAS" and "BofA" may be.
        words, listed = queries.words, self.index.forms[forms]
        is_letters = listed.kind >= FormKind.INITIALS
        is_marked = ~(words.is_lower | words.is_title)[queries.start]
        is_kept = ~is_letters | (is_marked & (queries.end - queries.start == 1))[phrases]
        is_kept &= (listed.kind != FormKind.SHORTENED) | (listed.bag == queries.bag[phrases])
        # A word that many terms start or end with is short for none of them.
        is_short = (listed.kind >= FormKind.FIRST_PART) & (listed.kind <= FormKind.INITIALS)
        is_short &= (listed.term_probability > 0.5) & ~queries.is_given[phrases]
        is_kept &= ~is_short | (group_sum(phrases, is_short, 0)[phrases] <= _MOST_SHARING)
        return phrases[is_kept], forms[is_kept]

    def _by_roots(self, queries: PhraseQueries, phrases: Array) -> Found:
        phrases = phrases[queries.words.is_adjective[queries.start[phrases]]]
        owners, forms = self.index.roots.find(queries.root[phrases])
        return phrases[owners], forms

    def _by_neighbours(self, queries: PhraseQueries, phrases: Array) -> Found:
        """Names with a word more, a word less, or another word that means much the same."""
        if not len(phrases):
            return phrases, phrases
        index, (owners, places) = self.index, queries.words_of(phrases)
        shortened, bags = queries.bag[phrases][owners] - queries.words.stem[places], queries.bag
        (lookup, rest), is_listed = index.shortened_bags, index.forms.is_listed
        longer, extended = lookup.find(bags[phrases], _MOST_NEIGHBOURS)
        shorter, forms = index.keys.find(shortened, _MOST_NEIGHBOURS)
        shorter, forms = shorter[is_listed[forms]], forms[is_listed[forms]]
        changed, replaced = lookup.find(shortened, _MOST_NEIGHBOURS)
        written, first = np.unique(changed, return_inverse=True)
        listed, second = np.unique(rest.word[replaced], return_inverse=True)
        cosines = row_products(
            unit(queries.word_vectors(places[written]))[first],
            unit(index.vectors.of_words(index.strings("vocabulary", "text", listed)))[second],
        )
        stems = queries.words.stem[places[changed]], index.vocabulary.stem[rest.word[replaced]]
        cosines += index.interchangeability(*stems)
        lacked = index.uses(index.vocabulary.stem[rest.word[extended]]).idf
        added = index.uses(queries.words.stem[places[shorter]]).idf
        found = phrases[np.concatenate([longer, owners[shorter], owners[changed]])]
        forms = np.concatenate([rest.form[extended], forms, rest.form[replaced]])
        scores = np.concatenate([(1 - lacked) / 2, (1 - added) / 2, cosines])
        best = self._best_entities(found, forms, scores, _KEPT_NEIGHBOURS)
        return found[best], forms[best]

    def _by_search(
        self, queries: PhraseQueries, phrases: Array, near: Found
    ) -> tuple[Array, Array, Array]:
        """The names that are most alike in letters and meaning, and those known to be `near`."""
        found = [(phrases[:0], phrases[:0], np.zeros(0), np.zeros(0))]
        for phrase, spellings, meanings in self._cosines(queries, phrases):
            scores, rows = spellings + meanings, slice(*near[0].searchsorted([phrase, phrase + 1]))
            places = positions(self.index.distinct_names, near[1][rows])
            scores[places[places >= 0]] = scores.max()
            best = np.flatnonzero(scores > max(scores.max() / 3, 0))
            if len(best) > _SHORTLIST:  # with all that tie, so that the forms' order cannot matter
                best = best[scores[best] >= np.partition(scores[best], -_SHORTLIST)[-_SHORTLIST]]
            forms = self.index.distinct_names[best]
            found.append((np.full(len(best), phrase), forms, spellings[best], scores[best]))
        phrases, forms, spellings, scores = map(np.concatenate, zip(*found, strict=True))
        best = self._best_entities(phrases, forms, scores, _KEPT_SIMILAR, each=2)
        return phrases[best], forms[best], spellings[best]

    def _best_entities(
        self, phrases: Array, forms: Array, scores: Array, count: int, each: int = 1
    ) -> Array:
        """The places of the best forms of each phrase's best entities."""
        entities = self.index.forms.entity[forms]
        scores = scores.round(4) + 1e-5 * self.index.entities.id_key[entities] / 2**64
        groups = phrases * len(self.index.kb.entities) + entities
        firsts = group_best(groups, scores)
        chosen = groups[firsts[group_best(phrases[firsts], scores[firsts], count)]]
        best = group_best(groups, scores, each)
        return best[among(groups[best], chosen)]

    def _cosines(
        self, queries: PhraseQueries, phrases: Array
    ) -> Iterator[tuple[int, Array, Array]]:
        """Yield each phrase with its cosines to all names, by trigrams and by static vectors."""
        for start in range(0, len(phrases), _PHRASES_AT_ONCE):
            part = phrases[start : start + _PHRASES_AT_ONCE]
            owners, places = queries.words_of(part)
            stems = pa.array([normal.stem for normal in queries.normals(places)])
            spellings = self._trigrams.cosines_of(_joined(stems, owners, len(part)))
            meanings = np.zeros((len(part), 1), np.float32)
            if self.index.term_share > _FEW_TERMS:  # a proper name that means the same is another
                counts, vectors = self._pieces
                meanings = (counts @ (vectors @ queries.vectors(part).T)).T
            yield from zip(part.tolist(), spellings, meanings, strict=True)

    @cached_property
    def _trigrams(self) -> TrigramIndex:
        index, names = self.index, self.index.distinct_names
        owners, words = index.words_of(names)
        stems = index.tables.vocabulary["stem_text"].take(words).combine_chunks()
        return TrigramIndex(_joined(stems, owners, len(names)))

    @cached_property
    def _pieces(self) -> tuple[csr_array, Array]:
        """Two matrices whose product has the names' unit vectors, which are never stored."""
        matrix, words = self.index.word_matrix(self.index.distinct_names)
        of_words, pieces = self.index.vectors.piece_counts(words)
        counts, vectors = matrix @ of_words, self.index.vectors.of_pieces(pieces)
        blocks = (
            counts[at : at + _FORMS_AT_ONCE] for at in range(0, len(matrix.indptr), _FORMS_AT_ONCE)
        )
        norms = np.concatenate([np.linalg.norm(block @ vectors, axis=1) for block in blocks])
        counts.data /= np.maximum(norms, 1e-9).repeat(np.diff(counts.indptr))
        return counts, vectors


def _joined(words: pa.Array, owners: Array, size: int) -> list[str]:
    lists = pa.LargeListArray.from_arrays(owners.searchsorted(np.arange(size + 1)), words)
    return pc.binary_join(lists, pa.scalar(" ", words.type)).to_pylist()
