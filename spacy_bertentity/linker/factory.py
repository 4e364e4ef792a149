"""Registers `bert_entity_linker`. spaCy imports this for every pipeline, so it stays light."""

from collections.abc import Callable, Sequence
from typing import Any

from spacy.language import Language
from thinc.api import Model

import spacy_bertentity.extensions  # noqa: F401
from spacy_bertentity.gold import NUMERIC_LABELS
from spacy_bertentity.storage.migrations.components import pass_over_matching

DEFAULT_CONFIG = {
    "model": {
        "@architectures": "spacy_bertentity.Linker.v1",
        "encoder": {"@architectures": "spacy_bertentity.WindowedEncoder.v1"},
    },
    "detect": True,
    "threshold": None,
    "nil_threshold": None,
    "n_candidates": 8,
    "spans_key": "links",
    "exact": False,
    "labels_discard": list(NUMERIC_LABELS),
    "overwrite": True,
    "output_key": "links",
    "allowed_ids": None,
    "allowed_types": None,
    "always_link": False,
    "never_link": [],
    "find_concepts": False,
    "scorer": {"@scorers": "spacy_bertentity.link_scorer.v1"},
}


@Language.factory(
    "bert_entity_linker",
    default_config=DEFAULT_CONFIG,
    assigns=["doc.ents", "doc.spans", "token.ent_kb_id", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
    default_score_weights={"link_f": 1.0, "link_p": 0.0, "link_r": 0.0, "link_accuracy": 0.0},
)
def make_linker(
    nlp: Language,
    name: str,
    model: Model,
    detect: bool,
    threshold: float | None,
    nil_threshold: float | None,
    n_candidates: int,
    scorer: Callable | None,
    spans_key: str = "links",
    exact: bool = False,
    labels_discard: Sequence[str] = NUMERIC_LABELS,
    overwrite: bool = True,
    output_key: str = "links",
    allowed_ids: Sequence[str] | None = None,
    allowed_types: Sequence[str] | None = None,
    always_link: bool | Sequence[str] = False,
    never_link: Sequence[str] = (),
    find_concepts: bool = False,
    matching: str | None = None,  # spaCy would refuse the stored configs that name it
) -> Any:
    """Construct a `bert_entity_linker`, which finds mentions and links them to a KB's entities.

    Args:
        nlp: The pipeline.
        name: The component's name in the pipeline.
        model: The encoder with its head, from `spacy_bertentity.Linker.v1`.
        detect: Whether to find mentions, besides linking given ones.
        threshold: The least score with which a detected mention is linked. `None` takes the tuned
            one, or else 0.3.
        nil_threshold: The same for a given mention, with 0.05 until it is tuned.
        n_candidates: How many candidates are kept for a mention.
        scorer: The function that `score` calls.
        spans_key: A span group with given mentions, besides those in `doc.ents`. They may nest.
        exact: Whether to compute in float32 and search every entity, in linking and in training
            steps. Entities' names are still encoded at the encoder's `precision`.
        labels_discard: Given entities with these labels are left as they are.
        overwrite: Whether a link replaces an id that another component set. NIL never does.
        output_key: The span group to which all mentions are written.
        allowed_ids: The only entities to link to, or `None` for all.
        allowed_types: The only entity types to link to, or `None` for all.
        always_link: The ids whose names are always linked, or `True` for all named entities.
        never_link: Phrases within which nothing is detected.
        find_concepts: Whether to detect a wiki's common nouns too. Given mentions reach those
            anyway.
        matching: A removed setting, which is ignored.

    Returns:
        The `BertEntityLinker`.

    Raises:
        InputError: If a setting's value is invalid.
    """
    from spacy_bertentity.linker.pipe import BertEntityLinker

    pass_over_matching(name, matching)
    return BertEntityLinker(
        nlp.vocab,
        model,
        name,
        detect=detect,
        threshold=threshold,
        nil_threshold=nil_threshold,
        n_candidates=n_candidates,
        spans_key=spans_key,
        exact=exact,
        scorer=scorer,
        labels_discard=labels_discard,
        overwrite=overwrite,
        output_key=output_key,
        allowed_ids=allowed_ids,
        allowed_types=allowed_types,
        always_link=always_link,
        never_link=never_link,
        find_concepts=find_concepts,
    )
