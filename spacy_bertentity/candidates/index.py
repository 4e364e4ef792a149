"""A KB's added entities, indexed by their forms, and what those say of each word and entity."""

from collections import defaultdict
from functools import cached_property
from math import log10
from typing import Any

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne
from scipy.sparse import csr_array

from spacy_bertentity.arrays import (
    Array,
    KeyIndex,
    Table,
    group_sum,
    paired,
    positions,
    ramp,
    ranges,
    sparse_rows,
)
from spacy_bertentity.candidates.common_nouns import term_probability
from spacy_bertentity.candidates.forms import FormKind, Forms
from spacy_bertentity.candidates.types import ORGANISATION
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.columns import numbers, whole_column
from spacy_bertentity.model.vectors import Vectors, rarity, unit
from spacy_bertentity.text.frequencies import RARE_WORD
from spacy_bertentity.text.normalizing import LONGEST_ACRONYM
from spacy_bertentity.text.words import Analyzer

SHORTEST_MISSPELT = 6

_LEAST_SHARING = 3  # entities whose names have an ending, for it to be a qualifier
_SAMPLED_NAMES = 1000
_WORDS_A_NAME = 4
_FEW_NAMES = 100
_SHARED_SUBJECT = 0.14, 0.2  # the mean cosines of a mixed catalogue and of a specialised one
_MOST_SYNONYMS = 20
_ENTITIES_A_COMPANY = 200


class _ArrowColumns(Table):
    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def __getattr__(self, column: str) -> Any:
        return vars(self).setdefault(column, numbers(self._table, column))


