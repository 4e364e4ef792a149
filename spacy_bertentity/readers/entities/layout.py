"""Which of a source's headings holds each field, and the messages that tell a user so.

A user's `columns` come first, whatever their case, spacing, hyphens and underscores. The other
fields go by their usual headings. All remaining columns become the entity's `meta`, which plays no
part in linking but is saved with a pipeline.
"""

import json
import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb.keys import exact_form
from spacy_bertentity.readers.entities.cells import BLANKS, COUNT_HEADINGS
from spacy_bertentity.readers.entities.headings import (
    ENDINGS,
    FIELDS,
    REQUIRED,
    Heading,
    alias_places,
    find_fields,
    is_like_an_id,
)
from spacy_bertentity.readers.messages import listed

Columns: TypeAlias = Mapping[str, str | Sequence[str]]  # as a user gives them
Mapped: TypeAlias = Mapping[str, Sequence[str]]  # the same, checked

ALL_FIELDS = (*FIELDS, "count")

_ROW_NUMBERS = re.compile(r"Unnamed: 0|__index_level_\d+__")  # which pandas saves with a table
_BIOPORTAL = ["Class ID", "Preferred Label"]  # whose "CUI" is only a cross-reference


class ColumnLayout(NamedTuple):
    """The place of each field among a table's headings, or among an object's keys."""

    headings: Sequence[str]
    fields: dict[str, int]  # all but the aliases
    aliases: list[int]
    counts: list[int]  # where there is no "count": columns whose numbers may serve as one
    meta: dict[str, int]  # the other columns
    missing: list[str]  # the mapped headings that are not there
    name_may_be_class: bool  # as its heading is "label", and no user has mapped it
    if_repeated: str = ""  # what to tell a user, where the id was chosen for being unique

    @property
    def lacking(self) -> list[str]:
        """The required fields that have no place."""
        return [field for field in REQUIRED if field not in self.fields]

    def record(self, values: Sequence[Any]) -> dict[str, Any]:
        """Arrange an object's values, or a table's columns, by field.

        Further keys are "aliases 001" and on, "count 001" and on for what may serve as a count,
        "types" for a type that is listed, "label" for a name that may be a class, and "obsolete".
        """
        record = {field: values[at] for field, at in self.fields.items()}
        for field, places in ("aliases", self.aliases), ("count", self.counts):
            record |= {f"{field} {n:03}": values[at] for n, at in enumerate(places, 1)}
        meta = {heading: values[at] for heading, at in self.meta.items()}
        if self.name_may_be_class:
            record["label"] = record["name"]
        if "Obsolete" in meta and [*self.headings[:2]] == _BIOPORTAL:
            record["obsolete"] = meta.pop("Obsolete")
        if "type" in record:
            heading, types = self.headings[self.fields["type"]], record["type"]
            cells = types if getattr(types, "dtype", None) == "object" else [types]
            if heading.lower() == "types" or any(isinstance(x, list | tuple) for x in cells):
                record["types"] = meta[heading] = record.pop("type")
        if isinstance(meta.get("meta"), Mapping):
            meta = {str(key): value for key, value in meta.pop("meta").items()} | meta
        return record | {"meta": meta}


def check_columns(columns: Columns | None) -> Mapped:
    """Return a user's `columns` as a list of headings for each field.

    Raises `InputError` for an unknown field, for several headings except of aliases, and for an id
    or a name without one.
    """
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


def find_layout(
    headings: Sequence[str], mapped: Mapped, sample: Sequence[Sequence[Any]] = ()
) -> ColumnLayout:
    """Return which of `headings` holds each entity field. The user's `mapped` ones come first.

    Where the headings give no id, or an empty one, it is the one column that is named like an id,
    and is filled and unique in the `sample` of rows. Columns before the name come first.
    """
    if "id" not in mapped and [*headings[:2]] == _BIOPORTAL:
        mapped = {**mapped, "id": _BIOPORTAL[:1]}
    layout = _by_headings(headings, mapped)
    if "id" in mapped or "name" not in layout.fields or not sample:
        return layout

    def cells(at: int) -> list[str]:
        return [x for row in sample if at < len(row) and (x := str(row[at]).strip()) not in BLANKS]

    if "id" in layout.fields and cells(layout.fields["id"]):
        return layout
    likely = [at for at, heading in enumerate(headings) if is_like_an_id(heading)]
    likely = [at for at in likely if len({*cells(at)}) == len(cells(at)) >= max(1, len(sample) - 1)]
    leading = [at for at in likely if at < layout.fields["name"]]
    if len(likely := leading or (likely if len(sample) > 1 else [])) != 1:
        return layout
    chosen = _by_headings(headings, {**mapped, "id": [headings[likely[0]]]})
    fix = f'Map "id" to the right heading, which is "{headings[likely[0]]}" if they are synonyms'
    return layout if chosen.lacking else chosen._replace(if_repeated=fix)


