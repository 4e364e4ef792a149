"""Linkers of sizes that the data cannot fill.

Encoding 630,000 names takes BERT-base most of an hour on two cores. So 30,000 real ones are
encoded, and each new name is one's first word with the rest of another. Its row is the mean of
those words' vectors, which is how any row starts.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import spacy
import torch
from numpy.typing import NDArray
from spacy.util import minibatch
from thinc.api import xp2torch
from torch import Tensor
from torch.nn.functional import normalize

from benchmarks.speed.workspace import Workspace
from spacy_bertentity.encoding.encoder import Encoder, build_encoder
from spacy_bertentity.kb import Entity, KnowledgeBase
from spacy_bertentity.kb.changes import Entry, with_entries
from spacy_bertentity.linker.table import EntityTable

_ENCODED, _CHECKED, _AT_ONCE = 30_000, 500, 2048


def resize_linker(workspace: Workspace, output: Path, size: int) -> None:
    nlp = spacy.load(workspace.trained_bert_linker())
    linker = nlp.get_pipe("bert_entity_linker")
    kb, rows = linker.kb, linker.shim.head.table.rows.detach()
    if size <= len(rows):
        kb, rows = kb.vocabulary(size), rows[:size].clone()
    else:
        names, new_rows = _new_entities(workspace, len(rows), size - len(rows))
        entities = (Entity(f"padding/{n}", name, links=1) for n, name in enumerate(names))
        change = with_entries(kb, [Entry(entity, is_declared=False) for entity in entities])
        kb, rows = replace(change.kb, n_linkable=size), torch.cat([rows, new_rows])
    linker.set_entities(kb, EntityTable(rows, has_unit_rows=True))
    nlp.to_disk(output)


def splices(names: Sequence[str], count: int) -> tuple[list[str], NDArray[np.int64]]:
    """New names, and the two of `names` that each is made of."""
    pairs = np.random.default_rng(0).integers(len(names), size=(count, 2))
    starts, _, ends = zip(*(name.partition(" ") for name in names), strict=True)
    return [f"{starts[start]} {ends[end]}" for start, end in pairs.tolist()], pairs


def _new_entities(workspace: Workspace, first: int, count: int) -> tuple[list[str], Tensor]:
    unused = KnowledgeBase.from_disk(workspace.wikipedia() / "kb").entities.table["name"][first:]
    usable = [name for name in unused.to_pylist() if " " in name.strip()]
    real = [usable[n] for n in np.random.default_rng(0).permutation(len(usable))[:_ENCODED]]
    encoder = build_encoder(workspace.encoder).initialize()
    starts, ends = _word_sums(encoder, real)
    names, pairs = splices(real, count)
    rows = normalize(starts[pairs[:, 0]].add_(ends[pairs[:, 1]]))
    encoded = normalize(torch.add(*_word_sums(encoder, names[:_CHECKED])))
    likeness = (rows[:_CHECKED] * encoded).sum(1).mean()
    print(f"A spliced row's cosine with its encoded name: {likeness:.2f}", file=sys.stderr)
    return names, rows


def _word_sums(encoder: Encoder, names: Sequence[str]) -> tuple[Tensor, Tensor]:
    """The vector of each name's first word, and the sum of its others'."""
    tokenize, starts, ends = spacy.blank("en").tokenizer, [], []
    for part in minibatch(names, _AT_ONCE):
        docs = [*map(tokenize, part)]
        for doc, vectors in zip(docs, map(xp2torch, encoder.predict(docs)), strict=True):
            cut = next(token.i for token in doc if token.whitespace_) + 1
            starts.append(vectors[:cut].sum(0))
            ends.append(vectors[cut:].sum(0))
    return torch.stack(starts), torch.stack(ends)
