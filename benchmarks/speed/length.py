"""Time for ten times the text: `python -m benchmarks.speed DATA --only length`.

The starts of dev pages are linked as one document and as many, beside the mean over their tenths.
"""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.util import minibatch

from benchmarks.speed.linker import link
from benchmarks.speed.timing import Figure, Timings, compare
from benchmarks.speed.workspace import Workspace
from spacy_bertentity.corpora.reader import PageReader


def length(workspace: Workspace) -> Iterator[Figure]:
    yield from _tenfold(
        "linker", workspace.preset_linker(), workspace.wikipedia(), 400, 10, workspace
    )
    yield from _tenfold(
        "both", workspace.both_components(), workspace.westeros(), 100, 2, workspace
    )


def page_starts(nlp: Language, corpus: Path, tokens: int, count: int) -> list[str]:
    pages = PageReader(str(corpus / "dev"), max_tokens=tokens)(nlp)
    return [example.text for example in islice(pages, count)]


def _tenfold(
    name: str, pipeline: Path, corpus: Path, tokens: int, pages: int, workspace: Workspace
) -> Iterator[Figure]:
    """The baseline is the mean over ten different tenths, so both sides have the same mentions."""
    nlp = spacy.load(pipeline)
    tenths = list(minibatch(page_starts(nlp, corpus, tokens, 10 * pages), pages))
    for shape, join in ("one document", lambda texts: ["\n\n".join(texts)]), ("many", list):
        times = compare(
            workspace.rounds,
            [join],
            tenths=lambda join: [link(nlp, join(tenth)) for tenth in tenths],
            whole=lambda join: link(nlp, join(chain(*tenths))),
        )
        times = Timings(
            whole=times["whole"], tenth=[total / len(tenths) for total in times["tenths"]]
        )
        yield times.ratio(f"{name}: time for ten times the text, in {shape}", "whole", "tenth")
