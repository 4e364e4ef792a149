"""The `verify` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def verify(
    pipeline: Annotated[Path, Argument(exists=True, file_okay=False, help="A pipeline's folder.")],
) -> None:
    """Check that a saved pipeline is undamaged.

    It compares every byte of the linker's and the reranker's files with their checksums, and then
    loads the pipeline.
    """
    from spacy_bertentity.pipeline.loading import load_pipeline
    from spacy_bertentity.pipeline.saving import verify_pipeline

    names = verify_pipeline(pipeline)
    load_pipeline(pipeline)
    print(f"The files of {' and '.join(names)} are as they were saved.")
