"""A KB's added entities with their forms, and what these say of each word and each entity."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log, log10
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.columns import numbers, whole_column
from spacy_bertentity.kb.keys import Keys
from spacy_bertentity.matching.forms import Kind
from spacy_bertentity.matching.lexicon import Lexicon
from spacy_bertentity.matching.termness import Termness
from spacy_bertentity.matching.words import Analyzer, Name, Word, analyzer_for
from spacy_bertentity.search.signals import find_sorted

_DESCRIPTION_CHARACTERS = 300
_WORDS_A_NAME = 4
_TECHNICAL = -14.0  # the log probability of a word that ordinary text seldom has
_SAMPLED_NAMES, _SAMPLED_DESCRIPTIONS = 500, 20_000


class WordUse(NamedTuple):
    """How the catalogue's names use a word."""

    names: int
    head_share: float  # of them, those that it is the head of
    optional_share: float  # those that are a name without it too


class Profile(NamedTuple):
    """All that the features need of one entity."""

    id: str
    type: str
    description: str
    words: dict[int, float]  # the idf of its description's and its name's words, by key
    first_key: int  # of its name
    log_prior: float  # of its share of all counts
    n_names: int
    termness: float  # near 1 for a term such as "seizure", and 0 for a proper name


@dataclass(frozen=True, eq=False)
class Catalogue:
    kb: KnowledgeBase
    forms: pa.Table
    lang: str
    lexicon: Lexicon

    @property
    def analyzer(self) -> Analyzer:
        return analyzer_for(self.lang)

    @cached_property
    def entities(self) -> NDArray[np.int32]:
        """Each form's."""
        return numbers(self.forms, "entity")

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        return numbers(self.forms, "kind")

    @cached_property
    def is_listed(self) -> NDArray[np.bool_]:
        """Whether each form is a whole name, and no short form."""
        return self.kinds < Kind.PART

    @cached_property
    def id_keys(self) -> Keys:
        """Each entity's, as an order that does not depend on how the entities were added."""
        table = self.kb.entities.table
        keys = np.empty(len(table), np.uint64)
        keys[numbers(table, "id_row")] = numbers(table, "id_key")
        return keys

    def sample(self, size: int) -> list[int]:
        """The rows of some entities. An edit changes few of them."""
        rows = self.kb.aliases.declared
        return rows[np.argsort(self.id_keys[rows] * np.uint64(0xD6E8FEB86659FD93))[:size]].tolist()

    def has_keys(self, keys: Sequence[int]) -> NDArray[np.bool_]:
        """Whether each is the bag key or the joined key of any form."""
        return find_sorted(self._keys[0], np.array(keys, np.uint64))[1]

    def keyed(self, name: Name) -> NDArray[np.int64]:
        """The forms that have a name's words in any order, or its letters with any spacing."""
        (keys, forms), wanted = self._keys, np.array([name.bag, name.joined], np.uint64)
        edges = zip(keys.searchsorted(wanted), keys.searchsorted(wanted, "right"), strict=True)
        return np.unique(np.concatenate([forms[start:end] for start, end in edges]))

    def use(self, key: int) -> WordUse:
        places, counts = self._uses
        names, heads, optional = counts[places[key]] if key in places else (0, 0, 0)
        return WordUse(names, heads / (names + 1), optional / (names + 1))

    def termhood(self, word: Word) -> float:
        """The log of how much commoner a word is in the names than in ordinary text."""
        general = self.lexicon.log_probability(word.plain)
        if n_names := self.use(word.key).names:
            return log(n_names / (_WORDS_A_NAME * len(self.forms))) - general
        return 0.1 if general < _TECHNICAL and word.text.islower() else -1.0

    def idf(self, key: int) -> float:
        """Of a word among the names, from 0 to 1."""
        return _idf(self.use(key).names, len(self.forms))

    def names_of(self, row: int) -> slice:
        """An entity's forms, less the short ones, which follow them."""
        return slice(self._first_forms[row], self._first_forms[row] + self._n_forms[row])

    def profile(self, row: int) -> Profile:
        entity = self.kb.entities[row]
        name, description = self.analyzer.name(entity.name), entity.description
        words = self.analyzer.words(description[:_DESCRIPTION_CHARACTERS])
        size, frequencies = self._description_words
        stop_words = self.lexicon.stop_words
        keys = [word.key for word in (*words, *name.words) if word.plain not in stop_words]
        return Profile(
            entity.id,
            entity.type,
            description[:_DESCRIPTION_CHARACTERS],
            {key: _idf(frequencies[key], size) for key in keys if key},
            name.words[0].key if name.words else 0,
            float(self._log_priors[row]),
            int(self._n_names[row]),
            self.termness.of(entity),
        )

    @cached_property
    def crowding(self) -> float:
        """0 up to 1,000 entities, and 1 at 100,000, where many a match is a coincidence."""
        return max(0.0, log10(len(self.kb.aliases.declared)) - 3) / 2

    @cached_property
    def termness(self) -> Termness:
        return Termness(
            [self.kb.entities[row] for row in self.sample(_SAMPLED_NAMES)], self.lexicon
        )

    @cached_property
    def _keys(self) -> tuple[Keys, NDArray[np.int64]]:
        keys = np.concatenate([numbers(self.forms, "bag"), numbers(self.forms, "joined")])
        order = np.argsort(keys)[np.count_nonzero(keys == 0) :]
        return keys[order], order % max(len(self.forms), 1)

    @cached_property
    def _uses(self) -> tuple[dict[int, int], list[list[int]]]:
        forms = self.forms.select(["words", "bag", "head"]).filter(self.is_listed)
        bags, first = np.unique(numbers(forms, "bag"), return_index=True)
        words = whole_column(forms, "words").take(first)
        owners, flat = pc.list_parent_indices(words).to_numpy(), words.flatten().to_numpy()
        keys, places = np.unique(flat, return_inverse=True)
        is_head = np.isin(bags[owners] + flat, numbers(forms, "bag") + numbers(forms, "head"))
        is_optional = np.isin(bags[owners] - flat, bags)
        counts = [np.bincount(places, own, len(keys)) for own in (None, is_head, is_optional)]
        distinct, index = np.unique(np.stack(counts, 1).astype(int), axis=0, return_inverse=True)
        return dict(zip(keys.tolist(), index.tolist(), strict=True)), distinct.tolist()

    @cached_property
    def _description_words(self) -> tuple[int, Counter[int]]:
        descriptions = self.kb.entities.values("description", self.sample(_SAMPLED_DESCRIPTIONS))
        frequencies: Counter[int] = Counter()
        for text, n in Counter(own[:_DESCRIPTION_CHARACTERS] for own in descriptions).items():
            frequencies.update(dict.fromkeys((word.key for word in self.analyzer.words(text)), n))
        return len(descriptions), frequencies

    @cached_property
    def _log_priors(self) -> NDArray[np.float64]:
        """An entity without a count is taken to be rarer than nine in ten of the others."""
        rows, counts = self.kb.aliases.declared, self.kb.entities.counts
        known = counts[rows][counts[rows] > 0]
        counts = np.where(counts > 0, counts, np.quantile(known, 0.1) if len(known) else 1)
        return np.log(counts / counts[rows].sum())

    @cached_property
    def _first_forms(self) -> NDArray[np.int64]:
        """Each entity's forms stand together."""
        firsts, changes = np.zeros_like(self._n_forms), np.flatnonzero(np.diff(self.entities)) + 1
        firsts[self.entities[changes]] = changes
        return firsts

    @cached_property
    def _n_forms(self) -> NDArray[np.int64]:
        return np.bincount(self.entities[self.is_listed], minlength=len(self.kb.entities))

    @cached_property
    def _n_names(self) -> NDArray[np.int64]:
        return np.bincount(self.entities[self.kinds <= Kind.ALIAS], minlength=len(self.kb.entities))


def _idf(frequency: int, size: int) -> float:
    return 1 - log(frequency + 1) / log(size + 3)
