"""One pipeline from a trained linker and a trained reranker."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from spacy.language import Language
from spacy.training import Example

from spacy_bertentity.corpora.reader import PageReader
from spacy_bertentity.corpora.shards import require_manifest
from spacy_bertentity.errors import InputError
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.evaluation.thresholds import (
    MARGINS,
    best_margin,
    best_threshold,
    nil_threshold,
)
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.pipeline.loading import find_trained, linker_answers, load_pipeline
from spacy_bertentity.reranker.pipe import DEFAULT_THRESHOLDS, MprReranker

_DEV_PAGES, _DEV_TOKENS = 200, 400


def assemble_pipeline(
    linker: Path, reranker: Path | None = None, corpus: Path | None = None
) -> Language:
    """With a corpus, the reranker serves its KB, and its margin is chosen on its dev pages."""
    if corpus and not reranker:
        raise InputError("--corpus is for the reranker, so it needs --reranker.")
    nlp = load_pipeline(linker)
    first = find_trained(nlp, BertEntityLinker)
    if first is None:
        raise InputError(f"{linker} has no trained bert_entity_linker.")
    if reranker:
        second = _add_reranker(nlp, reranker)
        if corpus:
            require_manifest(corpus)
            _serve(second, KnowledgeBase.from_disk(corpus / "kb"))
            _tune(
                first, second, list(PageReader(str(corpus / "dev"), _DEV_PAGES, _DEV_TOKENS)(nlp))
            )
    return nlp


def _add_reranker(nlp: Language, path: Path) -> MprReranker:
    source = load_pipeline(path)
    reranker = find_trained(source, MprReranker)
    if reranker is None:
        raise InputError(f"{path} has no trained mpr_reranker.")
    if reranker.name in nlp.component_names:
        raise InputError(f"The linker's pipeline has a '{reranker.name}' already.")
    nlp.add_pipe(reranker.name, source=source)
    return reranker


def _serve(reranker: MprReranker, kb: KnowledgeBase) -> None:
    own = reranker.kb
    if not own or (own.entities.table, own.aliases.table) != (kb.entities.table, kb.aliases.table):
        reranker.set_kb(kb)


def _tune(linker: BertEntityLinker, reranker: MprReranker, examples: Sequence[Example]) -> None:
    assert reranker.kb is not None
    _tune_given(linker, reranker, examples)
    docs = list(linker.pipe(example.predicted for example in examples))
    detected = best_threshold(examples, reranker.kb.entities, reranker.predict(docs))
    # Dev pages leave many names unannotated, so they cannot vouch for a bolder threshold.
    reranker.tuned = replace(reranker.tuned, detected=max(detected, DEFAULT_THRESHOLDS.detected))


def _tune_given(
    linker: BertEntityLinker, reranker: MprReranker, examples: Sequence[Example]
) -> None:
    linked = linker_answers(linker, examples)
    reranked = reranker.rerank([eg.reference for eg in examples], linked, max(MARGINS))
    least = min(nil_threshold(examples, reranked), DEFAULT_THRESHOLDS.given)
    reranker.tuned = replace(reranker.tuned, given=least)
    right_ids = [span.kb_id_ for example in examples for span in gold_spans(example.reference)]
    gains = []
    for kb_id, before, after in zip(right_ids, chain(*linked), chain(*reranked), strict=True):
        was_right, is_right = before.settled == kb_id, reranker.thresholds.decide(after) == kb_id
        gains.append((before.lead, int(is_right) - int(was_right)))
    reranker.tuned_margin = best_margin(gains)
