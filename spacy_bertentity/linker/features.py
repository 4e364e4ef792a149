"""What the alias counts and the document's longer names say about a mention's text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log, log1p

import torch

from spacy_bertentity.kb import NO_ROW
from spacy_bertentity.kb.aliases import Senses
from spacy_bertentity.kb.keys import exact_keys, loose_keys, trimmed
from spacy_bertentity.linker.longer_names import LongerName, LongerNames
from spacy_bertentity.linker.networks import Features
from spacy_bertentity.search.passage import Passage

_SENSES_PER_ALIAS = 16
_LONGEST_ACRONYM = 4
_MAX_NAME_WORDS = 5
N_QUERY_FEATURES = 17
# The weight that each pair feature starts with: five for the exact alias, five for the loose
# one, four for longer names, two each for an alias that an unknown name starts or ends with.
# They make the dictionary count before anything is trained.
PAIR_WEIGHTS = [1.0, 1.5, 1.0, 1.0, 1.0] * 2 + [4.0, 2.0, 4.0, 1.0] + [0.5, 1.0] * 2
_UNKNOWN = Senses(Counter(), frozenset(), 0)


class FeatureExtractor:
    """Gathers the evidence for a batch's queries, in the order in which they are added."""

    def __init__(self, enabled: bool, n_rows: int) -> None:
        self._enabled, self._n_rows = enabled, n_rows
        self._queries: list[list[float]] = []
        self._pairs: list[list[float]] = []
        self._cells: list[tuple[int, int]] = []

    def add(self, passage: Passage, texts: Sequence[str], names: LongerNames) -> None:
        if not self._enabled:
            return
        spellings = {text: _usual_spelling(passage, text) for text in dict.fromkeys(texts)}
        senses = _senses(passage, list(spellings.values()))
        findings = {
            text: self._findings(passage, usual, *own, names.containing(usual))
            for (text, usual), own in zip(spellings.items(), senses, strict=True)
        }
        for query, pairs in map(findings.__getitem__, texts):
            self._cells += [(len(self._queries), entity) for entity in pairs]
            self._pairs += pairs.values()
            self._queries.append(query)

    def _findings(
        self, passage: Passage, text: str, exact: Senses, loose: Senses, longer: list[LongerName]
    ) -> tuple[list[float], dict[int, list[float]]]:
        """The features of a query, and those of its pair with each listed entity."""
        parts = [_UNKNOWN] * 2 if _is_known(loose) else _known_parts(passage, text)
        pairs = {}
        for entity in _shortlist([exact, loose, *parts], longer, self._n_rows):
            features = _alias_features(exact, entity) + _alias_features(loose, entity)
            features += _longer_name_features(longer, entity)
            pairs[entity] = features + [
                x for part in parts for x in _alias_features(part, entity)[:2]
            ]
        return _query_features(text, exact, loose, longer), pairs

    def evidence(self, device: torch.device) -> Features:
        cells = torch.tensor(self._cells, dtype=torch.long, device=device).reshape(-1, 2)
        return Features(
            torch.tensor(self._queries, device=device).reshape(-1, N_QUERY_FEATURES),
            torch.tensor(self._pairs, device=device).reshape(-1, len(PAIR_WEIGHTS)),
            *cells.T.contiguous(),
        )


def _usual_spelling(passage: Passage, text: str) -> str:
    """News writes "NEW YORK" and "Sony Corp." for what editors link as "New York" and "Sony"."""
    if text.isupper() and len(text) > _LONGEST_ACRONYM:
        text = max(text, text.title(), key=lambda form: _exact(passage, form).links.total())
    short = trimmed(text)
    if short != text and not _is_known(_exact(passage, text)):
        return short
    return text


def _known_parts(passage: Passage, text: str) -> list[Senses]:
    """The longest aliases that start and end a name: "Costco Wholesale", "OAO Gazprom"."""
    words = text.split()
    cuts = range(1, len(words) if len(words) <= _MAX_NAME_WORDS else 0)
    sides = [" ".join(words[:-cut]) for cut in cuts], [" ".join(words[cut:]) for cut in cuts]
    return [
        next((exact for exact, _ in _senses(passage, side) if exact.links), _UNKNOWN)
        for side in sides
    ]


def _exact(passage: Passage, text: str) -> Senses:
    return next(_senses(passage, [text]))[0]


def _is_known(senses: Senses) -> bool:
    return bool(senses.links or senses.named)


def _senses(passage: Passage, texts: Sequence[str]) -> Iterator[tuple[Senses, Senses]]:
    aliases, own = passage.kb.aliases, passage.own_links
    exact, loose = exact_keys(texts), loose_keys(texts)
    return zip(
        map(_without, aliases.exact(exact), map(own.exact.get, exact.tolist())),
        map(_without, aliases.loose(loose), map(own.loose.get, loose.tolist())),
        strict=True,
    )


def _without(senses: Senses, links: Counter[int] | None) -> Senses:
    return replace(senses, links=senses.links - links) if links else senses


def _shortlist(aliases: list[Senses], longer: list[LongerName], n_rows: int) -> list[int]:
    entities = {name.entity for name in longer}
    for senses in aliases:
        entities.update(entity for entity, _ in senses.links.most_common(_SENSES_PER_ALIAS))
        entities.update(sorted(senses.named)[:_SENSES_PER_ALIAS])
    return sorted(entity for entity in entities if 0 <= entity < n_rows)


def _alias_features(senses: Senses, entity: int) -> list[float]:
    links, is_name = senses.links[entity], float(entity in senses.named)
    if not links:
        return [0.0, 0.0, 0.0, 0.0, is_name]
    prior = links / senses.links.total()
    return [1.0, prior, log(prior) / 4, log1p(links) / 4, is_name]


def _longer_name_features(longer: list[LongerName], entity: int) -> list[float]:
    names = [name for name in longer if name.entity == entity]
    return [
        any(name.is_end for name in names),
        any(name.is_start for name in names),
        any(name.is_acronym for name in names),
        float(bool(names)),
    ]


def _query_features(
    text: str, exact: Senses, loose: Senses, longer: list[LongerName]
) -> list[float]:
    n_words, links = len(text.split()), exact.links.total()
    return [
        float(n_words == 1),
        float(n_words == 2),
        float(text.islower()),
        float(text.isupper()),
        float(links > 0),
        log1p(links) / 4,
        log1p(loose.links.total()) / 4,
        links / (links + exact.unlinked + 1),
        loose.links[NO_ROW] / max(loose.links.total(), 1),
        float(bool(loose.named)),
        float(any(name.is_end for name in longer)),
        float(any(name.is_start for name in longer)),
        *_longer_name_features(longer, NO_ROW),
        log1p(len({name.entity for name in longer})),
    ]
