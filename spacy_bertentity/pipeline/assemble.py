"""One pipeline from a trained linker and a trained reranker."""

from collections.abc import Sequence
from filecmp import cmpfiles
from pathlib import Path

from spacy.language import Language
from spacy.training import Example

from spacy_bertentity.corpora.reader import PageReader
from spacy_bertentity.corpora.shards import require_manifest
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.knowledge_base import ALIASES, ENTITIES
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.pipeline.loading import find_trained, load_pipeline
from spacy_bertentity.reranker.pipe import MprReranker

_DEV_PAGES, _DEV_TOKENS = 200, 400
# Behind a linker that has weighed every named entity, a search finds little that it has not.
_LEAST_LINKER_SCORE = 0.05


def assemble_pipeline(
    linker: Path, reranker: Path | None = None, corpus: Path | None = None
) -> Language:
    """Load a trained linker's pipeline, and add a trained reranker behind it.

    The reranker takes the linker's `labels_discard`, `overwrite` and `output_key`. With a `corpus`,
    it also takes that KB, whatever it was trained on, and its margins and thresholds are chosen on
    the openings of some dev pages.
    """
    if corpus and not reranker:
        raise InputError("--corpus is for the reranker, so it needs --reranker.")
    nlp = load_pipeline(linker)
    first = find_trained(nlp, BertEntityLinker)
    if first is None:
        raise InputError(f"{linker} has no trained bert_entity_linker.")
    if reranker:
        second = _add_reranker(nlp, reranker)
        for setting in ("labels_discard", "overwrite", "output_key"):
            setattr(second, setting, getattr(first, setting))
        if corpus:
            require_manifest(corpus)
            if not _has_same_files(reranker / second.name / "kb", corpus / "kb"):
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


def _has_same_files(kb: Path, other: Path) -> bool:
    """Unlike comparing their tables, this brings neither KB into memory."""
    names = [ENTITIES, ALIASES]
    return cmpfiles(kb, other, names, shallow=False)[0] == names


def _serve(reranker: MprReranker, kb: KnowledgeBase) -> None:
    old = reranker.kb
    if not old or (old.entities.table, old.aliases.table) != (kb.entities.table, kb.aliases.table):
        reranker.serve(kb)


def _tune(linker: BertEntityLinker, reranker: MprReranker, examples: Sequence[Example]) -> None:
    linked = linker.answer_gold_mentions(examples)
    for example, doc in zip(examples, linker.pipe(eg.predicted for eg in examples), strict=True):
        example.predicted = doc
    reranker.detected_margin = None
    if 0 < reranker.require_kb().n_named <= linker.require_kb().n_named:
        reranker.least_linker_score = reranker.least_linker_score or _LEAST_LINKER_SCORE
        reranker.tune_detected_margin(examples)
    reranker.tune(examples, linked=linked)
