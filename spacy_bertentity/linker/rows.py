"""A new linker's vocabulary, and its table's first rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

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
from spacy_bertentity.kb import NIL, KnowledgeBase
from spacy_bertentity.linker.files import META_FILE
from spacy_bertentity.linker.listening import is_listener
from spacy_bertentity.linker.settings import HeadSettings

_RANDOM_SPREAD = 0.02

_NAMES_AT_ONCE = 2048


def read_kb(
    folder: str | None, get_examples: Callable[[], Iterable[Example]], has_added: bool
) -> KnowledgeBase:
    """The KB in `folder`, or else one of the examples' links."""
    if folder is not None:
        kb = KnowledgeBase.from_disk(folder)
        # All that a linker's own KB has past its first vocabulary, a user added or annotated.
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


def first_rows(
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
        tokenize, texts = get_lang_class(lang or "xx")().tokenizer, [own or NIL for own in names]
        rows = torch.from_numpy(embed_names(model, texts, tokenize))
    rows = torch.nn.functional.normalize(rows, dim=1) if settings.cosine else rows
    return rows.to(default_device())


def _width(model: Encoder) -> int:
    for node in model.get_ref("encoder").walk():
        if node.has_dim("nO"):
            return node.get_dim("nO")
    raise InputError("The encoder has no width yet. Place its `transformer` before the linker.")


def embed_names(
    model: Encoder, names: Sequence[str], tokenize: Callable[[str], Doc]
) -> NDArray[np.float32]:
    """The mean of each name's token vectors."""
    progress = tqdm(names, "Encoding names", unit="name", leave=False, disable=None, delay=2)
    blocks = []
    for part in minibatch(progress, _NAMES_AT_ONCE):
        vectors = model.predict([*map(tokenize, part)])
        blocks.append(torch.stack([xp2torch(tokens).mean(0) for tokens in vectors]))
    return torch.cat(blocks).cpu().numpy()
