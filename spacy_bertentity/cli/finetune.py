"""The `finetune` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import (
    ANNOTATION_FILES,
    ENTITY_FILES,
    ColumnsOption,
    GpuId,
    PipelineOutput,
    Sources,
    read_columns,
)
from spacy_bertentity.cli.tables import print_gains, print_table
from spacy_bertentity.errors import InputError


def finetune(
    pipeline: Annotated[
        str, Argument(help="A pipeline. One without our components, such as blank:en, gets both.")
    ],
    output: PipelineOutput,
    kb: Annotated[
        str,
        Option(
            metavar="PATH",
            help=f"Entities to add: {ENTITY_FILES}. One that the pipeline has keeps its aliases, "
            "and any field that the file leaves empty.",
        ),
    ] = "",
    annotations: Annotated[
        str, Option(metavar="PATH", help=f"Texts to learn from: {ANNOTATION_FILES}.")
    ] = "",
    max_steps: Annotated[
        int,
        Option(
            min=0,
            help="Steps of each component. With 0, the linker takes 10 passes, in 100 to 2,000 "
            "steps, and the reranker 2, in 10 to 400.",
        ),
    ] = 0,
    train_encoders: Annotated[
        bool,
        Option(
            "--train-encoders",
            help="Train the encoders too, which learns more from thousands of annotations, and "
            "forgets more.",
        ),
    ] = False,
    seed: Annotated[
        int, Option(min=0, help="The seed for what is held out, and for the batches.")
    ] = 0,
    gpu_id: GpuId = -1,
    column: ColumnsOption = None,
    source: Sources = None,
    hold_out: Annotated[
        float,
        Option(
            min=0,
            max=0.5,
            help="The share of the texts that measures the gain and may move the thresholds: at "
            "most 200, and none if it is fewer than 5. Their mentions become aliases "
            "afterwards. With 0, the thresholds stay.",
        ),
    ] = 0.15,
) -> None:
    """Teach a pipeline your entities and annotations.

    It adds the entities, counts the annotated mentions as aliases, and trains each component, which
    keeps what it knew. An annotated id that is in no KB becomes an entity, named after its
    commonest mention. Only fully annotated texts teach how likely a mention is, so answers to
    suggest do not.

    Words that were only ever labelled NIL are not linked again, in that letter case. To undo a
    wrong label, fine-tune the earlier pipeline with the mended file.
    """
    if not kb and not annotations:
        raise InputError("There is nothing to learn. Give --kb, --annotations or both.")
    columns = read_columns(column)
    if columns and not kb:
        raise InputError("--column names the headings of an entity file. Give --kb too.")

    from spacy_bertentity.corpora.annotations import read_examples
    from spacy_bertentity.pipeline.devices import use_device
    from spacy_bertentity.pipeline.editing import KnownIds
    from spacy_bertentity.pipeline.loading import DEFAULT_NAMES, last_trained, load_pipeline
    from spacy_bertentity.pipeline.saving import check_output, save_beside_earlier
    from spacy_bertentity.readers.entities import read_entries
    from spacy_bertentity.storage.guards import (
        check_pipeline_output,
        refuse_overwriting,
        saved_entries,
    )
    from spacy_bertentity.training.finetune import FinetuneSettings, finetune_and_measure

    refuse_overwriting(output, kb, annotations, entries=saved_entries(output))
    check_pipeline_output(output, DEFAULT_NAMES)
    use_device(gpu_id)
    nlp = load_pipeline(pipeline)
    check_output(nlp, output)
    entries = read_entries(kb, columns, nlp.lang or "en", print, source or ()) if kb else []
    known = KnownIds(nlp, entries)
    examples = read_examples(Path(annotations), nlp, known=known) if annotations else []
    settings = FinetuneSettings(max_steps, train_encoders, seed)
    counts, gains = finetune_and_measure(nlp, entries, examples, settings, hold_out)
    save_beside_earlier(nlp, output)
    print_table(["Learnt from", ""], [(kind, f"{n:,}") for kind, n in counts.items() if n])
    if gains:
        print_gains(gains)
        last = last_trained(nlp, pipeline)
        found, given = last.thresholds.detected, last.thresholds.given
        print(
            f"The thresholds are {found:.3g} for detected mentions, and {given:.3g} for given ones."
        )
        if last.threshold is not None or last.nil_threshold is not None:
            print("The pipeline's settings fix them. As its scores have moved, run `tune` again.")
    elif examples and hold_out:
        print("There are too few texts to hold any out, so no gain was measured.")
    print(f"The pipeline is in {output}")
