"""The `pretrain` command."""

from enum import StrEnum
from pathlib import Path
from statistics import fmean
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import GpuId


class _Masking(StrEnum):
    entity = "entity"
    vanilla = "vanilla"


def pretrain(
    corpus: Annotated[Path, Argument(help="A converted corpus: Zeshel's or a wiki's.")],
    output: Annotated[Path, Option("--output", "-o", help="The Hugging Face folder to write.")],
    encoder: Annotated[
        str,
        Option(
            help="The Hugging Face model or folder to start from. One without a language-model "
            "head first learns that alone, for up to 200 steps."
        ),
    ] = "google-bert/bert-base-uncased",
    masking: Annotated[
        _Masking,
        Option(
            case_sensitive=False,
            help="vanilla masks 15% of the word pieces. entity (Whole Entity Masking) masks half "
            "of the entities as wholes, and 15% of the other pieces.",
        ),
    ] = _Masking.entity,
    world: Annotated[
        list[str] | None, Option(help="A target world, for a second stage. May be repeated.")
    ] = None,
    steps: Annotated[
        int, Option(min=1, help="Steps in each stage. It warms up over a tenth of them.")
    ] = 10_000,
    batch_size: Annotated[int, Option(min=1, help="Paragraphs a step.")] = 16,
    length: Annotated[int, Option(min=1, help="Word pieces in a paragraph, at most.")] = 256,
    rate: Annotated[float, Option(min=0, help="The peak learning rate.")] = 2e-5,
    seed: Annotated[int, Option(min=0, help="The seed for the texts' order and the masks.")] = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Adapt an encoder to a corpus's text, as a masked language model.

    The first stage reads all of the corpus, and a second one any target worlds. The defaults are
    the Bi-MPR paper's. An interrupted run starts again.
    """
    from spacy_bertentity.pipeline.devices import use_device
    from spacy_bertentity.storage.encoders import check_encoder_output
    from spacy_bertentity.storage.guards import files_at_top, refuse_overwriting
    from spacy_bertentity.training.pretrain import PretrainSettings, pretrain_encoder

    refuse_overwriting(output, encoder, entries=files_at_top(output))
    check_encoder_output(output, "pretrain")
    use_device(gpu_id)
    settings = PretrainSettings(masking == _Masking.entity, steps, batch_size, length, rate, seed)
    tenth = max(steps // 10, 1)
    for stage, losses in enumerate(
        pretrain_encoder(corpus, encoder, output, world or [], settings), 1
    ):
        print(f"Stage {stage}: loss {fmean(losses[:tenth]):.2f} to {fmean(losses[-tenth:]):.2f}")
    print(f"The encoder is in {output}")
