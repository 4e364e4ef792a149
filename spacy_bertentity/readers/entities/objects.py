"""Entities from objects that have their own keys: dicts, JSON Lines and JSON arrays."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

import ijson

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.delimited import ROWS_SAMPLED
from spacy_bertentity.readers.entities.headings import REQUIRED
from spacy_bertentity.readers.entities.layout import (
    ColumnLayout,
    Mapped,
    describe_lack,
    describe_layouts,
    find_layout,
)
from spacy_bertentity.readers.entities.source_file import (
    Records,
    Report,
    SourceFile,
    first_key_paths,
)
from spacy_bertentity.readers.files import HEAD_BYTES, buffered, without_bom
from spacy_bertentity.readers.flaws import parse_records
from spacy_bertentity.readers.json_arrays import array_items
from spacy_bertentity.readers.lines import numbered_values
from spacy_bertentity.readers.messages import listed

_MOST_LAYOUTS = 1000  # that are remembered


def read_json_lines(file: SourceFile) -> Records:
    """Yield the numbered records of a file with one JSON object a line."""
    objects = numbered_values(file.content, file.path)
    try:
        yield from object_records(objects, file.columns, file.report, file.path, "line")
    except InputError:
        _refuse_nested_array(file)
        raise


def read_json_array(file: SourceFile) -> Records:
    """Yield the numbered records of a file with one JSON array of objects."""
    with buffered(file.content) as content:
        items = array_items(content, file.path, "item")
        yield from object_records(items, file.columns, file.report, file.path, "item")


def read_numbered_object(file: SourceFile) -> Records:
    """Yield the records of a file like `{"0": {...}, "1": {...}}`, as the SEC and pandas write."""
    members = ijson.kvitems(without_bom(file.content), "", use_float=True)
    items = enumerate((item for _, item in members), 1)
    try:
        yield from object_records(items, file.columns, file.report, file.path, "item")
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{file.path} is not one JSON object ({cause}).") from error


def is_numbered_object(head: bytes) -> bool:
    """Whether a file's `head` opens a JSON object whose keys are numbers and values objects."""
    return bool(re.match(rb'\s*\{\s*"\d+"\s*:\s*\{', head.removeprefix(BOM_UTF8)))


def is_json_array(head: bytes) -> bool:
    """Whether `head`, a file's first bytes, opens a JSON array."""
    return head.removeprefix(BOM_UTF8).lstrip().startswith(b"[")


def object_records(
    objects: Records, mapped: Mapped, report: Report, name: object, unit: str
) -> Iterator[tuple[int, Any]]:
    """Yield each object's number, and its values by entity field, such as "id" and "name".

    Args:
        objects: Mappings, each after its number.
        mapped: The keys that the user chose for each field. At least one object must have each.
        report: Is told which keys were taken.
        name: The source's name, for messages.
        unit: What the numbers count, such as "line".
    """
    first = [*islice(objects := iter(objects), ROWS_SAMPLED)]
    layouts = _Layouts(mapped, [item for _, item in first if isinstance(item, Mapping)])

    def record(item: Any) -> dict[str, Any]:
        if not isinstance(item, Mapping):
            raise ValueError('expected one object with an "id" and a "name".')
        fields = layouts.of(tuple(map(str, item))).record([*item.values()])
        is_list = isinstance(fields.get("aliases 001"), list)
        fields["aliases"] = fields.pop("aliases 001") if is_list else []
        return fields

    yield from parse_records(chain(first, objects), record, lambda at: f"{name}, {unit} {at}")
    if layouts.known:
        if (whole := find_layout([*layouts.every_key], mapped)).missing:
            raise InputError(f"{name}: {describe_lack(whole, mapped, 'key')}")
        report(f"{name}: {describe_layouts(layouts.known.values())}.")


class _Layouts:
    """The first object settles the keys of the id and the name, so that no other stands in."""

    def __init__(self, mapped: Mapped, sample: list[Mapping[str, Any]]) -> None:
        self._mapped, self._sample = mapped, sample
        self._settled: Mapped = {}
        self.known: dict[tuple[str, ...], ColumnLayout] = {}
        self.every_key: dict[str, None] = {}

    def of(self, keys: tuple[str, ...]) -> ColumnLayout:
        if keys in self.known:
            return self.known[keys]
        sample = [] if self._settled else [[*map(item.get, keys)] for item in self._sample]
        layout = find_layout(keys, {**self._mapped, **self._settled}, sample)
        if layout.lacking:
            raise ValueError(describe_lack(layout, self._mapped, "key"))
        self._settled = self._settled or {field: [keys[layout.fields[field]]] for field in REQUIRED}
        self.every_key |= dict.fromkeys(keys)
        if len(self.known) < _MOST_LAYOUTS:
            self.known[keys] = layout
        return layout


def _refuse_nested_array(file: SourceFile) -> None:
    """Names the true cause for a file such as `{"entities": [...]}`."""
    file.content.seek(0)
    paths = sorted(first_key_paths(file.content.read(HEAD_BYTES)))
    outer = [path for path in paths if path and "." not in path]
    for key in dict.fromkeys(path.partition(".item.")[0] for path in paths if ".item." in path):
        inner = [path.removeprefix(f"{key}.item.") for path in paths if path not in outer]
        has_entities = len(outer) == 1 or not find_layout(inner, file.columns).lacking
        if has_entities and find_layout(outer, file.columns).lacking:
            cause = f"has its array nested under the key {listed([key])}"
            raise InputError(f"{file.path} {cause}. Save that array alone.")
