"""Teaching a pipeline a user's entities and annotations, without its forgetting the rest."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count, islice
from math import ceil
from random import Random
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Adam, fix_random_seed
from tqdm import tqdm

from spacy_bertentity import gold
from spacy_bertentity.errors import InputError
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.kb import NIL, Entity
from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.linker import vocabulary
from spacy_bertentity.linker.listening import is_listener
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.linker.rehearsal import rehearse
from spacy_bertentity.pipeline.editing import our_pipes
from spacy_bertentity.reranker.model import Parts
from spacy_bertentity.reranker.pipe import MprReranker

Pipe = BertEntityLinker | MprReranker

logger = logging.getLogger(__name__)

_ENCODER_RATE = 2e-5
# Weights that all entities share learn at this share of their usual rate.
_GENTLY = 0.1
_ALL_LAYERS = 1000


class FinetuneSettings(NamedTuple):
    max_steps: int = 0
    train_encoders: bool = False
    seed: int = 0


class _Budget(NamedTuple):
    mentions_a_step: int
    epochs: int
    least_steps: int
    most_steps: int


_LINKER_BUDGET, _RERANKER_BUDGET = _Budget(16, 10, 100, 2000), _Budget(32, 2, 10, 400)


def finetune_pipeline(
    nlp: Language, entries: Sequence[Entry], examples: Sequence[Example], settings: FinetuneSettings
) -> dict[str, int]:
    """Changes `nlp` and the examples, and counts what it learnt from."""
    fix_random_seed(settings.seed)
    pipes = _pipes(nlp)
    if examples and any(is_listener(pipe.model) for pipe in pipes):
        raise InputError("A linker on a shared `transformer` is fine-tuned with `spacy train`.")
    links = [(name.text, name.kb_id) for example in examples for name in _own_links(example)]
    for pipe in pipes:
        pipe.add_entries(entries, merge=True)
    strangers = _add_annotated(pipes, links)
    taught = {entry.entity.id for entry in entries} | {kb_id for _, kb_id in links} - {NIL}
    for pipe in pipes if examples else ():
        if isinstance(pipe, BertEntityLinker):
            rehearse(pipe, examples, taught)
        pipe.count_links(links)
        _train(pipe, examples, len(links), settings)
    return {
        "entities": len(entries),
        "annotated ids in no KB, named after their mentions": strangers,
        "texts": len(examples),
        "mentions": len(links),
    }


def _pipes(nlp: Language) -> list[Pipe]:
    if not any(isinstance(pipe, Pipe) for _, pipe in nlp.components):
        nlp.add_pipe("bert_entity_linker")
        nlp.add_pipe("mpr_reranker")
    return our_pipes(nlp)


def _own_links(example: Example) -> list[gold.PageName]:
    """They go into the KB's counts, so the example says so, and is trained without them."""
    spans = [span for span in gold_spans(example.reference) if span.label_ != gold.CONCEPT]
    names = [gold.PageName(span.text, span.kb_id_, counted=True) for span in spans]
    example.reference.user_data[gold.PAGE_NAMES] = names
    return names


def _add_annotated(pipes: Sequence[Pipe], links: Sequence[tuple[str, str]]) -> int:
    """Gives each pipe the annotated entities that it lacks, and counts those that all lacked."""
    anchors = {kb_id: text for (text, kb_id), _ in reversed(Counter(links).most_common())}
    anchors.pop(NIL, None)
    known = {}
    for kb in filter(None, (pipe.kb for pipe in pipes)):
        for kb_id in filter(kb.entities.__contains__, anchors):
            (row,) = kb.entities.rows([kb_id])
            known[kb_id] = replace(kb.entities[row], url=kb.url(row))
    for pipe in pipes:
        lacked = [kb_id for kb_id in anchors if not pipe.kb or kb_id not in pipe.kb.entities]
        entities = [known.get(kb_id) or Entity(kb_id, anchors[kb_id]) for kb_id in lacked]
        pipe.add_entries([Entry(entity, is_declared=False) for entity in entities])
    if strangers := sorted(anchors.keys() - known):
        logger.warning("Annotated ids that are in no KB become entities: %r", strangers[:20])
    return len(strangers)


def _train(
    pipe: Pipe, examples: Sequence[Example], n_mentions: int, settings: FinetuneSettings
) -> None:
    is_linker = isinstance(pipe, BertEntityLinker)
    budget = _LINKER_BUDGET if is_linker else _RERANKER_BUDGET
    size = min(budget.mentions_a_step, ceil(budget.mentions_a_step * len(examples) / n_mentions))
    fitted = max(budget.least_steps, ceil(budget.epochs * len(examples) / size))
    steps, random = settings.max_steps or min(fitted, budget.most_steps), Random(settings.seed)
    epochs = chain.from_iterable(random.sample(examples, len(examples)) for _ in count())
    batches = islice(minibatch(epochs, min(size, len(examples))), steps)
    optimizer = Adam(_ENCODER_RATE, L2=0.0, use_averages=False)
    with _gently(pipe, settings.train_encoders):
        for step, batch in enumerate(tqdm(batches, pipe.name, steps, unit="step", disable=None)):
            optimizer.learn_rate = _ENCODER_RATE * (1 - step / steps)
            pipe.update(batch, sgd=optimizer)
    if isinstance(pipe, BertEntityLinker) and settings.train_encoders:
        vocabulary.encode_names_again(pipe)


@contextmanager
def _gently(pipe: Pipe, train_encoder: bool) -> Iterator[None]:
    if isinstance(pipe, BertEntityLinker):
        own = pipe.shim.settings
        share = _GENTLY if pipe.is_trained else 1
        gentle = replace(own, head_rate=share * own.head_rate)
        with _set(pipe.shim, "settings", gentle), _set(pipe, "frozen", not train_encoder):
            yield
        return
    encoder, _, head = Parts.of(pipe.model)
    rates = {
        name: _GENTLY * getattr(head.settings, name) for name in ("head_rate", "first_stage_rate")
    }
    frozen = encoder.frozen_layers if train_encoder else _ALL_LAYERS
    with (
        _set(head, "settings", replace(head.settings, **rates)),
        _set(encoder, "frozen_layers", frozen),
    ):
        yield


@contextmanager
def _set(owner: object, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
