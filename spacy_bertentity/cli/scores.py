"""What `bertentity evaluate` prints, and repeats in its report."""

from collections.abc import Iterator
from typing import Any

from spacy_bertentity.cli.tables import print_table
from spacy_bertentity.readers.messages import printable

_SIDES = {"model": "Model", "linker": "Linker alone", "dictionary": "Dictionary"}
_HEADLINE_SIDES = _SIDES | {"folded_names": "Names in any case", "nearest_name": "Nearest name"}
_MOST_TYPES = 20
_MEASURES = {
    "Strong precision": "p",
    "Strong recall": "r",
    "Strong F1": "f",
    "Weak precision": "weak_p",
    "Weak recall": "weak_r",
    "Weak F1": "weak_f",
    "Accuracy, mentions given": "accuracy",
    "  best candidate, ignoring NIL": "top1",
}


_ScoreTable = tuple[list[str], list[list[str]]]  # its header and rows


def print_scores(scores: dict[str, dict[str, Any]]) -> None:
    """Print the scores of `assess` as tables, and the thresholds that they were made with."""
    for table in score_tables(scores):
        print_table(*table)
    if "model" in scores:
        print(
            f"Thresholds: the model's own, {scores['model']['threshold']:.2f}; "
            f"the dictionary's best on this data, {scores['dictionary']['threshold']:.2f}."
        )


def score_tables(scores: dict[str, dict[str, Any]]) -> Iterator[_ScoreTable]:
    """Yield the header and the rows of each table that the scores of `assess` can fill."""
    if "given" in scores:
        yield _headline(scores)
        yield from _types(scores["types"])
    if added := scores.get("from_benchmarks"):
        header = ["Benchmark whose entities were added to the vocabulary", "Entities"]
        yield header, [[name, f"{count:,}"] for name, count in added.items()]
    if "model" in scores:
        yield from _links({title: scores[key] for key, title in _SIDES.items() if key in scores})
    if (unseen := scores.get("unseen")) and unseen["gold"]:
        header = [f"Outside the linker's vocabulary: {unseen['gold']:,} links", "Model", "Titles"]
        yield header, [["Accuracy, mentions given", *_percent(unseen, "model", "titles")]]
    if (
        (rare := scores.get("overshadowed"))
        and rare["gold"]
        and "nearest_name" not in scores.get("given", ())
    ):
        rows = [
            [name, f"{rare[prefix + 'gold']:,}", *_percent(rare, prefix + "accuracy")]
            for name, prefix in (("Overshadowed by a likelier sense", ""), ("Others", "other_"))
        ]
        yield ["Given mentions", "Links", "Accuracy"], rows
    yield from _ranks(scores["ranks"])


def _headline(scores: dict[str, dict[str, Any]]) -> _ScoreTable:
    """Over all gold, as a user meets it, whether or not the KB has the entity."""
    given, model = scores["given"], scores["given"]["model"]
    sides = [side for side in _HEADLINE_SIDES if side in given]
    of_found = {"F1": "link_all_f", "precision": "link_all_p", "recall": "link_all_r"}
    rows = [
        (f"Finding and linking: {name}", [scores.get(side, {}).get(key) for side in sides])
        for name, key in of_found.items()
    ]
    of_given = {
        "Finding and linking: NILs left alone": "nil_undetected",
        "Mentions given: accuracy": "accuracy",
        "Mentions given: precision": "precision",
        "Mentions given: NILs left alone": "nil_accuracy",
    }
    rows += [(name, [given[side][key] for side in sides]) for name, key in of_given.items()]
    errors = [x["error"] for x in scores["calibration"].values() if x["error"] is not None]
    rows += (
        [("Calibration error, at worst", [max(errors), *[None] * len(sides[1:])])] if errors else []
    )
    title = f"{model['gold']:,} links and {model['nil_gold']:,} NILs"
    shown = [[name, *map(_share, values)] for name, values in rows if values[0] is not None]
    return [title, *map(_HEADLINE_SIDES.__getitem__, sides)], shown


def _types(types: dict[str, dict[str, Any]]) -> Iterator[_ScoreTable]:
    keys = {"accuracy": "Accuracy, given", "p": "Precision", "r": "Recall", "f": "F1"}
    keys = {key: title for key, title in keys.items() if any(key in x for x in types.values())}
    rows = [
        [printable(kind), f"{x['gold']:,}", *(_share(x[key]) for key in keys)]
        for kind, x in types.items()
    ]
    if len(rows) > 1:
        title = f"The {_MOST_TYPES} commonest types" if len(rows) > _MOST_TYPES else "Type"
        yield [title, "Links", *keys.values()], rows[:_MOST_TYPES]


def _share(value: float | None) -> str:
    return "" if value is None else f"{100 * value:.1f}"


def _links(sides: dict[str, dict[str, Any]]) -> Iterator[_ScoreTable]:
    kinds = {"In-vocabulary gold": "link_", "All gold": "link_all_"}
    is_all_known = sides["Model"]["link_gold"] == sides["Model"]["link_all_gold"]
    for title, prefix in [*kinds.items()][is_all_known:]:
        rows = [
            [name, *(_percent(side, prefix + key)[0] for side in sides.values())]
            for name, key in _MEASURES.items()
        ]
        yield [f"{title}: {sides['Model'][prefix + 'gold']:,} links", *sides], rows


def _ranks(ranks: dict[str, Any]) -> Iterator[_ScoreTable]:
    recalls = [key for key in ranks if key.startswith("recall_")]
    header = ["Before reading", *(key.replace("recall_", "@") for key in recalls)]
    yield header, [["Recall", *_percent(ranks, *recalls)]]
    groups = {"Micro": ranks, **ranks["per_world"], **ranks["per_category"]}
    rows = [
        [name, f"{group['mentions']:,}", *_percent(group, "normalized", "unnormalized")]
        for name, group in groups.items()
    ]
    if ranks["per_world"]:
        macro = _percent(ranks, "macro_normalized", "macro_unnormalized")
        rows.insert(1, ["Macro, over worlds", "", *macro])
    yield ["Accuracy of the best candidate", "Mentions", "Normalized", "Unnormalized"], rows


def _percent(scores: dict[str, Any], *keys: str) -> list[str]:
    return [f"{100 * scores[key]:.1f}" for key in keys]
