"""Registers `mpr_reranker`. spaCy imports this for every pipeline, so it stays light."""

from collections.abc import Callable, Sequence
from typing import Any

from spacy.language import Language
from thinc.api import Model

import spacy_bertentity.extensions  # noqa: F401
from spacy_bertentity.gold import NUMERIC_LABELS
from spacy_bertentity.storage.migrations.components import pass_over_matching

DEFAULT_CONFIG = {
    "model": {"@architectures": "spacy_bertentity.Reranker.v1"},
    "margin": None,
    "threshold": None,
    "nil_threshold": None,
    "n_candidates": 64,
    "n_read": 16,
    "least_read_score": 0.002,
    "spans_key": "links",
    "exact": False,
    "labels_discard": list(NUMERIC_LABELS),
    "overwrite": True,
    "output_key": "links",
    "detect": True,
    "cascade": None,
    "least_linker_score": 0.0,
    "allowed_ids": None,
    "allowed_types": None,
    "always_link": False,
    "never_link": [],
    "scorer": {"@scorers": "spacy_bertentity.rerank_scorer.v1"},
}


@Language.factory(
    "mpr_reranker",
    default_config=DEFAULT_CONFIG,
    assigns=["doc.ents", "doc.spans", "token.ent_kb_id", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
    default_score_weights={
        "rerank_right_score": 1.0,
        "rerank_normalized": 0.0,
        "rerank_recall_64": 0.0,
    },
)
def make_reranker(
    nlp: Language,
    name: str,
    model: Model,
    margin: float | None,
    threshold: float | None,
    nil_threshold: float | None,
    n_candidates: int,
    n_read: int,
    least_read_score: float,
    scorer: Callable | None,
    spans_key: str = "links",
    exact: bool = False,
    labels_discard: Sequence[str] = NUMERIC_LABELS,
    overwrite: bool = True,
    output_key: str = "links",
    detect: bool = True,
    cascade: bool | None = None,
    least_linker_score: float = 0.0,
    allowed_ids: Sequence[str] | None = None,
    allowed_types: Sequence[str] | None = None,
    always_link: bool | Sequence[str] = False,
    never_link: Sequence[str] = (),
    matching: str | None = None,  # spaCy would refuse the stored configs that name it
) -> Any:
    """Construct an `mpr_reranker`, which links mentions by reading candidates' descriptions.

    Args:
        nlp: The pipeline.
        name: The component's name in the pipeline.
        model: The encoders and the reader, from `spacy_bertentity.Reranker.v1`.
        margin: A linker's answer is ranked again if its best candidate leads by at most this. 1
            reads every mention. `None` takes the tuned margins, or else 0.7.
        threshold: The least score with which a detected mention is linked. `None` takes the tuned
            one, or else 0.5. Added entities have the linker's defaults.
        nil_threshold: The same for a given mention, with 0.1 until it is tuned.
        n_candidates: How many of the first stage's candidates are kept for a mention.
        n_read: The most candidates that are read for a mention.
        least_read_score: The first-stage probability that any but the best needs to be read.
        scorer: The function that `score` calls.
        spans_key: A span group with given mentions, besides `doc.ents` and the linker's.
        exact: Whether to compute in float32, search the whole index and use no cascade. The index's
            vectors stay in 8 bits.
        labels_discard: The labels of the given entities to leave alone.
        overwrite: Whether a link replaces another component's id. The linker that it follows can
            always be revised.
        output_key: The span group that is read from a linker, and written.
        detect: Whether to find added entities, in a doc that no linker, NER or ruler has seen.
        cascade: Whether to read only while an answer is open. `None` is as the pipe was saved, and
            `True` for a new one.
        least_linker_score: In the cascade, a mention that the linker detected, rejected and scored
            below this is left alone.
        allowed_ids: The ids to which links are restricted, if any.
        allowed_types: The entity types to which links are restricted, if any.
        always_link: `True`, or the ids of the entities whose names must be linked.
        never_link: The phrases that contain no detected mention.
        matching: A removed setting, which is ignored.

    Returns:
        The `MprReranker`.

    Raises:
        InputError: If a setting's value is invalid.
    """
    from spacy_bertentity.reranker.pipe import MprReranker

    pass_over_matching(name, matching)
    return MprReranker(
        nlp.vocab,
        model,
        name,
        margin=margin,
        threshold=threshold,
        nil_threshold=nil_threshold,
        n_candidates=n_candidates,
        n_read=n_read,
        least_read_score=least_read_score,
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
        detect=detect,
        cascade=cascade,
        least_linker_score=least_linker_score,
    )
