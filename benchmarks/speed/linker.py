"""Linking with 700,000 entities: `python -m benchmarks.speed DATA --only linking`.

The linker is trained for 250 steps on 70,000 entities of the wide wiki, with the encoder's first
nine layers frozen. It then gets that wiki's first 700,000 entities, with their aliases,
descriptions and links. Each has a row, and the untrained ones are their names' vectors.

The text is MSNBC's stories, of which `against_dense` takes the first two. Times include tokenizing
and annotating. The search's settings were chosen on the wiki's dev pages. Without bfloat16,
`agreement` shows only what the approximate search loses. `loading` and `memory` are of the same
linker.
"""

from collections.abc import Container, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from benchmarks.speed import bare, dense
from benchmarks.speed.timing import (
    Figure,
    Timings,
    compare,
    in_fresh_process,
    peak_gigabytes,
    seconds_of,
)
from benchmarks.speed.workspace import LARGE, SMALL, TRAINED, Workspace
from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.encoding.shim import TransformerShim
from spacy_bertentity.evaluation.scorer import score_links
from spacy_bertentity.kb import NIL

LINKER = "bert_entity_linker"

_STORIES_AT_ONCE, _DENSE_STORIES, _DENSE_BLOCK = 5, 2, 2048


def link(nlp: Language, texts: Sequence[str]) -> list[Doc]:
    return list(nlp.pipe(texts))


def encoder_of(nlp: Language) -> TransformerShim:
    return nlp.get_pipe(LINKER).model.get_ref("encoder").shims[0]


def linking(workspace: Workspace) -> Iterator[Figure]:
    trained, large = (spacy.load(workspace.bert_linker(size)) for size in (TRAINED, LARGE))
    shim = encoder_of(large)
    parts = [*map(tuple, minibatch(workspace.news(), _STORIES_AT_ONCE))]
    calls = {part: bare.inferred(shim, partial(link, large, part)) for part in parts}
    times = compare(
        workspace.rounds,
        parts,
        large=partial(link, large),
        trained=partial(link, trained),
        encoder=lambda part: bare.forward(shim, calls[part]),
    )
    pieces = sum(map(bare.n_pieces, calls.values()))
    yield Figure("word pieces a second", pieces / times.seconds("large"), f"{pieces} pieces")
    yield times.ratio("time, over the encoder's alone", "large", "encoder")
    yield times.ratio("time, over that with 70,000 entities", "large", "trained")


def against_dense(workspace: Workspace) -> Iterator[Figure]:
    nlp, stories = spacy.load(workspace.bert_linker(LARGE)), workspace.news()[:_DENSE_STORIES]
    shim, table = encoder_of(nlp), nlp.get_pipe(LINKER).shim.head.table.rows.detach()
    calls = bare.inferred(shim, partial(link, nlp, stories))
    times = compare(
        workspace.rounds,
        [stories],
        fast=partial(link, nlp),
        plain=lambda _: dense.link(shim.transformer, table, calls),
        blocked=lambda _: dense.link(shim.transformer, table, calls, _DENSE_BLOCK),
    )
    yield times.ratio("times as fast as the dense float32 head", "plain", "fast")
    yield times.ratio("times as fast as that head in blocks of rows", "blocked", "fast")


def agreement(workspace: Workspace) -> Iterator[Figure]:
    pipelines = {
        "700,000 entities": workspace.bert_linker(LARGE),
        "cpu preset": workspace.preset_linker(),
    }
    for name, path in pipelines.items():
        nlp = spacy.load(path)
        fast_f1, fast = _answers(nlp, workspace.msnbc)
        nlp.get_pipe(LINKER).exact = True
        f1, exact = _answers(nlp, workspace.msnbc)
        for kind in exact:
            either = {**exact[kind], **fast[kind]}
            same = [fast[kind].get(place) == exact[kind].get(place) for place in either]
            yield Figure(
                f"{name}: % the same, of {kind}", 100 * fmean(same), f"{len(same)} mentions"
            )
        yield Figure(f"{name}: F1 lost", f1 - fast_f1, f"{fast_f1:.1f} against {f1:.1f}")


def loading(workspace: Workspace) -> Iterator[Figure]:
    paths = {"large": workspace.bert_linker(LARGE), "small": workspace.bert_linker(SMALL)}
    times = Timings(large=[], small=[])
    for _ in range(workspace.rounds):
        for name, path in paths.items():
            times[name].append(in_fresh_process(_seconds_to_first_link, workspace, path))
    yield times.ratio("time to load and link a sentence, over 1,000 entities'", "large", "small")


def memory(workspace: Workspace) -> Iterator[Figure]:
    docs = link(spacy.load(workspace.bert_linker(LARGE)), workspace.news())
    words, mentions = sum(map(len, docs)), sum(len(doc.spans["links"]) for doc in docs)
    yield Figure("GB to load and link", peak_gigabytes(), f"{words} tokens, {mentions} mentions")
    if torch.cuda.is_initialized():
        yield Figure("GB on the GPU", torch.cuda.max_memory_allocated() / 1e9, "allocated by torch")


def strong_f1(nlp: Language, gold: Path, vocabulary: Container[str]) -> tuple[float, list[Doc]]:
    examples = read_examples(gold, nlp)
    docs = link(nlp, [example.text for example in examples])
    for example, doc in zip(examples, docs, strict=True):
        example.predicted = doc
    return 100 * score_links(examples, vocabulary=vocabulary)["link_f"], docs


def _answers(nlp: Language, gold: Path) -> tuple[float, dict[str, dict]]:
    """F1, and each kind of mention's ids by place. NIL is an answer too."""
    linker = nlp.get_pipe(LINKER)
    f1, docs = strong_f1(nlp, gold, linker.kb.entities)
    spans = [(n, span) for n, doc in enumerate(docs) for span in doc.spans["links"]]
    detected = {(n, span.start, span.end): span.kb_id_ for n, span in spans}
    given = [
        m.settled
        for in_doc in linker.answer_gold_mentions(read_examples(gold, nlp))
        for m in in_doc
    ]
    return f1, {
        "all that either path detects": detected,
        "all that either path links": {at: id_ for at, id_ in detected.items() if id_ != NIL},
        "the gold mentions, given": dict(enumerate(given)),
    }


def _seconds_to_first_link(workspace: Workspace, path: Path) -> float:
    workspace.use_device()
    return seconds_of(lambda folder: spacy.load(folder)("Jordan left the Bulls in 1998."), path)
