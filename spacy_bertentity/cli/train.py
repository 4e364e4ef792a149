"""The `train` and `config` commands."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from spacy_bertentity.cli.options import GpuId, read_overrides

_DEFAULT_NAME = "demo"


def train(
    context: Context,
    config: Annotated[Path, Argument(help="A spaCy training config, such as configs/cpu.cfg.")],
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            help="The folder for model-best and model-last, each of which is a pipeline. Another "
            "run in it is moved to earlier-N.",
        ),
    ],
    gpu_id: GpuId = -1,
    max_steps: Annotated[
        int | None,
        Option(
            min=0,
            help="Steps to train; 0 fits them to the corpus, or to vars.epochs. The warm-up and "
            "the frozen steps shrink with a short run. Without it, the config's.",
        ),
    ] = None,
    encoder: Annotated[
        str, Option(help="A Hugging Face model or folder, in place of the config's.")
    ] = "",
    search_encoder: Annotated[
        str, Option(help="The same as --encoder, for a reranker's search.")
    ] = "",
    head: Annotated[
        str, Option(help="A linker's head, gated or paper, in place of the config's.")
    ] = "",
    reader: Annotated[
        str, Option(help="A reranker's reader, baseline, uni or bi, in place of the config's.")
    ] = "",
    vocab_size: Annotated[
        str,
        Option(
            metavar="N",
            help="How many of the most linked entities get learnt rows in a linker, in place of "
            "the config's; 0 is all.",
        ),
    ] = "",
    or_base: Annotated[
        bool,
        Option(
            "--or-base",
            help="If only the other component has this preset, train with the cpu or gpu preset "
            "that it extends.",
        ),
    ] = False,
    skip_finished: Annotated[
        bool,
        Option(
            "--skip-finished",
            help="Do nothing if the output has a finished run of the same settings and inputs.",
        ),
    ] = False,
    overwrite: Annotated[
        bool,
        Option(
            "--overwrite",
            help="Delete another run in the output, rather than move it aside. Files of your own "
            "are kept.",
        ),
    ] = False,
    checkpoint_minutes: Annotated[
        float,
        Option(min=0, help="The longest time between checkpoints. Each evaluation saves one too."),
    ] = 10,
    verbose: Annotated[
        bool,
        Option(
            "--verbose",
            help="Log details, such as how many mentions were widened to a token's edges.",
        ),
    ] = False,
    workers: Annotated[
        int | None,
        Option(
            min=0,
            help="Processes that prepare batches, which changes no result. The default is one "
            "for each core but one with a GPU, and none without.",
        ),
    ] = None,
) -> None:
    """Train a linker or a reranker from a config.

    Options such as --paths.corpus DIR override its settings. Unlike `spacy train`, it reads presets
    that extend others, takes the language from the corpus, and can fit the steps to it. After a
    stop, run the same command to go on. It starts afresh if the config or a file that it names has
    changed.

    For several GPUs or machines, run it with `torchrun -m spacy_bertentity train`, with the corpus
    and the output on a shared disk. A machine's ranks count their GPUs from --gpu-id. They share
    out each batch, so raise --training.batcher.size to enlarge it.
    """
    from spacy_bertentity.training.presets import preset_or_base
    from spacy_bertentity.training.run import run_training

    if verbose:
        logging.getLogger("spacy").setLevel(logging.DEBUG)
    size = int(vocab_size) if vocab_size.isdecimal() else vocab_size
    overrides = read_overrides(
        context,
        encoder=encoder,
        search_encoder=search_encoder,
        head=head,
        reader=reader,
        vocab_size=size,
    )
    if or_base and (base := preset_or_base(config)) != config:
        print(f"There is no {config}, so this component trains with {base}.")
        config = base
    if overwrite:  # without it, an earlier run is moved aside and nothing is lost
        _refuse_deleting_inputs(config, output, overrides)
    run_training(
        config,
        output,
        overrides,
        gpu_id=gpu_id,
        max_steps=max_steps,
        skip_finished=skip_finished,
        overwrite=overwrite,
        checkpoint_minutes=checkpoint_minutes,
        workers=workers,
    )


def _refuse_deleting_inputs(config: Path, output: Path, overrides: dict[str, Any]) -> None:
    from spacy.cli._util import show_validation_error

    from spacy_bertentity.storage.guards import refuse_overwriting
    from spacy_bertentity.training.presets import Preset

    with show_validation_error(config, hint_fill=False):
        settings = Preset.read(config).config(overrides).interpolate()
    # Any setting may name a file, and only one within the run's folder can be deleted.
    inputs = [
        name
        for name in (str(config), *_strings(settings))
        if output.resolve() in Path(os.path.realpath(name)).parents
    ]
    refuse_overwriting(output, *inputs, entries=("model-best", "model-last"))


def _strings(setting: Any) -> Iterator[str]:
    if isinstance(setting, str):
        yield setting
    elif isinstance(setting, dict | list):
        for part in setting.values() if isinstance(setting, dict) else setting:
            yield from _strings(part)


def config(
    preset: Annotated[Path, Argument(help="A preset, such as configs/setting-1.cfg.")],
) -> None:
    """Print a preset as the plain config that `spacy train` takes.

    It has all that the preset extends. `spacy train` neither pre-trains nor counts epochs, so with
    a paper's linker, set eval_frequency and frozen_steps along with max_steps. Pass --nlp.lang for
    a corpus that is not English.
    """
    from spacy_bertentity.training.presets import Preset

    print(Preset.read(preset).config().to_str())


def train_download(
    context: Context, folder: Annotated[Path, Argument(help="A wiki that was downloaded.")]
) -> None:
    """Run the project's `train` on a download, with the `--vars.x` that follow.

    The run is named after the folder, unless it has a name. project.yml can say neither.
    """
    from weasel.cli.run import project_run
    from weasel.util import parse_config_overrides

    overrides = parse_config_overrides(context.args) | {"vars.dump": folder.as_posix()}
    if overrides.get("vars.name", "") in ("", _DEFAULT_NAME):
        overrides["vars.name"] = folder.name
    project_run(Path.cwd(), "train", overrides=overrides)
