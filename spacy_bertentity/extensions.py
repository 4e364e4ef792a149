"""The `span._.link_*` extensions, which read a record in the attrs of the span's group.

spaCy imports this with the factories, so docs read from disk have them without our pipeline.
"""

from functools import partial
from typing import Any

from spacy.tokens import Span

from spacy_bertentity.gold import PREDICTED, link_groups, span_key


def record(span: Span) -> dict[str, Any]:
    """Return what a pipe stored about the span, or an empty dict.

    If several pipes did, it is the record of the one that gave the span its id.
    """
    key = span_key(span)
    groups = link_groups(span.doc).values()
    found = [noted for group in groups if (noted := group.attrs[PREDICTED].get(key))]
    return max(found, key=lambda noted: noted.get("kb_id") == span.kb_id_, default={})


def _candidates(span: Span) -> list[list[Any]]:
    return [list(candidate) for candidate in record(span).get("candidates", ())]


def _first_stage(span: Span) -> list[list[Any]]:
    return [*map(list, record(span).get("first_stage", _candidates(span)))]


def _score(span: Span) -> float | None:
    if not link_groups(span.doc):  # `Doc.from_docs` and `Span.as_doc` drop the records
        return None
    return next((score for _, score in _candidates(span)), 0.0)


def _given(span: Span) -> bool | None:
    return record(span).get("given")


def _of_entity(field: str, span: Span) -> str | None:
    noted = record(span)  # it describes the best candidate, which a span with another id is not
    is_unlinked = "NIL" in (span.kb_id_, noted.get("kb_id"))
    return None if is_unlinked else noted.get(field)


# No lambdas: spaCy pickles the getters for the processes that it spawns.
Span.set_extension("link_candidates", getter=_candidates, force=True)
Span.set_extension("link_first_stage", getter=_first_stage, force=True)
Span.set_extension("link_score", getter=_score, force=True)
Span.set_extension("link_given", getter=_given, force=True)
Span.set_extension("link_name", getter=partial(_of_entity, "name"), force=True)
Span.set_extension("link_url", getter=partial(_of_entity, "url"), force=True)
