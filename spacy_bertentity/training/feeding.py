"""A step's batch, cut into parts, which worker processes can prepare while the model learns.

The batches and their order are the same with any number of workers, so a run may be resumed with
another. Workers share one copy of the KB and index in a temporary folder, and hold no model.
"""

import pickle
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_bertentity.corpora.excerpts import Excerpt
from spacy_bertentity.corpora.workers import in_processes
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.linker.preparation import Preparer
from spacy_bertentity.reranker.pipe import MprReranker
from spacy_bertentity.reranker.searching_ahead import (
    Searcher,
    SearchJob,
    SearchResult,
    read_search,
    write_search,
)
from spacy_bertentity.text.tokens import MAX_STRINGS
from spacy_bertentity.training.batches import Position


class Step(NamedTuple):
    """One training step: its place in the data, and this rank's parts of its batch."""

    position: Position
    n_words: int
    parts: dict[int, Any]  # by number: examples, a `PreparedBatch` or a `SearchedBatch`

    @classmethod
    def of(cls, position: Position, batch: Sequence[Any], numbers: range) -> "Step":
        """Make the step at `position`: cut a batch into `numbers.stop` parts, and keep `numbers`.

        The parts are as equal in size as can be, and each has texts of like length.
        """
        ordered, count = sorted(batch, key=len), numbers.stop
        parts = {
            n: ordered[n * len(batch) // count : (n + 1) * len(batch) // count] for n in numbers
        }
        return cls(position, sum(map(len, batch)), {n: part for n, part in parts.items() if part})


class SearchedBatch(NamedTuple):
    """A reranker's examples, with the candidates that a worker found for their mentions."""

    examples: list[Example]
    result: SearchResult | None  # None if they have no mention


def prepared_steps(
    steps: Iterable[Step], preparer: Preparer, kb: KnowledgeBase, workers: int
) -> Iterator[Step]:
    """Yield a linker's training steps in order, with each part as a `PreparedBatch`.

    Args:
        steps: Steps whose parts are excerpts of pages.
        preparer: Turns examples into the linker's inputs and targets.
        kb: The linker's KB.
        workers: The number of processes.
    """
    waiting: deque[Step] = deque()

    def jobs() -> Iterator[dict[int, list[Excerpt]]]:
        for step in steps:
            waiting.append(step)
            yield step.parts

    with TemporaryDirectory() as folder:
        kb.to_disk(Path(folder))  # which all workers then read in place
        for parts in in_processes(_prepare, jobs(), workers, _start, preparer, folder):
            yield waiting.popleft()._replace(parts=pickle.loads(parts))


def searched_steps(steps: Iterable[Step], reranker: MprReranker, workers: int) -> Iterator[Step]:
    """Yield the steps in order, with the reranker's candidates found by `workers` processes.

    Each part becomes a `SearchedBatch`, unless the reranker cannot search.
    """
    searcher, search, waiting = reranker.searcher(), reranker.search, deque[Step]()
    if not (searcher and search):
        yield from steps
        return

    def jobs() -> Iterator[dict[int, SearchJob]]:
        for step in steps:
            waiting.append(step)
            yield {n: job for n, part in step.parts.items() if (job := reranker.search_job(part))}

    with TemporaryDirectory() as folder:
        write_search(search, Path(folder))  # which all workers then read in place
        for results in in_processes(_search, jobs(), workers, _start_search, searcher, folder):
            step = waiting.popleft()
            parts = {n: SearchedBatch(part, results.get(n)) for n, part in step.parts.items()}
            yield step._replace(parts=parts)


_worker: dict[str, Any] = {}


def _start_search(searcher: Searcher, folder: str) -> None:
    torch.set_num_threads(1)  # the other cores have workers of their own
    _worker.update(searcher=searcher, search=read_search(Path(folder)))


def _search(jobs: dict[int, SearchJob]) -> dict[int, SearchResult]:
    return {n: _worker["searcher"](job, _worker["search"]) for n, job in jobs.items()}


def _start(preparer: Preparer, kb_folder: str) -> None:
    _worker.update(preparer=preparer, kb=KnowledgeBase.from_disk(kb_folder), vocab=Vocab())


def _prepare(parts: dict[int, list[Excerpt]]) -> bytes:
    """Return the prepared parts as bytes, or torch would share memory for each small tensor."""
    if len(_worker["vocab"].strings) > MAX_STRINGS:
        _worker["vocab"] = Vocab()
    examples = {n: [x.example(_worker["vocab"]) for x in part] for n, part in parts.items()}
    return pickle.dumps(
        {n: _worker["preparer"](part, _worker["kb"]) for n, part in examples.items()}
    )
