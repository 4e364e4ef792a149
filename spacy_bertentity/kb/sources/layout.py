"""Which of a source's headings holds each field, by a user's `columns` or by the usual names."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias, cast

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.keys import exact_form
from spacy_bertentity.kb.sources.counts import COUNT_HEADINGS
from spacy_bertentity.kb.sources.records import FIELDS, alias_places, find_fields, split_aliases

Columns: TypeAlias = Mapping[str, str | Sequence[str]]  # as a user gives them
Mapped: TypeAlias = Mapping[str, Sequence[str]]  # the same, checked

_ALL_FIELDS = (*FIELDS, "count")
_REQUIRED = ("id", "name")


class Layout(NamedTuple):
    """Places among the headings."""

    fields: dict[str, int]  # all but the aliases
    aliases: list[int]
    counts: list[int]  # where there is no "count": columns whose numbers may serve as one
    missing: list[str]  # the mapped headings that are not there

    @property
    def lacking(self) -> list[str]:
        """The required fields that have no place."""
        return [field for field in _REQUIRED if field not in self.fields]


def check_columns(columns: Columns | None) -> Mapped:
    """Each mapped field's headings, of which only the aliases may have several."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        raise InputError('columns maps fields to headings, as in {"id": "Symbol"}.')
    mapped: dict[str, list[str]] = {}
    for key, value in columns.items():
        field = str(key).strip().lower()
        if field not in _ALL_FIELDS:
            fields = _listed(_ALL_FIELDS)
            raise InputError(f'There is no field "{key}" to map a heading to, only {fields}.')
        headings = mapped.setdefault(field, [])
        headings += value if isinstance(value, list | tuple) else [cast(str, value)]
        if not all(isinstance(heading, str) and heading.strip() for heading in headings):
            raise InputError(f'The heading for "{field}" must be text, not {value!r:.60}.')
        if field != "aliases" and len(headings) != 1:
            raise InputError(f'"{field}" takes one heading. Only "aliases" may have several.')
    return mapped


def find_layout(headings: Sequence[str], mapped: Mapped) -> Layout:
    """Mapped fields take their headings, and the others look for theirs among the rest."""
    places = {name: _place(name, headings) for names in mapped.values() for name in names}
    chosen = {
        field: [place for name in names if (place := places[name]) is not None]
        for field, names in mapped.items()
    }
    free = ["" if at in places.values() else heading for at, heading in enumerate(headings)]
    usual = {field: [place] for field, place in find_fields(free).items()}
    usual["aliases"] = alias_places(free) or usual.get("aliases", [])
    usual["count"] = _places(["count"], free)
    found = usual | chosen
    return Layout(
        {field: own[0] for field, own in found.items() if own and field != "aliases"},
        found["aliases"],
        [] if found["count"] else _places(COUNT_HEADINGS, free),
        [name for name, place in places.items() if place is None],
    )


def what_is_lacking(layout: Layout, headings: Iterable[str], unit: str) -> str:
    """A message for a layout with a missing heading, or without an id or a name."""
    if layout.missing:
        fault = f"there is no {unit} {_listed(layout.missing, ' or ')}"
    else:
        fault = f"no {unit} is mapped to {_listed(layout.lacking, ' or ')}"
    return f"{fault}. The {unit}s are {_listed(filter(str.strip, headings))}."


def mapped_records(
    records: Iterable[tuple[int, Any]], mapped: Mapped, name: object, unit: str
) -> Iterator[tuple[int, Any]]:
    """Objects with their values by field. Any may lack a mapped key, but not all of them."""
    layout_of = lru_cache(maxsize=256)(partial(find_layout, mapped=mapped))
    every_key: dict[str, None] = {}
    for number, record in records:
        if not isinstance(record, Mapping):
            yield number, record  # for `parse_entry` to refuse
            continue
        keys, values = tuple(map(str, record)), list(record.values())
        every_key |= dict.fromkeys(keys)
        layout = layout_of(keys)
        if layout.lacking:
            raise InputError(f"{name}, {unit} {number}: {what_is_lacking(layout, keys, 'key')}")
        try:
            aliases = [alias for at in layout.aliases for alias in split_aliases(values[at])]
        except ValueError as error:
            raise InputError(f"{name}, {unit} {number}: {error}") from error
        fields = {field: values[at] for field, at in layout.fields.items()}
        counts = {_plain(keys[at]): values[at] for at in layout.counts}
        yield number, fields | counts | {"aliases": aliases}
    if every_key and (layout := layout_of(tuple(every_key))).missing:
        raise InputError(f"{name}: {what_is_lacking(layout, every_key, 'key')}")


def _places(names: Iterable[str], headings: Sequence[str]) -> list[int]:
    return [place for name in names if (place := _place(name, headings)) is not None]


def _place(name: str, headings: Sequence[str]) -> int | None:
    if name in headings:  # first, as there may be both "ID" and "id"
        return headings.index(name)
    plain = _plain(name)
    return next((at for at, own in enumerate(headings) if plain and _plain(own) == plain), None)


def _plain(heading: str) -> str:
    return re.sub("[_-]", "", exact_form(heading)).casefold()


def _listed(names: Iterable[str], separator: str = ", ") -> str:
    return separator.join(f'"{name:.60}"' for name in names) or "none"
