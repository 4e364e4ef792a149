"""The four tables of Tang et al. (2021), and the figures' accuracy and inference time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from time import perf_counter
from typing import Any

import numpy as np
from spacy.training import Example

from spacy_bertentity.corpora.shards import require_manifest
from spacy_bertentity.display.plot import Point, render_plot
from spacy_bertentity.errors import InputError
from spacy_bertentity.evaluation.retrieval import score_ranks
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.gold import WORLD
from spacy_bertentity.mentions import Mention, Thresholds
from spacy_bertentity.papers.studies.results import ResultRow, Tables
from spacy_bertentity.papers.studies.runner import StudyRunner
from spacy_bertentity.pipeline.assess import EvaluationSample, select_examples
from spacy_bertentity.pipeline.loading import find_trained, load_pipeline
from spacy_bertentity.reranker.masking import paragraphs_of
from spacy_bertentity.reranker.model import RerankerModules
from spacy_bertentity.reranker.pipe import MprReranker
from spacy_bertentity.reranker.query import Query, Source
from spacy_bertentity.reranker.ranking import Ranker
from spacy_bertentity.text.tokens import blank_pipeline

_SYSTEMS = ("baseline", "baseline-wem", "uni-mpr-no-wem", "uni-mpr", "bi-mpr-no-wem", "bi-mpr")
_LENGTHS = tuple(f"length-{number}" for number in range(1, 7))
_TABLE_4, _TIME = "Table 4: lengths, on the validation set", "ms a pair"
_SPLITS = {"dev": "validation", "test": "test"}
_CATEGORIES = {
    "HO": "HIGH_OVERLAP",
    "MC": "MULTIPLE_CATEGORIES",
    "AS": "AMBIGUOUS_SUBSTRING",
    "LO": "LOW_OVERLAP",
}
_TIMED_MENTIONS, _COUNTED_DOCUMENTS, _PARAGRAPH = 16, 2000, 256

_Worlds = Mapping[str, Sequence[Example]]


@dataclass
class _Study:
    runner: StudyRunner
    splits: Mapping[str, _Worlds]
    together: bool  # one model for all target worlds, and not one for each
    _linked: dict[tuple[Path, str, str], list[list[Mention]]] = field(default_factory=dict)

    def run(self, name: str, world: str) -> Path:
        # Only listed candidates are read, so no description is searched for.
        settings: dict[str, Any] = {"initialize.components.mpr_reranker.index_descriptions": False}
        if not self.together:
            settings["preset.pretrain.worlds"] = [world]
        return self.runner.train(f"reranker/{name}", settings, "" if self.together else world)

    def model(self, name: str, world: str) -> MprReranker:
        reranker = find_trained(load_pipeline(self.run(name, world) / "model-best"), MprReranker)
        assert reranker is not None
        return reranker

    def ranks(self, name: str, split: str) -> dict[str, Any]:
        worlds, given = self.splits[split], []
        for world, examples in worlds.items():
            if (key := (self.run(name, world), split, world)) not in self._linked:
                self._linked[key] = self.model(name, world).link_gold_mentions(examples)
            given += self._linked[key]
        return score_ranks(
            [x for of_world in worlds.values() for x in of_world], given, Thresholds()
        )

    def title(self, name: str) -> ResultRow:
        return {"System": self.runner.preset(f"reranker/{name}").title}


def bi_mpr_tables(runner: StudyRunner, selection: EvaluationSample, together: bool) -> Tables:
    """Train the systems of Tang et al. (2021) by a runner, and return their Tables 1 to 4.

    They are scored on the `selection` of mentions. With `together`, one model serves all dev and
    test worlds (Zeshel's domains), and not one each. No model indexes the descriptions, so in a
    pipeline they search by names alone.
    """
    splits = {split: _by_world(runner.corpus, split, selection) for split in _SPLITS}
    study, tables = _Study(runner, splits, together), dict[str, list[ResultRow]]()
    ranks = {(split, name): study.ranks(name, split) for split in _SPLITS for name in _SYSTEMS}
    world, examples = next(iter(splits["dev"].items()))
    tables["Table 1: the mean document"] = _documents(study.model("bi-mpr", world), selection.seed)
    for split, title in _SPLITS.items():
        tables[f"Table 2: normalized accuracy on the {title} set"] = [
            study.title(name) | _of_worlds(ranks[split, name]) for name in _SYSTEMS
        ]
    tables["Table 3: categories of the test set"] = [
        study.title(name) | _of_categories(ranks["test", name]["per_category"]) for name in _SYSTEMS
    ]
    tables[_TABLE_4] = [
        study.title(name)
        | _cost(study.model(name, world), examples)
        | {"Accuracy": 100.0 * study.ranks(name, "dev")["normalized"]}
        for name in _LENGTHS
    ]
    return tables


def plot_lengths(tables: Tables) -> str:
    """Return an SVG plot of Table 4's accuracy against inference time."""
    rows: list[Any] = tables[_TABLE_4]
    points = [Point(row["System"], row["Reader"], row[_TIME], row["Accuracy"]) for row in rows]
    return render_plot(points, "Milliseconds for a mention and a candidate", "Accuracy")


def _by_world(corpus: Path, split: str, selection: EvaluationSample) -> _Worlds:
    nlp, worlds = blank_pipeline(require_manifest(corpus)["lang"]), defaultdict(list)
    for example in select_examples(corpus / split, nlp, selection):
        if WORLD not in example.reference.user_data:
            raise InputError(f"{corpus} has no worlds. Make it with `bertentity convert zeshel`.")
        worlds[example.reference.user_data[WORLD]].append(example)
    return dict(sorted(worlds.items()))


def _of_worlds(ranks: dict[str, Any]) -> ResultRow:
    shares = {world: scores["normalized"] for world, scores in ranks["per_world"].items()}
    shares |= {"Macro": ranks["macro_normalized"], "Micro": ranks["normalized"]}
    return {column: 100.0 * share for column, share in shares.items()}


def _of_categories(found: dict[str, Any]) -> ResultRow:
    return {
        column: 100.0 * found[name]["normalized"] if name in found else None
        for column, name in _CATEGORIES.items()
    }


def _documents(reranker: MprReranker, seed: int) -> list[ResultRow]:
    """In word pieces, and with the entities that Whole Entity Masking finds."""
    kb, splitter, rows = (
        reranker.kb,
        RerankerModules.of(reranker.model).encoder.splitter,
        list[ResultRow](),
    )
    assert kb is not None
    for world in kb.worlds:
        among = kb.rows_of(world)
        drawn = Random(seed).sample(among, min(len(among), _COUNTED_DOCUMENTS))
        counts = [
            (len(ids), len(entities), sum(end - start for start, end in entities))
            for text in kb.entities.values("description", drawn)
            for ids, entities in paragraphs_of(text, splitter, _PARAGRAPH, kb, world)
        ]
        length, spans, pieces = (np.sum([(0, 0, 0), *counts], 0) / len(drawn)).tolist()
        rows.append({"World": world, "Length": length, "Entities": spans, "Their pieces": pieces})
    return rows


def _cost(reranker: MprReranker, examples: Sequence[Example]) -> ResultRow:
    """The reader's time alone, for a mention and one of its candidates."""
    assert reranker.search is not None
    ranker, model = Ranker(reranker.model, reranker.search, reranker.depth), reranker.model
    spans = [span for example in examples for span in gold_spans(example.reference)]
    queries = [Query(Source(span.doc), span, []) for span in spans]
    readings = [
        ranker.reading(query, [(kb_id, 0.0) for kb_id in query.listed or ()])
        for query in [query for query in queries if query.listed][:_TIMED_MENTIONS]
    ]
    row: ResultRow = {"Reader": ranker.settings.reader, **ranker.settings.lengths._asdict()}
    model.ops.to_numpy(model.predict(readings[:1]))  # so that set-up is not timed
    start = perf_counter()
    pairs = len(model.ops.to_numpy(model.predict(readings)))
    return row | {_TIME: 1000 * (perf_counter() - start) / pairs}
