"""The `bertentity` command. Commands import their work late, so that `--help` is quick."""

import logging
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Annotated, Any

import typer
from safetensors import SafetensorError

from spacy_bertentity.cli import (
    assemble,
    convert,
    download,
    downstream,
    evaluate,
    explain,
    finetune,
    fit,
    link,
    pretrain,
    project,
    study,
    suggest,
    train,
    tune,
    verify,
)
from spacy_bertentity.cli.options import TAKES_OVERRIDES, Command, Group
from spacy_bertentity.errors import InputError

app = typer.Typer(
    help="Link texts to the entities of a catalogue or a wiki, with spaCy.",
    cls=Group,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},  # which every command inherits
)


def _add(task: str | None, *commands: Callable[..., None], **settings: Any) -> None:
    """Register commands under a heading of the help."""
    for command in commands:
        app.command(cls=Command, rich_help_panel=task, **settings)(command)


_WIKI, _PAPERS = "Train on a wiki or notes", "Run the papers' experiments"
_add("Link to a catalogue", project.init, fit.fit, link.link, explain.explain)
_add(
    "Score, and improve with labels",
    evaluate.evaluate,
    suggest.suggest,
    finetune.finetune,
    tune.tune,
)
_add(_WIKI, download.download)
app.add_typer(convert.app, name="convert", rich_help_panel=_WIKI)
_add(_WIKI, train.train, context_settings=TAKES_OVERRIDES)
_add(_WIKI, train.config, pretrain.pretrain, assemble.assemble)
_add("Deploy", verify.verify)
_add(_PAPERS, downstream.export, downstream.downstream)
app.add_typer(study.app, name="study", rich_help_panel=_PAPERS)
_add(None, project.branch, hidden=True, context_settings={"allow_extra_args": True})
_add(None, train.train_download, hidden=True, context_settings=TAKES_OVERRIDES)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"bertentity {version('spacy-bertentity')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    """Declares the options that come before a command."""


def main() -> None:
    """Run the command line, and report bad input or a dead worker without a traceback."""
    logging.basicConfig(format="%(message)s")
    try:
        app()
    except (InputError, OSError, SafetensorError) as error:
        sys.exit(f"Error: {error}")
    except BrokenExecutor:
        sys.exit(
            "Error: a worker process died, perhaps for lack of memory. "
            "Run the command again to go on, with fewer --workers if it dies again."
        )
