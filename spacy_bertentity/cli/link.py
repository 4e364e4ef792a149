import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import GpuId, RayAddress
from spacy_bertentity.errors import InputError

_STANDARD = Path("-")


class Input(StrEnum):
    auto = "auto"
    jsonl = "jsonl"
    json = "json"
    csv = "csv"
    parquet = "parquet"
    lines = "lines"
    whole = "whole"


class OutputFormat(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    tsv = "tsv"
    table = "table"
    html = "html"


_SUFFIXES = {
    ".html": OutputFormat.html,
    ".htm": OutputFormat.html,
    ".csv": OutputFormat.csv,
    ".tsv": OutputFormat.tsv,
}


def link(
    pipeline: Annotated[str, Argument(help="A pipeline's folder or package name.")],
    files: Annotated[
        list[Path] | None,
        Argument(help="Text, JSON, CSV or Parquet files. Without any, or for -, stdin."),
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", dir_okay=False, help="The file to write, or - for stdout.")
    ] = _STANDARD,
    output_format: Annotated[
        OutputFormat | None,
        Option(
            "--format",
            "-f",
            case_sensitive=False,
            help="Without it: the output's suffix, table in a terminal, else jsonl.",
        ),
    ] = None,
    kind: Annotated[
        Input,
        Option(
            "--input",
            case_sensitive=False,
            help="A text is a record, a row, a line or a whole file. auto tells all but the last.",
        ),
    ] = Input.auto,
    field: Annotated[str, Option(help="The field or column that has the text.")] = "text",
    output_field: Annotated[str, Option(help="The field to add to each record.")] = "ents",
    given: Annotated[
        bool, Option("--given", help='Link each record\'s "spans", and detect no others.')
    ] = False,
    batch_size: Annotated[int, Option(min=1, help="Texts to link at once.")] = 64,
    gpu_id: GpuId = -1,
    workers: Annotated[
        int, Option(min=0, help="Processes, which share out the cores; 0 is one a core.")
    ] = 1,
    ray: RayAddress = "",
    keep: Annotated[
        list[str] | None,
        Option(metavar="FIELD", help="A record's field to repeat in CSV rows. Repeat it for each."),
    ] = None,
    entity_field: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD",
            help="The entity's description, type, aliases, count, or a column of your own, to add. "
            "Repeat it for each.",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        Option(min=0, max=1, help="The least score of a link, in place of the pipeline's."),
    ] = None,
) -> None:
    """Link texts, to JSONL, CSV, a table or a displaCy page."""
    if output.suffix.lower() in (".parquet", ".xlsx", ".zip"):
        raise InputError(f"No {output.suffix} file can be written. Name a .csv or .jsonl file.")
    paths, chosen = files or [_STANDARD], output_format or _usual_format(output)
    if entity_field and chosen in (OutputFormat.table, OutputFormat.html):
        raise InputError("--entity-field is for --format jsonl, csv or tsv.")
    if keep and chosen not in (OutputFormat.csv, OutputFormat.tsv):
        raise InputError("--keep is for --format csv or tsv. JSONL keeps every field.")
    for path in set(paths) - {_STANDARD}:
        if not path.exists() or path.is_dir():
            raise InputError(f"{path} is not a file.")

    from spacy_bertentity.corpora.workers import available_cores
    from spacy_bertentity.pipeline.linking.chunks import LinkSettings
    from spacy_bertentity.pipeline.linking.run import LinkRun
    from spacy_bertentity.readers.texts import TextFormat

    texts = TextFormat(
        kind.value, field, given, output_field if chosen == OutputFormat.jsonl else ""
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


def _usual_format(output: Path) -> OutputFormat:
    from spacy_bertentity.readers.files import content_suffix

    if (suffix := content_suffix(output)) in _SUFFIXES:
        return _SUFFIXES[suffix]
    return OutputFormat.table if output == _STANDARD and sys.stdout.isatty() else OutputFormat.jsonl
