"""Cutting a multistream dump into parts that workers decompress by themselves.

Wikimedia compresses the head, each hundred pages and the closing tag as bzip2 streams of their own.
"""

import bz2
from collections.abc import Iterator
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

PART_BYTES = 1_000_000  # about four million characters

_STREAM_START = b"BZh91AY&SY"  # 80 bits, which compressed data will not have by chance
_LONGEST_HEAD = 1_000_000


class DumpPart(NamedTuple):
    """The bytes of a multistream dump that hold some whole streams."""

    path: Path
    start: int
    end: int


def is_multistream(path: Path) -> bool:
    """Whether the dump at `path` has bzip2 streams cut between pages, as Wikimedia's are.

    Parallel compressors also write many streams, but cut them anywhere.
    """
    with path.open("rb") as file, suppress(OSError, EOFError):
        head, pages = bz2.BZ2Decompressor(), bz2.BZ2Decompressor()
        text = head.decompress(file.read(_LONGEST_HEAD), _LONGEST_HEAD)
        is_head = text.rstrip().endswith(b"</siteinfo>") and head.eof
        is_utf8 = text.startswith(b"<mediawiki")
        return (
            is_head
            and is_utf8
            and pages.decompress(head.unused_data, 100).lstrip().startswith(b"<page>")
        )
    return False


def parts_of(path: Path) -> Iterator[DumpPart]:
    """Cut the multistream dump at `path` between streams, into parts of about `PART_BYTES`."""
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        start = 0
        while (end := data.find(_STREAM_START, start + PART_BYTES)) > 0:
            yield DumpPart(path, start, end)
            start = end
        yield DumpPart(path, start, len(data))
