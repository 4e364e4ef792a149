"""Teaching a pipeline a user's entities and annotations, without its forgetting the rest.

To that end, entities are merged with those that it has, the encoders stay frozen unless the user
asks, and the weights that all entities share learn slowly.
"""

import logging
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from math import ceil
from random import Random
from typing import NamedTuple

import numpy as np
from spacy.language import Language
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Adam, fix_random_seed
from tqdm import tqdm

from spacy_bertentity import gold
from spacy_bertentity.evaluation.scorer import gold_spans, score_given, score_links
from spacy_bertentity.kb import NIL, Entity
from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.pipe import LinkingPipe
from spacy_bertentity.pipeline.answering import answer, enabled_pipes
from spacy_bertentity.pipeline.editing import our_pipes
from spacy_bertentity.pipeline.tuning import retune
from spacy_bertentity.training.annotations import USUAL_SHARE, Gain, refuse_mistyped_ids, split
from spacy_bertentity.training.matcher.annotations import fit_to_annotations, links_of

logger = logging.getLogger(__name__)

_ENCODER_RATE = 2e-5
# Weights that all entities share learn at this share of their usual rate.
_SHARED_RATE_FACTOR = 0.1


class FinetuneSettings(NamedTuple):
    """How fine-tuning runs. With `max_steps` at 0, each pipe's steps fit the annotations."""

    max_steps: int = 0
    train_encoders: bool = False
    seed: int = 0


def finetune_and_measure(
    nlp: Language,
    entries: Sequence[Entry],
    examples: Sequence[Example],
    settings: FinetuneSettings,
    held_share: float = USUAL_SHARE,
) -> tuple[dict[str, int], list[Gain]]:
    """Add entities to a pipeline, and train its components on annotated texts, in place.

    Args:
        nlp: The pipeline. One without a linker or a reranker gets both.
        entries: The entities to add.
        examples: Annotated texts. An id that is in no KB becomes an entity, named after its
            commonest mention.
        settings: The steps, the seed, and whether the encoders learn.
        held_share: The share of the texts that measures the gain and tunes the thresholds. Their
            mentions then become aliases too.

    Returns:
        The counts of what it learnt from, by their titles, and the held-out scores.
    """
    fix_random_seed(settings.seed)
    pipes = _pipes(nlp)
    for pipe in pipes if examples else ():
        pipe.check_finetuning()
    links = [
        (name.text, name.kb_id) for example in examples for name in _mark_counted_links(example)
    ]
    refuse_mistyped_ids((kb_id for _, kb_id in links), _listed_ids(pipes, entries))
    for pipe in pipes:
        pipe.add_entries(entries, merge=True)
    unknown = _add_annotated(pipes, links)
    taught = {entry.entity.id for entry in entries} | {kb_id for _, kb_id in links} - {NIL}
    training, held_out = split(examples, settings.seed, held_share if enabled_pipes(nlp) else 0)
    before = _figures(nlp, held_out)
    for pipe in pipes if examples else ():
        teach(pipe, training if held_out else examples, taught, settings)
    after = _figures(nlp, held_out)  # before tuning, which would flatter it
    if held_out:
        retune(nlp, held_out)
        for pipe in pipes:  # so that no label is wasted
            pipe.count_links(links_of(held_out))
    _warn_of_silenced_names(pipes[-1], links)
    counts = {
        "entities": len(entries),
        "annotated ids in no KB, named after their mentions": unknown,
        "texts": len(examples),
        "mentions": len(links),
        "of them NIL": sum(kb_id == NIL for _, kb_id in links),
    }
    gains = [Gain(name, n, old, after[name][1]) for name, (n, old) in before.items()]
    return counts, gains


def _listed_ids(pipes: Sequence[LinkingPipe], entries: Sequence[Entry]) -> Iterator[str]:
    yield from (entry.entity.id for entry in entries)
    for kb in filter(None, (pipe.kb for pipe in pipes)):
        yield from kb.entities.table["id"].to_pylist()


def _warn_of_silenced_names(pipe: LinkingPipe, links: Sequence[tuple[str, str]]) -> None:
    """Warn of names that were only labelled NIL, as one wrong label stops their being linked."""
    linked = {text for text, kb_id in links if kb_id != NIL}
    rejected = sorted({text for text, _ in links} - linked)
    if names := [text for text in rejected if pipe.require_kb().aliases.lookup(text).named]:
        logger.warning("These names of entities were only ever labelled NIL: %r", names[:20])


