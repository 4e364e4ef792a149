"""How long the linker takes, beside a PhraseMatcher.

Pipelines share what they remember of words, so each measurement needs a fresh process.
"""

import gc
from collections.abc import Callable
from time import perf_counter
from typing import Any

import spacy
import srsly
from spacy.language import Language
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc
from spacy.util import filter_spans

from benchmarks.catalogues.ours import LINKER, RERANKER, empty_pipeline
from benchmarks.catalogues.tasks import Row, Task
from benchmarks.speed.timing import peak_gigabytes
from spacy_bertentity import add_entities
from spacy_bertentity.readers.entities import read_entries

_NEW_ENTITY = {"id": "benchmark:new", "name": "Zorblatt Quintessence"}


def in_batches(task: Task) -> list[Row]:
    """Adding to the linker alone, `nlp.pipe`, and adding one more entity."""
    first, *texts, last = _texts(task)
    nlp, adding = _added("linker", task)
    warming, peak = _seconds(nlp, first), peak_gigabytes()
    start = perf_counter()
    match = _phrase_matcher(task)
    building = perf_counter() - start
    match(first)
    plain, ours = _seconds(list, map(match, texts)), _seconds(list, nlp.pipe(texts))
    costs = {
        "nlp.pipe / matcher": ours / plain,
        "nlp.pipe s": ours,
        "Matcher s": plain,
        "Add s": adding,
        "First text s": warming,
        "Build matcher s": building,
        "Add one and link s": _seconds(add_entities, nlp, [_NEW_ENTITY]) + _seconds(nlp, last),
        "Peak GB": peak,
    }
    return [Row(task.catalogue.name, "linker", costs)]


def one_at_a_time(task: Task) -> list[Row]:
    """Adding to both pipes, and `nlp(text)` with the linker alone."""
    first, *texts = _texts(task)
    nlp, adding = _added("both", task)
    nlp.disable_pipe(RERANKER)
    match = _phrase_matcher(task)
    nlp(first)
    match(first)
    ratio = _seconds(list, map(nlp, texts)) / _seconds(list, map(match, texts))
    costs = {"nlp(text) / matcher": ratio, "Add to both s": adding}
    return [Row(task.catalogue.name, "linker", costs)]


def both_pipes(task: Task) -> list[Row]:
    """The reranker reads the docs that the linker has just made."""
    first, *texts = _texts(task)
    nlp, _ = _added("both", task)
    warming, docs = _seconds(nlp, first), []
    with nlp.select_pipes(enable=LINKER):
        linking = _seconds(docs.extend, nlp.pipe(texts))
    reranking = _seconds(list, nlp.get_pipe(RERANKER).pipe(docs, batch_size=nlp.batch_size))
    costs = {"Both / linker": 1 + reranking / linking, "First text s": warming}
    return [Row(task.catalogue.name, "both", costs)]


def _added(system: str, task: Task) -> tuple[Language, float]:
    nlp = empty_pipeline(system, task.catalogue)
    return nlp, _seconds(add_entities, nlp, task.entities, columns=task.catalogue.columns)


def _phrase_matcher(task: Task) -> Callable[[str], Doc]:
    catalogue = task.catalogue
    nlp = spacy.blank(catalogue.lang)
    matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
    # A tokenizer's cache is bounded, so one that had read the names would be slow on texts.
    tokenizer = spacy.blank(catalogue.lang, vocab=nlp.vocab).tokenizer
    for entry in read_entries(task.entities, catalogue.columns, catalogue.lang):
        matcher.add(entry.entity.id, [*tokenizer.pipe(entry.names)])

    def match(text: str) -> Doc:
        doc = nlp.make_doc(text)
        doc.ents = filter_spans(matcher(doc, as_spans=True))
        return doc

    return match


def _texts(task: Task) -> list[str]:
    """Each once, and not as examples, as reading those would warm a tokenizer."""
    return [*dict.fromkeys(line["text"] for line in srsly.read_jsonl(task.gold))]


def _seconds(job: Callable[..., Any], *arguments: Any, **keywords: Any) -> float:
    gc.collect()  # so that a job does not pay for the one before it
    start = perf_counter()
    job(*arguments, **keywords)
    return perf_counter() - start
