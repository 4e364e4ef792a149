"""The `assemble` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import GpuId


def assemble(
    linker: Annotated[Path, Argument(help="A trained linker, such as its run's model-best.")],
    output: Annotated[
        Path, Option("--output", "-o", file_okay=False, help="The pipeline folder to write.")
    ],
    reranker: Annotated[Path | None, Option(help="A trained reranker, to go behind it.")] = None,
    corpus: Annotated[
        Path | None,
        Option(
            help="The linker's corpus. The reranker takes its KB, whatever it was trained on, "
            "and chooses its margin and thresholds on the dev pages."
        ),
    ] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Join a trained linker and reranker into the pipeline to use.

    The reranker takes the linker's labels_discard, overwrite and output_key. An earlier pipeline in
    the output is replaced if it is as this command left it, and else becomes OUTPUT.earlier-N.
    """
    from spacy_bertentity.pipeline.assemble import assemble_pipeline
    from spacy_bertentity.pipeline.devices import use_device
    from spacy_bertentity.pipeline.loading import DEFAULT_NAMES
    from spacy_bertentity.pipeline.saving import save_assembled
    from spacy_bertentity.storage.guards import (
        check_pipeline_output,
        refuse_overwriting,
        saved_entries,
    )

    # The linker may be the output, which then has all that it had.
    refuse_overwriting(output, reranker, corpus, entries=saved_entries(output))
    check_pipeline_output(output, DEFAULT_NAMES)
    use_device(gpu_id)
    nlp = assemble_pipeline(linker, reranker, corpus)
    save_assembled(nlp, output)
    print(f"The pipeline is in {output}")
