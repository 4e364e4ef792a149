"""UMLS's MRCONSO.RRF, with the definitions and semantic types that lie beside it.

A concept's atoms in the pipeline's language are its names, unless they are suppressed. The first
definition in MRDEF.RRF is its description, and the first semantic type in MRSTY.RRF its type.
"""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from spacy_bertentity.arrays import prefix_sums
from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.records import MAX_NAME_LENGTH, TEXT, Fields, among
from spacy_bertentity.readers.entities.source_file import EntityFormat, SourceFile
from spacy_bertentity.readers.files import open_content
from spacy_bertentity.readers.messages import listed

logger = logging.getLogger(__name__)

_COLUMNS = {
    "MRCONSO": "CUI LAT TS LUI STT SUI ISPREF AUI SAUI SCUI SDUI SAB TTY CODE STR SRL SUPPRESS CVF",
    "MRDEF": "CUI AUI ATUI SATUI SAB DEF SUPPRESS CVF",
    "MRSTY": "CUI TUI STN STY ATUI CVF",
}
_USED = {"CUI", "LAT", "TS", "STT", "ISPREF", "SAB", "STR", "SUPPRESS", "DEF", "TUI"}
_LANGUAGES = dict(
    pair.split(":")
    for pair in "ar:ARA cs:CZE da:DAN de:GER el:GRE en:ENG es:SPA et:EST eu:BAQ fi:FIN fr:FRE "  # noqa: SIM905
    "he:HEB hr:SCR hu:HUN is:ISL it:ITA ja:JPN ko:KOR lt:LIT lv:LAV nb:NOR nl:DUT pl:POL pt:POR "
    "ru:RUS sv:SWE tr:TUR uk:UKR zh:CHI".split()
)
_SUPPRESSED = ("O", "E", "Y")


def _read(file: SourceFile) -> Fields:
    """A concept is named by its most preferred atom among those that are kept."""
    atoms, sources = _atoms(file)
    cuis = atoms["CUI"].combine_chunks().dictionary_encode()
    groups = np.asarray(cuis.indices)
    order = np.lexsort((np.asarray(atoms["rank"]), groups))
    firsts = order[prefix_sums(np.bincount(groups))[:-1]]
    texts, ids = atoms["STR"].combine_chunks(), cuis.dictionary
    names = texts.take(firsts)
    is_alias = np.asarray(pc.not_equal(texts, names.take(groups)))
    aliases = _lists(texts.filter(is_alias), groups[is_alias], len(ids))
    columns = {"id": ids, "name": names, "aliases": aliases, "meta": {}}
    if definitions := _beside(file.path, "MRDEF"):
        # A definition states no language, but its source has atoms in that language.
        is_kept = among(definitions["SAB"], sources) & ~among(definitions["SUPPRESS"], _SUPPRESSED)
        columns["description"] = _first(definitions.filter(is_kept), "DEF", ids)
    if types := _beside(file.path, "MRSTY"):
        columns["type"] = _first(types, "TUI", ids)
        rows = np.asarray(pc.index_in(types["CUI"], ids).fill_null(-1))
        tuis = types["TUI"].combine_chunks().filter(rows >= 0)
        columns["meta"] = {"types": _lists(tuis, rows[rows >= 0], len(ids))}
    file.report(f"{file.path}: {len(ids):,} concepts, from {listed(sorted(sources))}.")
    return Fields(columns, file.path, "concept", lambda row: row + 1)


def _atoms(file: SourceFile) -> tuple[pa.Table, set[str]]:
    """Those that are wanted, with their sources. The others are dropped as they stream by."""
    language = _LANGUAGES.get(file.lang, "ENG" if file.lang == "xx" else file.lang.upper())
    wanted = {source.upper() for source in file.sources}
    parts, languages, sources, n_long = [], set(), set(), 0
    for batch in _batches(file.content, file.path, "MRCONSO"):
        languages.update(batch["LAT"].unique().tolist())
        is_kept = among(batch["LAT"], [language]) & ~among(batch["SUPPRESS"], _SUPPRESSED)
        sources.update(batch["SAB"].filter(is_kept).unique().tolist())
        is_kept &= among(batch["SAB"], wanted) if wanted else True
        is_long = np.asarray(pc.utf8_length(batch["STR"])) > MAX_NAME_LENGTH
        n_long += (is_kept & is_long).sum()
        marks = (("TS", "P", 4), ("STT", "PF", 2), ("ISPREF", "Y", 1))
        rank = sum(~among(batch[key], [mark]) * np.int8(weight) for key, mark, weight in marks)
        part = pa.table({"CUI": batch["CUI"], "STR": batch["STR"], "rank": rank})
        parts.append(part.filter(is_kept & ~is_long))
    if sources and (unknown := sorted(wanted - sources)):
        cause = f"has no names in {language} from {listed(unknown, ' or ')}"
        raise InputError(f"{file.path} {cause}. Its sources are {listed(sorted(sources))}.")
    if not sum(map(len, parts)):
        cause = f'has no names in use in the language "{file.lang}"'
        raise InputError(f"{file.path} {cause}. Its languages are {listed(sorted(languages))}.")
    if n_long:
        file.report(f"{file.path}: {n_long:,} names are too long, and are left out.")
    return pa.concat_tables(parts), wanted or sources


def _batches(content: IO[bytes], path: Path, kind: str) -> Iterator[pa.RecordBatch]:
    """RRF has no quoting, and ends each line with a bar."""
    headings = _COLUMNS[kind].split()
    first = content.readline(2**20)
    content.seek(0)
    if first.count(b"|") not in (len(headings), len(headings) - 1):
        raise InputError(f"{path}, line 1: this is not {kind}.RRF, of {len(headings)} columns.")
    headings += ["end"] * (first.count(b"|") == len(headings))
    used = {heading: TEXT for heading in headings if heading in _USED}
    skipped: list[int] = []

    def skip(row: Any) -> str:
        skipped.append(row.number)
        return "skip"

    try:
        yield from csv.open_csv(
            content,
            csv.ReadOptions(column_names=headings, use_threads=False, block_size=2**22),
            csv.ParseOptions(delimiter="|", quote_char=False, invalid_row_handler=skip),
            csv.ConvertOptions(column_types=used, include_columns=[*used]),
        )
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is damaged, or is not in UTF-8 ({error}).") from error
    if skipped:
        cause = f"has too few or too many cells. {len(skipped):,} such row(s) are left out"
        logger.warning("%s, row %d %s.", path, skipped[0], cause)


def _beside(path: Path, kind: str) -> pa.Table | None:
    for other in sorted(path.parent.iterdir()):
        if is_rrf(other, kind) and other.stat().st_size:
            with open_content(other) as content:
                return pa.Table.from_batches([*_batches(content, other, kind)])
    return None


def is_rrf(path: Path, kind: str = "MRCONSO") -> bool:
    """Whether `path` has the file name of the UMLS table `kind`, compressed or not."""
    return f"{kind}.RRF" in (path.name.upper(), path.stem.upper())


def _first(table: pa.Table, heading: str, ids: pa.Array) -> pa.Array:
    rows = pc.index_in(ids, table["CUI"].combine_chunks())
    return table[heading].combine_chunks().take(rows)


def _lists(texts: pa.Array, groups: Sequence[int] | Any, n_groups: int) -> pa.Array:
    edges = prefix_sums(np.bincount(groups, minlength=n_groups))
    ordered = texts.take(np.argsort(groups, kind="stable"))
    return pa.ListArray.from_arrays(edges, ordered, mask=pa.array(np.diff(edges) == 0))


UMLS = EntityFormat((".rrf",), _read, has_columns=False)
