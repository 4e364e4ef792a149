"""Fits the matcher's default weights to all catalogues, and prints what they are worth.

Each figure is accuracy with mentions given / strong F1, on dev.jsonl. The first table has each
catalogue with the default weights, and with weights that were fitted without it. The second has
what the means of those left-out figures lose without each group of features.

`python -m benchmarks.weights DATA --write` also replaces the package's weights.json. They are
fitted to the catalogues, the word senses and the tests' model-labelled cases. Each stays near its
prior, and keeps its sign.
"""

import json
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Container, Sequence
from pathlib import Path
from statistics import mean

from rich import box
from rich.console import Console
from rich.table import Table

import spacy_bertentity.model
from benchmarks.catalogues.tasks import CATALOGUES, Scores
from benchmarks.weights.fitting import Fit, fit
from benchmarks.weights.material import (
    Material,
    load_cases,
    load_catalogue,
    load_senses,
    n_wrong,
    score,
)
from spacy_bertentity.features import LINK_TABLES, MENTION_TABLES
from spacy_bertentity.model.scorer import Scorer, Weights

_WEIGHTS = Path(spacy_bertentity.model.__file__).with_name("weights.json")


def main() -> None:
    parser = ArgumentParser(
        "python -m benchmarks.weights",
        description=__doc__,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", type=Path, help="the folder that has a folder for each catalogue")
    parser.add_argument(
        "--write", action="store_true", help=f"replace the package's {_WEIGHTS.name}"
    )
    arguments, catalogues = parser.parse_args(), []
    for catalogue in CATALOGUES:
        print(catalogue.name, file=sys.stderr)
        catalogues.append(load_catalogue(arguments.data, catalogue))
    cases, senses = load_cases(), load_senses(arguments.data)
    fitted = fit([*catalogues, *senses, cases])
    if arguments.write:
        write_weights(fitted.weights)
    _print_catalogues(catalogues, [*senses, cases], fitted)
    _print_groups(catalogues, cases, fitted)


def write_weights(weights: Weights) -> None:
    """A line for each feature, with its weight for proper names and its weight for terms."""
    lines = (f"  {json.dumps(name)}: {json.dumps(pair)}" for name, pair in weights.items())
    _WEIGHTS.write_text('{"weights": {\n' + ",\n".join(lines) + "\n}}\n", "utf-8")


def _print_catalogues(
    catalogues: Sequence[Material], rest: Sequence[Material], fitted: Fit
) -> None:
    """Each is left out of a whole new fit, so that it has no bearing on the others' choices."""
    table = Table("Catalogue", "Default weights", "Left out", box=box.MARKDOWN)
    for material in catalogues:
        others = [other for other in catalogues if other is not material]
        both = fitted.weights, fit([*others, *rest]).weights
        table.add_row(material.name, *(_cell(score(material, Scorer(x))) for x in both))
    Console(width=200).print(table)


def _print_groups(catalogues: Sequence[Material], cases: Material, fitted: Fit) -> None:
    def figures(without: Container[str]) -> tuple[float, float, int]:
        scores = [score(m, Scorer(fitted.again(m.name, without))) for m in catalogues]
        accuracy, f1 = (
            mean(x.accuracy for x in scores),
            mean(x.f1 for x in scores if x.f1 is not None),
        )
        return accuracy, f1, n_wrong(cases, Scorer(fitted.again(without=without)))

    titles = "Without", "Features", "Accuracy", "F1", "More errors in the cases"
    table, whole = Table(*titles, box=box.MARKDOWN), figures(())
    for features in (*LINK_TABLES, *MENTION_TABLES):
        for name, group in features.items():
            accuracy, f1, errors = (
                new - old for new, old in zip(figures(group), whole, strict=True)
            )
            table.add_row(
                name, str(len(group)), f"{100 * accuracy:+.2f}", f"{100 * f1:+.2f}", f"{errors:+}"
            )
    Console(width=200).print(table)


def _cell(scores: Scores) -> str:
    return f"{100 * scores.accuracy:.1f}" + (
        "" if scores.f1 is None else f" / {100 * scores.f1:.1f}"
    )
