"""A linker's encoder as a Hugging Face folder."""

from pathlib import Path

from spacy.language import Language
from spacy_transformers.layers.hf_shim import HFShim

from spacy_bertentity.errors import InputError
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.pipeline.loading import find_trained, load_pipeline
from spacy_bertentity.storage.encoders import is_written_by, mark_encoder


def export_encoder(pipeline: str, output: Path) -> None:
    """Write the encoder and tokenizer of a saved pipeline's linker to the folder `output`.

    A folder that has files is refused, unless they are an earlier export.
    """
    is_taken = output.exists() and any(output.iterdir())
    if is_taken and not is_written_by(output, "export"):
        raise InputError(f"{output} has other files. Name a new or empty folder.")
    if Path(pipeline, "model-best").is_dir():
        raise InputError(f"{pipeline} is a run. Name its model-best or model-last.")
    parts = _encoder(load_pipeline(pipeline), pipeline)._hfmodel
    mark_encoder(output, "export")
    parts.transformer.save_pretrained(output)
    parts.tokenizer.save_pretrained(output)


def _encoder(nlp: Language, pipeline: str) -> HFShim:
    """Find the linker's transformer, or the shared one that it listens to."""
    linker = find_trained(nlp, BertEntityLinker)
    if linker is None:
        raise InputError(f"{pipeline} has no trained bert_entity_linker.")
    for _, pipe in nlp.components:
        if pipe is linker or linker.name in getattr(pipe, "listening_components", ()):
            for node in pipe.model.walk():  # type: ignore[attr-defined]
                if found := [shim for shim in node.shims if isinstance(shim, HFShim)]:
                    return found[0]
    raise InputError(f"The encoder of '{linker.name}' is not a Hugging Face model.")
