"""spaCy's `InMemoryLookupKB`, which has ids and aliases with priors, but no names."""

from collections import defaultdict
from math import ceil
from pathlib import Path

from spacy.kb import InMemoryLookupKB
from spacy.vocab import Vocab

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.kb.entities import NIL, Entity
from spacy_bertentity.kb.keys import exact_form

_FILES = ("contents", "strings.json")
_LINKS_AN_ALIAS = 100  # which its priors share out


def is_spacy_kb(folder: Path) -> bool:
    """Whether a folder has any of the files of a saved spaCy KB."""
    return any((folder / name).is_file() for name in _FILES)


def load_spacy_kb(path: Path) -> InMemoryLookupKB:
    """Load the spaCy KB saved at `path`. Raises `InputError` if it is damaged or lacks a file."""
    if not all((path / name).is_file() for name in _FILES):
        raise InputError(f"{path} is not a saved spaCy KB, which has contents and strings.json.")
    kb = InMemoryLookupKB(Vocab(), entity_vector_length=1)
    try:
        kb.from_disk(path)
    except (OSError, ValueError, AssertionError, MemoryError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    return kb


def spacy_kb_entries(kb: InMemoryLookupKB) -> list[Entry]:
    """Convert a spaCy KB's entities, with their priors and frequencies but no vectors.

    An entity's name is the alias that most surely means it, and of several the longest.
    """
    aliases: defaultdict[str, dict[str, int]] = defaultdict(dict)
    frequencies = {}
    for alias in filter(exact_form, kb.get_alias_strings()):
        for candidate in kb.get_alias_candidates(alias):
            links = ceil(round(_LINKS_AN_ALIAS * candidate.prior_prob, 3))
            aliases[candidate.entity_][alias] = links
            frequencies[candidate.entity_] = max(round(candidate.entity_freq), 0)
    return [
        Entry(Entity(id_, _name(aliases[id_]) or id_, links=frequencies.get(id_, 0)), aliases[id_])
        for id_ in sorted(set(filter(exact_form, kb.get_entity_strings())) - {NIL})
    ]


def _name(aliases: dict[str, int]) -> str:
    return max(aliases, key=lambda alias: (aliases[alias], len(alias), alias), default="")
