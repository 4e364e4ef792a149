"""Linked docs as JSON Lines, as a table, or as a displaCy page. Each is written as docs come."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TextIO

from markupsafe import Markup
from rich import box
from rich.console import Console
from rich.table import Column, Table
from spacy import displacy
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from spacy_bertentity.corpora.json_source import with_members
from spacy_bertentity.display.pages import TEMPLATES, DisplayedEntity
from spacy_bertentity.gold import current_spans, link_groups
from spacy_bertentity.kb import NIL, KnowledgeBase
from spacy_bertentity.readers.messages import printable
from spacy_bertentity.readers.texts import TOO_LONG, Origin

Linked = Iterable[tuple[Doc | None, Origin]]  # a text that is too long has no doc

NOT_LINKED = "NOT_LINKED"

_RUNNERS_UP = 3
_LEAST_SHOWN = 0.005
_DOCS_A_TABLE = 64


class EntityFields(NamedTuple):
    """The `names` of the entity's fields to report with each mention, and their look-up."""

    names: Sequence[str]
    of: Callable[[str], dict[str, Any] | None]  # by id; NIL has none


def write_jsonl(
    linked: Linked,
    out: TextIO,
    field: str,
    fields: EntityFields | None = None,
) -> None:
    """Write each record as it came, on one line, with its mentions added.

    Args:
        linked: Each doc with its record. A text that is too long has no doc, and gets null for its
            mentions and the cause under `FIELD_error`.
        out: The stream to write to.
        field: The key for the mentions.
        fields: The entity's fields to add to each mention.
    """
    for doc, origin in linked:
        added: dict[str, Any] = {field: None if doc is None else mention_records(doc, fields)}
        if doc is None and f"{field}_error" not in origin.record:
            added[f"{field}_error"] = TOO_LONG
        source = origin.source or json.dumps(origin.record, ensure_ascii=False)
        print(with_members(source, added), file=out, flush=True)


def mention_records(doc: Doc, fields: EntityFields | None = None) -> list[dict[str, Any]]:
    """Return a JSON object for each of a doc's mentions, with any `fields` under "entity"."""
    records = [*map(_as_json, _reported(doc))]
    return [x | {"entity": fields.of(x["kb_id"])} for x in records] if fields else records


def write_table(linked: Linked, out: TextIO, is_terminal: bool = False) -> None:
    """Write the linked docs' mentions to `out` as a table to read, styled if it `is_terminal`."""
    console = Console(
        file=out, force_terminal=is_terminal or None, markup=False, emoji=False, highlight=False
    )
    for part in minibatch(linked, _DOCS_A_TABLE):
        columns = (Column(title, overflow="fold") for title in ("Line", "Mention", "Entity"))
        table = Table(*columns, "Score", "Runners-up", box=box.SIMPLE_HEAD, show_edge=False)
        for doc, origin in part:
            place = f"{origin.file}:{origin.line}"
            if doc is None:
                table.add_row(printable(place), TOO_LONG, NOT_LINKED)
                continue
            for span in _reported(doc):
                others = ", ".join(f"{kb_id} {score:.2f}" for kb_id, score in _runners_up(span))
                cells = place, span.text, _entity(span), f"{span._.link_score:.2f}", others
                table.add_row(*map(printable, cells))
        console.print(table)


def page_ends() -> tuple[str, str]:
    """Return the HTML that goes before the texts' sections, and that which follows them."""
    head, closing, rest = TEMPLATES.get_template("links.html").render().rpartition("</body>")
    return head, closing + rest


def write_sections(linked: Linked, out: TextIO, kb: KnowledgeBase) -> None:
    """Write each linked doc to `out` as displaCy HTML, with its entities' URLs in `kb`."""
    section = TEMPLATES.get_template("section.html")
    for doc, origin in linked:
        text = f"{NOT_LINKED}: {TOO_LONG}" if doc is None else _rendered(doc, kb)
        out.write(f"{section.render(origin=origin, text=text)}\n")


def _reported(doc: Doc) -> list[Span]:
    """`doc.ents`, and any given mentions that nest in them."""
    grouped = (span for key in link_groups(doc) for span in current_spans(doc, key))
    given = [span for span in grouped if span._.link_given is not False]
    given.sort(key=lambda span: span.kb_id_ not in ("", NIL))  # of equal spans, a link stays
    spans = {(span.start, -span.end): span for span in (*given, *doc.ents)}
    return [spans[edges] for edges in sorted(spans)]


def _as_json(span: Span) -> dict[str, Any]:
    return {
        "start": span.start_char,
        "end": span.end_char,
        "text": span.text,
        "label": span.label_,
        "kb_id": span.kb_id_ or NIL,
        "score": round(span._.link_score, 4),
        "name": span._.link_name,
        "url": span._.link_url,
        "candidates": [[kb_id, round(score, 4)] for kb_id, score in span._.link_candidates[:8]],
    }


def _runners_up(span: Span) -> list[list[Any]]:
    others = [pair for pair in span._.link_candidates if pair[0] != span.kb_id_]
    return [pair for pair in others[:_RUNNERS_UP] if pair[1] >= _LEAST_SHOWN]


def _entity(span: Span) -> str:
    name = span._.link_name
    return (
        f"{span.kb_id_} ({name})"
        if name not in (None, span.kb_id_.replace("_", " "))
        else span.kb_id_ or NIL
    )


def _rendered(doc: Doc, kb: KnowledgeBase) -> Markup:
    # displaCy escapes the text, but neither labels nor ids, so those come from our template.
    ents = [
        {"start": ent.start_char, "end": ent.end_char, "label": ent.label_}
        | {"params": {"tag": _tag(ent, kb)}}
        for ent in doc.ents
    ]
    options = {"template": '<mark class="entity" style="background: {bg}">{text}{tag}</mark>'}
    parsed = {"text": doc.text, "ents": ents}
    return Markup(displacy.render(parsed, "ent", manual=True, jupyter=False, options=options))


def _tag(ent: Span, kb: KnowledgeBase) -> str:
    template = TEMPLATES.get_template("tag.html")
    shown = partial(DisplayedEntity.of, kb=kb)
    return template.render(ent=ent, score=ent._.link_score, others=_runners_up(ent), shown=shown)
