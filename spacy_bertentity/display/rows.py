"""Linked docs as CSV or TSV, with a row for each mention."""

import io
from collections.abc import Sequence
from typing import Any, TextIO

from spacy_bertentity.corpora.csv_cells import Numeral, write_row
from spacy_bertentity.corpora.json_source import member_sources
from spacy_bertentity.display.links import NOT_LINKED, EntityFields, Linked, mention_records
from spacy_bertentity.readers.texts import Origin

SEPARATORS = {"csv": ",", "tsv": "\t"}

_PLACE = ("file", "line")
_MENTION = ("start", "end", "text", "label", "kb_id", "score", "name", "url")
_UNLINKED: dict[str, Any] = {"label": NOT_LINKED}


def header(kind: str, kept: Sequence[str], entity_fields: Sequence[str] = ()) -> str:
    """Return the header row for the `kind` "csv" or "tsv", with `kept` and `entity_fields` added.

    `kept` are fields of the input records. One gets the prefix `record_` if its name is taken.
    """
    last = [*_MENTION, *(f"entity_{field}" for field in entity_fields)]
    kept_titles = [f"record_{field}" if field in (*_PLACE, *last) else field for field in kept]
    write_row([*_PLACE, *kept_titles, *last], out := io.StringIO(), SEPARATORS[kind])
    return out.getvalue()


def write_rows(
    linked: Linked, out: TextIO, kind: str, kept: Sequence[str], fields: EntityFields | None = None
) -> None:
    """Write a CSV or TSV row for each mention.

    A text without mentions has no row, and one that is too long has one, labelled `NOT_LINKED`.

    Args:
        linked: Each doc with its input record.
        out: The stream to write to.
        kind: "csv" or "tsv".
        kept: The record's fields to repeat in each row.
        fields: The entity's fields to add to each row.
    """
    for doc, origin in linked:
        record = [origin.file, origin.line, *_kept_cells(origin, kept)]
        mentions = [_UNLINKED] if doc is None else mention_records(doc, fields)
        for mention in mentions:
            entity = map((mention.get("entity") or {}).get, fields.names) if fields else ()
            write_row([*record, *map(mention.get, _MENTION), *entity], out, SEPARATORS[kind])


def _kept_cells(origin: Origin, kept: Sequence[str]) -> list[Any]:
    """Return a record's kept values. JSON's numbers, lists and objects are as they came."""
    sources = member_sources(origin.source) if kept and origin.source else {}
    cells = []
    for field in kept:
        value = origin.record.get(field)
        if field in sources and type(value) in (int, float):
            value = Numeral(sources[field])
        elif field in sources and isinstance(value, list | dict):
            value = sources[field]
        cells.append(value)
    return cells
