"""Restricting links to some entities. The package imports this, so its own imports come late."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

    from spacy_bertentity.pipe import LinkingPipe


def restrict_links(
    target: "Language | LinkingPipe | Doc",
    *,
    ids: Iterable[str] | None = None,
    types: Iterable[str] | None = None,
) -> None:
    """Link only to entities that have one of these ids and one of these types.

    A call replaces the target's earlier restriction. A doc's holds as well as the pipe's. For a
    pipeline or a pipe, an id or a type that no entity has gives a warning.

    Args:
        target: A pipeline, one of its pipes, or a doc that has yet to be linked.
        ids: The ids to allow, or `None` for any.
        types: The types to allow, or `None` for any.

    Raises:
        InputError: If the target is none of those, or is a pipeline without our components.

    Example:
        >>> doc = nlp.make_doc("Exxon Mobil outbid Chevron.")
        >>> restrict_links(doc, ids=["CVX"])
        >>> [ent.kb_id_ for ent in nlp(doc).ents]
        ['CVX']
    """
    from spacy.tokens import Doc

    from spacy_bertentity.gold import ALLOWED_IDS, ALLOWED_TYPES
    from spacy_bertentity.kb.restriction import names_of
    from spacy_bertentity.pipeline.editing import our_pipes, warn_of_unknown_ids

    allowed = names_of(ids, "ids"), names_of(types, "types")
    if isinstance(target, Doc):
        for key, names in zip((ALLOWED_IDS, ALLOWED_TYPES), allowed, strict=True):
            target.user_data[key] = None if names is None else sorted(names)
        return
    pipes = our_pipes(target)
    for pipe in pipes:
        pipe.allowed_ids, pipe.allowed_types = allowed
    warn_of_unknown_ids(pipes, sorted(allowed[0] or ()))
    tables = [pipe.kb.entities.table for pipe in pipes if pipe.kb and allowed[1]]
    known = {kind for table in tables for kind in table["type"].unique().to_pylist()}
    if tables and (unknown := sorted(set(allowed[1] or ()) - known)):
        listed = sorted(filter(None, known))[:20]
        warnings.warn(f"No entity has the type {unknown[0]!r}. There are {listed}.", stacklevel=2)
