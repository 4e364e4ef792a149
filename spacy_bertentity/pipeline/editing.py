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
    """Make each of our pipes in `nlp` link these entities too, without training.

    `entities` is a file with a table or a vocabulary, a data frame, a spaCy KB or its folder, or
    dicts with an "id" and a "name". An existing id is replaced. With `replace`, all other entities
    are dropped. `columns` maps fields to the source's headings or keys:

        add_entities(nlp, "sp500.csv", columns={"id": "Symbol", "name": "Security"})

    `sources` chooses among the vocabularies in UMLS's MRCONSO.RRF, as in `["MSH", "NCI"]`.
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
    """Make each of our pipes in `nlp` forget these entities. Warns of ids that none knows."""
    from spacy_bertentity.pipe.entities import remove_ids

    pipes = our_pipes(nlp)
    ids = [ids] if isinstance(ids, str) else [*map(str, ids)]
    warn_of_unknown_ids(pipes, ids)
    remove_ids(pipes, ids)


def warn_of_unknown_ids(pipes: Iterable["LinkingPipe"], ids: list[str]) -> None:
    from spacy_bertentity.kb import NO_ROW

    for kb in filter(None, (pipe.kb for pipe in pipes)):
        ids = [id_ for id_, row in zip(ids, kb.entities.rows(ids), strict=True) if row == NO_ROW]
    if ids:
        warnings.warn(f"The KB lacks {len(ids)} of the ids, such as {ids[0]!r}.", stacklevel=3)


class KnownIds:
    """The ids that a pipeline will have once the entries are added."""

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
    """The pipeline's linkers and rerankers, even disabled ones, which must not fall behind."""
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
