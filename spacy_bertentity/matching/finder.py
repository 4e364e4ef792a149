"""Finding a phrase's candidates, whatever its context: by its keys, and else by similarity."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from spacy.util import minibatch

from spacy_bertentity.matching.caches import BatchCache
from spacy_bertentity.matching.candidates import Candidate, Similarity
from spacy_bertentity.matching.catalogue import Catalogue, Profile
from spacy_bertentity.matching.forms import Kind
from spacy_bertentity.matching.labels import PLACE, kind_of_label
from spacy_bertentity.matching.meanings import Meanings
from spacy_bertentity.matching.similarity import Floats, PieceIndex, SpellingIndex
from spacy_bertentity.matching.words import Name

# How many similar entities are weighed: for a given mention, and for words that may be none.
DEEP, SHALLOW = 20, 4

_NAMESAKES = 32
_FORMS_AN_ENTITY = 10
_SCORES_AT_ONCE = 2**21
_CACHED_PHRASES, _CACHED_ENTITIES, _CACHED_WORDS = 10_000, 50_000, 50_000

Forms = NDArray[np.int64]


class Finder:
    """It remembers its answers, as texts repeat their phrases."""

    def __init__(
        self, catalogue: Catalogue, meanings: Meanings | None, tuned: pa.Table | None
    ) -> None:
        self.catalogue, self.meanings, self._tuned = catalogue, meanings, tuned
        self._profiles = BatchCache(self._read_profiles, _CACHED_ENTITIES)
        self._found = {
            depth: BatchCache(partial(self._find, depth), _CACHED_PHRASES)
            for depth in (0, SHALLOW, DEEP)
        }

    def find(self, texts: Sequence[str], depth: int = 0) -> list[list[Candidate]]:
        """For each text, the entities with a form of its words. If it is no entity's name, then
        also the `depth` most similar ones."""
        return self._found[depth].many(texts)

    def find_without(self, names: Sequence[Name], hidden: Sequence[Forms]) -> list[list[Candidate]]:
        """What a search would give, if for each name the catalogue lacked those forms."""
        keyed = [self._by_keys(*own) for own in zip(names, hidden, strict=True)]
        return [*map(_joined, keyed, self._similar(names, DEEP // 2, hidden))]

    def compare_meanings(self, candidates: Iterable[Candidate]) -> None:
        """Give each its cosine by the transformer. Without one, that of its spelling stands in."""
        due = [
            (c, c.similarity) for c in candidates if c.similarity and c.similarity.meaning is None
        ]
        pairs = [(candidate.phrase.for_encoder, candidate.form.for_encoder) for candidate, _ in due]
        cosines = [similarity.spelling for _, similarity in due]
        if self.meanings:
            cosines = self.meanings.cosines(pairs, self.catalogue)
        for (_, similarity), cosine in zip(due, cosines, strict=True):
            similarity.meaning = cosine

    @cached_property
    def piece_index(self) -> PieceIndex | None:
        if self.meanings is None:
            return None
        return PieceIndex(self.catalogue.forms, self.meanings.encoder, self._tuned)

    @cached_property
    def _spelling_index(self) -> SpellingIndex:
        return SpellingIndex(self.catalogue.forms)

    @cached_property
    def _word_vectors(self) -> BatchCache[str, Floats] | None:
        return BatchCache(self.piece_index.embed, _CACHED_WORDS) if self.piece_index else None

    def _read_profiles(self, rows: list[int]) -> Iterator[Profile]:
        return map(self.catalogue.profile, rows)

    def _find(self, depth: int, texts: list[str]) -> list[list[Candidate]]:
        names = [*map(self.catalogue.analyzer.name, texts)]
        if not depth:
            return [_joined(self._by_keys(name), self._by_demonym(name)) for name in names]
        found = dict(zip(texts, self.find(texts), strict=True))
        unnamed = [n for n in names if n.words and not any(c.is_whole for c in found[n.text])]
        for name, similar in zip(unnamed, self._similar(unnamed, depth), strict=True):
            first = self._by_first_conjunct(name)
            keyed = [own for own in found[name.text] if own.entity.termness < 0.5]  # short forms
            keyed += [*self._by_id(name), *(own for own in first if own.is_keyed)]
            found[name.text] = _joined(keyed, [*similar, *first])
        return list(found.values())

    def _by_keys(self, name: Name, hidden: Forms | None = None) -> list[Candidate]:
        """Of many namesakes, the commonest. Of an entity's forms, the closest."""
        catalogue, forms = self.catalogue, self.catalogue.keyed(name)
        forms = forms if hidden is None else np.setdiff1d(forms, hidden)
        if not any(word.text[1:] != word.text[1:].lower() for word in name.words):
            forms = forms[catalogue.kinds[forms] != Kind.INITIALS]
        if not len(forms):
            return []
        rows = catalogue.entities[forms]
        counts = catalogue.kb.entities.counts[rows]
        order = np.lexsort((catalogue.id_keys[rows], -counts, catalogue.kinds[forms] == Kind.PART))
        kept = sorted([*dict.fromkeys(rows[order].tolist())][:_NAMESAKES])
        by_row: dict[int, list[Candidate]] = {row: [] for row in kept}
        for candidate in self._candidates(name, forms[np.isin(rows, kept)]):
            by_row[candidate.row].append(candidate)
        closest = [min(own, key=_distance) for own in by_row.values()]
        for candidate in closest:
            candidate.links = sum(own.links for own in by_row[candidate.row])
        return closest

    def _by_id(self, name: Name) -> list[Candidate]:
        """People write an id where it is a ticker or a part number."""
        (row,) = self.catalogue.kb.entities.rows([name.text])
        if name.text.isdigit() or not self.catalogue.kb.is_added(row):
            return []
        (profile,) = self._profiles.many([row])
        return [Candidate(self.catalogue, name, row, profile, name, Kind.INITIALS)]

    def _by_demonym(self, name: Name) -> list[Candidate]:
        analyzer = self.catalogue.analyzer
        homelands = analyzer.rules.homelands(name.text) if name.text[:1].isupper() else ()
        found = [own for text in homelands for own in self._by_keys(analyzer.parse(text))]
        places = [own for own in found if own.is_whole and kind_of_label(own.entity.type) == PLACE]
        return [replace(place, is_derived=True) for place in places]

    def _by_first_conjunct(self, name: Name) -> list[Candidate]:
        first = self.catalogue.analyzer.rules.first_conjunct(name.text)
        found = self.find([first], SHALLOW)[0] if first else []
        return [replace(own, is_conjunct=True, logit=None) for own in found if own.kind < Kind.PART]

    def _similar(
        self, names: Sequence[Name], depth: int, hidden: Sequence[Forms] = ()
    ) -> Iterator[list[Candidate]]:
        catalogue = self.catalogue
        for batch in minibatch(enumerate(names), max(1, _SCORES_AT_ONCE // len(catalogue.forms))):
            queries = [name for _, name in batch]
            spellings = self._spelling_index.cosines(queries)
            pieces = self.piece_index.cosines(queries) if self.piece_index else spellings
            for (number, name), *cosines in zip(batch, spellings, pieces, strict=True):
                for own in cosines if hidden else ():
                    own[hidden[number]] = 0
                yield self._most_similar(name, *cosines, depth=depth)

    def _most_similar(
        self, name: Name, spellings: Floats, pieces: Floats, *, depth: int
    ) -> list[Candidate]:
        """Static vectors that no catalogue has tuned are the weaker of the two signals."""
        scores = (
            spellings + (0.4 if self._tuned is None else 1.0) * pieces
        ) * self.catalogue.is_listed
        forms = self._best_forms(scores, depth)
        candidates, vectors = self._candidates(name, forms), self._word_vectors
        for form, own in zip(forms, candidates, strict=True):
            names = self.catalogue.names_of(own.row)
            cosines = spellings[form], pieces[form], spellings[names].max(), pieces[names].mean()
            spelling, piece, best, mean = map(float, cosines)
            own.similarity = Similarity(
                spelling,
                piece,
                best,
                mean,
                self._tuned is not None,
                vectors.many if vectors else None,
            )
        return candidates

    def _best_forms(self, scores: Floats, depth: int) -> Forms:
        """The best form of each of the best entities."""
        forms, most = np.flatnonzero(scores > max(scores.max() / 3, 0)), depth * _FORMS_AN_ENTITY
        if len(forms) > most:
            forms = forms[scores[forms] >= np.partition(scores[forms], -most)[-most]]
        ties = self.catalogue.id_keys[self.catalogue.entities[forms]]
        forms = forms[np.lexsort((ties, -scores[forms].round(4)))]
        firsts = np.unique(self.catalogue.entities[forms], return_index=True)[1]
        return forms[np.sort(firsts)[:depth]]

    def _candidates(self, name: Name, forms: Forms) -> list[Candidate]:
        catalogue = self.catalogue
        texts, links = (catalogue.forms[own].take(forms).to_pylist() for own in ("text", "links"))
        rows, kinds = catalogue.entities[forms].tolist(), catalogue.kinds[forms].tolist()
        columns = rows, self._profiles.many(rows), map(catalogue.analyzer.name, texts)
        return [
            Candidate(catalogue, name, *own)
            for own in zip(*columns, map(Kind, kinds), links, strict=True)
        ]


def _joined(first: list[Candidate], second: list[Candidate]) -> list[Candidate]:
    """One for each entity, from the first list if it has any."""
    by_row: dict[int, Candidate] = {}
    for candidate in (*first, *second):
        by_row.setdefault(candidate.row, candidate)
    return list(by_row.values())


def _distance(candidate: Candidate) -> tuple[bool, bool, bool, Kind, str]:
    phrase, form, kind = candidate.phrase, candidate.form, candidate.kind
    is_cased_alike = phrase.words[0].is_acronym == form.words[0].is_acronym
    return kind >= Kind.PART, phrase.plain != form.plain, not is_cased_alike, kind, form.text
