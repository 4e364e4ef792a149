"""The `link` command."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import GpuId, RayAddress
from spacy_bertentity.errors import InputError

_STANDARD = Path("-")


class _InputFormat(StrEnum):
    auto = "auto"
    jsonl = "jsonl"
    json = "json"
    csv = "csv"
    parquet = "parquet"
    lines = "lines"
    whole = "whole"


class _OutputFormat(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    tsv = "tsv"
    table = "table"
    html = "html"


_SUFFIXES = {
    ".html": _OutputFormat.html,
    ".htm": _OutputFormat.html,
    ".csv": _OutputFormat.csv,
    ".tsv": _OutputFormat.tsv,
}


def link(
    pipeline: Annotated[str, Argument(help="A pipeline's folder or package name.")],
    files: Annotated[
        list[Path] | None,
        Argument(
            help="Text, JSON, JSONL, CSV or Parquet files, which may be .gz, .bz2, .xz or a .zip "
            "of one file. Without any, or for -, stdin."
        ),
    ] = None,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            dir_okay=False,
            help="The file to write, or - for stdout. It is compressed if it ends in .gz, .bz2 "
            "or .xz. With --format jsonl, it may be an input that is not CSV or Parquet.",
        ),
    ] = _STANDARD,
    output_format: Annotated[
        _OutputFormat | None,
        Option(
            "--format",
            "-f",
            metavar="FORMAT",
            case_sensitive=False,
            help="jsonl has each record with its mentions added. csv, tsv and table have a row "
            "for each mention, and html is a displaCy page. The default follows the "
            "output's suffix, and is otherwise table in a terminal, or else jsonl.",
        ),
    ] = None,
    kind: Annotated[
        _InputFormat,
        Option(
            "--input",
            metavar="KIND",
            case_sensitive=False,
            help="What a text is: a record (jsonl), an array's item (json), a row (csv, "
            "parquet), a line that is not blank (lines) or a file (whole). auto tells all "
            "but the last, from a file's suffix and start.",
        ),
    ] = _InputFormat.auto,
    field: Annotated[str, Option(help="The field or column that has the text.")] = "text",
    output_field: Annotated[
        str,
        Option(
            help="The field that gets the mentions in JSONL. A record must not have it already."
        ),
    ] = "ents",
    given: Annotated[
        bool,
        Option(
            "--given",
            help='Link the "spans" of each JSON or Parquet record, which have a start and an end '
            "in characters, and detect no other mentions.",
        ),
    ] = False,
    batch_size: Annotated[int, Option(min=1, help="How many texts are linked at once.")] = 64,
    gpu_id: GpuId = -1,
    workers: Annotated[
        int, Option(min=0, help="How many processes share out the cores; 0 is one a core.")
    ] = 1,
    ray: RayAddress = "",
    keep: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD",
            help="A record's field to repeat in each CSV or TSV row. Repeat it for each.",
        ),
    ] = None,
    entity_field: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD",
            help="The entity's description, type, aliases, count, or a column of your catalogue, "
            'to add to each mention: under "entity" in JSONL, and as entity_FIELD in CSV. '
            "Repeat it for each.",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            help="The least score of a link, in place of the pipeline's thresholds for detected "
            "and for given mentions.",
        ),
    ] = None,
) -> None:
    """Link texts, to JSONL, CSV, a table or a displaCy page.

    The texts are streamed, and an output file appears only when it is whole. After a stop, run the
    same command to go on. A bad record stops the run with its file and line, and mending it loses
    no earlier work.

    A text of more than 1,000,000 characters is marked as not linked. The others are linked, and the
    command then ends with status 1.
    """
    if output.suffix.lower() in (".parquet", ".xlsx", ".zip"):
        raise InputError(f"No {output.suffix} file can be written. Name a .csv or .jsonl file.")
    paths, chosen = files or [_STANDARD], output_format or _usual_format(output)
    if entity_field and chosen in (_OutputFormat.table, _OutputFormat.html):
        raise InputError("--entity-field is for --format jsonl, csv or tsv.")
    if keep and chosen not in (_OutputFormat.csv, _OutputFormat.tsv):
        raise InputError("--keep is for --format csv or tsv. JSONL keeps every field.")
    for path in set(paths) - {_STANDARD}:
        if not path.exists() or path.is_dir():
            raise InputError(f"{path} is not a file.")

    from spacy_bertentity.corpora.workers import available_cores
    from spacy_bertentity.pipeline.linking.chunks import LinkSettings
    from spacy_bertentity.pipeline.linking.run import LinkRun
    from spacy_bertentity.readers.texts import TextFormat

    texts = TextFormat(
        kind.value, field, given, output_field if chosen == _OutputFormat.jsonl else ""
    )
    is_terminal = output == _STANDARD and sys.stdout.isatty()
    settings = LinkSettings(
        pipeline,
        texts,
        chosen.value,
        output_field,
        gpu_id,
        is_terminal=is_terminal,
        kept=tuple(keep or ()),
        entity_fields=tuple(dict.fromkeys(entity_field or ())),
        threshold=threshold,
    )
    LinkRun(settings, batch_size, workers or available_cores(), ray).link(paths, output)


def _usual_format(output: Path) -> _OutputFormat:
    from spacy_bertentity.readers.files import content_suffix

    if (suffix := content_suffix(output)) in _SUFFIXES:
        return _SUFFIXES[suffix]
    return (
        _OutputFormat.table if output == _STANDARD and sys.stdout.isatty() else _OutputFormat.jsonl
    )
