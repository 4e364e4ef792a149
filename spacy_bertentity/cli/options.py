"""Options that several commands have."""

from typing import Annotated

from typer import Option

RayAddress = Annotated[
    str, Option(metavar="ADDRESS", help="A Ray cluster to work on, whose machines share the files.")
]
