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
    kb: Annotated[str, Option(metavar="PATH", help=f"Entities to add: {ENTITY_FILES}.")] = "",
    annotations: Annotated[
        str, Option(metavar="PATH", help=f"Texts to learn from: {ANNOTATION_FILES}.")
    ] = "",
    max_steps: Annotated[
        int, Option(min=0, help="Of each component; 0 fits them to the annotations.")
    ] = 0,
    train_encoders: Annotated[
        bool, Option("--train-encoders", help="Learn more from much data, and forget more.")
    ] = False,
    seed: Annotated[int, Option(min=0, help="Of the order of the texts.")] = 0,
    gpu_id: GpuId = -1,
    column: ColumnsOption = None,
    source: Sources = None,
    hold_out: Annotated[
        float,
        Option(min=0, max=0.5, help="The share of the texts that measures the gain, and tunes."),
    ] = 0.15,
) -> None:
    """Teach a pipeline your entities and annotations. It keeps what it knew."""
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
