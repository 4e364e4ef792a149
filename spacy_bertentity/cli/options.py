"""Options that several commands have."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option
from typer.core import TyperCommand, TyperGroup

from spacy_bertentity.errors import InputError

TAKES_OVERRIDES = {"allow_extra_args": True, "ignore_unknown_options": True}

RayAddress = Annotated[
    str, Option(metavar="ADDRESS", help="A Ray cluster to work on, whose machines share the files.")
]
GpuId = Annotated[int, Option("--gpu-id", "-g", help="A GPU's number, or -1.")]
PipelineOutput = Annotated[
    Path, Option("--output", "-o", file_okay=False, help="The pipeline folder to write.")
]
ENTITY_FILES = "CSV, Excel, Parquet, JSON, a vocabulary such as OBO or SKOS, or a spaCy KB"
ANNOTATION_FILES = (
    "JSONL, PubTator, BioC, brat, Label Studio, doccano, AIDA, .spacy, or answers to suggest"
)

ColumnsOption = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="FIELD=HEADING",
        help="The entity file's heading for a field, as in id=Symbol. Repeat it for each.",
    ),
]
Sources = Annotated[
    list[str] | None,
    Option(
        "--source", metavar="SAB", help="A vocabulary to take from UMLS, such as MSH. Repeat it."
    ),
]


class Command(TyperCommand):
    """A command whose help shows no type beside a flag, as a flag takes no value."""

    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class Group(TyperGroup):
    """A group of commands whose help shows no type beside a flag."""

    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


def read_columns(values: list[str] | None) -> dict[str, str | list[str]]:
    """The `columns` of `read_entries`, from each --column. Only aliases may be given again."""
    headings: dict[str, list[str]] = {}
    for value in values or []:
        field, equals, heading = (part.strip() for part in value.partition("="))
        if not field or not equals:
            raise InputError(f"--column takes FIELD=HEADING, such as id=Symbol; not {value!r}.")
        headings.setdefault(field.lower(), []).extend([heading] if heading else [])
    return {field: own[0] if len(own) == 1 else own for field, own in headings.items()}


def read_overrides(context: Context, **variables: Any) -> dict[str, Any]:
    """Settings such as --paths.corpus, and those of the config's `[vars]` that are not empty."""
    from spacy.cli._util import parse_config_overrides

    for option in context.args:
        if option.startswith("--") and "." not in option.partition("=")[0]:
            raise InputError(f"{option} is neither an option nor a setting such as --paths.corpus.")
    given = {f"vars.{name}": value for name, value in variables.items() if value != ""}
    return parse_config_overrides(context.args) | given
