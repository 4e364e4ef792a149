"""How fast the linker's batches are prepared: `python benchmarks/feeding.py CORPUS`.

The encoder and the head are left out. The `cpu` preset's reader and features are used.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import typer
from spacy.util import minibatch
from spacy.vocab import Vocab
from transformers import AutoTokenizer

from spacy_bertentity.corpora.fragments import KeepCapped
from spacy_bertentity.corpora.reader import FragmentReader
from spacy_bertentity.encoding.encoder import build_encoder
from spacy_bertentity.encoding.pieces import PieceSplitter
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.linker.model import build_linker
from spacy_bertentity.linker.preparation import PreparedBatch, Preparer
from spacy_bertentity.linker.settings import TableLayout
from spacy_bertentity.training.batches import Position
from spacy_bertentity.training.feeding import Step, prepared_steps

ROWS, WARM_UP = 30_000, 30


def main(corpus: Path, batches: int = 120, context: bool = True) -> None:
    kb = KnowledgeBase.from_disk(corpus / "kb").with_long_tail(ROWS)
    tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    preparer = Preparer(
        build_linker(build_encoder(), context=context).shims[0].settings,
        TableLayout(len(kb.entities), kb.tail, int(kb.entities.links[kb.n_linkable - 1])),
        PieceSplitter(tokenizer),
        "en",
    )
    reader = FragmentReader(
        str(corpus / "train"), str(corpus / "kb"), KeepCapped(20), ROWS, overlap=8, shards_at_once=1
    )

    def steps() -> Iterator[Step]:
        cut = islice(minibatch(reader.read_excerpts(0), 16), WARM_UP + batches)
        return (Step.of(Position(0, 0), batch, range(1)) for batch in cut)

    vocab = Vocab()
    alone = (
        preparer([excerpt.example(vocab) for excerpt in step.parts[0]], kb) for step in steps()
    )
    show("In the training process", alone)
    for workers in (1, 2):
        fed = prepared_steps(steps(), preparer, kb, workers)
        show(f"With {workers} worker(s)", (step.parts[0] for step in fed))


def show(title: str, batches: Iterable[PreparedBatch]) -> None:
    timed = [(time.perf_counter(), sum(len(text.ids) for text in x.texts)) for x in batches]
    pieces = sum(count for _, count in timed[WARM_UP + 1 :])
    print(f"{title}: {pieces / (timed[-1][0] - timed[WARM_UP][0]):,.0f} word pieces a second")


if __name__ == "__main__":
    typer.run(main)
