"""What further paragraphs are worth: `python benchmarks/paragraphs.py RERANKER CORPUS`.

The reranker's encoder is frozen and reads each open mention once, so that many readers can be given
long runs on its vectors. A mention is open if a rival is within a factor of 20 of the first stage's
best candidate. Any other keeps the first stage's answer, as in the cascade.

Each reader is new, and by default has 2,000 steps of 16 open training mentions. The baseline reads
one paragraph, and so costs less than the others. Every dev and test mention whose entity is among
its given candidates is scored. Changes are paired with the baseline's, by page, over all mentions
and for each category. This says nothing of a larger encoder that is trained throughout.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import spacy
import torch
import typer
from spacy.language import Language
from spacy.util import minibatch
from tqdm import tqdm

from spacy_bertentity import gold
from spacy_bertentity.cli.tables import print_table
from spacy_bertentity.corpora.mention_reader import MentionReader
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.papers.studies.results import estimate, shown
from spacy_bertentity.reranker.learning import reading_loss
from spacy_bertentity.reranker.model import RerankerModules
from spacy_bertentity.reranker.network import Network, Places
from spacy_bertentity.reranker.paragraphs import lay_out
from spacy_bertentity.reranker.query import Query, Source
from spacy_bertentity.reranker.ranking import Ranker

_MOST_READ, _MOST_PARAGRAPHS, _REACH, _BATCH = 4, 4, 20, 16


class Run(NamedTuple):
    reader: str
    l_p: int
    steps: int = 2000
    rate: float = 3e-4
    starts_at_random: bool = False


RUNS = {
    "Baseline": Run("baseline", 1),
    "Uni-MPR, 2 paragraphs": Run("uni", 2),
    "Uni-MPR, 4 paragraphs": Run("uni", 4),
    "Bi-MPR, 4 paragraphs": Run("bi", 4),
    "Bi-MPR, 400 steps": Run("bi", 4, steps=400),
    "Bi-MPR, a tenth of the rate": Run("bi", 4, rate=3e-5),
    "Bi-MPR, from random layers": Run("bi", 4, starts_at_random=True),
}


class Case(NamedTuple):
    """A mention whose entity is among its candidates."""

    page: str
    category: str
    answer: int  # its place in the first stage's order
    base: torch.Tensor  # the first stage's logits for the candidates that are read
    encoded: torch.Tensor | None  # None unless a reader can change whether it is right
    places: Sequence[Places]


def main(reranker: str, corpus: Path, limit: int = 0) -> None:
    nlp = spacy.load(reranker)
    parts = RerankerModules.of(nlp.get_pipe("mpr_reranker").model)
    cases = {name: [*read(nlp, corpus / name, limit)] for name in ("train", "dev", "test")}
    training = [case for case in cases.pop("train") if case.encoded is not None]
    print(f"Learning from {len(training):,} open mentions.")
    hits = defaultdict(dict)
    for name, run in RUNS.items():
        network = train(parts, run, training)
        for split, in_split in cases.items():
            hits[split][name] = [is_right(network, run, case) for case in in_split]
    for split, in_split in cases.items():
        show(
            split,
            in_split,
            hits[split] | {"The first stage alone": [not x.answer for x in in_split]},
        )


@torch.no_grad()
def read(nlp: Language, split: Path, limit: int) -> Iterator[Case]:
    pipe = nlp.get_pipe("mpr_reranker")
    ranker, encoder = (
        Ranker(pipe.model, pipe.search, pipe.depth),
        RerankerModules.of(pipe.model).encoder,
    )
    lengths = ranker.settings.lengths._replace(l_p=_MOST_PARAGRAPHS, l_q=2)
    settings = replace(ranker.settings, lengths=lengths)
    encoder.prepare(is_train=False, dropout=0.0)
    examples = tqdm(MentionReader(str(split), limit=limit, per_page=0)(nlp), split.name)
    for part in minibatch(examples, 32):
        queries = [Query(Source(eg.reference), gold_spans(eg.reference)[0], []) for eg in part]
        for query, pool in zip(queries, ranker.first_stage(queries, [[]] * len(part)), strict=True):
            span, ranked = query.span, ranker.shortlist(query, pool, query.listed).candidates
            if span.kb_id_ not in dict(ranked):
                continue
            close = [pair for pair in ranked[:_MOST_READ] if pair[1] * _REACH >= ranked[0][1]]
            answer, encoded, places = [*dict(ranked)].index(span.kb_id_), None, []
            if len(close) > max(answer, 1):
                reading = ranker.reading(query, close)
                sequences, places = lay_out([reading], encoder.splitter, settings)
                encoded = encoder.encode(sequences)
            category = span.doc.user_data.get(gold.CATEGORIES, {}).get(gold.span_key(span), "")
            base = torch.tensor([score for _, score in close]).log()
            yield Case(span.doc.text, category, answer, base, encoded, places)


def train(parts: RerankerModules, run: Run, cases: list[Case]) -> Network:
    torch.manual_seed(0)
    config, random = parts.encoder.transformer.config, Random(0)
    settings = replace(parts.head.settings, reader=run.reader)
    network = Network(settings, config.hidden_size, config.num_attention_heads)
    for layer in network.modules() if run.starts_at_random else ():
        if isinstance(layer, torch.nn.MultiheadAttention):
            layer._reset_parameters()
            layer.out_proj.reset_parameters()
    optimizer = torch.optim.Adam(network.parameters(), run.rate, fused=True)
    decay = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, run.steps)
    for _ in range(run.steps):
        batch = random.choices(cases, k=_BATCH)
        logits = zip(logits_of(network, run, batch), batch, strict=True)
        torch.stack(
            [reading_loss(scores, case.answer) for scores, case in logits]
        ).mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        decay.step()
    return network


def logits_of(network: Network, run: Run, cases: Sequence[Case]) -> list[torch.Tensor]:
    places, first = [], 0
    for case in cases:
        for alone, entity, document in case.places:
            rows = alone, entity[: run.l_p], document if run.reader == "bi" else ()
            places.append(Places(*([first + row for row in group] for group in rows)))
        first += len(case.encoded)
    scores = network(torch.cat([case.encoded for case in cases]), places)
    parts = scores.split([len(case.places) for case in cases])
    return [case.base + part for case, part in zip(cases, parts, strict=True)]


@torch.no_grad()
def is_right(network: Network, run: Run, case: Case) -> bool:
    best = 0 if case.encoded is None else int(logits_of(network, run, [case])[0].argmax())
    return best == case.answer


def show(split: str, cases: list[Case], hits: dict[str, list[bool]]) -> None:
    """Normalized accuracy, and its change from the first run's, over all and by category."""
    pages = np.unique([case.page for case in cases], return_inverse=True)[1]
    categories = np.array([case.category for case in cases])
    groups = {"All": np.ones(len(cases))} | {
        category: categories == category for category in sorted({*categories})
    }

    def tally(right: list[bool], counted: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(pages, counted * right), np.bincount(pages, counted)], 1)

    first, rows = next(iter(hits.values())), []
    for name, right in hits.items():
        rows.append({split: name, "Accuracy": estimate(tally(right, groups["All"]), 0)})
        for group, counted in groups.items():
            change = estimate(tally(right, counted), 0, tally(first, counted))
            rows[-1][f"{group}, {counted.sum():.0f}"] = None if right is first else change
    print_table(*shown(rows))


if __name__ == "__main__":
    typer.run(main)
