"""Zeshel's archive or folder to a corpus folder."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch
from spacy.vocab import Vocab
from tqdm import tqdm

from spacy_bertentity import gold
from spacy_bertentity.corpora import shards
from spacy_bertentity.corpora.zeshel import records
from spacy_bertentity.corpora.zeshel.files import CANDIDATES, DOCUMENTS, MENTIONS, File, find_files
from spacy_bertentity.corpora.zeshel.records import ZeshelMention
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.keys import keys_of
from spacy_bertentity.search.bm25 import Postings
from spacy_bertentity.search.terms import words_of

_N_CANDIDATES = 64
_SPLITS = {"train": "train", "val": "dev", "test": "test"}
_PAGES_A_SHARD = 500


class SplitReport(NamedTuple):
    """The counts of one converted split."""

    split: str
    worlds: int
    mentions: int
    listed: int  # mentions whose candidates came from a file, not from BM25
    found: int  # mentions whose entity is among their candidates


def convert_zeshel(source: Path, output: Path, candidates: Path | None = None) -> list[SplitReport]:
    """Convert Zeshel, unless `output` already holds these very files.

    A doc is a whole document, and "val" becomes "dev". A mention without a list of candidates gets
    the best documents of its world by BM25. The KB has the documents as descriptions, and no link
    counts.

    Args:
        source: A tar archive or a folder.
        output: The corpus folder.
        candidates: Another archive or folder, with the lists of candidates.

    Returns:
        The counts of each split.

    Raises:
        InputError: If a file is missing, offsets do not give a mention's text, or an id is unknown
            or used twice.
    """
    inputs = [path for given in (source, candidates) if given for path in shards.files_in(given)]
    origin = {"files": shards.fingerprints(inputs)}
    if done := shards.finished_manifest(output, origin):
        return [SplitReport(*split) for split in done["report"]]
    with shards.drafting(output) as draft:
        files = find_files(source, draft / "source")
        if candidates:
            files[CANDIDATES] = find_files(candidates, draft / "lists", CANDIDATES)[CANDIDATES]
            _require(files[CANDIDATES], CANDIDATES, candidates)
        _require(files[MENTIONS], MENTIONS, source)
        kb = records.read_documents(files[DOCUMENTS])
        if not kb.worlds:
            raise InputError(f"{source} has no {DOCUMENTS}/WORLD.json with documents in it.")
        splits = _SPLITS | {name: name for name in shards.HELD_OUT if name in files[MENTIONS]}
        report = [
            _convert_split(files[MENTIONS][name], files[CANDIDATES].get(name), kb, draft / split)
            for name, split in splits.items()
        ]
        if not report[0].mentions:
            raise InputError(f"{files[MENTIONS]['train'].name} has no mentions to learn from.")
        kb.to_disk(draft / "kb")
        manifest = {"lang": "en", "source": origin, "report": report}
        shards.publish(draft, manifest | {"n_train": report[0].mentions})
    return report


def _require(files: Mapping[str, File], folder: str, source: Path) -> None:
    if missing := [f"{folder}/{name}.json" for name in _SPLITS if name not in files]:
        raise InputError(f"{source} has no {', '.join(missing)}.")


def _convert_split(file: File, lists: File | None, kb: KnowledgeBase, folder: Path) -> SplitReport:
    mentions = records.read_mentions(file, kb)
    listed = records.read_candidates(lists, mentions, kb) if lists else {}
    candidates = listed | _bm25([m for m in mentions.values() if m.id not in listed], kb)
    pages = _by_page(mentions.values())
    Random(0).shuffle(pages)  # the readers shuffle only a few shards together
    folder.mkdir(exist_ok=True)
    progress = tqdm(pages, folder.name, unit="page", disable=None)
    for number, part in enumerate(minibatch(progress, _PAGES_A_SHARD)):
        shard, vocab = shards.LinkBin(), Vocab()
        for page in part:
            shard.add(_doc(page, candidates, kb, vocab))
        shard.to_disk(folder / f"{number:05}.spacy")
    return SplitReport(
        folder.name,
        worlds=len({mention.world for mention in mentions.values()}),
        mentions=len(mentions),
        listed=len(mentions.keys() & listed.keys()),
        found=sum(mention.kb_id in candidates[mention.id] for mention in mentions.values()),
    )


def _by_page(mentions: Iterable[ZeshelMention]) -> list[list[ZeshelMention]]:
    """A second mention with the same edges goes on a second copy of the page."""
    pages, seen = defaultdict(list), Counter[tuple[str, int, int]]()
    for mention in mentions:
        seen[mention.page, mention.start, mention.end] += 1
        pages[mention.page, seen[mention.page, mention.start, mention.end]].append(mention)
    return list(pages.values())


def _words(page: str, kb: KnowledgeBase) -> list[str]:
    return kb.entities.values("description", kb.entities.rows([page]))[0].split()


def _bm25(mentions: Sequence[ZeshelMention], kb: KnowledgeBase) -> dict[str, list[str]]:
    """As Zeshel's own lists were made: the mention's text against its world's documents."""

    @cache
    def index(rows: range) -> Postings:
        return Postings.build(keys_of(words_of(kb.entities[row].text)) for row in rows)

    lists = {}
    for mention in mentions:
        rows = kb.rows_of(mention.world)
        text = " ".join(_words(mention.page, kb)[mention.start : mention.end])
        scores = index(rows).scores(keys_of(words_of(text)), range(len(rows)))
        best = np.argsort(-scores, kind="stable")[:_N_CANDIDATES]
        lists[mention.id] = kb.entities.values("id", (best[scores[best] > 0] + rows.start).tolist())
    return lists


def _doc(
    mentions: Sequence[ZeshelMention],
    candidates: Mapping[str, list[str]],
    kb: KnowledgeBase,
    vocab: Vocab,
) -> Doc:
    words = _words(mentions[0].page, kb)
    doc = Doc(vocab, words=words, spaces=[True] * (len(words) - 1) + [False])
    spans = [Span(doc, m.start, m.end, gold.ENTITY, kb_id=m.kb_id) for m in mentions]
    doc.spans[gold.LINKS] = spans
    doc.set_ents(filter_spans(spans), default="missing")
    by_key = dict(zip(map(gold.span_key, spans), mentions, strict=True))
    doc.user_data = {
        gold.PAGE_ID: mentions[0].page,
        gold.WORLD: mentions[0].world,
        gold.CANDIDATES: {key: candidates[mention.id] for key, mention in by_key.items()},
        gold.CATEGORIES: {key: mention.category for key, mention in by_key.items()},
    }
    return doc
