"""Speed on one thread: `python -m benchmarks.laptop NEWS PIPELINE... [--ner en_core_web_sm]`.

NEWS has annotations. Each round loads each pipeline afresh, which empties its own caches, and the
pipelines take turns on each few texts. With `--plain`, the first pipeline is also run as Hugging
Face runs its encoder, and with `--all-read` each reranker also without its cascade. `--avx2` keeps
torch to the instructions of an older laptop.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import spacy
import typer
from spacy.language import Language
from spacy.training import Example
from spacy.util import minibatch

from benchmarks.speed.timing import seconds_of, use_one_thread_in_float32
from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.encoding import precision
from spacy_bertentity.evaluation.scorer import score_links

LINKER, RERANKER = "bert_entity_linker", "mpr_reranker"
WARM_UP = "Marie Curie left Warsaw for Paris, where the Sorbonne and Renault are."
SENTENCES = [
    "Jordan left the Bulls in 1998.",
    "Liverpool beat Chelsea on Sunday.",
    "Angela Merkel flew to Washington.",
    "Shares of Boeing fell in New York.",
]
_TEXTS_AT_ONCE, _CALLS = 5, 10
_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}


def main(
    news: Path,
    pipelines: list[str],
    ner: str = "",
    plain: bool = False,
    all_read: bool = False,
    avx2: bool = False,
    rounds: int = 3,
) -> None:
    if avx2:
        if _AVX2.items() - os.environ.items():  # torch reads these once, as it is imported
            os.execve(sys.executable, sys.orig_argv, os.environ | _AVX2)
        precision.has_vnni = lambda: False
    use_one_thread_in_float32()
    examples = read_examples(news, spacy.blank("en"))
    texts, n_tokens = [eg.text for eg in examples], sum(len(eg.predicted) for eg in examples)
    measured = [
        _round(dict(_systems(pipelines, ner, plain, all_read)), texts) for _ in range(rounds)
    ]
    for name, (_, _, docs) in measured[0].items():
        seconds, call = (median(by_system[name][at] for by_system in measured) for at in (0, 1))
        pairs = [Example(doc, eg.reference) for doc, eg in zip(docs, examples, strict=True)]
        f1 = "" if name == ner else f", F1 {100 * score_links(pairs)['link_all_f']:.1f}"
        print(f"{name}: {n_tokens / seconds:,.0f} tokens a second, {1000 * call:.1f} ms a call{f1}")


def _systems(
    pipelines: list[str], ner: str, plain: bool, all_read: bool
) -> Iterator[tuple[str, Language]]:
    if ner:
        yield ner, spacy.load(ner, enable=["ner"])
    if plain:
        nlp = spacy.load(pipelines[0], exclude=[RERANKER])
        nlp.get_pipe(LINKER).model.get_ref("encoder").shims[0].packed = lambda precision: None
        yield f"{pipelines[0]}, linker, Hugging Face's forward pass", nlp
    for name in pipelines:
        yield f"{name}, linker", spacy.load(name, exclude=[RERANKER])
        if (Path(name) / RERANKER).is_dir():
            yield f"{name}, both", spacy.load(name)
            if all_read:
                config = {f"components.{RERANKER}.cascade": False}
                yield f"{name}, both, no cascade", spacy.load(name, config=config)


def _round(systems: dict[str, Language], texts: list[str]) -> dict[str, tuple[float, float, list]]:
    """For each, the seconds for all texts and for one short sentence, and the docs."""
    seconds, docs = dict.fromkeys(systems, 0.0), {name: [] for name in systems}
    calls = {name: [] for name in systems}
    for nlp in systems.values():
        nlp(WARM_UP)
    for part in minibatch(texts, _TEXTS_AT_ONCE):
        for name, nlp in systems.items():
            seconds[name] += seconds_of(docs[name].extend, nlp.pipe(part))
    for sentence in SENTENCES * _CALLS:
        for name, nlp in systems.items():
            calls[name].append(seconds_of(nlp, sentence))
    return {name: (seconds[name], median(calls[name]), docs[name]) for name in systems}


if __name__ == "__main__":
    typer.run(main)
