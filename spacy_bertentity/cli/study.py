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

Corpus = Annotated[Path, Option(help="A converted corpus.")]
Output = Annotated[Path, Option("--output", "-o", help="Where the runs and the tables go.")]
Configs = Annotated[Path, Option(help="The folder of the presets.")]
EncoderOption = Annotated[
    str, Option(help="A Hugging Face model or folder, in place of the presets'.")
]
MaxSteps = Annotated[int, Option(min=0, help="Of each run; 0 fits them to the corpus.")]
Sample = Annotated[int, Option(min=0, help="Score this many mentions of a split; 0 is all.")]
Seed = Annotated[int, Option(min=0, help="Of the training and of any sample.")]


class Added(StrEnum):
    paper = "paper"
    none = "none"


class Models(StrEnum):
    each = "each"
    one = "one"


@app.command(context_settings=TAKES_OVERRIDES, cls=Command)
def bert_entity(
    context: Context,
    corpus: Corpus,
    aida: Annotated[Path, Option(help="AIDA-YAGO2-dataset.tsv.")],
    output: Output,
    added_entities: Annotated[
        Added, Option(case_sensitive=False, help="Whether AIDA's join a vocabulary.")
    ] = Added.paper,
    configs: Configs = Path("configs"),
    encoder: EncoderOption = "",
    max_steps: MaxSteps = 0,
    seed: Seed = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Table 1 of the BERT+Entity paper. Options such as --vars.epochs 2 go to every run."""
    from spacy_bertentity.papers.studies.bert_entity import table_1
    from spacy_bertentity.papers.studies.lab import Lab

    _check_outputs([path := output / "bert-entity.json"], corpus, aida)
    _begin(context)
    overrides = _overrides(context, seed, encoder=encoder)
    lab = Lab(configs, output, corpus, overrides, max_steps, gpu_id)
    _report(context, table_1(lab, aida, added_entities == Added.paper), path)


@app.command(cls=Command)
def downstream(
    context: Context,
    exported: Annotated[Path, Argument(exists=True, help="What `bertentity export` wrote.")],
    data: TaskData,
    output: Output,
    encoder: Annotated[str, Option(help="What the linker started from, if not BERT-base.")] = "",
    max_steps: TaskSteps = 0,
    seed: Seed = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Table 3 of the BERT+Entity paper, for the tasks that the data has."""
    _begin(context)
    prepare_trainer(gpu_id)
    from spacy_bertentity.papers.studies.downstream import PLAIN_BERT, table_3

    encoders, runs = (encoder or PLAIN_BERT, str(exported)), output / "downstream"
    tables = table_3(*encoders, data, runs, gpu_id >= 0, max_steps=max_steps, seed=seed)
    _report(context, tables, output / "downstream.json")


@app.command(context_settings=TAKES_OVERRIDES, cls=Command)
def bi_mpr(
    context: Context,
    corpus: Corpus,
    output: Output,
    world_models: Annotated[
        Models, Option(case_sensitive=False, help="A model for each target world, or one for all.")
    ] = Models.each,
    configs: Configs = Path("configs"),
    encoder: EncoderOption = "",
    search_encoder: EncoderOption = "",
    max_steps: MaxSteps = 0,
    sample: Sample = 0,
    seed: Seed = 0,
    gpu_id: GpuId = -1,
) -> None:
    """The Bi-MPR paper's tables, and a plot of accuracy against inference time."""
    from spacy_bertentity.papers.studies.bi_mpr import bi_mpr_tables, plot_lengths
    from spacy_bertentity.papers.studies.lab import Lab
    from spacy_bertentity.pipeline.assess import EvaluationSample

    path, plot = output / "bi-mpr.json", output / "bi-mpr.svg"
    _check_outputs([path, plot], corpus)
    _begin(context)
    overrides = _overrides(context, seed, encoder=encoder, search_encoder=search_encoder)
    lab = Lab(configs, output, corpus, overrides, max_steps, gpu_id)
    tables = bi_mpr_tables(lab, EvaluationSample(sample, seed), together=world_models == Models.one)
    _report(context, tables, path)
    plot.write_text(plot_lengths(tables), "utf-8")
    print(f"The plot is in {plot}")


@app.command(context_settings=TAKES_OVERRIDES, cls=Command)
def compare(
    context: Context,
    presets: Annotated[list[str], Argument(help="Such as: cpu ablations/frozen")],
    corpus: Corpus,
    output: Output,
    name: Annotated[str, Option(help="Of the tables' file.")] = "compare",
    configs: Configs = Path("configs"),
    encoder: EncoderOption = "",
    search_encoder: EncoderOption = "",
    max_steps: MaxSteps = 0,
    sample: Sample = 0,
    seed: Seed = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Score presets on dev and test, with confidence intervals for each change from the first."""
    from spacy_bertentity.papers.studies.ablation import compare
    from spacy_bertentity.papers.studies.lab import Lab
    from spacy_bertentity.pipeline.assess import EvaluationSample

    # The argument also swallows any overrides, which come after the names.
    count = next((n for n, word in enumerate(presets) if word.startswith("--")), len(presets))
    context.args, context.params["presets"] = presets[count:], presets[:count]
    _check_outputs([path := output / f"{name}.json"], corpus, encoder, search_encoder)
    _begin(context)
    overrides = _overrides(context, seed, encoder=encoder, search_encoder=search_encoder)
    lab = Lab(configs, output, corpus, overrides, max_steps, gpu_id)
    _report(context, compare(lab, presets[:count], EvaluationSample(sample, seed)), path)


@app.command(cls=Command)
def check_tasks(data: TaskData) -> None:
    """Fetch or find the downstream tasks' files, before the linker is trained for them."""
    prepare_trainer(gpu_id=-1)
    from spacy_bertentity.papers.downstream.data import tasks_in

    print_table(["Task", "Data"], [[task.name, str(own)] for task, own in tasks_in(data).items()])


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
    """Says what is studied, as a misspelt variable silently leaves the bundled data."""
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
