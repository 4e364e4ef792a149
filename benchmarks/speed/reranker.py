"""The reranker behind a linker: `python -m benchmarks.speed DATA --only reading depth`.

It is that of westeros, with Bi-MPR, behind a linker with 1,000 entities. `reading` times it beside
its encoder alone. `depth` gives both 400 mentions of the test pages, and compares what is read, and
the accuracy, with reading every mention's top 64.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import spacy
from spacy.training import Example

from benchmarks.speed import bare
from benchmarks.speed.length import page_starts
from benchmarks.speed.linker import LINKER
from benchmarks.speed.timing import Figure, compare
from benchmarks.speed.workspace import Workspace
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.mentions import Mention
from spacy_bertentity.pipeline.assess import EvaluationSample, select_examples
from spacy_bertentity.reranker.model import RerankerModules
from spacy_bertentity.reranker.pipe import MprReranker
from spacy_bertentity.reranker.ranking import Depth

RERANKER = "mpr_reranker"

_PAGES, _TOKENS, _MENTIONS = 12, 300, 400


def reading(workspace: Workspace) -> Iterator[Figure]:
    nlp = spacy.load(workspace.both_components())
    reranker = nlp.get_pipe(RERANKER)
    texts = page_starts(nlp, workspace.westeros(), _TOKENS, _PAGES)
    docs, shim = (
        list(nlp.pipe(texts, disable=[RERANKER])),
        RerankerModules.of(reranker.model).encoder,
    )

    def rerank(linked: Sequence) -> None:
        list(reranker.pipe(doc.copy() for doc in linked))

    calls = bare.inferred(shim, partial(rerank, docs))
    times = compare(
        workspace.rounds, [docs], whole=rerank, encoder=lambda _: bare.forward(shim, calls)
    )
    pieces = bare.n_pieces(calls)
    yield Figure("word pieces a second", pieces / times.seconds("whole"), f"{pieces} pieces")
    yield times.ratio("share of the encoder's bare throughput", "encoder", "whole")


def depth(workspace: Workspace) -> Iterator[Figure]:
    nlp = spacy.load(workspace.both_components())
    reranker = nlp.get_pipe(RERANKER)
    examples = select_examples(workspace.westeros() / "test", nlp, EvaluationSample(_MENTIONS))
    linked = nlp.get_pipe(LINKER).answer_gold_mentions(examples)
    pairs, accuracy = _read(reranker, examples, linked)
    reranker.margin, reranker.depth = 1.0, Depth(64, 64, 0.0)
    all_pairs, all_accuracy = _read(reranker, examples, linked)
    yield Figure(
        "times fewer pairs than all top 64", all_pairs / pairs, f"{pairs} against {all_pairs}"
    )
    basis = f"{accuracy:.2f} against {all_accuracy:.2f}, on {len(examples)} mentions"
    yield Figure("accuracy lost", all_accuracy - accuracy, basis)


def _read(
    reranker: MprReranker, examples: Sequence[Example], linked: Sequence[Sequence[Mention]]
) -> tuple[int, float]:
    """The pairs of a mention and a candidate that were read, and the accuracy."""
    counts: list[int] = []
    network = RerankerModules.of(reranker.model).network
    with network.register_forward_hook(lambda _, __, scores: counts.append(len(scores))):
        mentions = chain(*reranker.link_gold_mentions(examples, linked))
    gold = [span.kb_id_ for example in examples for span in gold_spans(example.reference)]
    right = [
        reranker.thresholds.decide(m) == kb_id for m, kb_id in zip(mentions, gold, strict=True)
    ]
    return sum(counts), 100 * sum(right) / len(right)
