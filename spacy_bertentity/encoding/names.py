"""Names as vectors, from an encoder of tokens."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from spacy.tokens import Doc
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import xp2torch
from tqdm import tqdm

from spacy_bertentity.encoding.encoder import Encoder

_NAMES_AT_ONCE = 2048


def embed_names(
    model: Encoder,
    names: Sequence[str],
    *,
    tokenize: Callable[[str], Doc] | None = None,
    normalize: bool = True,
) -> NDArray[np.float32]:
    """The mean of each name's token vectors. Without a tokenizer, names are split at spaces."""
    tokenize = tokenize or partial(_split, Vocab())  # keeps names out of the pipeline's vocabulary
    progress = tqdm(names, "Encoding names", unit="name", leave=False, disable=None, delay=2)
    blocks = []
    for part in minibatch(progress, _NAMES_AT_ONCE):
        vectors = model.predict([*map(tokenize, part)])
        blocks.append(torch.stack([xp2torch(tokens).mean(0) for tokens in vectors]))
    means = torch.cat(blocks)
    return (torch.nn.functional.normalize(means) if normalize else means).cpu().numpy()


def _split(vocab: Vocab, name: str) -> Doc:
    return Doc(vocab, words=name.split())
