"""Changing a linker's entities. An added one is linked by name, and gets a row in training."""

from collections.abc import Sequence
from dataclasses import replace as changed
from functools import partial
from typing import TYPE_CHECKING

import torch

from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.benchmark import BenchmarkEntities
from spacy_bertentity.kb.changes import Change, Entry, surviving_rows, with_entries
from spacy_bertentity.linker.listening import is_listener
from spacy_bertentity.linker.rows import first_rows
from spacy_bertentity.linker.table import EntityTable
from spacy_bertentity.search.names import embed_names
from spacy_bertentity.search.vectors import VectorTable

if TYPE_CHECKING:
    from spacy_bertentity.linker.pipe import BertEntityLinker


def start(linker: "BertEntityLinker", kb: KnowledgeBase) -> None:
    """A new head, with a row for each of the KB's entities."""
    linker.model.initialize()
    table = _table(linker, _first_rows(linker, kb, 0))
    linker.shim.build(table, kb.entities.links)
    linker.set_entities(kb, table)
    linker.names, linker.is_trained, linker.from_benchmarks = None, False, {}


def start_with(
    linker: "BertEntityLinker", kb: KnowledgeBase, limit: int, benchmark: BenchmarkEntities | None
) -> None:
    """From the KB's top `limit` entities, and the benchmark's."""
    start(linker, benchmark.join(kb, limit) if benchmark else kb.vocabulary(limit))
    if benchmark:
        added = len(linker.parts()[0].entities) - kb.vocabulary_size(limit)
        linker.from_benchmarks = {benchmark.name: added}


def add(
    linker: "BertEntityLinker", entries: Sequence[Entry], *, replace: bool, merge: bool
) -> None:
    if linker.kb is None:
        start(linker, KnowledgeBase.from_entities([]))
    kb, head = linker.parts()
    if replace:
        kept = surviving_rows(kb, entries)
        rows = head.table.rows.detach()[[row for row in kept if row < len(head.table)]]
        linker.set_entities(kb := kb.only(kept), _table(linker, rows))
        linker.names = None
    unread = [changed(entry, entity=changed(entry.entity, description="")) for entry in entries]
    apply(linker, with_entries(kb, unread, merge=merge))


def apply(linker: "BertEntityLinker", change: Change) -> None:
    new = None
    if change.written and not is_listener(linker.model):
        names = change.kb.only(change.written).names()
        new = VectorTable.build(names, partial(embed_names, linker.model))
    if linker.names is not None:
        linker.names = linker.names.edited(change, new)
    elif new is not None:
        linker.names = new.renumbered(change.written)
    linker.set_entities(change.kb, linker.parts()[1].table)


def encode_names_again(linker: "BertEntityLinker") -> None:
    """For an encoder that has learnt since."""
    kb, linker.names = linker.parts()[0], None
    apply(linker, Change(kb, kb.aliases.declared.tolist(), []))


def give_rows(linker: "BertEntityLinker") -> None:
    kb, head = linker.parts()
    if len(head.table) < len(kb.entities):
        rows = torch.cat([head.table.rows.detach(), _first_rows(linker, kb, len(head.table))])
        linker.set_entities(kb, _table(linker, rows))


def _table(linker: "BertEntityLinker", rows: torch.Tensor) -> EntityTable:
    return EntityTable(rows, has_unit_rows=linker.shim.settings.cosine)


def _first_rows(linker: "BertEntityLinker", kb: KnowledgeBase, first: int) -> torch.Tensor:
    names = kb.entities.table["name"][first:].to_pylist()
    return first_rows(names, linker.model, linker.shim.settings, linker.vocab.lang, linker.name)
