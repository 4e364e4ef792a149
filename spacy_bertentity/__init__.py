"""Trainable entity linking for spaCy."""

from spacy_bertentity.compat.finder import install as _serve_moved_names

_serve_moved_names()

from spacy_bertentity.pipeline.editing import add_entities, remove_entities  # noqa: E402
from spacy_bertentity.pipeline.saving import save_pipeline, verify_pipeline  # noqa: E402

__all__ = ["add_entities", "remove_entities", "save_pipeline", "verify_pipeline"]
