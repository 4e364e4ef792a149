"""Loading a pretrained Hugging Face model."""

from typing import Any


def load_transformer(model_cls: Any, source: str, **options: Any) -> Any:
    """Load a Hugging Face model or folder as `model_cls`, with torch's kernels only.

    By default, transformers fetches code from the Hugging Face Hub and runs it, as soon as a model
    on a GPU changes between training and inference.
    """
    return model_cls.from_pretrained(source, use_kernels=False, **options)
