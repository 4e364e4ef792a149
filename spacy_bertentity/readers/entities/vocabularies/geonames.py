"""GeoNames' dumps of places: 19 cells a line, with no header and no quoting.

Alternate names are aliases, and the population is the count. A description names the region and the
country if admin1CodesASCII.txt and countryInfo.txt lie beside the dump.
"""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from spacy_bertentity.readers.entities.source_file import EntityFormat, Records, SourceFile
from spacy_bertentity.readers.entities.vocabularies.terms import Term
from spacy_bertentity.readers.files import buffered
from spacy_bertentity.readers.flaws import warn_of
from spacy_bertentity.readers.lines import decode_text, numbered_lines

_ROW = re.compile(
    r"(?P<id>[0-9]+)\t(?P<name>[^\t]*)\t(?P<ascii>[^\t]*)\t(?P<alternates>[^\t]*)\t"
    r"(?P<latitude>[-+.,\dEe]+)\t(?P<longitude>[-+.,\dEe]+)\t *(?P<feature_class>[A-Z]?) *\t"
    r"(?P<feature_code>[^\t]*)\t(?P<country_code>[^\t]*)\t[^\t]*\t(?P<admin1_code>[^\t]*)\t"
    r"(?:[^\t]*\t){3}(?P<population>[-.\d]*)\t(?:[^\t]*\t){3}\d"
)
_META = ("latitude", "longitude", "feature_class", "feature_code", "country_code", "admin1_code")
_TYPES = dict.fromkeys("AP", "GPE") | dict.fromkeys("RS", "FAC")  # the other classes are LOC
_KINDS = {
    **{"A": "administrative area", "H": "body of water", "L": "area", "P": "populated place"},
    **{"R": "road or railway", "S": "building or site", "T": "landform", "V": "forest or heath"},
    **{"U": "undersea feature", "PCLI": "country", "PPLC": "capital city", "AIRP": "airport"},
    **{"STM": "river", "LK": "lake", "MT": "mountain", "ISL": "island", "CONT": "continent"},
}


def _read(file: SourceFile) -> Records:
    countries = _names(file.path.with_name("countryInfo.txt"), column=4)
    regions = _names(file.path.with_name("admin1CodesASCII.txt"), column=1)
    flaws: defaultdict[str, list[int]] = defaultdict(list)
    with buffered(file.content) as content:
        for number, line in numbered_lines(content, file.path):
            if (row := _ROW.match(line)) and (record := _record(row, countries, regions)):
                yield number, record
            elif line.strip():
                flaws["a row that lacks a name or GeoNames' 19 cells is left out"].append(number)
    warn_of(flaws, file.path)


def _record(row: re.Match[str], countries: dict[str, str], regions: dict[str, str]) -> Any:
    country, code, class_ = row.group("country_code", "feature_code", "feature_class")
    within = regions.get(f"{country}.{row['admin1_code']}"), countries.get(country, country)
    where = "" if code.startswith("PCL") else ", ".join(filter(None, within))
    kind = _KINDS.get(code) or _KINDS.get(class_, "place")
    names = [row["name"], row["ascii"], *row["alternates"].split(",")]
    meta = {key: row[key] for key in _META if row[key]}
    term = Term(names, [], [f"{kind} in {where}" if where else kind], meta)
    url, count = f"https://www.geonames.org/{row['id']}", row["population"]
    count = "" if count.startswith("-") else count
    return term.record(row["id"], type=_TYPES.get(class_, "LOC"), url=url, count=count)


def _names(path: Path, column: int) -> dict[str, str]:
    """The names of codes, if the table of them is there."""
    text = decode_text(path.read_bytes(), path) if path.is_file() else ""
    rows = (line.split("\t") for line in text.splitlines())
    return {row[0]: row[column] for row in rows if len(row) > column}


def _recognises(head: bytes) -> bool:
    """By one of the first rows, as some may be flawed. With a header, it is a plain table."""
    lines = head.decode("ascii", "ignore").replace("\0", "").splitlines()[:20]
    has_header = any(line.count("\t") >= 18 and not re.search(r"\t-?\d", line) for line in lines)
    return any(map(_ROW.match, lines)) and not has_header


GEONAMES = EntityFormat((".txt", ".tsv", ".csv"), _read, _recognises, has_columns=False)
