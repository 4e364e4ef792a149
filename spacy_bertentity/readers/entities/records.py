"""One entity, from a record that has its values by field."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.kb.entities import NIL, Entity
from spacy_bertentity.kb.keys import exact_form
from spacy_bertentity.readers.entities.cells import (
    BLANKS,
    cell_text,
    optional_text,
    split_aliases,
    storable,
)
from spacy_bertentity.readers.entities.counts import parse_count
from spacy_bertentity.readers.entities.headings import REQUIRED

MAX_NAME_LENGTH = 1000


def parse_entry(record: Any) -> Entry:
    """Raises `ValueError` to say what is wrong."""
    if not isinstance(record, Mapping):
        raise ValueError('expected one object with an "id" and a "name".')
    record = dict(zip(_plain_keys(tuple(record)), record.values(), strict=True))
    texts = {field: cell_text(record.get(field), field) for field in REQUIRED}
    for field, text in texts.items():
        if not exact_form(text):
            raise ValueError(f'the "{field}" is missing.')
    if texts["id"] == NIL:
        raise ValueError(f'the id "{NIL}" is reserved for mentions of no entity.')
    for field in ("description", "type", "url"):
        texts[field] = optional_text(record.get(field), field)
    aliases = [cell_text(alias, "aliases") for alias in split_aliases(record.get("aliases"))]
    aliases = [alias for alias in aliases if alias not in BLANKS]
    if max(map(len, [texts["name"], *aliases])) > MAX_NAME_LENGTH:
        raise ValueError(f"a name or alias is longer than {MAX_NAME_LENGTH:,} characters.")
    meta = storable(record["meta"]) if isinstance(record.get("meta"), Mapping) else {}
    entity = Entity(**texts, links=0, count=parse_count(record.get("count")), meta=meta)
    return Entry(entity, dict.fromkeys(filter(exact_form, aliases), 0))


@lru_cache(maxsize=256)
def _plain_keys(keys: tuple[Any, ...]) -> list[str]:
    return [str(key).strip().lower() for key in keys]
