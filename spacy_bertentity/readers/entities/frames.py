"""Entities from tables with typed columns: Parquet files and data frames."""

from typing import Any

import numpy as np
import pyarrow as pa

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.delimited import ROWS_SAMPLED
from spacy_bertentity.readers.entities.layout import (
    Mapped,
    describe_lack,
    describe_layouts,
    find_layout,
)
from spacy_bertentity.readers.entities.records import TEXT, Column, Fields, objects
from spacy_bertentity.readers.entities.source_file import Report, SourceFile


def read_parquet(file: SourceFile) -> Fields:
    """Read the columns of a Parquet file, by field."""
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(file.content).read(use_threads=False)
        return frame_fields(table, file.columns, file.report, file.path)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.path} is damaged, or is no Parquet file ({error}).") from error


def is_data_frame(source: object) -> bool:
    """Whether a source is a data frame of pandas, or any that Arrow takes, such as Polars'."""
    return hasattr(source, "itertuples") or hasattr(source, "__arrow_c_stream__")


def frame_fields(frame: Any, mapped: Mapped, report: Report, name: object) -> Fields:
    """Return a data frame's columns by entity field, such as "id", without its empty rows.

    Args:
        frame: A frame of pandas, whose named index counts as a column, or any that Arrow takes.
        mapped: The headings that the user chose for each field.
        report: Is told which columns were taken.
        name: Stands for the frame in messages.
    """
    if hasattr(frame, "itertuples"):
        if levels := [level for level in frame.index.names if level and level not in frame.columns]:
            frame = frame.reset_index(levels)
        headings, is_filled = [*map(str, frame.columns)], frame.notna().any(axis=1)
        columns = [objects(x.astype(object).where(x.notna(), None)) for _, x in frame.items()]
    else:
        table = pa.RecordBatchReader.from_stream(frame).read_all()
        headings, columns = table.column_names, [*map(_column, table.columns)]
        is_filled = np.any([np.asarray(column.is_valid()) for column in table.columns], axis=0)
    sample = [*zip(*(column[:ROWS_SAMPLED].tolist() for column in columns), strict=True)]
    layout = find_layout(headings, mapped, sample)
    if layout.lacking or layout.missing:
        raise InputError(f"{name}: {describe_lack(layout, mapped, 'column')}")
    report(f"{name}: {describe_layouts([layout])}.")
    fields = Fields(
        layout.record(columns), name, "row", lambda row: row + 1, None, layout.if_repeated
    )
    return fields.only(is_filled)


def _column(column: pa.ChunkedArray) -> Column:
    is_text = column.type in (pa.string(), TEXT, pa.string_view())
    return column.cast(TEXT).combine_chunks() if is_text else objects(column.to_pylist())
