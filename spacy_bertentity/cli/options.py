"""Options that several commands have."""

from inspect import cleandoc
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option
from typer.core import TyperCommand, TyperGroup

from spacy_bertentity.errors import InputError

TAKES_OVERRIDES = {"allow_extra_args": True, "ignore_unknown_options": True}

RayAddress = Annotated[
    str,
    Option(
        metavar="ADDRESS",
        help="A Ray cluster to work on, as HEAD:6379. It needs the ray extra. Run the "
        "command on one of its machines, which must all see the files at the same "
        "paths. Ray has no authentication by default, so keep it on a trusted network.",
    ),
]
GpuId = Annotated[
    int, Option("--gpu-id", "-g", help="The number of the GPU to use, or -1 for the CPU.")
]
PipelineOutput = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        file_okay=False,
        help="The pipeline folder to write. An earlier pipeline is moved to OUTPUT.earlier-N.",
    ),
]
TEXT_FILES = "one a line, or JSON, JSONL, CSV or Parquet"
ENTITY_FILES = "CSV, Excel, Parquet, JSON, a vocabulary such as OBO or SKOS, or a spaCy KB"
ANNOTATION_FILES = (
    "JSONL, PubTator, BioC, brat, Label Studio, doccano, AIDA, .spacy, or answers to suggest"
)

ColumnsOption = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="FIELD=HEADING",
        help="The entity file's heading for a field, as in id=Symbol. Repeat it for each field.",
    ),
]
Sources = Annotated[
    list[str] | None,
    Option(
        "--source",
        metavar="SAB",
        help="A vocabulary to take from UMLS's MRCONSO.RRF, such as MSH. Repeat it for each.",
    ),
]


class Command(TyperCommand):
    """A command whose help fills the terminal's width, and shows no type beside a flag."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        # Typer would keep a docstring's line breaks, and wrap each line again.
        paragraphs = cleandoc(self.help or "").split("\n\n")
        self.help = "\n\n".join(paragraph.replace("\n", " ") for paragraph in paragraphs)

    def get_params(self, ctx: Any) -> list[Any]:
        """Return the command's parameters in Click's `ctx`, with no metavar for flags."""
        return _with_bare_flags(super().get_params(ctx))


class Group(TyperGroup):
    """A group of commands whose help shows no type beside a flag."""

    def get_params(self, ctx: Any) -> list[Any]:
        """Return the group's parameters in Click's `ctx`, with no metavar for flags."""
        return _with_bare_flags(super().get_params(ctx))


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
        elif getattr(parameter, "multiple", False) and parameter.metavar is None:
            parameter.metavar = parameter.name.upper()
    return parameters


def read_columns(values: list[str] | None) -> dict[str, str | list[str]]:
    """Turn the values of --column, each FIELD=HEADING, into each field's heading or headings."""
    headings: dict[str, list[str]] = {}
    for value in values or []:
        field, equals, heading = (part.strip() for part in value.partition("="))
        if not field or not equals:
            raise InputError(f"--column takes FIELD=HEADING, such as id=Symbol; not {value!r}.")
        headings.setdefault(field.lower(), []).extend([heading] if heading else [])
    return {field: x[0] if len(x) == 1 else x for field, x in headings.items()}


def read_overrides(context: Context, **variables: Any) -> dict[str, Any]:
    """Return config overrides: the context's extra arguments, as --paths.corpus, and `variables`.

    Those go to the config's `[vars]`, unless they are empty.
    """
    from spacy.cli._util import parse_config_overrides

    for option in context.args:
        if option.startswith("--") and "." not in option.partition("=")[0]:
            raise InputError(f"{option} is neither an option nor a setting such as --paths.corpus.")
    given = {f"vars.{name}": value for name, value in variables.items() if value != ""}
    return parse_config_overrides(context.args) | given
