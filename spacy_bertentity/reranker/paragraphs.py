"""Cutting a mention's document and its candidates' descriptions into the encoder's inputs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Span

from spacy_bertentity.encoding.encoder import spaced_words
from spacy_bertentity.encoding.pieces import Pieces, PieceSplitter
from spacy_bertentity.reranker.network import Places
from spacy_bertentity.reranker.query import DocPieces
from spacy_bertentity.reranker.settings import Lengths, ReaderSettings


class ReaderTexts(NamedTuple):
    """A mention, and the texts of the candidates to read for it."""

    span: Span
    texts: Sequence[str]
    pieces: DocPieces | None = None  # of the span's doc, if they are known


class BriefReading(ReaderTexts):
    """A reading of the first paragraphs alone, without the rest of the mention's document."""


class ContextPieces(NamedTuple):
    """The word pieces of a mention, of its context, and of its document's other paragraphs."""

    mention: list[int]
    context: list[int]  # with the mention between two markers
    others: list[list[int]]


def lay_out(
    readings: Iterable[ReaderTexts], splitter: PieceSplitter, settings: ReaderSettings
) -> tuple[list[Pieces], list[Places]]:
    """Return the sequences to encode for `readings`, and which belong to each candidate in turn.

    `splitter` tokenizes the texts, and `settings` give the paragraphs' lengths. The context is
    paired with each paragraph of a description, as [CLS] C [SEP] D [SEP], which is Equations 1 and
    2 of Tang et al. (2021). The document's other paragraphs are encoded once for all candidates.
    """
    sequences: list[Pieces] = []

    def add(new: Iterable[Pieces]) -> range:
        start = len(sequences)
        sequences.extend(new)
        return range(start, len(sequences))

    places = []
    # No text gives a special piece, so nothing that a user writes can pass for a marker.
    marker = splitter.suffix[-1] if splitter.mask is None else splitter.mask
    for reading in readings:
        (span, texts, pieces), lengths = reading, settings.lengths
        if isinstance(reading, BriefReading):
            lengths = lengths._replace(l_p=1, l_q=0)
        ids, owners = pieces or splitter.split(spaced_words(span.doc))
        start, end = owners.searchsorted([span.start, span.end]).tolist()
        if splitter.whole_text and start and span.start not in owners[start : start + 1]:
            start -= 1  # the mention starts inside a piece
        around = surround(ids, start, end, marker, lengths)
        document = add(map(splitter.single, around.others))
        for description in splitter.starts_of(texts, lengths.m * settings.lengths.l_p):
            paragraphs = _cut(description, lengths.m)[: lengths.l_p] or [[]]
            alone = [splitter.pair(around.mention, paragraphs[0])] if settings.use_relevance else []
            entity = [splitter.pair(around.context, paragraph) for paragraph in paragraphs]
            places.append(Places(add(alone), add(entity), document))
    return sequences, places


def surround(
    ids: NDArray[np.int64], start: int, end: int, marker: int, lengths: Lengths
) -> ContextPieces:
    """Return the word pieces of a mention, of its context, and of the rest of its document.

    Args:
        ids: The document's word pieces.
        start: The mention's first piece.
        end: The piece after the mention.
        marker: The piece to put on both sides of the mention.
        lengths: Its `n` is the length of the context and of each of `l_q` other paragraphs.
    """
    _, n, _, l_q = lengths
    end = min(end, start + n - 2)
    spare = n - 2 - (end - start)
    first = max(0, min(start - spare // 2, len(ids) - (n - 2)))
    after = first + n - 2
    mention = ids[start:end].tolist()
    context = [*ids[first:start].tolist(), marker, *mention, marker, *ids[end:after].tolist()]
    rest = [*ids[: min(first, n * l_q)].tolist(), *ids[after : after + n * l_q].tolist()]
    return ContextPieces(mention, context, _cut(rest, n)[:l_q])


def _cut(ids: list[int], length: int) -> list[list[int]]:
    return [ids[start : start + length] for start in range(0, len(ids), length)]
