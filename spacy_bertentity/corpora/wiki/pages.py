"""The second pass: parsed pages, with their links resolved, to .spacy shards."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from uuid import uuid4

import pyarrow.compute as pc
import pyarrow.parquet as pq
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from tqdm import tqdm

from spacy_bertentity.corpora.shards import LinkBin
from spacy_bertentity.corpora.wiki.graph import LinkGraph, Target
from spacy_bertentity.corpora.wiki.labels import MAX_ALIASES, AliasMatcher, LabelledPage
from spacy_bertentity.corpora.workers import SUFFIX, once, run_jobs
from spacy_bertentity.storage import replacing
from spacy_bertentity.text.tokens import MAX_STRINGS, blank_pipeline

_SHARD_CHARACTERS = 1_500_000
_TOKENIZER_CACHE = 200_000


@dataclass(frozen=True)
class _LabellingJob:
    """The parsed batches that become one shard of each split."""

    parsed: Path
    targets: dict[str, Target]
    corpus: Path
    lang: str
    run: str = ""  # Ray's workers may outlive one, with what they have cached
    further: tuple[Path, ...] = ()  # batches whose few labelled pages join this one's


def write_pages(
    parsed: list[Path], graph: LinkGraph, corpus: Path, lang: str, workers: int, ray: str = ""
) -> Counter[str]:
    """Label the parsed pages, and write them as .spacy shards.

    Args:
        parsed: The files of the parsed batches, in order.
        graph: The resolved link graph.
        corpus: The folder that has a folder for each split.
        lang: The tokenizer's language.
        workers: The number of processes.
        ray: The address of a Ray cluster to use in their place.

    Returns:
        How often the training pages use each alias without a link.
    """
    pq.write_table(graph.frequent_aliases(MAX_ALIASES), _aliases_file(corpus))
    job = partial(_LabellingJob, corpus=corpus.resolve(), lang=lang, run=uuid4().hex)
    groups = list(_groups(len(parsed), graph.sparse_batches()))

    def job_of(group: list[int]) -> _LabellingJob:
        first, *further = (parsed[batch].resolve() for batch in group)
        due = [] if _result_file(first).exists() else group
        targets = {title: target for batch in due for title, target in graph.targets(batch).items()}
        return job(first, targets, further=tuple(further))

    unlinked: Counter[str] = Counter()
    results = run_jobs(_write_once, map(job_of, groups), workers, ray)
    try:
        for counts in tqdm(results, "Labelling", len(groups), unit="shard", disable=None):
            unlinked.update(counts)
    finally:
        _matcher.cache_clear()
    return unlinked


def _groups(n_batches: int, sparse: Mapping[int, int]) -> Iterator[list[int]]:
    """The batches of each shard. Readers shuffle a few shards at a time, so none may be tiny."""
    group, characters = [], 0
    for batch in range(n_batches):
        group.append(batch)
        characters += sparse.get(batch, _SHARD_CHARACTERS)
        if characters >= _SHARD_CHARACTERS or batch == n_batches - 1:
            yield group
            group, characters = [], 0


def _write_once(job: _LabellingJob) -> dict[str, int]:
    return once(_result_file(job.parsed), partial(_write_batch, job))


def _result_file(parsed: Path) -> Path:
    return parsed.with_suffix(f".labelled{SUFFIX}")


def _write_batch(job: _LabellingJob) -> Counter[str]:
    if len(_pipeline(job.lang).vocab.strings) > MAX_STRINGS:
        _pipeline.cache_clear()
        _cached_words.cache_clear()
    nlp, matcher = _pipeline(job.lang), _matcher(_aliases_file(job.corpus), job.run)
    shards: defaultdict[str, LinkBin] = defaultdict(LinkBin)
    unlinked: Counter[str] = Counter()
    batches = (job.parsed, *job.further)
    tables = (pq.read_table(path, filters=pc.field("text") != "") for path in batches)
    for page in (page for table in tables for page in table.to_pylist()):
        entity = job.targets.get(page["title"])
        if entity and entity.split:
            _fill_cache(page["text"], job.lang)
            labelled = LabelledPage(page, job.targets, nlp, matcher)
            shards[entity.split].add(labelled.doc)
            if entity.split == "train":
                unlinked.update(labelled.unlinked)
    for split, shard in shards.items():
        with replacing(job.corpus / split / f"{job.parsed.stem}.spacy") as draft:
            shard.to_disk(draft)
    return unlinked


def _fill_cache(text: str, lang: str) -> None:
    """spaCy caches no word after a text's first special case, so each new one is shown it alone."""
    tokenizer, cached = _pipeline(lang).tokenizer, _cached_words(lang)
    if isinstance(tokenizer, Tokenizer) and len(cached) < _TOKENIZER_CACHE:
        for word in set(text.split()) - cached:
            tokenizer(word)
            cached.add(word)


@lru_cache(maxsize=1)
def _cached_words(lang: str) -> set[str]:
    return set()


def _aliases_file(corpus: Path) -> Path:
    return corpus / "aliases.parquet"


@lru_cache(maxsize=1)
def _matcher(aliases: Path, run: str) -> AliasMatcher:
    return AliasMatcher(pq.read_table(aliases))


@lru_cache(maxsize=1)
def _pipeline(lang: str) -> Language:
    nlp = blank_pipeline(lang)
    if hasattr(nlp.tokenizer, "max_cache_size"):
        nlp.tokenizer.max_cache_size = _TOKENIZER_CACHE
    return nlp
