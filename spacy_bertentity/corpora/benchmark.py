"""A benchmark's file in a training config: its texts, and its entities."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.corpora.excerpts import Page
from spacy_bertentity.corpora.fragments import check_overlap, cut_fragments
from spacy_bertentity.errors import InputError
from spacy_bertentity.gold import gold_groups, gold_mentions
from spacy_bertentity.kb import NIL, KnowledgeBase
from spacy_bertentity.kb.benchmark import BenchmarkEntities, current_id


class BenchmarkReader:
    """Reads a benchmark's annotated texts for a config, as `spacy_bertentity.Benchmark.v1`.

    Args:
        path: The annotations, in any format that is read.
        split: The part of AIDA-CoNLL to read. Empty for all.
        kb: A KB's folder. An id that is a redirect there becomes its target.
        length: The tokens in a fragment, or 0 for whole texts.
        overlap: The tokens that a fragment shares with the next.

    Raises:
        InputError: If there is no path, or the overlap is not under the length.
    """

    def __init__(
        self,
        path: str | None,
        split: str = "",
        kb: str | None = None,
        length: int = 0,
        overlap: int = 0,
    ) -> None:
        if not path:
            raise InputError("This config needs a benchmark's file: pass --paths.benchmark FILE.")
        if length:
            check_overlap(length, overlap)
        self.path, self.split, self.kb = Path(path), split, kb
        self.length, self.overlap = length, overlap

    def __call__(self, nlp: Language) -> Iterator[Example]:
        """Yield an example for each text or fragment, with `nlp`'s tokenizer and vocab."""
        examples = read_examples(self.path, nlp, self.split)
        if self.kb:
            _follow_redirects([eg.reference for eg in examples], KnowledgeBase.from_disk(self.kb))
        for example in examples:
            yield from self._fragments(example.reference) if self.length else [example]

    def _fragments(self, doc: Doc) -> Iterator[Example]:
        page, no_breaks = Page(doc, is_counted=False), np.zeros(0, np.int64)
        for start, end in cut_fragments(len(doc), self.length, self.overlap, no_breaks):
            yield page.excerpt(start, end, doc.vocab)


def read_benchmark_entities(path: str | None, kb: str | None = None) -> BenchmarkEntities | None:
    """List the entities that a benchmark links, as `spacy_bertentity.benchmark_entities.v1`.

    Args:
        path: The annotations, of which all splits are read.
        kb: A KB's folder. An id that is a redirect there becomes its target.

    Returns:
        The file's name and its sorted ids, or None without a path.

    Raises:
        InputError: If the annotations cannot be read.
    """
    if not path:
        return None
    examples = BenchmarkReader(path, kb=kb)(spacy.blank("xx"))
    ids = {span.kb_id_ for example in examples for span in gold_mentions(example.reference)}
    return BenchmarkEntities(Path(path).name, sorted(ids - {"", NIL}))


def _follow_redirects(docs: list[Doc], kb: KnowledgeBase) -> None:
    follow = cache(partial(current_id, kb))

    def followed(span: Span) -> Span:
        kb_id = span.kb_id_ if span.kb_id_ in ("", NIL) else follow(span.kb_id_)
        return Span(span.doc, span.start, span.end, span.label_, kb_id=kb_id)

    for doc in docs:
        doc.set_ents([*map(followed, doc.ents)], default="unmodified")
        for key, group in gold_groups(doc).items():
            doc.spans[key] = [*map(followed, group)]
