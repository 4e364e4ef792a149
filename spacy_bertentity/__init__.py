"""Trainable entity linking for spaCy."""

from importlib import import_module
from typing import TYPE_CHECKING

from spacy_bertentity.pipeline.editing import add_entities, remove_entities
from spacy_bertentity.pipeline.restricting import restrict_links
from spacy_bertentity.pipeline.saving import save_pipeline, verify_pipeline

__all__ = [
    "add_entities",
    "explain",
    "get_kb",
    "read_wikidata",
    "remove_entities",
    "restrict_links",
    "save_pipeline",
    "verify_pipeline",
]

# spaCy imports this package for every pipeline, so these are imported when they are asked for.
_LATE = {
    "explain": "pipeline.explaining",
    "get_kb": "pipeline.browsing",
    "read_wikidata": "readers.entities.vocabularies.wikidata",
}

if TYPE_CHECKING:
    from spacy_bertentity.pipeline.browsing import get_kb
    from spacy_bertentity.pipeline.explaining import explain
    from spacy_bertentity.readers.entities.vocabularies.wikidata import read_wikidata
else:

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LATE[name]}"), name)
