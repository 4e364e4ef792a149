"""Prints how well each system links to each catalogue.

Accuracy is with mentions given, over gold in the KB. F1 is the strong F1 of finding and linking.
NIL is the share of given NILs that stay unlinked. Seconds and memory are those of building.
"""

import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from subprocess import CalledProcessError

from benchmarks.catalogues.table import print_rows
from benchmarks.catalogues.tasks import CATALOGUES, Row, Task
from benchmarks.speed.timing import in_fresh_process

PEERS = ("matcher", "rapidfuzz", "gilda")
OURS = ("linker", "reranker", "both", "fit", "annotated")

_FAILED = "failed"


def main() -> None:
    arguments = _parser().parse_args()
    rows: list[tuple[str, Row]] = []
    try:
        for task in _tasks(arguments):
            for system in arguments.systems:
                if _applies(system, task):
                    print(f"{task.catalogue.name}: {system}", file=sys.stderr)
                    rows += [(task.catalogue.name, row) for row in _attempt(system, task)]
    finally:  # a whole run is long, so an interrupted one shows what it has
        if rows:
            print_rows(rows)
    if not rows:
        sys.exit("None of these systems applies to these catalogues.")
    sys.exit(any(row.outcome == _FAILED for _, row in rows))


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "python -m benchmarks.catalogues",
        description=__doc__,
        formatter_class=RawDescriptionHelpFormatter,
    )
    names, add = [catalogue.name for catalogue in CATALOGUES], parser.add_argument
    add("data", type=Path, help="the folder that has a folder for each catalogue")
    add("--only", nargs="+", action="extend", choices=names, help="these catalogues")
    add(
        "--systems",
        nargs="+",
        choices=PEERS + OURS,
        default=PEERS + OURS,
        help="linker, reranker and both use add_entities; annotated is fit with train.jsonl",
    )
    add(
        "--encoder", default="", help="in place of the default, or of occupations' multilingual one"
    )
    add("--split", choices=["dev", "train"], default="dev", help="only diseases has train")
    add("--wiki-linker", default="", metavar="PIPELINE", help="time each linker beside this one")
    return parser


def _tasks(arguments: Namespace) -> list[Task]:
    data, split = arguments.data, arguments.split
    tasks = [
        Task(data, own, split, arguments.encoder or own.encoder, arguments.wiki_linker)
        for own in CATALOGUES
        if own.name in (arguments.only or [own.name]) and (split == "dev" or own.has_train)
    ]
    for path in (path for task in tasks for path in (task.entities, task.gold)):
        if not path.is_file():
            sys.exit(f"{path} does not exist.")
    return tasks


def _applies(system: str, task: Task) -> bool:
    if system == "annotated":  # which is never scored on what it learnt from
        return task.catalogue.has_train and task.split != "train"
    return system != "gilda" or task.catalogue.is_biomedical


def _attempt(system: str, task: Task) -> list[Row]:
    """In a process of its own, so that the peak memory is the system's own."""
    try:
        return in_fresh_process(_measure, system, task)
    except (CalledProcessError, BrokenProcessPool) as error:
        print(error, file=sys.stderr)
        return [Row(system, _FAILED)]


def _measure(system: str, task: Task) -> list[Row]:
    from benchmarks.catalogues import ours, peers

    return (peers if system in PEERS else ours).measure(system, task)
