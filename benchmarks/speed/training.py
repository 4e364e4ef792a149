"""A training step with 700,000 entities: `python -m benchmarks.speed DATA --only training`.

Every layer learns, from 16 fragments, both in our step and in the paper's (see `dense`).
"""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from itertools import islice

import spacy
import torch
from thinc.api import Adam

from benchmarks.speed import bare, dense
from benchmarks.speed.linker import LINKER, encoder_of
from benchmarks.speed.timing import Figure, compare
from benchmarks.speed.workspace import LARGE, Workspace
from spacy_bertentity.corpora.fragments import KeepCapped
from spacy_bertentity.corpora.reader import FragmentReader

_FRAGMENTS = 16


def training(workspace: Workspace) -> Iterator[Figure]:
    path, corpus = workspace.bert_linker(LARGE), workspace.wide_wiki()
    nlp = spacy.load(path, config={f"components.{LINKER}.model.encoder.frozen_layers": 0})
    fragments = FragmentReader(str(corpus / "train"), str(corpus / "kb"), KeepCapped(20))(nlp)
    batch, shim = list(islice(fragments, _FRAGMENTS)), encoder_of(nlp)
    step = partial(nlp.update, sgd=Adam(1e-5))
    calls = bare.recorded(shim.transformer, partial(step, batch))
    table = torch.nn.Parameter(nlp.get_pipe(LINKER).shim.head.table.rows.detach().clone())
    paper = dense.Trainer(deepcopy(shim.transformer), table)
    times = compare(
        workspace.rounds,
        [batch],
        step=step,
        encoder=lambda _: bare.forward_and_backward(shim, calls),
        paper=lambda _: paper.step(calls),
    )
    pieces = bare.n_pieces(calls)
    yield Figure("word pieces a second", pieces / times.seconds("step"), f"{pieces} a step")
    yield times.ratio("time, over the encoder's forward and backward pass", "step", "encoder")
    yield times.ratio("times as fast as the paper's step", "paper", "step")
    if torch.cuda.is_initialized():
        yield Figure("GB on the GPU", torch.cuda.max_memory_allocated() / 1e9, "for both models")
