"""Entities in CSV and TSV."""

from spacy_bertentity.readers.delimited import DelimitedText
from spacy_bertentity.readers.entities.header import find_header
from spacy_bertentity.readers.entities.source_file import Records, SourceFile
from spacy_bertentity.readers.entities.table import Table


def read_delimited(file: SourceFile) -> Records:
    """The separator is the one that shows a header, or else the one that parts the rows best."""
    text = DelimitedText(file.content, file.path)
    headers = [
        (header, separator)
        for separator, sample in text.samples.items()
        if (header := find_header(sample, file.columns)) and len(header[1]) > 1
    ]
    separator = min(headers)[1] if headers else text.likeliest_separator
    table = Table(str(file.path), text.samples[separator], text.rows(separator), separator)
    return table.records(file.columns, file.report)
