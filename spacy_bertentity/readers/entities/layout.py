"""Which of a source's headings holds each field, by a user's `columns` or by the usual names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.keys import exact_form
from spacy_bertentity.readers.entities.cells import split_aliases
from spacy_bertentity.readers.entities.counts import COUNT_HEADINGS, first_count, parse_count
from spacy_bertentity.readers.entities.headings import FIELDS, REQUIRED, alias_places, find_fields
from spacy_bertentity.readers.messages import listed

Columns: TypeAlias = Mapping[str, str | Sequence[str]]  # as a user gives them
Mapped: TypeAlias = Mapping[str, Sequence[str]]  # the same, checked

ALL_FIELDS = (*FIELDS, "count")

_ROW_NUMBERS = re.compile(r"Unnamed: 0|__index_level_\d+__")  # which pandas saves with a table
_CLASSES = ("PERSON", "PER", "ORG", "GPE", "LOC", "PRODUCT", "MISC")


class Layout(NamedTuple):
    """Places among the headings."""

    headings: Sequence[str]
    fields: dict[str, int]  # all but the aliases
    aliases: list[int]
    counts: list[int]  # where there is no "count": columns whose numbers may serve as one
    meta: dict[str, int]  # the other columns
    missing: list[str]  # the mapped headings that are not there
    name_may_be_class: bool  # as its heading is "label", and no user has mapped it

    @property
    def lacking(self) -> list[str]:
        """The required fields that have no place."""
        return [field for field in REQUIRED if field not in self.fields]

    def record(self, values: Sequence[Any], decimal_marks: Mapping[int, str]) -> dict[str, Any]:
        """A row's values by field. Raises `ValueError` to say what is wrong with them."""
        record = {field: values[at] for field, at in self.fields.items()}
        if self.name_may_be_class and record["name"] in _CLASSES:
            cause = f'the label "{record["name"]}" seems to be a class'
            raise ValueError(f'the "name" is missing, as {cause}. Map a heading to "name".')
        record["aliases"] = [alias for at in self.aliases for alias in split_aliases(values[at])]
        if (at := self.fields.get("count")) is not None:
            record["count"] = parse_count(values[at], decimal_marks.get(at, "."))
        elif self.counts:
            counts = (first_count([values[at]], decimal_marks.get(at, ".")) for at in self.counts)
            record["count"] = next(filter(None, counts), 0.0)
        meta = {heading: values[at] for heading, at in self.meta.items()}
        if isinstance(types := record.get("type"), list | tuple) or self._lists_types:
            record["type"] = next(iter(split_aliases(types)), "")
            meta[self.headings[self.fields["type"]]] = types
        if "meta" in meta and isinstance(meta["meta"], Mapping):
            meta = {str(key): value for key, value in meta.pop("meta").items()} | meta
        record["meta"] = meta
        return record

    @property
    def _lists_types(self) -> bool:
        return "type" in self.fields and self.headings[self.fields["type"]].lower() == "types"


def check_columns(columns: Columns | None) -> Mapped:
    """Each mapped field's headings. Only aliases may have several, and an id or name needs one."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        raise InputError('columns maps fields to headings, as in {"id": "Symbol"}.')
    mapped: dict[str, list[str]] = {}
    for key, value in columns.items():
        field = str(key).strip().lower()
        if field not in ALL_FIELDS:
            fields = listed(ALL_FIELDS)
            raise InputError(f'There is no field "{key}" to map a heading to, only {fields}.')
        headings = mapped.setdefault(field, [])
        headings += value if isinstance(value, list | tuple) else [cast(str, value)]
        if not all(isinstance(heading, str) and heading.strip() for heading in headings):
            raise InputError(f'The heading for "{field}" must be text, not {value!r:.60}.')
        if (field != "aliases" and len(headings) > 1) or (field in REQUIRED and not headings):
            raise InputError(f'"{field}" takes one heading. Only "aliases" may have several.')
    return mapped


def find_layout(headings: Sequence[str], mapped: Mapped) -> Layout:
    """Mapped fields take their headings, and the others look for theirs among the rest."""
    chosen = {field: _places(names, headings) for field, names in mapped.items()}
    missing = [name for names in mapped.values() for name in names if not _places([name], headings)]
    named = ["" if _ROW_NUMBERS.fullmatch(heading) else heading.strip() for heading in headings]
    taken = {at for places in chosen.values() for at in places}
    free = ["" if at in taken else heading for at, heading in enumerate(named)]
    found = {field: [at] for field, at in find_fields(named, chosen).items()}
    found["aliases"] = alias_places(free) or found.get("aliases", [])
    found["count"] = _places(["count"], free)
    found |= chosen
    taken |= {at for places in found.values() for at in places}
    return Layout(
        headings,
        {field: own[0] for field, own in found.items() if own and field != "aliases"},
        found["aliases"],
        [] if found["count"] or "count" in mapped else _places(COUNT_HEADINGS, free),
        _other_columns(headings, taken),
        list(dict.fromkeys(missing)),
        any(free[at].lower() == "label" for at in found.get("name", [])),
    )


def positional_layout(width: int) -> Layout:
    """That of a table without a header."""
    headings = [*FIELDS][:width]
    return find_layout(headings + [""] * (width - len(headings)), {})


def _other_columns(headings: Sequence[str], taken: set[int]) -> dict[str, int]:
    """One without a heading of its own goes by its number. As the first, it numbers the rows."""
    others: dict[str, int] = {}
    for at, heading in enumerate(map(str.strip, headings)):
        if at not in taken and (heading or at) and not _ROW_NUMBERS.fullmatch(heading):
            others[heading if heading and heading not in others else f"column {at + 1}"] = at
    return others


def _places(names: Iterable[str], headings: Sequence[str]) -> list[int]:
    return [place for name in names if (place := _place(name, headings)) is not None]


def _place(name: str, headings: Sequence[str]) -> int | None:
    if name in headings:  # first, as there may be both "ID" and "id"
        return headings.index(name)
    plain = _plain(name)
    return next((at for at, own in enumerate(headings) if plain and _plain(own) == plain), None)


def _plain(heading: str) -> str:
    return re.sub("[_-]", "", exact_form(heading)).casefold()
