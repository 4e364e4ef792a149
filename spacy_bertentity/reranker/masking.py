"""Paragraphs for masked-language-model training, and their Whole Entity Masking."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from spacy_bertentity.encoding.pieces import PieceSplitter
from spacy_bertentity.kb import KnowledgeBase

TOKEN_RATE, ENTITY_RATE = 0.15, 0.5

Range = tuple[int, int]

_SPACED_WORD = regex.compile(r" ?(?:\p{Han}|[\w--\p{Han}]+|\S)", regex.V1)


class Paragraph(NamedTuple):
    """A paragraph's word pieces, and the ranges of them that name entities."""

    ids: NDArray[np.int64]
    entities: list[Range]  # of its pieces


def paragraphs_of(
    text: str, splitter: PieceSplitter, length: int, kb: KnowledgeBase | None, world: str | None
) -> Iterator[Paragraph]:
    """Yield a text's paragraphs of word pieces, cut so that entities' names stay whole.

    Args:
        text: The text.
        splitter: The encoder's tokenizer.
        length: The most pieces in a paragraph.
        kb: The KB whose titles are the names, by longest match from the left and with their case.
            With `None` there are no names, which gives vanilla masking.
        world: The part of the KB whose titles count, such as one wiki, or `None` for all.
    """
    words = _SPACED_WORD.findall(" ".join(text.split()))
    ids, owners = splitter.split(words)
    names = _find_names(words, kb, world) if kb else []
    pieces = (owners.searchsorted(name).tolist() for name in names)
    entities = [(start, end) for start, end in pieces if 0 < end - start <= length]
    for start, end in cut_between(len(ids), entities, length):
        inside = [(a - start, b - start) for a, b in entities if start <= a < end]
        yield Paragraph(ids[start:end], inside)


def _find_names(words: Sequence[str], kb: KnowledgeBase, world: str | None) -> list[Range]:
    """Longest-prefix matches of the world's titles, which the KB also has without their suffix."""
    matches, among = kb.aliases.matches(words), kb.rows_of(world)
    is_title = [any(row in among for row in s.named) for s in kb.aliases.exact(matches.keys)]
    chosen = matches.longest(np.array(is_title, bool))
    return [(int(matches.starts[match]), int(matches.ends[match])) for match in chosen]


def cut_between(size: int, entities: Sequence[Range], length: int) -> Iterator[Range]:
    """Cut `size` pieces into ranges of at most `length`, none ending inside one of `entities`."""
    entity_start = {place: start for start, end in entities for place in range(start + 1, end)}
    start = 0
    while start < size:
        end = min(start + length, size)
        end = entity_start.get(end, end)
        yield start, end
        start = end


def choose_masked(paragraph: Paragraph, random: np.random.Generator) -> NDArray[np.bool_]:
    """Return which of a paragraph's pieces to mask, drawn from the generator `random`.

    Half of the entities are masked, each as a whole, and 15% of the other pieces. This is the Whole
    Entity Masking of Tang et al. (2021).
    """
    masked = random.random(len(paragraph.ids)) < TOKEN_RATE
    for start, end in paragraph.entities:
        masked[start:end] = random.random() < ENTITY_RATE
    return masked
