"""Scoring the plain baselines and the peers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import spacy
from spacy.training import Example

from benchmarks.catalogues import peers
from benchmarks.catalogues.plain import dictionary, gazetteer, nearest, phrases
from benchmarks.catalogues.scoring import score
from benchmarks.catalogues.tasks import PLAIN, Row, Scores, Task
from benchmarks.catalogues.tool import Tool
from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.mentions import Thresholds, unlinked_mention
from spacy_bertentity.readers.entities import read_entries

_TOOLS = {
    "matcher": {f"{PLAIN}PhraseMatcher": phrases.phrase_matcher},
    "dictionary": {
        f"{PLAIN}dictionary under {cut_off:.0e}": partial(dictionary.dictionary, cut_off=cut_off)
        for cut_off in (1e-4, 3e-6)
    },
    "gazetteer": {f"{PLAIN}gazetteer": gazetteer.gazetteer},
    "trigrams": {f"{PLAIN}nearest by trigrams": nearest.by_trigrams},
    "encoder": {f"{PLAIN}nearest by the encoder": nearest.by_encoder},
    "rapidfuzz": {"rapidfuzz": peers.nearest_name},
    "gilda": {"Gilda": peers.gilda},
    "medcat": {"MedCAT": peers.medcat},
}


def measure(systems: Sequence[str], task: Task) -> list[Row]:
    catalogue = task.catalogue
    entries = read_entries(task.entities, catalogue.columns, catalogue.lang)
    examples = read_examples(task.gold, spacy.blank(catalogue.lang))
    ids, outcomes = {entry.entity.id for entry in entries}, {}
    for system in systems:
        for title, build in _TOOLS[system].items():
            try:
                tool = build(entries, catalogue)
            except ModuleNotFoundError as error:
                outcomes[title] = f"no {error.name}; see requirements-peers.txt"
            else:
                outcomes[title] = _score(tool, examples, ids, catalogue.detects)
    return [Row(catalogue.name, *pair) for pair in outcomes.items()]


def _score(tool: Tool, examples: Sequence[Example], ids: set[str], detects: bool) -> Scores:
    given = [
        [
            replace(unlinked_mention(x), settled=tool.link(x.text, text))
            for x in gold_spans(example.reference)
        ]
        for example in examples
        for text in [example.text]
    ]
    found = [tool.find(example.text) for example in examples] if tool.find and detects else None
    return score(examples, ids, given, Thresholds(), found)
