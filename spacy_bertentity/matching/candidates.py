"""An entity that a phrase may name, and how the two compare word by word."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from spacy_bertentity.matching.catalogue import Catalogue, Profile
from spacy_bertentity.matching.forms import Kind
from spacy_bertentity.matching.similarity import Floats
from spacy_bertentity.matching.words import Name, Word

_LEAST_ALIKE = 0.7  # words that have less of their letters in common are simply different


class Unmatched(NamedTuple):
    """A word of one name that another lacks. Each distance from that one's words is at most 1."""

    word: Word
    by_letters: float
    by_meaning: float


@dataclass
class Similarity:
    """A phrase's cosines with a form that does not have its words."""

    spelling: float
    pieces: float
    best_spelling: float  # among all of the entity's names
    mean_pieces: float
    is_tuned: bool  # whether the pieces' vectors have learnt this catalogue
    word_vectors: Callable[[Sequence[str]], list[Floats]] | None
    meaning: float | None = None  # by the transformer, once that is asked


@dataclass(eq=False)
class Candidate:
    """An entity, with the form of it that is most like a phrase."""

    catalogue: Catalogue
    phrase: Name
    row: int
    entity: Profile
    form: Name
    kind: Kind
    links: int = 0  # annotated mentions with the form's words
    similarity: Similarity | None = None
    is_derived: bool = False  # the mention is a demonym of it
    is_conjunct: bool = False  # the phrase is the first of several that the mention joins
    logit: float | None = None  # from the two names alone, once a matcher has worked it out

    @property
    def is_keyed(self) -> bool:
        """Whether the form has the phrase's words, and is not just similar."""
        return self.similarity is None

    @property
    def is_whole(self) -> bool:
        """Whether the mention is a name of the entity, and no short form."""
        return self.is_keyed and self.kind < Kind.PART and not (self.is_derived or self.is_conjunct)

    @cached_property
    def is_in_order(self) -> bool:
        return self.phrase.stems == self.form.stems or self.phrase.joined == self.form.joined

    @cached_property
    def is_inflected(self) -> bool:
        """By more than a plural, as "deficient" is from "deficiency"."""
        written, listed = (
            {word.singular for word in own.content} for own in (self.phrase, self.form)
        )
        if self.catalogue.analyzer.rules.declines_names or not self.is_keyed:
            return False
        return written != listed and self.phrase.joined != self.form.joined

    @cached_property
    def extra(self) -> list[Unmatched]:
        """The phrase's words that the form lacks."""
        return self._unmatched(self.phrase, self.form)

    @cached_property
    def missing(self) -> list[Unmatched]:
        return self._unmatched(self.form, self.phrase)

    def _unmatched(self, name: Name, other: Name) -> list[Unmatched]:
        if self.similarity is None:
            return []
        words = [word for word in name.content if word.stem not in other.stems]
        rest = [word.plain for word in other.content if word.stem not in name.stems]
        distances = [_distance(word.stem, other.stems) for word in words]
        cosines: Iterable[float] = [0.0] * len(words)
        if words and rest and self.similarity.word_vectors:
            vectors = np.array(self.similarity.word_vectors([*(own.plain for own in words), *rest]))
            cosines = (vectors[: len(words)] @ vectors[len(words) :].T).max(1).tolist()
        columns = zip(words, distances, cosines, strict=True)
        return [Unmatched(word, far, min(far, 1 - cosine)) for word, far, cosine in columns]


def _distance(stem: str, others: Sequence[str]) -> float:
    if len(stem) > 3 and stem in "".join(others):  # a part of a compound
        return 0.0
    alike = max((likeness(stem, own) for own in others if own[:1] == stem[:1]), default=0.0)
    return min(1.0, (1 - alike) / (1 - _LEAST_ALIKE))


@lru_cache(maxsize=2**16)
def likeness(first: str, second: str) -> float:
    """The share of their letters that two words have in common, in order."""
    return SequenceMatcher(None, first, second).ratio()