class NameIndex:
    """Look-ups and statistics of the surface forms of a catalogue's entities.

    It is immutable. Only its `tables` are stored, and the rest is derived when first needed.

    Args:
        kb: The KB, whose added entities are the catalogue.
        analyzer: Splits texts into words.
        vectors: Embeds words and names.
        tables: The forms, and their vocabulary.
    """

    def __init__(
        self, kb: KnowledgeBase, analyzer: Analyzer, vectors: Vectors, tables: Forms
    ) -> None:
        self.kb, self.analyzer, self.vectors = kb, analyzer, vectors
        self.tables = tables
        self.vocabulary = _ArrowColumns(self.tables.vocabulary)
        self.n_entities = len(kb.aliases.declared)
        # 0 up to 1,000 entities, and 1 at 100,000, where many a match is a coincidence.
        self.crowding = max(0.0, log10(max(self.n_entities, 1)) - 3) / 2

    def strings(self, table: str, column: str, rows: Array) -> list[str]:
        """Return some rows of a text column. `table` is "forms" or "vocabulary"."""
        return getattr(self.tables, table)[column].take(rows).to_pylist()

    @cached_property
    def forms(self) -> Table:
        """The stored columns of each form, and those that depend on the whole catalogue.

        A form `is_listed` if it counts as a full name of its entity, and `is_findable` if a look-up
        by key may return it. `term_probability` tells terms from proper names.
        """
        forms = _ArrowColumns(self.tables.forms)
        kind, is_main = forms.kind, forms.kind == FormKind.NAME
        forms.term_probability = term_probability(forms, is_main)
        cut = np.flatnonzero(kind == FormKind.UNQUALIFIED)
        distinct = cut[np.unique(paired(forms.entity, forms.ending)[cut], return_index=True)[1]]
        endings, counts = np.unique(forms.ending[distinct], return_counts=True)
        least = min(_LEAST_SHARING, max(2, self.n_entities // 10))
        forms.is_listed = kind < FormKind.UNQUALIFIED
        forms.is_listed[cut] = np.isin(forms.ending[cut], endings[counts >= least])
        forms.is_findable = forms.is_listed | (kind > FormKind.UNQUALIFIED) & (
            kind < FormKind.DESCRIPTION
        )
        # Where ordinary words are in capitals too, capitals make no acronym.
        is_word = is_main & (forms.lower_share > 0.8) & (forms.n_content == 1)
        is_upper = forms.is_acronym[is_word & (forms.n_letters > LONGEST_ACRONYM)]
        is_cased = is_upper.sum() <= len(is_upper) / 2
        forms.is_acronym = forms.is_acronym & (is_cased | (forms.lower_share < 0.5))
        return forms

    @cached_property
    def entities(self) -> Table:
        """Each entity's prior, link count and forms, by its row in the KB.

        `description` is the row of that form, or -1.
        """
        kb, forms, size = self.kb, self.forms, len(self.kb.entities)
        rows, counts = kb.aliases.declared, kb.entities.counts
        known = counts[rows][counts[rows] > 0]
        # An entity without a count is taken to be rarer than nine in ten of the others.
        counts = np.where(counts > 0, counts, np.quantile(known, 0.1) if len(known) else 1)
        first_form, firsts = np.zeros(size, int), np.flatnonzero(np.diff(forms.entity, prepend=-1))
        first_form[forms.entity[firsts]] = firsts
        description = np.full(size, -1)
        described = np.flatnonzero(forms.kind == FormKind.DESCRIPTION)
        description[forms.entity[described]] = described
        id_key = np.empty(size, np.uint64)
        id_key[numbers(kb.entities.table, "id_row")] = numbers(kb.entities.table, "id_key")
        return Table(
            log_prior=np.log(counts / counts[rows].sum()),
            has_count=kb.entities.counts > 0,
            links=kb.entities.links,
            first_form=first_form,
            n_forms=group_sum(forms.entity, None, size),
            n_names=group_sum(forms.entity, forms.kind <= FormKind.ALIAS, size),
            description=description,
            id_key=id_key,  # an order that does not depend on how the entities were added
        )

    @cached_property
    def term_share(self) -> float:
        """The share of the listed names that are terms, and not proper names."""
        return float(self.forms.term_probability[self.forms.is_listed].mean())

    @cached_property
    def nomenclature(self) -> float:
        """How technical the main names are: 0 for everyday phrases, 2 for single rare words."""
        names = np.flatnonzero(self.forms.kind == FormKind.NAME)
        owners, words = self.words_of(names)
        is_rare = self.vocabulary.lower_frequency[words] < RARE_WORD
        return float(
            len(np.unique(owners[is_rare])) + (self.forms.n_content[names] == 1).sum()
        ) / len(names)

    @cached_property
    def synonymy(self) -> float:
        """How rich in aliases the catalogue is: 0 for none, 1 for about two an entity."""
        return float(ramp(self.entities.n_names[self.kb.aliases.declared].mean(), 1, 3))

    @cached_property
    def attribute_share(self) -> float:
        """The share of the main names that are adjectives, as in a list of moods."""
        forms = self.forms_of(self.sample(_SAMPLED_NAMES))[1]
        names = self.strings("forms", "text", forms[self.forms.kind[forms] == FormKind.NAME])
        words = self.analyzer.split(names)
        start, end = words.bounds()
        return float((words.is_attribute[start] & (end - start == 1)).mean())

    @cached_property
    def keys(self) -> KeyIndex:
        """An index of the findable forms by their bags of words, and by their joined letters."""
        rows = np.flatnonzero(self.forms.is_findable)
        keys = np.concatenate([self.forms.bag[rows], self.forms.joined[rows]])
        return KeyIndex(keys, np.tile(rows, 2))

    @cached_property
    def roots(self) -> KeyIndex:
        """An index of the one-word names by the root that they share with their adjectives."""
        forms = self.forms
        return KeyIndex(forms.root * (forms.is_listed & ~forms.is_acronym))

    @cached_property
    def distinct_names(self) -> Array:
        """The rows of the listed forms, less those that reorder or inflect one of their entity."""
        rows = np.flatnonzero(self.forms.is_listed)
        keys = paired(self.forms.entity[rows], self.forms.bag[rows])
        return np.sort(rows[np.unique(keys, return_index=True)[1]])

    @cached_property
    def shortened_bags(self) -> tuple[KeyIndex, Table]:
        """An index of each name with one word deleted, and each entry's `form` and that `word`."""
        rows = self.distinct_names[self.forms.n_content[self.distinct_names] > 1]
        owners, words = self.words_of(rows)
        keys = self.forms.bag[rows][owners] - self.vocabulary.stem[words]
        return KeyIndex(keys), Table(form=rows[owners], word=words)

    def interchangeability(self, stems: Array, others: Array) -> Array:
        """Score `stems` against `others` from 0 to 1, by how many synonyms differ only so."""
        known, shares = self._substitutions
        return shares[positions(known, paired(stems, others))]

    @cached_property
    def _substitutions(self) -> tuple[Array, Array]:
        forms, names = self.forms, self.distinct_names
        owners, words = self.words_of(names := names[forms.term_probability[names] > 0.5])
        entities, stems = forms.entity[names][owners], self.vocabulary.stem[words]
        rests = paired(entities, forms.bag[names][owners] - stems)
        left, right = KeyIndex(rests).find(rests, _MOST_SYNONYMS)
        pairs = paired(stems[left], stems[right])
        distinct = np.unique(paired(pairs, entities[left]), return_index=True)[1]
        known, counts = np.unique(pairs[distinct], return_counts=True)
        return known, np.append(counts / (counts + 2), 0)

    @cached_property
    def has_companies(self) -> bool:
        """Whether the catalogue may list companies. A large one without legal forms does not."""
        forms = self.forms
        is_company = forms.has_legal_form & (forms.kind == FormKind.NAME) | (
            forms.type == ORGANISATION
        )
        return bool(is_company.sum() >= self.n_entities // _ENTITIES_A_COMPANY)

    def words_of(self, forms: Array) -> tuple[Array, Array]:
        """Return, for each of their content words, an index into `forms` and its vocabulary row."""
        lists = whole_column(self.tables.forms, "words")
        edges = lists.offsets.to_numpy()
        owners, places = ranges(edges[forms], edges[forms + 1] - edges[forms])
        return owners, self._word_rows[places - edges[0]]

    def forms_of(self, entities: Array) -> tuple[Array, Array]:
        """Return, for each form of the entities, an index into `entities` and its row."""
        return ranges(self.entities.first_form[entities], self.entities.n_forms[entities])

    def word_matrix(self, forms: Array, *, by_rarity: bool = False) -> tuple[csr_array, list[str]]:
        """Return a sparse matrix of forms by words, and those words.

        Its entries are counts, or with `by_rarity` weights that favour rare words.
        """
        owners, words = self.words_of(forms)
        distinct, columns = np.unique(words, return_inverse=True)
        weights = (
            rarity(self.vocabulary.lower_frequency[words]) if by_rarity else np.ones(len(words))
        )
        matrix = sparse_rows(owners, columns, weights, (len(forms), len(distinct)))
        return matrix, self.strings("vocabulary", "text", distinct)

    def topic_words(self, entities: Array, without: Array | None = None) -> tuple[csr_array, Array]:
        """Return a matrix of entities by their descriptions' words, and the words' unit vectors.

        An entity without a description has its names' words. Rare words weigh more, and each row
        sums to 1. `without` has a stem to leave out for each entity.
        """
        owners, forms = self.forms_of(entities)
        description = self.entities.description[entities][owners]
        is_used = np.where(description >= 0, forms == description, self.forms.is_listed[forms])
        found, words = self.words_of(forms[is_used])
        is_kept = ~self.vocabulary.is_stop[words]
        if without is not None:
            is_kept &= self.vocabulary.stem[words] != without[owners[is_used][found]]
        owners, words = owners[is_used][found[is_kept]], words[is_kept]
        distinct, columns = np.unique(words, return_inverse=True)
        weights = rarity(self.vocabulary.lower_frequency[words])
        weights = weights / group_sum(owners, weights, len(entities))[owners]
        matrix = sparse_rows(owners, columns, weights, (len(entities), len(distinct)))
        return matrix, unit(self.vectors.of_words(self.strings("vocabulary", "text", distinct)))

    def topic_vectors(self, entities: Array) -> Array:
        """Return unit vectors of the entities in these KB rows, from their descriptions' words.

        An entity without a description has its names' words.
        """
        matrix, vectors = self.topic_words(entities)
        return unit(matrix @ vectors)

    def kind_cosines(self, vectors: Array) -> Array:
        """Return each unit vector's cosine with the nearest example of each of `Rules.kinds`."""
        examples, firsts = self._kind_examples
        return np.maximum.reduceat(vectors @ examples.T, firsts, 1)

    @cached_property
    def _kind_examples(self) -> tuple[Array, Array]:
        lists = [nouns.split() for nouns in self.analyzer.rules.kinds.values()]
        vectors = self.vectors.of_words([noun for nouns in lists for noun in nouns])
        return unit(vectors), np.cumsum([0, *map(len, lists[:-1])])

    @cached_property
    def specialisation(self) -> float:
        """How alike the entities' topics are: 0 for unrelated things, 1 for a single subject."""
        vectors = self.topic_vectors(self.sample(_SAMPLED_NAMES))
        total, count = vectors.sum(0), len(vectors)
        mean_cosine = (total @ total - count) / max(count * (count - 1), 1)
        return float(ramp(mean_cosine, *_SHARED_SUBJECT))

    def sample(self, size: int) -> Array:
        """Return the KB rows of `size` entities, chosen by id hash so that an edit changes few."""
        rows = self.kb.aliases.declared
        return rows[np.argsort(paired(self.entities.id_key[rows], rows * 0))[:size]]

    @cached_property
    def centre(self) -> Array:
        """The direction that the names share, which stands for the catalogue's subject."""
        entities = self.sample(_SAMPLED_NAMES)
        forms = self.forms_of(entities)[1]
        is_text = np.isin(self.forms.kind[forms], (FormKind.NAME, FormKind.DESCRIPTION))
        matrix, words = self.word_matrix(forms[is_text], by_rarity=True)
        return unit(unit(matrix @ self.vectors.of_words(words)).sum(0)[None])[0]

    def uses(self, stems: Array) -> Table:
        """Return each stem's statistics among the names, such as `n_names`, `head_share` and `idf`.

        A stem that the catalogue lacks has those of a word with no occurrences.
        """
        known, table = self._uses
        return table[positions(known, stems)]

    @cached_property
    def _uses(self) -> tuple[Array, Table]:
        forms, names = self.forms, self.distinct_names
        stems, of_word = np.unique(self.vocabulary.stem, return_inverse=True)
        owners, words = self.words_of(names)
        words, size = of_word[words], len(stems) + 1
        n_names = group_sum(words, None, size)
        is_head = stems[words] == forms.head[names][owners]
        is_optional = np.isin(forms.bag[names][owners] - stems[words], forms.bag[names])
        described = np.flatnonzero(forms.kind == FormKind.DESCRIPTION)
        n_descriptions = group_sum(of_word[self.words_of(described)[1]], None, size)
        return stems, Table(
            n_names=n_names,
            log_share=np.log(np.maximum(n_names, 1e-9) / (_WORDS_A_NAME * len(names))),
            kind_share=group_sum(words, is_head, size) / (len(names) + _FEW_NAMES),
            head_share=group_sum(words, is_head, size) / (n_names + 1),
            optional_share=group_sum(words, is_optional, size) / (n_names + 1),
            idf=1 - np.log(n_names + 1) / np.log(len(names) + 3),
            description_idf=1 - np.log(n_descriptions + 1) / np.log(self.n_entities + 3),
        )

    def correction(self, word: str) -> str:
        """Return a word of the names that is one edit from a plain word, or else ""."""
        rivals = self._by_first_letter.get((word[0], len(word)), ())
        found = extractOne(word, rivals, scorer=OSA.distance, score_cutoff=1)
        return found[0] if found and not self.analyzer.rules.are_opposites(word, found[0]) else ""

    @cached_property
    def _by_first_letter(self) -> dict[tuple[str, int], list[str]]:
        vocabulary, words = self.vocabulary, defaultdict(list)
        rows = np.flatnonzero(~vocabulary.is_code & (self.uses(vocabulary.stem).n_names > 0))
        for word in self.strings("vocabulary", "text", rows):
            for length in range(max(len(word) - 1, SHORTEST_MISSPELT), len(word) + 2):
                words[word[0], length].append(word)
        return dict(words)

    @cached_property
    def _word_rows(self) -> Array:
        keys = whole_column(self.tables.forms, "words").flatten().to_numpy()
        return self.vocabulary.key.searchsorted(keys)
