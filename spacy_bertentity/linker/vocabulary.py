"""A linker's entities and their table's first rows. An added entity gets its row in training."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import get_lang_class, minibatch
from thinc.api import xp2torch
from torch import Tensor
from tqdm import tqdm

from spacy_bertentity.encoding.encoder import Encoder
from spacy_bertentity.encoding.placement import default_device
from spacy_bertentity.errors import InputError
from spacy_bertentity.gold import CONCEPT, gold_mentions
from spacy_bertentity.kb import NIL, NO_ROW, KnowledgeBase
from spacy_bertentity.linker.files import META_FILE
from spacy_bertentity.linker.head import Head
from spacy_bertentity.linker.listening import is_listener
from spacy_bertentity.linker.model import HeadShim
from spacy_bertentity.linker.settings import HeadSettings
from spacy_bertentity.linker.table import EntityTable

_RANDOM_SPREAD = 0.02
_NAMES_AT_ONCE = 2048


class Vocabulary:
    """Keeps a linker's KB in step with the entity table of its `model`.

    Entities' names are tokenized for the language `lang`. Errors give the component's `name`.
    """

    def __init__(self, model: Encoder, lang: str, name: str) -> None:
        self._model, self._lang, self._name = model, lang, name
        self.kb: KnowledgeBase | None = None

    def start(self, kb: KnowledgeBase) -> None:
        """Make a new head, with a row for each of the KB's entities but its long tail."""
        self._model.initialize()
        rows = self._first_rows(kb, range(len(kb.entities) - len(kb.tail)))
        self.build_head(kb, self._table(rows, kb.tail))

    def build_head(self, kb: KnowledgeBase, table: EntityTable) -> None:
        """Make a new head over an existing `table` of the entities of `kb`."""
        self._shim.build(table, kb.entities.links)
        self.set_entities(kb, table)

    def set_entities(self, kb: KnowledgeBase, table: EntityTable) -> None:
        """Give the present head another KB and table."""
        self.kb, removed = kb, kb.entities.removed.tolist()
        self._head.set_entities(table, torch.tensor(kb.entities.links), removed)

    def keep_only(self, kb: KnowledgeBase, rows: Sequence[int]) -> None:
        """Switch to `kb`, whose first entities had these `rows`, and drop all other vectors."""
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

    def _table(self, rows: Tensor, tail: range = range(0)) -> EntityTable:
        return EntityTable(rows, has_unit_rows=self._shim.settings.cosine, tail=tail)

    def _first_rows(self, kb: KnowledgeBase, rows: Sequence[int]) -> Tensor:
        names = kb.entities.values("name", rows)
        return _initial_rows(names, self._model, self._shim.settings, self._lang, self._name)


class NamedEntities:
    """A container of the ids of a KB's entities, less its concepts."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb

    def __contains__(self, kb_id: object) -> bool:
        rows = np.array(self._kb.entities.rows([str(kb_id)]))
        return bool(rows[0] != NO_ROW and not self._kb.are_concepts(rows)[0])


def read_kb(
    folder: str | None, get_examples: Callable[[], Iterable[Example]], has_added: bool
) -> KnowledgeBase:
    """Load the KB in `folder`, or else make one of the links in what `get_examples` gives.

    Without any link, it raises an `InputError`, unless the pipe `has_added` entities.
    """
    if folder is not None:
        kb = KnowledgeBase.from_disk(folder)
        # All that a stored linker's KB has past its first vocabulary, a user added or annotated.
        is_linkers = Path(folder).absolute().with_name(META_FILE).exists()
        field = "n_reached" if kb.concepts else "n_named" if kb.tail else "n_linkable"
        whole = {field: len(kb.entities)}
        return replace(kb, **whole) if is_linkers else kb  # type: ignore[arg-type]
    links = [
        (span.text, span.kb_id_)
        for example in get_examples()
        for span in gold_mentions(example.reference)
        if span.kb_id_ not in ("", NIL) and span.label_ != CONCEPT
    ]
    if not links and not has_added:
        raise InputError(
            "The linker has no entities to learn. Give it examples whose entities have a kb_id, "
            "or set `kb` in its [initialize] block to a corpus's kb folder."
        )
    return KnowledgeBase.from_links(links)


def _initial_rows(
    names: list[str], model: Encoder, settings: HeadSettings, lang: str, name: str
) -> Tensor:
    """Rows for new entities: their names' vectors, or random ones if the settings say so."""
    if not settings.name_rows or not names:
        rows = _RANDOM_SPREAD * torch.randn(len(names), _width(model))
    elif is_listener(model):
        raise InputError(
            f"'{name}' starts its rows from the entities' names, which a listener cannot encode. "
            'Give it an encoder of its own, or set name_rows = false or head = "paper".'
        )
    else:
        # A row meets mentions in the language's tokens. A new tokenizer has a vocabulary apart.
        tokenize, texts = get_lang_class(lang or "xx")().tokenizer, [text or NIL for text in names]
        rows = torch.from_numpy(_embed_names(model, texts, tokenize))
    rows = torch.nn.functional.normalize(rows, dim=1) if settings.cosine else rows
    return rows.to(default_device())


def _width(model: Encoder) -> int:
    for node in model.get_ref("encoder").walk():
        if node.has_dim("nO"):
            return node.get_dim("nO")
    raise InputError("The encoder has no width yet. Place its `transformer` before the linker.")


def _embed_names(
    model: Encoder, names: Sequence[str], tokenize: Callable[[str], Doc]
) -> NDArray[np.float32]:
    """The mean of each name's token vectors."""
    progress = tqdm(names, "Encoding names", unit="name", leave=False, disable=None, delay=2)
    blocks = []
    for part in minibatch(progress, _NAMES_AT_ONCE):
        vectors = model.predict([*map(tokenize, part)])
        blocks.append(torch.stack([xp2torch(tokens).mean(0) for tokens in vectors]))
    return torch.cat(blocks).cpu().numpy()
