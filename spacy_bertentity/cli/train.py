import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from spacy_bertentity.errors import InputError


def train(
    context: Context,
    config: Annotated[Path, Argument(help="A spaCy training config, such as configs/cpu.cfg.")],
    output: Annotated[Path, Option("--output", "-o", help="Where model-best and -last go.")],
    gpu_id: Annotated[int, Option("--gpu-id", "-g", help="A GPU's number, or -1.")] = -1,
    max_steps: Annotated[
        int | None, Option(min=0, help="Steps to train; 0 fits them to the corpus.")
    ] = None,
    encoder: Annotated[
        str, Option(help="A Hugging Face model or folder, in place of the config's.")
    ] = "",
    search_encoder: Annotated[str, Option(help="The same, for a reranker's search.")] = "",
    skip_finished: Annotated[
        bool, Option("--skip-finished", help="Do nothing if the output has this very run.")
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Delete another run in the output, and not move it aside.")
    ] = False,
    checkpoint_minutes: Annotated[
        float, Option(min=0, help="The longest time between saves, which a rerun goes on from.")
    ] = 10,
    verbose: Annotated[bool, Option("--verbose", help="Log details of the run.")] = False,
) -> None:
    """Train from a config. Options such as --paths.corpus DIR override its settings."""
    from spacy.cli._util import parse_config_overrides

    from spacy_bertentity.training.run import run_training

    for option in context.args:
        if option.startswith("--") and "." not in option.partition("=")[0]:
            raise InputError(f"{option} is neither an option nor a setting such as --paths.corpus.")
    if verbose:
        logging.getLogger("spacy").setLevel(logging.DEBUG)
    overrides = parse_config_overrides(context.args)
    models = {"vars.encoder": encoder, "vars.search_encoder": search_encoder}
    overrides |= {setting: name for setting, name in models.items() if name}
    run_training(
        config,
        output,
        overrides,
        gpu_id=gpu_id,
        max_steps=max_steps,
        skip_finished=skip_finished,
        overwrite=overwrite,
        checkpoint_minutes=checkpoint_minutes,
    )
