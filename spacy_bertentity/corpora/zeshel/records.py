"""Zeshel's three kinds of record, checked against each other."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from spacy_bertentity.corpora.zeshel.files import File
from spacy_bertentity.kb import Entity, KnowledgeBase


class ZeshelMention(NamedTuple):
    """A span of a page, with the id of its entity in the same world."""

    id: str
    world: str
    page: str
    start: int  # in whitespace tokens
    end: int  # excluded, unlike Zeshel's
    kb_id: str
    category: str


def read_documents(files: Mapping[str, File]) -> KnowledgeBase:
    """Build a KB from each world's (domain's) file of documents, with a range of rows a world."""
    entities: dict[str, Entity] = {}

    def add(record: Any) -> None:
        kb_id, title, text = _fields(record, document_id=str, title=str, text=str)
        if kb_id in entities:
            raise ValueError(f"the document_id '{kb_id}' is used twice.")
        entities[kb_id] = Entity(kb_id, title, text)

    worlds = {}
    for world, file in sorted(files.items()):
        start = len(entities)
        if file.read(add):
            worlds[world] = [start, len(entities)]
    return KnowledgeBase.from_entities(list(entities.values()), worlds=worlds)


def read_mentions(file: File, kb: KnowledgeBase) -> dict[str, ZeshelMention]:
    """Read a `file`'s mentions by id, and check each against the KB's documents."""
    mentions: dict[str, ZeshelMention] = {}

    def add(record: Any) -> None:
        mention = _mention(record, kb)
        if mentions.setdefault(mention.id, mention) is not mention:
            raise ValueError(f"the mention_id '{mention.id}' is used twice.")

    file.read(add)
    return mentions


def read_candidates(
    file: File, mentions: Mapping[str, ZeshelMention], kb: KnowledgeBase
) -> dict[str, list[str]]:
    """Map mention ids to their candidates in `file`, which must be in their world of the `kb`."""

    def parse(record: Any) -> tuple[str, list[str]]:
        mention_id, ids = _fields(record, mention_id=str, tfidf_candidates=list)
        if mention_id in mentions:  # the mentions may be a part of the original's
            _rows([*map(str, ids)], mentions[mention_id].world, kb)
        return mention_id, [*map(str, ids)]

    return dict(file.read(parse))


def _mention(record: Any, kb: KnowledgeBase) -> ZeshelMention:
    mention_id, world, text = _fields(record, mention_id=str, corpus=str, text=str)
    page, kb_id = _fields(record, context_document_id=str, label_document_id=str)
    start, last = _fields(record, start_index=int, end_index=int)
    if world not in kb.worlds:
        raise ValueError(f"there are no documents of the world '{world}' (documents/{world}.json).")
    words = kb.entities[_rows([page, kb_id], world, kb)[0]].description.split()
    if not 0 <= start <= last < len(words):
        raise ValueError(f"tokens {start} to {last} are not within the {len(words)} of '{page}'.")
    if words[start : last + 1] != text.split():
        found = " ".join(words[start : last + 1])
        raise ValueError(f"tokens {start} to {last} of '{page}' are '{found}', not '{text}'.")
    category = str(record.get("category") or "")
    return ZeshelMention(mention_id, world, page, start, last + 1, kb_id, category)


def _rows(ids: list[str], world: str, kb: KnowledgeBase) -> list[int]:
    rows, among = kb.entities.rows(ids), kb.rows_of(world)
    for kb_id, row in zip(ids, rows, strict=True):
        if row not in among:
            raise ValueError(f"the world '{world}' has no document '{kb_id}'.")
    return rows


_KINDS = {str: "text", int: "a whole number", list: "a list"}


def _fields(record: Any, **kinds: type) -> list[Any]:
    if not isinstance(record, dict):
        raise ValueError("expected a JSON object.")
    for name, kind in kinds.items():
        if type(record.get(name)) is not kind:
            raise ValueError(f'"{name}" must be {_KINDS[kind]}, not {record.get(name)!r:.40}.')
        if kind is str:
            record[name].encode()  # JSON can spell half a character, which cannot be stored
    return [record[name] for name in kinds]
