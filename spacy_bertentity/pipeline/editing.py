"""Changing what a pipeline links to. The package imports this, so its own imports come late."""

import warnings
from collections.abc import Container, Iterable, Sequence
from typing import TYPE_CHECKING

from spacy_bertentity.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language

    from spacy_bertentity.kb.changes import Entry
    from spacy_bertentity.pipe import LinkingPipe
    from spacy_bertentity.readers.entities import Source
    from spacy_bertentity.readers.entities.layout import Columns


def add_entities(
    nlp: "Language",
    entities: "Source",
    *,
    replace: bool = False,
    columns: "Columns | None" = None,
    sources: "str | Sequence[str]" = (),
) -> None:
    """Make each linker and reranker of a pipeline link these entities too, without training.

    An entity replaces the one with its id, and keeps what was learnt of it if the old name is still
    its name or an alias. A faulty source changes nothing. Changes are in memory until the pipeline
    is saved, and must not be made while another thread uses it. The next text waits for the
    catalogue's new statistics, so add many entities at a time.

    Args:
        nlp: The pipeline. Its disabled components are changed too.
        entities: A file with a table or a vocabulary, a data frame, a spaCy KB or its folder, or
            dicts with an "id" and a "name".
        replace: Whether to drop all other entities.
        columns: The source's heading or key for each field, as in `{"id": "Symbol"}`.
        sources: The vocabularies to take from UMLS's MRCONSO.RRF, as in `["MSH", "NCI"]`.

    Raises:
        InputError: If the source is faulty, or the pipeline has neither component.

    Example:
        >>> add_entities(nlp, [{"id": "P-1042", "name": "Zephyr X2", "aliases": ["ZX2"]}])
        >>> nlp("The ZX2 is here.").ents[0].kb_id_
        'P-1042'
    """
    from spacy_bertentity.pipe.entities import add_entries
    from spacy_bertentity.readers.entities import read_entries

    pipes, entries = (
        our_pipes(nlp),
        read_entries(entities, columns, nlp.lang or "en", sources=sources),
    )
    if not entries:
        if replace:
            raise InputError("There are no entities to replace the KB with.")
        return
    for pipe in pipes:  # before any KB changes, as an encoder may fail to load
        pipe.load_encoders()
        pipe.check_name_encoder()
    add_entries(pipes, entries, replace=replace, merge=False)


def remove_entities(nlp: "Language", ids: Iterable[str]) -> None:
    """Make each linker and reranker of a pipeline forget some entities.

    Args:
        nlp: The pipeline. Its disabled components are changed too.
        ids: The entities' ids. Those that no component knows give a warning.

    Raises:
        InputError: If the pipeline has neither component.

    Example:
        >>> remove_entities(nlp, ["CVX"])
        >>> "CVX" in get_kb(nlp)
        False
    """
    from spacy_bertentity.pipe.entities import remove_ids

    pipes = our_pipes(nlp)
    ids = [ids] if isinstance(ids, str) else [*map(str, ids)]
    warn_of_unknown_ids(pipes, ids)
    remove_ids(pipes, ids)


def warn_of_unknown_ids(pipes: Iterable["LinkingPipe"], ids: list[str]) -> None:
    """Warn the public function's caller if some of the ids are in none of the pipes' KBs."""
    from spacy_bertentity.kb import NO_ROW

    for kb in filter(None, (pipe.kb for pipe in pipes)):
        ids = [id_ for id_, row in zip(ids, kb.entities.rows(ids), strict=True) if row == NO_ROW]
    if ids:
        warnings.warn(f"The KB lacks {len(ids)} of the ids, such as {ids[0]!r}.", stacklevel=3)


class KnownIds:
    """The ids that the pipeline `nlp` will have once the entries are added."""

    def __init__(self, nlp: "Language", entries: Iterable["Entry"]) -> None:
        from spacy_bertentity.pipe import LinkingPipe

        kbs = (pipe.kb for _, pipe in nlp.components if isinstance(pipe, LinkingPipe))
        self._parts: list[Container[object]] = [
            {entry.entity.id for entry in entries},
            *(kb.entities for kb in kbs if kb),
        ]

    def __contains__(self, kb_id: object) -> bool:
        return any(kb_id in part for part in self._parts)


def our_pipes(nlp: "Language | LinkingPipe") -> list["LinkingPipe"]:
    """Return the linkers and rerankers of `nlp`, or a list of it alone if it is such a pipe.

    Disabled ones count, as their KBs must not fall behind. Raises `InputError` if there are none.
    """
    from spacy.language import Language

    from spacy_bertentity.pipe import LinkingPipe

    if isinstance(nlp, LinkingPipe):
        return [nlp]
    if not isinstance(nlp, Language):
        raise InputError(f"Expected a pipeline or one of our pipes, not {type(nlp).__name__}.")

    pipes = [pipe for _, pipe in nlp.components if isinstance(pipe, LinkingPipe)]
    if not pipes:
        raise InputError(
            'The pipeline has no linker. Call nlp.add_pipe("bert_entity_linker") or '
            'nlp.add_pipe("mpr_reranker") first.'
        )
    return pipes
