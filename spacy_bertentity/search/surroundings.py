"""The part of a long text that counts as the context of a place in it."""

from typing import Any

_BLOCK, _MARGIN, _OPENING = 2400, 400, 600  # characters


def block_of(offset: Any) -> Any:
    """Places in one block have the same surroundings."""
    return offset // _BLOCK


def surroundings(text: str, block: int) -> str:
    """A block with its margins, after the text's opening, which says what it is about."""
    start, end = block * _BLOCK - _MARGIN, (block + 1) * _BLOCK + _MARGIN
    return text[:end] if start <= _OPENING else f"{text[:_OPENING]}\n{text[start:end]}"
