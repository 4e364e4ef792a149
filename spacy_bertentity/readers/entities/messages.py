"""Telling a user which columns were taken, or how to map those that could not be."""

import json
import shlex
from collections.abc import Collection

from spacy_bertentity.readers.entities.headings import ENDINGS, Heading
from spacy_bertentity.readers.entities.layout import ALL_FIELDS, ColumnLayout, Mapped
from spacy_bertentity.readers.messages import listed


def what_was_taken(layouts: Collection[ColumnLayout]) -> str:
    """Such as 'id from "SKU"; name from "Title"; meta from "Price", "Colour"'."""
    taken: dict[str, list[str]] = {field: [] for field in (*ALL_FIELDS, "meta")}
    for layout in layouts:
        places = [*layout.fields.items(), *(("aliases", at) for at in layout.aliases)]
        for field, at in places + [("count", at) for at in layout.counts]:
            taken[field].append(layout.headings[at].strip())
        taken["meta"] += layout.meta
    return "; ".join(
        f"{field} from {listed(dict.fromkeys(own))}" for field, own in taken.items() if own
    )


def what_is_lacking(layout: ColumnLayout, mapped: Mapped, unit: str) -> str:
    """For a layout with a missing heading, or without an id or a name. `unit` is column or key."""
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
    columns = {field: own[0] if len(own) == 1 else own for field, own in wanted.items()}
    options = [f"{field}={heading}" for field, own in wanted.items() for heading in own or [""]]
    command = " ".join(f"--column {shlex.quote(option)}" for option in options)
    return f"Map them, as in columns={json.dumps(columns, ensure_ascii=False)} or {command}."


def _likely_headings(layout: ColumnLayout) -> dict[str, str]:
    """Good enough for an example: an id and a name tend to come first."""
    free = [layout.headings[at].strip() for at in layout.meta.values()]
    free = [heading for heading in free if heading.lower() not in ("", "label")]
    taken = [layout.headings[at].strip() for at in sorted(layout.fields.values())]
    likely = {}
    for field in layout.lacking:
        endings = (*ENDINGS[field], "symbol", "ticker") if field == "id" else ()
        ending_so = [own for own in free[:2] if Heading.of(own).ending in endings]
        if choices := ending_so + free + taken:
            likely[field] = choices[0]
            free = [own for own in free if own != choices[0]]
            is_code = choices[0][-1:].isdigit() or choices[0] in ending_so  # a "Term" is a name too
            taken.insert(len(taken) if is_code else 0, choices[0])
    return likely
