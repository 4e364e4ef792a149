"""The `study` commands, which make the papers' tables and compare presets."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option, Typer

from spacy_bertentity.cli.downstream import TaskData, TaskSteps, prepare_trainer
from spacy_bertentity.cli.options import TAKES_OVERRIDES, Command, GpuId, Group, read_overrides
from spacy_bertentity.cli.tables import print_table
from spacy_bertentity.errors import InputError

if TYPE_CHECKING:
    from spacy_bertentity.papers.studies.results import Tables

app = Typer(
    help="Train several presets, and print their scores as tables.", cls=Group, no_args_is_help=True
)

_Corpus = Annotated[Path, Option(help="A converted corpus.")]
_Output = Annotated[Path, Option("--output", "-o", help="Where the runs and the tables go.")]
_Configs = Annotated[Path, Option(help="The folder of the presets.")]
_EncoderOption = Annotated[
    str, Option(help="A Hugging Face model or folder, in place of the presets'.")
]
_SearchEncoder = Annotated[str, Option(help="The same as --encoder, for a reranker's search.")]
_MaxSteps = Annotated[
    int,
    Option(
        min=0,
        help="Steps of each run, and the most of each stage of pre-training; 0 fits them to "
        "the corpus, or to the preset's epochs.",
    ),
]
_Sample = Annotated[int, Option(min=0, help="Score this many mentions of a split; 0 is all.")]
_Seed = Annotated[
    int, Option(min=0, help="The seed for the training, any sample and the intervals.")
]


class _AddedEntities(StrEnum):
    paper = "paper"
    none = "none"


class _WorldModels(StrEnum):
    each = "each"
    one = "one"


@app.command(context_settings=TAKES_OVERRIDES, cls=Command)
def bert_entity(
    context: Context,
    corpus: _Corpus,
    aida: Annotated[
        Path, Option(help="AIDA-YAGO2-dataset.tsv, which you supply, as its text is licensed.")
    ],
    output: _Output,
    added_entities: Annotated[
        _AddedEntities,
        Option(
            case_sensitive=False,
            help="paper adds AIDA's entities to Setting II's vocabulary, and none keeps them out.",
        ),
    ] = _AddedEntities.paper,
    configs: _Configs = Path("configs"),
    encoder: _EncoderOption = "",
    max_steps: _MaxSteps = 0,
    seed: _Seed = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Make Table 1 of the BERT+Entity paper.

    It trains four linkers on the corpus and five on AIDA, and writes their scores and vocabularies
    to bert-entity.json. Settings such as --vars.epochs 2 go to every run. A finished run is reused,
    even one that you made with torchrun, and an interrupted one goes on.
    """
    from spacy_bertentity.papers.studies.bert_entity import table_1
    from spacy_bertentity.papers.studies.runner import StudyRunner

    _check_outputs([path := output / "bert-entity.json"], corpus, aida)
    _begin(context)
    overrides = _overrides(context, seed, encoder=encoder)
    runner = StudyRunner(configs, output, corpus, overrides, max_steps, gpu_id)
    _report(context, table_1(runner, aida, added_entities == _AddedEntities.paper), path)


