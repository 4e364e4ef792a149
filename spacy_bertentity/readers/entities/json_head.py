"""Telling JSON formats apart by their first keys."""

from codecs import BOM_UTF8
from contextlib import suppress
from io import BytesIO

import ijson

_MAX_PATH_LENGTH = 1000  # a deeper one tells nothing, and each level copies it


def first_key_paths(head: bytes) -> set[str]:
    """The dotted paths in a file's first object, alone or in an array, as far as `head` goes.

    A list's members are called "item", as in "graphs.item.nodes".
    """
    paths: set[str] = set()
    root = None
    with suppress(ijson.JSONError, UnicodeError):
        for path, event, _ in ijson.parse(BytesIO(head.removeprefix(BOM_UTF8)), buf_size=256):
            if len(path) > _MAX_PATH_LENGTH or (event == "end_map" and path == root):
                break
            if root is not None:
                paths.add(path.removeprefix(root).removeprefix("."))
            elif event == "start_map":
                root = path
    return paths
