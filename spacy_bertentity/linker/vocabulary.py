"""A linker's entities. An added one is linked by name, and gets a row in training."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch

from spacy_bertentity.encoding.encoder import Encoder
from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.linker.head import Head
from spacy_bertentity.linker.model import HeadShim
from spacy_bertentity.linker.rows import first_rows
from spacy_bertentity.linker.table import EntityTable


class Vocabulary:
    """Keeps a KB and the head's table in step."""

    def __init__(self, model: Encoder, lang: str, name: str) -> None:
        self._model, self._lang, self._name = model, lang, name
        self.kb: KnowledgeBase | None = None

    def start(self, kb: KnowledgeBase) -> None:
        """Make a new head, with a row for each of the KB's entities but its long tail."""
        self._model.initialize()
        rows = self._first_rows(kb, range(len(kb.entities) - len(kb.tail)))
        self.build_head(kb, self._table(rows, kb.tail))

    def build_head(self, kb: KnowledgeBase, table: EntityTable) -> None:
        """Make a new head over an existing table."""
        self._shim.build(table, kb.entities.links)
        self.set_entities(kb, table)

    def set_entities(self, kb: KnowledgeBase, table: EntityTable) -> None:
        """Give the present head another KB and table."""
        self.kb, removed = kb, kb.entities.removed.tolist()
        self._head.set_entities(table, torch.tensor(kb.entities.links), removed)

    def keep_only(self, kb: KnowledgeBase, rows: Sequence[int]) -> None:
        """Take a KB whose first entities had these rows, and drop all other rows."""
        table = self._head.table
        entities = torch.tensor([row for row in rows if row < len(table)], dtype=torch.long)
        with torch.no_grad():
            kept = table.lookup(entities.to(table.rows.device))
        if rowless := [place for place, row in enumerate(rows) if row in table.tail]:
            kept[rowless] = self._first_rows(kb, rowless).to(kept.device)
        self.set_entities(kb, self._table(kept))

    def give_rows(self) -> None:
        """Extend the table to the entities that were added since it last grew."""
        kb, table = self.kb, self._head.table
        if kb is not None and len(table) < len(kb.entities):
            new = self._first_rows(kb, range(len(table), len(kb.entities))).to(table.rows.device)
            self.set_entities(kb, self._table(torch.cat([table.rows.detach(), new]), table.tail))

    @property
    def _shim(self) -> HeadShim:
        return cast(HeadShim, self._model.shims[0])

    @property
    def _head(self) -> Head:
        assert self._shim.head is not None
        return self._shim.head

    def _table(self, rows: torch.Tensor, tail: range = range(0)) -> EntityTable:
        return EntityTable(rows, has_unit_rows=self._shim.settings.cosine, tail=tail)

    def _first_rows(self, kb: KnowledgeBase, rows: Sequence[int]) -> torch.Tensor:
        names = kb.entities.values("name", rows)
        return first_rows(names, self._model, self._shim.settings, self._lang, self._name)


class NamedEntities:
    """The ids of a KB's entities, less its concepts."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb

    def __contains__(self, kb_id: object) -> bool:
        rows = np.array(self._kb.entities.rows([str(kb_id)]))
        return bool(rows[0] != NO_ROW and not self._kb.are_concepts(rows)[0])