def _figures(nlp: Language, examples: Sequence[Example]) -> dict[str, tuple[int, float]]:
    """Score the examples: each measure's number of mentions and its value, by its title."""
    if not examples:
        return {}
    answers = answer(nlp, examples)
    given, f1 = score_given(answers), score_links(answers.examples)["link_all_f"]
    figures = {
        "Finding and linking: F1": (given["gold"] * answers.detects, f1),
        "Mentions given: accuracy": (given["gold"], given["accuracy"]),
        "Mentions given: NILs left alone": (given["nil_gold"], given["nil_accuracy"]),
    }
    return {name: figure for name, figure in figures.items() if figure[0]}


def teach(
    pipe: LinkingPipe,
    examples: Sequence[Example],
    taught: Container[str],
    settings: FinetuneSettings,
) -> None:
    """Count annotated mentions as aliases, and train a pipe's matcher and network on them.

    Args:
        pipe: A linker or a reranker, which is changed in place.
        examples: The annotated texts.
        taught: The ids that the user added or annotated. A linker rehearses its present links to
            other entities, so as not to forget them.
        settings: The steps, the seed, and whether the encoders learn.
    """
    links = links_of(examples)
    if trains_network := pipe.trains_network_on(links):
        pipe.prepare_finetuning(examples, taught)
    rows = pipe.require_kb().entities.rows([kb_id for _, kb_id in links])
    if pipe.matcher and any(map(pipe.require_kb().is_added, rows)):
        pipe.matcher = fit_to_annotations(pipe.matcher, examples)
    pipe.count_links(links)
    if trains_network:
        train_network(pipe, examples, settings)


def _pipes(nlp: Language) -> list[LinkingPipe]:
    if not any(isinstance(pipe, LinkingPipe) for _, pipe in nlp.components):
        nlp.add_pipe("bert_entity_linker")
        nlp.add_pipe("mpr_reranker")
    return our_pipes(nlp)


def _mark_counted_links(example: Example) -> list[gold.PageName]:
    """Return an example's links, and note that training must take them off the KB's counts."""
    spans = [span for span in gold_spans(example.reference) if span.label_ != gold.CONCEPT]
    names = [gold.PageName(span.text, span.kb_id_, counted=True) for span in spans]
    example.reference.user_data[gold.PAGE_NAMES] = names
    return names


def _add_annotated(pipes: Sequence[LinkingPipe], links: Sequence[tuple[str, str]]) -> int:
    """Give each pipe the annotated entities that it lacks, and count those that all lacked."""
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
        if pipe.kb:  # an annotated concept is to be found unasked, as an added entity is
            kb = pipe.kb
            rows = np.array(kb.entities.rows([*anchors]), np.int64)
            concepts = rows[kb.are_concepts(rows)].tolist()
            pipe.add_entries([Entry(kb.entities[row]) for row in concepts], merge=True)
    if unknown := sorted(anchors.keys() - known):
        logger.warning("Annotated ids that are in no KB become entities: %r", unknown[:20])
    return len(unknown)


def train_network(
    pipe: LinkingPipe, examples: Sequence[Example], settings: FinetuneSettings
) -> None:
    """Update a pipe's network on shuffled examples, with a learning rate that falls to 0.

    Unless `settings` has the number of steps, it follows the pipe's `finetuning_budget`.
    """
    budget, n_mentions = pipe.finetuning_budget, max(len(links_of(examples)), 1)
    size = min(budget.mentions_a_step, ceil(budget.mentions_a_step * len(examples) / n_mentions))
    fitted = max(budget.least_steps, ceil(budget.epochs * len(examples) / size))
    steps, random = settings.max_steps or min(fitted, budget.most_steps), Random(settings.seed)
    epochs = chain.from_iterable(random.sample(examples, len(examples)) for _ in count())
    batches = islice(minibatch(epochs, min(size, len(examples))), steps)
    optimizer = Adam(_ENCODER_RATE, L2=0.0, use_averages=False)
    with pipe.finetuning(_SHARED_RATE_FACTOR, settings.train_encoders):
        for step, batch in enumerate(tqdm(batches, pipe.name, steps, unit="step", disable=None)):
            optimizer.learn_rate = _ENCODER_RATE * (1 - step / steps)
            pipe.update(batch, sgd=optimizer)
