"""Loading a pipeline, and finding our components in it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import spacy
from spacy.language import Language

from spacy_bertentity.errors import InputError
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.pipe import LinkingPipe
from spacy_bertentity.reranker.pipe import MprReranker
from spacy_bertentity.storage.atomic import last_whole

_Pipe = TypeVar("_Pipe", bound=LinkingPipe)

DEFAULT_NAMES = ("bert_entity_linker", "mpr_reranker")  # of the components


def load_pipeline(name: str | Path) -> Language:
    """Load a pipeline by its package name or folder, or raise `InputError`."""
    folder = last_whole(Path(name))
    try:
        return spacy.load(name if folder == Path(name) else folder)
    except InputError:
        raise
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"Cannot load the pipeline {name}: {str(error).strip()}") from error


def last_trained(nlp: Language, name: str | Path) -> LinkingPipe:
    """Return the enabled reranker of `nlp` that has entities, or else such a linker.

    Without either, it raises an `InputError` that calls the pipeline `name`.
    """
    pipe = find_trained(nlp, MprReranker) or find_trained(nlp, BertEntityLinker)
    if pipe is None:
        raise InputError(f"{name} has no trained bert_entity_linker or mpr_reranker.")
    return pipe


def find_trained(nlp: Language, kind: type[_Pipe]) -> _Pipe | None:
    """Return the first enabled component of `nlp` that is a `kind` and has entities, or `None`."""
    return next((pipe for _, pipe in nlp.pipeline if isinstance(pipe, kind) and pipe.kb), None)


def choose_mentions(nlp: Language, only_given: bool) -> None:
    """With `only_given`, stop `nlp` finding mentions. Else check that it can find some."""
    linking = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, LinkingPipe)]
    others = [name for name, pipe in nlp.pipeline if pipe not in linking]
    if only_given:
        nlp.select_pipes(disable=[n for n in others if "doc.ents" in nlp.get_pipe_meta(n).assigns])
        for pipe in linking:
            pipe.link_given_only()
    elif not others and not _finds_mentions([pipe for pipe in linking if pipe.kb]):
        raise InputError('This pipeline finds no mentions. Give it "spans", with --given.')


def _finds_mentions(pipes: Sequence[LinkingPipe]) -> bool:
    """A reranker looks for mentions only where no linker has."""
    linkers = [pipe for pipe in pipes if isinstance(pipe, BertEntityLinker)]
    return any(pipe.finds_mentions for pipe in linkers or pipes)
