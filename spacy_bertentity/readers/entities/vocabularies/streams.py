"""Preparing a file for parsers that take bytes."""

from codecs import BOM_UTF8
from typing import IO


def without_bom(content: IO[bytes]) -> IO[bytes]:
    """The stream at its start, but past the byte order mark that Windows editors write."""
    content.seek(0)
    if content.read(len(BOM_UTF8)) != BOM_UTF8:
        content.seek(0)
    return content
