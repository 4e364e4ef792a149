"""The patterns of spaCy's EntityRuler and SpanRuler, whose ids become entities.

A pattern's label is its entity's type. A phrase is a name, and so is a token pattern in which each
token has just one text.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.objects import is_json_array
from spacy_bertentity.readers.entities.source_file import (
    EntityFormat,
    Records,
    SourceFile,
    first_key_paths,
)
from spacy_bertentity.readers.entities.vocabularies.terms import Term
from spacy_bertentity.readers.files import HEAD_BYTES, buffered, without_bom
from spacy_bertentity.readers.flaws import warn_of
from spacy_bertentity.readers.json_arrays import array_items
from spacy_bertentity.readers.lines import numbered_values

_SPELLINGS = ("ORTH", "TEXT", "LOWER", "NORM")
_SPACE_AT_PUNCTUATION = re.compile(r" (?=[-/,.:;!?)]|['\u2019]s\b)|(?<= [-/(]) ")


def is_pattern(keys: Any) -> bool:
    """Whether an object with these keys is a ruler's pattern, and no entity."""
    return "label" in keys and "pattern" in keys and "name" not in keys


def pattern_records(patterns: Records, name: object, unit: str = "line") -> Records:
    """Yield a numbered entity for each id of a ruler's numbered patterns, named by their phrases.

    The source's `name` and the `unit` that the numbers count are for messages.
    """
    terms: defaultdict[str, Term] = defaultdict(Term)
    firsts: dict[str, tuple[int, Any]] = {}
    flaws: defaultdict[str, list[int]] = defaultdict(list)
    for number, item in patterns:
        if not isinstance(item, Mapping) or item.get("id") in (None, ""):
            flaws['a pattern without an "id" is left out'].append(number)
        elif not (phrase := _phrase(item.get("pattern"))):
            flaws["a pattern that does not spell one phrase is left out"].append(number)
        else:
            terms[id_ := str(item["id"])].names.append(phrase)
            if firsts.setdefault(id_, (number, item.get("label")))[1] != item.get("label"):
                flaws["this id had another label before, which stays its type"].append(number)
    warn_of(flaws, name, unit)
    if not terms:
        raise InputError(f'{name}: no pattern has an "id" and spells a phrase, as entities need.')
    for id_, (number, label) in firsts.items():
        terms[id_].names.sort(key=str.islower)  # LOWER hides how a name is written
        if record := terms[id_].record(id_, type=label):
            yield number, record


def _phrase(pattern: Any) -> str:
    if not isinstance(pattern, list):
        return pattern.strip() if isinstance(pattern, str) else ""
    words = []
    for token in pattern:
        match [*token.items()] if isinstance(token, Mapping) else None:
            case [(str(attribute), str(word))] if attribute.upper() in _SPELLINGS:
                words.append(word)
            case _:
                return ""
    return _SPACE_AT_PUNCTUATION.sub("", " ".join(words)).strip()


def _read(file: SourceFile) -> Records:
    is_array = is_json_array(without_bom(file.content).read(HEAD_BYTES))
    with buffered(without_bom(file.content)) as content:
        if is_array:
            yield from pattern_records(array_items(content, file.path, "item"), file.path, "item")
        else:
            yield from pattern_records(numbered_values(content, file.path), file.path)


def _recognises(head: bytes) -> bool:
    return is_pattern(first_key_paths(head))


PATTERNS = EntityFormat((".jsonl", ".ndjson", ".json"), _read, _recognises, has_columns=False)
