"""Cutting any bzip2 dump at its blocks, into sections that workers decompress by themselves.

A block needs no other, and has a checksum. It starts with a 48-bit mark, at any bit of a byte.
indexed_bzip2 can seek to one too, but only after it has decompressed all that come before.
"""

import bz2
import re
from collections.abc import Iterator
from io import BytesIO
from itertools import chain, pairwise
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

from spacy_bertentity.corpora.wiki.files import open_dump

# Each section costs one more block, of about 200 kB, so a large shard gets longer ones.
MIN_SECTION_BYTES, _MAX_SECTION_BYTES = 1_000_000, 16_000_000

_SECTIONS_A_SHARD = 256
_BLOCK_MARK, _END_MARK = 0x314159265359, 0x177245385090
_MARK_BITS, _CHECKSUM_BITS = 48, 32
_HEADER = b"BZh9"  # allows blocks of every size
_SEARCH_BYTES = 1 << 18
_PAGE = b"<page>"
# Only the first section sees the declaration, so the others can only be read as UTF-8.
_UTF8_HEAD = re.compile(
    rb"""(?:\xef\xbb\xbf)?(?:<\?xml(?![^>]*encoding\s*=\s*["'](?!utf-8))[^>]*>)?\s*<mediawiki""",
    re.I,
)


class Section(NamedTuple):
    """The blocks that start in these bytes of a file."""

    path: Path
    start: int
    end: int


def sections_of(path: Path) -> list[Section]:
    """Cut the dump at `path` into byte ranges, or none if it is small or not UTF-8 in bzip2."""
    size = path.stat().st_size
    if path.suffix.lower() != ".bz2" or size <= MIN_SECTION_BYTES:
        return []
    with open_dump(path) as (content, _):
        if not _UTF8_HEAD.match(content.read(1000)):
            return []
    step = min(max(size // _SECTIONS_A_SHARD, MIN_SECTION_BYTES), _MAX_SECTION_BYTES)
    return [Section(path, start, min(start + step, size)) for start in range(0, size, step)]


def section_xml(section: Section) -> Iterator[bytes]:
    """Yield a section's pages as the XML of a whole dump.

    It runs from the section's first <page> to the first one after the section. A tag that two
    blocks share does not count, so the sections on both sides agree on each cut.
    """
    has_begun = section.start == 0
    with (
        open_dump(section.path) as (_, file),
        mmap(file.fileno(), 0, access=ACCESS_READ) as data,
    ):
        for bit, text in _blocks(data, section.start):
            before, tag, after = text.partition(_PAGE)
            is_past = bit >= 8 * section.end
            if is_past and not has_begun:
                return
            if is_past and tag:
                yield before + b"</mediawiki>"
                return
            if has_begun:
                yield text
            elif tag:
                has_begun = True
                yield b"<mediawiki>" + tag + after


def _blocks(data: mmap, start: int) -> Iterator[tuple[int, bytes]]:
    """The first bit and the content of each block from this byte on."""
    for (bit, mark), (end, next_mark) in pairwise(chain(_marks(data, start), [(8 * len(data), 0)])):
        if mark == _END_MARK:
            stream_end = (bit + _MARK_BITS + _CHECKSUM_BITS + 7) // 8
            if end != 8 * (stream_end + (len(_HEADER) if next_mark else 0)):
                raise OSError("a stream is followed by neither another nor the end of the file")
        elif not next_mark:
            raise EOFError
        else:
            yield bit, _decompress(data, bit, end)


def _marks(data: mmap, start: int) -> Iterator[tuple[int, int]]:
    """Each mark from this byte on, after the bit at which it starts."""
    for low in range(start, len(data), _SEARCH_BYTES):
        found = []
        for mark in _BLOCK_MARK, _END_MARK:
            for shift in range(8):
                # At any shift, a mark fills the five bytes after the one in which it starts.
                middle, at = (mark << 8 - shift).to_bytes(7)[1:6], low
                while (at := data.find(middle, at + 1, low + _SEARCH_BYTES + len(middle))) > 0:
                    if _bits(data, bit := 8 * (at - 1) + shift, _MARK_BITS) == mark:
                        found.append((bit, mark))
        yield from sorted(found)


def _decompress(data: mmap, start: int, end: int) -> bytes:
    """The block in these bits is made a whole stream, whose checksum is then the block's."""
    checksum = _bits(data, start + _MARK_BITS, _CHECKSUM_BITS)
    bits = _bits(data, start, end - start) << _MARK_BITS | _END_MARK
    bits = bits << _CHECKSUM_BITS | checksum
    n_bits = end - start + _MARK_BITS + _CHECKSUM_BITS
    # Unlike bz2.decompress, this raises only what open_dump explains.
    return bz2.open(BytesIO(_HEADER + (bits << -n_bits % 8).to_bytes((n_bits + 7) // 8))).read()


def _bits(data: mmap, start: int, count: int) -> int:
    end = start + count
    return int.from_bytes(data[start // 8 : (end + 7) // 8]) >> -end % 8 & (1 << count) - 1