@app.command(cls=Command)
def downstream(
    context: Context,
    exported: Annotated[Path, Argument(exists=True, help="What `bertentity export` wrote.")],
    data: TaskData,
    output: _Output,
    encoder: Annotated[str, Option(help="What the linker started from, if not BERT-base.")] = "",
    max_steps: TaskSteps = 0,
    seed: _Seed = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Make Table 3 of the BERT+Entity paper, for the tasks that the data has.

    It trains each task with the plain encoder and with the linker's, and writes the scores to
    downstream.json. A finished task is reused, and an interrupted one starts again.
    """
    _begin(context)
    prepare_trainer(gpu_id)
    from spacy_bertentity.papers.studies.downstream import PLAIN_BERT, table_3

    encoders, runs = (encoder or PLAIN_BERT, str(exported)), output / "downstream"
    tables = table_3(*encoders, data, runs, gpu_id >= 0, max_steps=max_steps, seed=seed)
    _report(context, tables, output / "downstream.json")


@app.command(context_settings=TAKES_OVERRIDES, cls=Command)
def bi_mpr(
    context: Context,
    corpus: _Corpus,
    output: _Output,
    world_models: Annotated[
        _WorldModels,
        Option(case_sensitive=False, help="Train a model for each target world, or one for all."),
    ] = _WorldModels.each,
    configs: _Configs = Path("configs"),
    encoder: _EncoderOption = "",
    search_encoder: _SearchEncoder = "",
    max_steps: _MaxSteps = 0,
    sample: _Sample = 0,
    seed: _Seed = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Make the Bi-MPR paper's tables, and plot accuracy against inference time.

    It trains Table 2's six systems for each dev and test world, and four more lengths for each dev
    world. On Zeshel that is 64 runs, each with two copies of its KB, or 10 with --world-models one.
    It writes bi-mpr.json and bi-mpr.svg.

    Settings such as --training.batcher.size 20 go to every run. A finished run is reused, and an
    interrupted one goes on.
    """
    from spacy_bertentity.papers.studies.bi_mpr import bi_mpr_tables, plot_lengths
    from spacy_bertentity.papers.studies.runner import StudyRunner
    from spacy_bertentity.pipeline.assess import EvaluationSample

    path, plot = output / "bi-mpr.json", output / "bi-mpr.svg"
    _check_outputs([path, plot], corpus)
    _begin(context)
    overrides = _overrides(context, seed, encoder=encoder, search_encoder=search_encoder)
    runner = StudyRunner(configs, output, corpus, overrides, max_steps, gpu_id)
    tables = bi_mpr_tables(
        runner, EvaluationSample(sample, seed), together=world_models == _WorldModels.one
    )
    _report(context, tables, path)
    plot.write_text(plot_lengths(tables), "utf-8")
    print(f"The plot is in {plot}")


@app.command(context_settings=TAKES_OVERRIDES, cls=Command)
def compare(
    context: Context,
    presets: Annotated[
        list[str],
        Argument(
            help="Presets of one component, by their names within --configs, such as: cpu "
            "ablations/frozen"
        ),
    ],
    corpus: _Corpus,
    output: _Output,
    name: Annotated[str, Option(help="The tables are written to NAME.json.")] = "compare",
    configs: _Configs = Path("configs"),
    encoder: _EncoderOption = "",
    search_encoder: _SearchEncoder = "",
    max_steps: _MaxSteps = 0,
    sample: _Sample = 0,
    seed: _Seed = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Train presets, and compare each with the first.

    Each run's last model is scored on dev and test, with 95% intervals for its scores and their
    changes. Settings such as --training.batcher.size 20, after the names, go to every run. A
    finished run is reused, and an interrupted one goes on.
    """
    from spacy_bertentity.papers.studies.ablation import compare
    from spacy_bertentity.papers.studies.runner import StudyRunner
    from spacy_bertentity.pipeline.assess import EvaluationSample

    # The argument also swallows any overrides, which come after the names.
    count = next((n for n, word in enumerate(presets) if word.startswith("--")), len(presets))
    context.args, context.params["presets"] = presets[count:], presets[:count]
    _check_outputs([path := output / f"{name}.json"], corpus, encoder, search_encoder)
    _begin(context)
    overrides = _overrides(context, seed, encoder=encoder, search_encoder=search_encoder)
    runner = StudyRunner(configs, output, corpus, overrides, max_steps, gpu_id)
    _report(context, compare(runner, presets[:count], EvaluationSample(sample, seed)), path)


@app.command(cls=Command)
def check_tasks(data: TaskData) -> None:
    """Fetch or find the downstream tasks' files, before the linker is trained for them."""
    prepare_trainer(gpu_id=-1)
    from spacy_bertentity.papers.downstream.data import tasks_in

    print_table(
        ["Task", "Data"], [[task.name, str(folder)] for task, folder in tasks_in(data).items()]
    )


def _overrides(context: Context, seed: int, **variables: str) -> dict[str, Any]:
    return {"system.seed": seed, **read_overrides(context, **variables)}


def _options(context: Context) -> dict[str, Any]:
    given = context.params | {"settings": context.args}
    texts = {
        name: " ".join(x) if isinstance(x, list | tuple) else str(x) for name, x in given.items()
    }
    return {name: text for name, text in sorted(texts.items()) if text}


def _check_outputs(outputs: list[Path], *inputs: Path | str) -> None:
    from spacy_bertentity.storage.guards import refuse_overwriting

    for output in outputs:
        refuse_overwriting(output, *inputs)


def _begin(context: Context) -> None:
    """Print what is studied, as a misspelt variable silently leaves the bundled data in use."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("A study is one process. Use torchrun for its runs, with `train`.")
    print_table(["Option", ""], _options(context).items())


def _report(context: Context, tables: "Tables", path: Path) -> None:
    from spacy_bertentity.papers.studies.results import shown, write_tables

    write_tables(tables, _options(context), path)
    for title, rows in tables.items():
        print(f"\n{title}")
        print_table(*shown(rows))
    print(f"The tables are in {path}")
