from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    pipeline: Annotated[str, Argument(help="A trained pipeline's folder or package name.")],
    output: Annotated[Path, Option("--output", "-o", help="The Hugging Face folder to write.")],
) -> None:
    """Write the linker's encoder, with its tokenizer, as a Hugging Face folder."""
    from spacy_bertentity.pipeline.export import export_encoder

    export_encoder(pipeline, output)
    print(f"The encoder is in {output}")
