"""Finding a table's header, and telling one that cannot be mapped from a first entity.

The header is the first of the sampled rows that has headings for an id and a name. Failing that, a
first row that looks like a header is refused, so that it does not become an entity.
"""

import re
from collections import Counter
from collections.abc import Sequence

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.delimited import NumberedRow
from spacy_bertentity.readers.entities.cells import BLANKS
from spacy_bertentity.readers.entities.headings import ENDINGS, FIELDS, Heading
from spacy_bertentity.readers.entities.layout import (
    ColumnLayout,
    Mapped,
    describe_lack,
    find_layout,
)

# A row is a header if it has one of the sure ones, starts with a first one, or has two common ones.
_SURE_HEADINGS = {*FIELDS["id"], *FIELDS["name"], *FIELDS["description"], *FIELDS["aliases"]}
_SURE_HEADINGS |= {"bezeichnung", "beschreibung", "nom", "libellé", "nombre", "nome", "naam"}
_SURE_HEADINGS |= {"descripción", "descrizione", "descrição", "название", "名称", "名前"}
_FIRST_HEADINGS = {"symbol", "ticker", "key", "slug", "handle", "ref", "reference", "uri", "url"}
_FIRST_HEADINGS |= {"item", "entity", "concept", "term", "product", "company", "country", "city"}
_FIRST_HEADINGS |= {"abbreviation", "acronym", "gene", "kürzel", "nummer", "código", "codice"}
_FIRST_HEADINGS |= {"drug", "disease", "species", "employee", "customer", "organization"}
_FIRST_HEADINGS |= {"organisation", "firma", "unternehmen", "produkt", "artikel", "entreprise"}
_COMMON_HEADINGS = _FIRST_HEADINGS | {"brand", "category", "colour", "color", "firm", "industry"}
_COMMON_HEADINGS |= {"model", "notes", "price", "region", "sector", "state", "status", "type"}
_COMMON_HEADINGS |= {"capital", "indication", "department", "ort", "branche", "kategorie", "preis"}
_CODE_SYSTEM = re.compile(r"(icd|iso|alpha|cca|nuts|isco|isbn|ean|gtin)\d+\w*")
_SHORT_WORDS = re.compile(r"([^\W\d]{1,20}([ -][^\W\d]{1,20})?)?")
_NUMBER_OR_URL = re.compile(r"\W*+\d[\W\d]*+|\w++://\S+")


def find_header(sample: Sequence[NumberedRow], mapped: Mapped) -> NumberedRow | None:
    """Return the first row of `sample` with an id, a name and all `mapped` headings, or None."""
    for row in sample:
        layout = layout_under(row, sample, mapped)
        if not layout.lacking and not layout.missing:
            return row
    return None


def layout_under(
    header: NumberedRow, sample: Sequence[NumberedRow], mapped: Mapped
) -> ColumnLayout:
    """Return each field's column, by a `header`, the `sample` below it and `mapped` headings."""
    below = [cells for number, cells in sample if number > header[0] and cells != header[1]]
    return find_layout(header[1], mapped, below)


def apparent_header(sample: Sequence[NumberedRow]) -> NumberedRow | None:
    """Return the row at the top of `sample`, or below a title, that seems a header, or None."""
    filled = [_filled(cells) for _, cells in sample]
    header = None
    for at, row in enumerate(sample):
        is_top = filled[at] >= min(2, max(filled)) and max(filled[:at], default=0) < filled[at]
        if is_top and _heads(row[1], [cells for _, cells in sample[at + 1 :]]):
            header = row
        if filled[at] > 2:  # which is no title
            break
    return header


def refuse_unmapped_header(sample: Sequence[NumberedRow], mapped: Mapped, where: str) -> None:
    """Raise `InputError` if a `sample` of rows with no usable header has, or should have, one.

    It should if the user has `mapped` headings. `where` starts the message, up to the row's number.
    """
    header = apparent_header(sample)
    if mapped and sample:
        full = [row for row in sample if _filled(row[1]) >= usual_width(sample)]
        likely = [*([header] if header else []), *full[:1], *sample]
        header = min(likely, key=lambda row: len(find_layout(row[1], mapped).missing))
    if header:
        fault = describe_lack(find_layout(header[1], mapped), mapped, "column")
        otherwise = "" if mapped else " If this row is an entity, put a header above it."
        raise InputError(f"{where} {header[0]}: {fault}{otherwise}")


def refuse_rows_above(sample: Sequence[NumberedRow], header: NumberedRow, where: str) -> None:
    """Raise `InputError` if a row of `sample` above the `header` is too wide to be a title.

    `where` starts the message, up to the row's number.
    """
    for number, cells in sample:
        if number < header[0] and _filled(cells) >= _filled(header[1]):
            cause = f"this row is as wide as the header that row {header[0]} seems to be"
            raise InputError(f"{where} {number}: {cause}. Put the header first.")


def could_be_header(cells: list[str]) -> bool:
    """Whether a row's cells have only short words and no digits, as an unusual header would."""
    return all(_SHORT_WORDS.fullmatch(cell.strip()) for cell in cells)


def usual_width(sample: Sequence[NumberedRow]) -> int:
    """Return the commonest number of cells in a `sample` of rows."""
    widths = Counter(len(cells) for _, cells in sample)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _heads(cells: list[str], body: list[list[str]]) -> bool:
    """Whether a row seems a header, by its words or as it differs in kind from those below."""
    cells = [cell.strip() for cell in cells]
    columns = [[row[at].strip() for row in body if at < len(row)] for at in range(len(cells))]
    columns = [[cell for cell in column if cell] for column in columns]
    if len(cells) > 1 and len({re.sub(r"\d+$", "#", cell) for cell in cells if cell}) == 1:
        return cells[-1][-1:].isdigit() and cells[0] != cells[1]  # "Column1", "Column2"
    if _is_an_id(cells, columns[0]):
        return False
    headings = [*map(Heading.of, cells)]
    return (
        headings[0].ending in (*ENDINGS["id"], *ENDINGS["name"])
        or headings[0].plain in _FIRST_HEADINGS
        or bool(_CODE_SYSTEM.fullmatch(headings[0].plain))
        or any(heading.plain in _SURE_HEADINGS for heading in headings)
        or len({heading.plain for heading in headings} & _COMMON_HEADINGS) > 1
        or any(f"{cells[0]}{ending}" in cells for ending in ("Label", " Name", "_name"))
        or _differs_from_ids(cells[0], columns[0])
        or any(map(_is_word_above_numbers, cells, columns))
    )


def _is_an_id(cells: list[str], ids: list[str]) -> bool:
    """Whether the first cell spells the second, or is numbered as those below it are."""
    if len(cells) > 1 and Heading.of(cells[0]).plain == Heading.of(cells[1]).plain:
        return True
    shapes = {_shape(kb_id) for kb_id in ids or cells[:1]}
    return _has_digit(cells[0]) and (_shape(cells[0]) in shapes or cells[0].isdigit())


def _differs_from_ids(cell: str, ids: list[str]) -> bool:
    kinds = (_has_digit, str.isupper, str.islower)
    return len(ids) > 1 and any(all(map(kind, ids)) and not kind(cell) for kind in kinds)


def _is_word_above_numbers(cell: str, column: list[str]) -> bool:
    is_word = cell not in BLANKS and not _NUMBER_OR_URL.fullmatch(cell)
    return is_word and bool(column) and all(map(_NUMBER_OR_URL.fullmatch, column))


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]", "a", cell))  # "ICD10" is unlike "A00"


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
