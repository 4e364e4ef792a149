"""One entity, from a JSON object or a spreadsheet's row."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from numbers import Integral
from typing import Any

from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.kb.entities import NIL, Entity
from spacy_bertentity.kb.keys import exact_form
from spacy_bertentity.kb.sources.counts import COUNT_HEADINGS, first_count, parse_count

# In the order of a file without a header. Each has the column headings that it goes by, best first.
FIELDS = {
    "id": ("id", "kbid", "entityid", "qid", "identifier", "sku", "code"),
    "name": ("name", "entityname", "title", "label"),
    "description": ("description", "desc", "definition"),
    "aliases": ("aliases", "alias", "synonyms", "synonym"),
    "type": ("type", "entitytype"),
    "url": ("url", "uri"),
}
MAX_NAME_LENGTH = 1000


def find_fields(headings: list[str]) -> dict[str, int]:
    """Each field's place among the headings, whatever their case, spacing or underscores."""
    plain = [re.sub(r"[\W_]", "", heading).casefold() for heading in headings]
    found = {field: [name for name in names if name in plain] for field, names in FIELDS.items()}
    places = {field: plain.index(names[0]) for field, names in found.items() if names}
    for field in FIELDS.keys() - places.keys():  # such as "Product ID", if no other ends so
        ending = re.compile(rf"[\W_](?i:{field})$|[a-z]{field.title()}$|[a-z]{field.upper()}$")
        ends = [place for place, heading in enumerate(headings) if ending.search(heading.strip())]
        places |= {field: ends[0]} if len(ends) == 1 else {}
    return places


def alias_places(headings: list[str]) -> list[int]:
    """There may be several, as in "Alias 1" and "Alias 2"."""
    plain = [re.sub(r"[\W\d_]", "", heading).casefold() for heading in headings]
    return [place for place, name in enumerate(plain) if name in FIELDS["aliases"]]


def parse_entry(record: Any) -> Entry:
    """Raises `ValueError` to say what is wrong."""
    if not isinstance(record, Mapping):
        raise ValueError('expected one object with an "id" and a "name".')
    record = dict(zip(_plain_keys(tuple(record)), record.values(), strict=True))
    texts = {field: _text(record.get(field), field) for field in FIELDS if field != "aliases"}
    for field in ("id", "name"):
        if not exact_form(texts[field]):
            raise ValueError(f'the "{field}" is missing.')
    if texts["id"] == NIL:
        raise ValueError(f'the id "{NIL}" is reserved for mentions of no entity.')
    aliases = [_text(alias, "aliases") for alias in split_aliases(record.get("aliases"))]
    if max(map(len, [texts["name"], *aliases])) > MAX_NAME_LENGTH:
        raise ValueError(f"a name or alias is longer than {MAX_NAME_LENGTH:,} characters.")
    if "count" in record:
        count = parse_count(record["count"])
    else:
        count = first_count(record[key] for key in COUNT_HEADINGS if key in record)
    entity = Entity(**texts, links=0, count=count)
    return Entry(entity, dict.fromkeys(filter(exact_form, aliases), 0))


@lru_cache(maxsize=256)
def _plain_keys(keys: tuple[Any, ...]) -> list[str]:
    return [str(key).strip().lower() for key in keys]


def _text(value: Any, field: str) -> str:
    if type(value) is str and value.isprintable():  # nearly always, and then it has no surrogate
        return value.strip()
    if _is_absent(value):
        return ""
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise ValueError(f'"{field}" must be text, not {value!r:.60}.')
    if re.search("[\ud800-\udfff]", str(value)):
        raise ValueError(f'"{field}" holds half of a surrogate pair, which is no character.')
    return str(value).strip()


def split_aliases(aliases: Any) -> list[Any]:
    """Commas do not part aliases, as names such as "Smith, John" have them."""
    if isinstance(aliases, list | tuple):
        return list(aliases)
    text = _text(aliases, "aliases")
    if text.startswith("["):
        for parse in (json.loads, ast.literal_eval):  # the second is how pandas saves a list
            with suppress(ValueError, SyntaxError, RecursionError):
                return list(parse(text))
    return re.split(r"[|\n]" if "|" in text else r"[;\n]", text)


def _is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value)  # a data frame's NaN