def _by_headings(headings: Sequence[str], mapped: Mapped) -> ColumnLayout:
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
    return ColumnLayout(
        headings,
        {field: columns[0] for field, columns in found.items() if columns and field != "aliases"},
        found["aliases"],
        [] if found["count"] or "count" in mapped else _places(COUNT_HEADINGS, free),
        _other_columns(headings, taken),
        list(dict.fromkeys(missing)),
        any(free[at].lower() == "label" for at in found.get("name", [])),
    )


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
    return next((at for at, text in enumerate(headings) if plain and _plain(text) == plain), None)


def _plain(heading: str) -> str:
    return re.sub("[_-]", "", exact_form(heading)).casefold()


def describe_layouts(layouts: Collection[ColumnLayout]) -> str:
    """Say which headings the `layouts` take, as in 'id from "SKU"; meta from "Price"'."""
    taken: dict[str, list[str]] = {field: [] for field in (*ALL_FIELDS, "meta")}
    for layout in layouts:
        places = [*layout.fields.items(), *(("aliases", at) for at in layout.aliases)]
        for field, at in places + [("count", at) for at in layout.counts]:
            taken[field].append(layout.headings[at].strip())
        taken["meta"] += layout.meta
    return "; ".join(
        f"{field} from {listed(dict.fromkeys(names))}" for field, names in taken.items() if names
    )


def describe_lack(layout: ColumnLayout, mapped: Mapped, unit: str) -> str:
    """Say which `mapped` heading or required field a layout lacks, and how to map one.

    `unit` is "column" or "key".
    """
    present = f"The {unit}s are {listed(filter(str.strip, layout.headings))}."
    lacking = listed(layout.lacking, " or ")
    if layout.missing:
        return f"there is no {unit} {listed(layout.missing, ' or ')}. {present}"
    if mapped:
        fault = f"no {unit} is mapped to {lacking}"
    elif unit == "key":
        fault = f"the {lacking} is missing"
    else:
        fault = f"the header has no {lacking} column"
    return f"{fault}. {present} {_how_to_map(layout, mapped)}".strip()


def _how_to_map(layout: ColumnLayout, mapped: Mapped) -> str:
    if not (likely := _likely_headings(layout)):
        return ""
    wanted = {**mapped, **{field: [heading] for field, heading in likely.items()}}
    columns = {field: names[0] if len(names) == 1 else names for field, names in wanted.items()}
    options = [f"{field}={name}" for field, names in wanted.items() for name in names or [""]]
    command = " ".join(f"--column {shlex.quote(option)}" for option in options)
    return f"Map them, as in columns={json.dumps(columns, ensure_ascii=False)} or {command}."


def _likely_headings(layout: ColumnLayout) -> dict[str, str]:
    """Guess the lacking fields' headings for an example. An id and a name tend to be first."""
    free = [layout.headings[at].strip() for at in layout.meta.values()]
    free = [heading for heading in free if heading.lower() not in ("", "label")]
    taken = [layout.headings[at].strip() for at in sorted(layout.fields.values())]
    likely = {}
    for field in layout.lacking:
        endings = (*ENDINGS[field], "symbol", "ticker") if field == "id" else ()
        ending_so = [text for text in free[:2] if Heading.of(text).ending in endings]
        if choices := ending_so + free + taken:
            likely[field] = choices[0]
            free = [text for text in free if text != choices[0]]
            is_code = choices[0][-1:].isdigit() or choices[0] in ending_so  # a "Term" is a name too
            taken.insert(len(taken) if is_code else 0, choices[0])
    return likely
