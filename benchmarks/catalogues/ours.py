"""Scoring this package's pipelines: from `add_entities`, and from `bertentity fit`."""

import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import spacy
from spacy.language import Language
from spacy.util import minibatch

from benchmarks.catalogues.scoring import score
from benchmarks.catalogues.tasks import LEFT_OUT, Catalogue, Row, Scores, Task
from benchmarks.speed.timing import gigabytes
from spacy_bertentity import add_entities
from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.evaluation.scorer import to_link
from spacy_bertentity.matching.files import FittedState
from spacy_bertentity.model.scorer import Weights

LINKER, RERANKER = "bert_entity_linker", "mpr_reranker"
COMPONENTS = {"linker": [LINKER], "reranker": [RERANKER], "both": [LINKER, RERANKER]}

_BATCH_SIZE = 64


def empty_pipeline(system: str, catalogue: Catalogue) -> Language:
    """With its encoders loaded."""
    encoder, nlp = catalogue.encoder, spacy.blank(catalogue.lang)
    models = {LINKER: {"encoder": {"name": encoder}}, RERANKER: {"search_encoder": encoder}}
    for name in COMPONENTS[system]:
        pipe = nlp.add_pipe(name, config={"model": models[name]} if encoder else {})
        pipe.load_encoders()
        pipe.check_name_encoder()  # which loads the tokenizer
    return nlp


def measure_added(system: str, task: Task, left_out: Weights | None = None) -> list[Row]:
    """With the default weights, and then with any that were fitted without this catalogue."""
    nlp = empty_pipeline(system, task.catalogue)
    add_entities(nlp, task.entities, columns=task.catalogue.columns)
    rows = [Row(task.catalogue.name, system, _score(nlp, task))]
    if left_out:
        linker = nlp.get_pipe(LINKER)
        linker.matcher = linker.matcher.with_fitted_state(FittedState(weights=left_out))
        rows.append(Row(task.catalogue.name, LEFT_OUT, _score(nlp, task)))
    return rows


def measure_annotated(task: Task) -> list[Row]:
    return measure_fitted(task, annotated=True)


def measure_fitted(task: Task, *, annotated: bool = False) -> list[Row]:
    title = "fit, annotated" if annotated else "fit"
    with TemporaryDirectory() as folder:
        output = Path(folder, "pipeline")
        outcomes = {title: _fit(output, task, annotated=annotated)}
        nlp = spacy.load(output)
        with nlp.select_pipes(disable=RERANKER):
            outcomes[f"{title}, linker"] = _score(nlp, task)
        outcomes[f"{title}, both"] = _score(nlp, task)
    return [Row(task.catalogue.name, *pair) for pair in outcomes.items()]


def _fit(output: Path, task: Task, *, annotated: bool) -> dict[str, float]:
    """`--texts` leaves the file's spans unread."""
    texts = task.file("train.jsonl" if task.catalogue.has_train else "dev.jsonl")
    options = ["--output", str(output), "--texts", str(texts), "--lang", task.catalogue.lang]
    options += ["--annotations", str(task.file("train.jsonl"))] if annotated else []
    options += ["--encoder", task.catalogue.encoder] if task.catalogue.encoder else []
    for field, heading in task.catalogue.columns.items():
        options += ["--column", f"{field}={heading}"]
    command = [sys.executable, "-m", "spacy_bertentity", "fit", str(task.entities), *options]
    start = perf_counter()
    subprocess.run(command, stdout=sys.stderr, check=True)
    seconds, peak = perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return {"Fit s": seconds, "Peak GB": gigabytes(peak)}


def _score(nlp: Language, task: Task) -> Scores:
    examples = read_examples(task.gold, nlp)
    pipes = [pipe for name, pipe in nlp.pipeline if name in (LINKER, RERANKER)]
    last, given = pipes[-1], []
    for batch in minibatch(examples, _BATCH_SIZE):
        linked = pipes[0].answer_gold_mentions(batch) if pipes[1:] else None
        given += last.link_gold_mentions(batch, linked)
    found = None
    if task.catalogue.detects and any(pipe.finds_mentions for pipe in pipes):
        docs = nlp.pipe(example.text for example in examples)
        found = [[*map(to_link, doc.ents)] for doc in docs]
    return score(examples, last.kb.entities, given, last.thresholds, found)
