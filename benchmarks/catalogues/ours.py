"""This package's pipelines: from `add_entities`, and from `bertentity fit`."""

import resource
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import spacy
from spacy.language import Language
from spacy.util import minibatch

from benchmarks.catalogues.scoring import score
from benchmarks.catalogues.tasks import Cost, Row, Scores, Speed, Task
from benchmarks.speed.timing import peak_gigabytes, seconds_of
from spacy_bertentity import add_entities
from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.evaluation.scorer import to_link

LINKER, RERANKER = "bert_entity_linker", "mpr_reranker"
COMPONENTS = {"linker": [LINKER], "reranker": [RERANKER], "both": [LINKER, RERANKER]}

_BATCH_SIZE = 64


def measure(system: str, task: Task) -> list[Row]:
    if system in COMPONENTS:
        return [_row(f"add_entities, {system}", *_add(COMPONENTS[system], task), task)]
    title = "fit, annotated" if system == "annotated" else "fit"
    with TemporaryDirectory() as folder:
        output = Path(folder, "pipeline")
        cost = _fit(output, task, annotated=system == "annotated")
        nlp = spacy.load(output)
        with nlp.select_pipes(disable=RERANKER):
            alone = _row(f"{title}, linker", nlp, cost, task)
        return [alone, _row(f"{title}, both", nlp, cost, task)]


def _add(components: Sequence[str], task: Task) -> tuple[Language, Cost]:
    models = {
        LINKER: {"encoder": {"name": task.encoder}},
        RERANKER: {"search_encoder": task.encoder},
    }
    nlp = spacy.blank(task.catalogue.lang)
    for name in components:
        nlp.add_pipe(name, config={"model": models[name]} if task.encoder else {})
    start = perf_counter()
    add_entities(nlp, task.entities, columns=task.catalogue.columns)
    return nlp, Cost(perf_counter() - start, peak_gigabytes())


def _fit(output: Path, task: Task, *, annotated: bool) -> Cost:
    """`--texts` leaves the file's spans unread."""
    texts = task.file("train.jsonl" if task.catalogue.has_train else "dev.jsonl")
    options = ["--output", str(output), "--texts", str(texts), "--lang", task.catalogue.lang]
    options += ["--annotations", str(task.file("train.jsonl"))] if annotated else []
    options += ["--encoder", task.encoder] if task.encoder else []
    for field, heading in task.catalogue.columns.items():
        options += ["--column", f"{field}={heading}"]
    command = [sys.executable, "-m", "spacy_bertentity", "fit", str(task.entities), *options]
    start = perf_counter()
    subprocess.run(command, stdout=sys.stderr, check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return Cost(perf_counter() - start, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024))


def _row(title: str, nlp: Language, cost: Cost, task: Task) -> Row:
    is_timed = task.wiki_linker and nlp.pipe_names == [LINKER]
    speed = _speed(nlp, task) if is_timed else None  # first, as scoring would fill the caches
    return Row(title, _score(nlp, task), cost, speed)


def _score(nlp: Language, task: Task) -> Scores:
    examples = read_examples(task.gold, nlp)
    pipes = [pipe for name, pipe in nlp.pipeline if name in (LINKER, RERANKER)]
    last, given = pipes[-1], []
    for batch in minibatch(examples, _BATCH_SIZE):
        linked = pipes[0].answer_gold_mentions(batch) if pipes[1:] else None
        given += last.link_gold_mentions(batch, linked)
    found = None
    if any(pipe.finds_mentions for pipe in pipes):
        docs = nlp.pipe(example.text for example in examples)
        found = [[*map(to_link, doc.ents)] for doc in docs]
    return score(examples, last.kb.entities, given, last.thresholds, found)


def _speed(nlp: Language, task: Task) -> Speed:
    """Over texts that are read once, as the matcher remembers phrases. The first warms both up."""
    wiki = spacy.load(task.wiki_linker, exclude=[RERANKER])
    first, *docs = [example.predicted for example in read_examples(task.gold, nlp)]
    seconds = [0.0, 0.0]
    for own in nlp, wiki:
        own(first.text)
    for texts in minibatch([doc.text for doc in docs], _BATCH_SIZE):
        for place, own in enumerate((nlp, wiki)):
            seconds[place] += seconds_of(list, own.pipe(texts))
    return Speed(*(sum(map(len, docs)) / own for own in seconds))
