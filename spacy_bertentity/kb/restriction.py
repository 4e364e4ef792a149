"""Linking to only some of a KB's entities, without changing the KB."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.entities import NO_ROW
from spacy_bertentity.kb.knowledge_base import KnowledgeBase

Names = frozenset[str] | None  # None allows any


def names_of(values: Any, setting: str) -> Names:
    """Turn a user's `values`, ids or types, into a set. Numbers become text, as in a catalogue.

    Raise `InputError`, which names the `setting`, if it is no list.
    """
    if values is None or isinstance(values, frozenset):
        return values
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f'{setting} is a list, such as ["{values}"].')
    return frozenset(str(int(x) if isinstance(x, float) and x.is_integer() else x) for x in values)


@dataclass(frozen=True)
class Restriction:
    """The ids and the types that an entity must be among. It is falsy if it allows every entity."""

    ids: Names = None
    types: Names = None

    def __bool__(self) -> bool:
        return self.ids is not None or self.types is not None

    def __and__(self, other: "Restriction") -> "Restriction":
        return Restriction(_both(self.ids, other.ids), _both(self.types, other.types))

    def allows(self, kb_id: str, kind: str) -> bool:
        """Return whether the entity `kb_id`, whose type is `kind`, may be linked."""
        return (self.ids is None or kb_id in self.ids) and (
            self.types is None or kind in self.types
        )

    def allowed_ids(self, kb: KnowledgeBase, ids: Sequence[str]) -> list[str]:
        """Return the ids that may be linked, in order. One that the KB lacks has no type."""
        rows = kb.entities.rows(ids) if self.types is not None else [NO_ROW] * len(ids)
        kinds = ("" if row == NO_ROW else kb.entities.text("type", row) for row in rows)
        return [kb_id for kb_id, kind in zip(ids, kinds, strict=True) if self.allows(kb_id, kind)]

    def narrowed(
        self, candidates: list[tuple[str, float]], text: str, kb: KnowledgeBase
    ) -> list[tuple[str, float]]:
        """Return the allowed candidates of a mention's text, best first.

        The text's allowed senses in `kb` share the scores of its other senses.
        """
        scores, ids = dict(candidates), [kb_id for kb_id, _ in candidates]
        kept = {kb_id: scores[kb_id] for kb_id in self.allowed_ids(kb, ids)}
        if len(kept) == len(scores):
            return candidates
        senses = kb.aliases.closest(text)
        rows = [*senses.named, *(row for row, prior in senses.ranked() if prior >= _LEAST_PRIOR)]
        namesakes = kb.entities.values("id", sorted(set(rows)))
        weights = {
            kb_id: scores.get(kb_id, 0.0) + 1e-9 for kb_id in self.allowed_ids(kb, namesakes)
        }
        freed = sum(scores.get(kb_id, 0.0) for kb_id in namesakes if kb_id not in weights)
        for kb_id, weight in weights.items() if freed else ():
            kept[kb_id] = min(1.0, kept.get(kb_id, 0.0) + freed * weight / sum(weights.values()))
        return sorted(kept.items(), key=lambda candidate: (-candidate[1], candidate[0]))


_LEAST_PRIOR = 0.001  # below which a link is more likely an editor's slip than a sense
UNRESTRICTED = Restriction()


def _both(first: Names, second: Names) -> Names:
    return first if second is None else second if first is None else first & second
