"""What the cascade saves and loses: `python -m benchmarks.cascade RERANKER SPLIT`.

One reranker ranks a sample of mentions among their given candidates, in float32 on one thread.
Held to first paragraphs, it does the work of the baseline reader. The ways take turns.
The 95% intervals draw whole pages, and those of differences are paired.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from math import inf
from pathlib import Path

import numpy as np
import spacy
import torch
import typer
from spacy.training import Example
from spacy.util import minibatch

from benchmarks.speed.timing import seconds_of, use_one_thread_in_float32
from spacy_bertentity.evaluation.retrieval import RankOutcome, outcomes_of
from spacy_bertentity.mentions import Mention
from spacy_bertentity.papers.studies.results import Estimate, Tally, estimate
from spacy_bertentity.pipeline.assess import EvaluationSample, select_examples
from spacy_bertentity.reranker.model import RerankerModules
from spacy_bertentity.reranker.pipe import DEFAULT_THRESHOLDS, MprReranker

BRIEF = "First paragraphs"


def main(
    reranker: str, split: Path, sample: int = 300, everything: bool = True, float32: bool = True
) -> None:
    """A sample of 0 is all mentions. Without float32, the reranker chooses its precision."""
    torch.set_num_threads(1)
    if float32:
        use_one_thread_in_float32()
    ways = {
        BRIEF: load(reranker, cascade=True, is_brief=True),
        "The cascade": load(reranker, cascade=True),
    }
    if everything:
        ways["Everything"] = load(reranker, cascade=False)
    examples = select_examples(split, spacy.blank("en"), EvaluationSample(sample))
    seconds, linked = dict.fromkeys(ways, 0.0), {name: [] for name in ways}
    for part in minibatch(examples, 32):
        for name, pipe in ways.items():
            seconds[name] += seconds_of(linked[name].extend, link(pipe, part))
    n_mentions = sum(map(len, linked[BRIEF]))
    tallies = {name: tally(examples, linked[name], lambda x: x.is_best) for name in ways}
    tallies["The first stage alone"] = tally(examples, linked[BRIEF], lambda x: x.first_rank == 1)
    print(f"{tallies[BRIEF][:, 1].sum():.0f} of {n_mentions} mentions have their entity listed")
    for name, pages in tallies.items():
        figures = [f"normalized accuracy {shown(estimate(pages, 0))}"]
        if name != BRIEF:
            figures.append(f"{shown(estimate(pages, 0, tallies[BRIEF]))} over first paragraphs")
        if name in seconds:
            figures.append(f"{1000 * seconds[name] / n_mentions:.0f} ms a mention")
        print(f"{name}: {', '.join(figures)}")


def tally(
    examples: list[Example], linked: list[list[Mention]], is_right: Callable[[RankOutcome], bool]
) -> Tally:
    """For each page, its right answers and its mentions whose entity is among the candidates."""
    pages = defaultdict(lambda: np.zeros(2))
    for example, mentions in zip(examples, linked, strict=True):
        for outcome in outcomes_of([example], [mentions], DEFAULT_THRESHOLDS):
            pages[example.reference.text] += is_right(outcome), outcome.first_rank < inf
    return np.array([*pages.values()])


def shown(figure: Estimate) -> str:
    return f"{figure.value:.1f} ({figure.low:.1f} to {figure.high:.1f})"


def load(path: str, *, cascade: bool, is_brief: bool = False) -> MprReranker:
    pipe = spacy.load(path).get_pipe("mpr_reranker")
    pipe.cascade, head = cascade, RerankerModules.of(pipe.model).head
    if is_brief:
        lengths = head.settings.lengths._replace(l_p=1, l_q=0)
        head.settings = replace(head.settings, lengths=lengths)
    return pipe


def link(pipe: MprReranker, examples: list[Example]) -> Iterator[list[Mention]]:
    """Lazily, so that the work is done while it is timed."""
    yield from pipe.link_gold_mentions(examples)


if __name__ == "__main__":
    typer.run(main)
