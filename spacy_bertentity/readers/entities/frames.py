"""Entities from tables with typed columns: Parquet files and data frames."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.layout import Mapped, find_layout
from spacy_bertentity.readers.entities.messages import what_is_lacking, what_was_taken
from spacy_bertentity.readers.entities.source_file import Records, Report, SourceFile

DATA_FRAME = "The data frame"

_BATCH_ROWS = 4096


def read_parquet(file: SourceFile) -> Records:
    from pyarrow.parquet import ParquetFile

    try:
        parquet = ParquetFile(file.content)
        rows = _rows(parquet.iter_batches(_BATCH_ROWS, use_threads=False))
        yield from _records(parquet.schema_arrow.names, rows, file.columns, file.report, file.path)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.path} is damaged, or is no Parquet file ({error}).") from error


def is_data_frame(source: object) -> bool:
    """Whether it is pandas', or any that Arrow can take, such as Polars'."""
    return hasattr(source, "itertuples") or hasattr(source, "__arrow_c_stream__")


def frame_records(frame: Any, mapped: Mapped, report: Report) -> Records:
    if not hasattr(frame, "itertuples"):
        batches = pa.RecordBatchReader.from_stream(frame)
        return _records(batches.schema.names, _rows(batches), mapped, report, DATA_FRAME)
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return _records([*map(str, frame.columns)], rows, mapped, report, DATA_FRAME)


def _rows(batches: Iterable[pa.RecordBatch]) -> Iterator[Sequence[Any]]:
    for batch in batches:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _records(
    headings: list[str], rows: Iterable[Sequence[Any]], mapped: Mapped, report: Report, name: object
) -> Records:
    layout = find_layout(headings, mapped)
    if layout.lacking or layout.missing:
        raise InputError(f"{name}: {what_is_lacking(layout, mapped, 'column')}")
    report(f"{name}: {what_was_taken([layout])}.")
    for number, values in enumerate(rows, 1):
        if all(value is None for value in values):
            continue
        try:
            record = layout.record(values, {})
        except ValueError as error:
            raise InputError(f"{name}, row {number}: {error}") from error
        yield number, record
