"""From a catalogue to a trained pipeline, with any texts and annotations that a user has."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.training import Example
from thinc.api import fix_random_seed

from spacy_bertentity.errors import InputError
from spacy_bertentity.evaluation.scorer import score_links
from spacy_bertentity.kb import NIL
from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.pipe import LinkingPipe
from spacy_bertentity.pipe.entities import add_entries, count_links
from spacy_bertentity.reranker.pipe import MprReranker
from spacy_bertentity.training.annotations import Gain, refuse_mistyped_ids, split
from spacy_bertentity.training.finetune import FinetuneSettings, teach, train_network
from spacy_bertentity.training.matcher.annotations import fit_to_annotations, links_of
from spacy_bertentity.training.matcher.texts import learn_from_texts

logger = logging.getLogger(__name__)

MOST_TEXTS = 2000
_READER_STEPS = 30


class FitSettings(NamedTuple):
    """The language and the encoders of a new pipeline. An empty encoder is the default one."""

    lang: str = "en"
    encoder: str = ""  # of the linker, and of the reranker's matcher
    reranker_encoder: str = ""


def fit_pipeline(
    entries: Sequence[Entry],
    texts: Iterable[str],
    examples: Sequence[Example],
    nlp: Language,
    seed: int,
) -> list[Gain]:
    """Add a catalogue to the components of a `new_pipeline`, and train them.

    Only annotations change the matcher's general weights and the thresholds, and the encoder that
    compares names is never trained. Some annotated texts are held out to choose the thresholds, and
    are learnt from afterwards.

    Args:
        entries: The catalogue.
        texts: Unlabelled texts.
        examples: Annotated texts. An id that the catalogue lacks counts as NIL.
        nlp: The pipeline, which is changed in place.
        seed: Decides what is held out, and the order of the batches.

    Returns:
        The scores on the held-out texts before and after training, if any were held out.
    """
    fix_random_seed(seed)
    linker, reranker = (pipe for _, pipe in nlp.pipeline)
    assert isinstance(linker, BertEntityLinker) and isinstance(reranker, MprReranker)
    _check_ids(entries, examples)
    for pipe in linker, reranker:
        pipe.load_encoders()
    add_entries([linker, reranker], entries, replace=False, merge=False)
    training, held_out = split(examples, seed)
    before = _scores(linker, held_out)
    texts = [*texts, *(example.text for example in training)]
    mentions = [mention for mention, _ in links_of(training)]
    gains: list[Gain] = []
    linker.matcher = from_texts = learn_from_texts(
        _matcher(linker), [*dict.fromkeys(texts)], mentions
    )
    settings = FinetuneSettings(seed=seed)
    if training:
        teach(linker, training, (), settings)
        reranker.count_links(links_of(training))
    if held_out:
        linker.tune(held_out)
        after, n_links = _scores(linker, held_out), len(links_of(held_out))
        gains += [Gain(measure, n_links, before[measure], after[measure]) for measure in after]
    _share_matcher(linker, reranker)
    if training and any(entry.entity.description for entry in entries):
        train_network(reranker, training, settings._replace(max_steps=_READER_STEPS))
    if held_out:
        reranker.tune(held_out, linked=linker.answer_gold_mentions(held_out))
        count_links([linker, reranker], links_of(held_out))  # so that no label is wasted
    if held_out and _matcher(linker).fitted_state.weights:
        linker.matcher = _matcher(linker).with_fitted_state(
            fit_to_annotations(from_texts, examples).fitted_state
        )
        _share_matcher(linker, reranker)
    reranker.tuned = linker.tuned  # its reader only redistributes the matcher's scores
    return gains


def new_pipeline(settings: FitSettings) -> Language:
    """Create a blank pipeline by the settings, whose linker and reranker have no entities yet."""
    try:
        nlp = spacy.blank(settings.lang.lower())
    except ImportError as error:
        raise InputError(f"spaCy has no language '{settings.lang}' here: {error}") from error
    if nlp.lang != "en" and not settings.encoder:
        logger.warning("The default encoder knows English only. Name a multilingual --encoder.")
    encoders = {"encoder": settings.reranker_encoder, "search_encoder": settings.encoder}
    linker_model = {"encoder": {"name": settings.encoder}} if settings.encoder else {}
    nlp.add_pipe("bert_entity_linker", config={"model": linker_model})
    nlp.add_pipe(
        "mpr_reranker", config={"model": {k: name for k, name in encoders.items() if name}}
    )
    return nlp


def _check_ids(entries: Sequence[Entry], examples: Sequence[Example]) -> None:
    if not entries:
        raise InputError("The catalogue has no entities.")
    annotated = {kb_id for _, kb_id in links_of(examples)} - {NIL}
    refuse_mistyped_ids(annotated, (entry.entity.id for entry in entries))
    unknown = sorted(annotated - {entry.entity.id for entry in entries})
    if unknown and len(unknown) == len(annotated):
        raise InputError(f"The catalogue has none of the annotated ids, such as {unknown[0]!r}.")
    if unknown:
        logger.warning(
            "%d annotated id(s) are not in the catalogue, and count as NIL: %r",
            len(unknown),
            unknown[:10],
        )


def _scores(linker: BertEntityLinker, examples: Sequence[Example]) -> dict[str, float]:
    if not examples:
        return {}
    docs = linker.pipe(example.predicted.copy() for example in examples)
    scores = score_links(
        [Example(doc, example.reference) for doc, example in zip(docs, examples, strict=True)],
        vocabulary=linker.require_kb().entities,
        given=linker.link_gold_mentions(examples),
        thresholds=linker.thresholds,
    )
    return {
        "Annotations: accuracy, mentions given": scores["link_accuracy"],
        "Annotations: strong F1": scores["link_f"],
    }


def _share_matcher(linker: BertEntityLinker, reranker: MprReranker) -> None:
    """Copy the linker's fitted weights to the reranker, whose matcher has the same encoder."""
    reranker.matcher = _matcher(reranker).with_fitted_state(_matcher(linker).fitted_state)


def _matcher(pipe: LinkingPipe) -> Matcher:
    assert pipe.matcher is not None
    return pipe.matcher
