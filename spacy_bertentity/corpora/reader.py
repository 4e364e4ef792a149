"""Corpus readers for training configs. They hold a few shards in memory, whatever the size."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from random import Random

import numpy as np
from spacy.language import Language
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab

from spacy_bertentity.corpora.excerpts import Excerpt, Page
from spacy_bertentity.corpora.fragments import KeepRule, check_overlap, cut_fragments
from spacy_bertentity.corpora.shards import list_shards, read_shard
from spacy_bertentity.errors import InputError
from spacy_bertentity.gold import page_data
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.benchmark import BenchmarkEntities
from spacy_bertentity.text.tokens import sentence_starts

_Fragment = tuple[Page, int, int, list[int]]  # its page, token range and vocabulary rows


class FragmentReader:
    """Streams a corpus's training pages in fragments, as `spacy_bertentity.Fragments.v1`.

    The order depends on the seed and the epoch alone. A config needs `training.max_epochs = -1`,
    without which spaCy lists the whole corpus first.

    Args:
        path: The corpus's train folder.
        kb: The corpus's KB folder.
        keep: The rule that chooses among the fragments.
        vocab_size: The linker's vocabulary size, or 0 for every linkable entity.
        length: The most tokens in a fragment.
        overlap: The tokens that a fragment shares with the next.
        whole_sentences: Whether to shorten a fragment so that the next starts a sentence.
        shards_at_once: The shards that are held in memory and shuffled together.
        seed: Fixes the order.
        benchmark: Entities that the linker was given too, and that so count for the rule.

    Raises:
        InputError: If the overlap is not under the length.
    """

    def __init__(
        self,
        path: str,
        kb: str,
        keep: KeepRule,
        vocab_size: int = 0,
        length: int = 112,
        overlap: int = 0,
        whole_sentences: bool = True,
        shards_at_once: int = 4,
        seed: int = 0,
        benchmark: BenchmarkEntities | None = None,
    ) -> None:
        check_overlap(length, overlap)
        self.path, self.kb, self.keep, self.vocab_size = Path(path), kb, keep, vocab_size
        self.length, self.overlap, self.whole_sentences = length, overlap, whole_sentences
        self.shards_at_once, self.seed, self.benchmark = shards_at_once, seed, benchmark
        self._epochs = count()

    def __call__(self, nlp: Language) -> Iterator[Example]:
        """Return the examples of the next epoch, in `nlp`'s vocab."""
        return self.read_epoch(nlp, next(self._epochs))

    def read_epoch(self, nlp: Language, epoch: int) -> Iterator[Example]:
        """Return the examples of the epoch with this number, in `nlp`'s vocab."""
        return (excerpt.example(nlp.vocab) for excerpt in self.read_excerpts(epoch))

    def read_excerpts(self, epoch: int) -> Iterator[Excerpt]:
        """Yield an epoch's fragments as plain values, which can be sent to another process.

        Raises:
            InputError: If the shards cannot be read, or the rule keeps no fragment.
        """
        kb, keep = KnowledgeBase.from_disk(self.kb), self.keep.for_epoch()
        random, shards = Random(f"{self.seed}:{epoch}"), list_shards(self.path)
        random.shuffle(shards)
        n_kept = 0
        for group in minibatch(shards, self.shards_at_once):
            fragments = list(self._fragments(group, kb))
            random.shuffle(fragments)
            for page, start, end, rows in fragments:
                if keep(rows):
                    n_kept += 1
                    yield page.cut(start, end)
        if not n_kept:  # spaCy would ask for the next epoch for ever
            raise InputError(f"{self.path} has no fragment with a link to train on.")

    def _fragments(self, shards: Sequence[Path], kb: KnowledgeBase) -> Iterator[_Fragment]:
        size, scratch = kb.vocabulary_size(self.vocab_size), Vocab()
        added = set(self.benchmark.rows_past(kb, size) if self.benchmark else ())
        for doc in (doc for shard in shards for doc in read_shard(shard, scratch)):
            page = Page(doc, is_counted=True)
            rows = kb.entities.rows([kb_id for *_, kb_id in page.links])
            starts = [start for start, *_ in page.links]
            breaks = np.flatnonzero(sentence_starts(doc) & self.whole_sentences)
            for start, end in cut_fragments(len(doc), self.length, self.overlap, breaks):
                inside = range(bisect_left(starts, start), bisect_left(starts, end))
                whole = (rows[i] for i in inside if page.links[i][1] <= end)
                yield page, start, end, [row for row in whole if 0 <= row < size or row in added]


class PageReader:
    """Reads pages for scoring, as `spacy_bertentity.Pages.v1`.

    Args:
        path: A .spacy file, or a folder of them, such as a corpus's dev folder.
        limit: The most pages to read, or 0 for no bound.
        max_tokens: The length to which each page is cut, or 0 for no bound.
    """

    def __init__(self, path: str, limit: int = 0, max_tokens: int = 0) -> None:
        self.path, self.limit, self.max_tokens = Path(path), limit, max_tokens

    def __call__(self, nlp: Language) -> Iterator[Example]:
        """Yield an example for each page, whose predicted doc `nlp` tokenizes."""
        shards = list_shards(self.path)
        Random(0).shuffle(shards)  # a dump's first pages are not typical of it
        scratch = Vocab()
        docs = (doc for shard in shards for doc in read_shard(shard, scratch))
        for doc in islice(docs, self.limit or None):
            end = min(self.max_tokens or len(doc), len(doc))
            reference = Page(doc, is_counted=False).excerpt(0, end, nlp.vocab).reference
            reference.user_data |= page_data(doc)
            # The corpus's tokens are split at the links' edges, which a model must not be told.
            yield Example(nlp.make_doc(reference.text), reference)
