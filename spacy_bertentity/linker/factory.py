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
