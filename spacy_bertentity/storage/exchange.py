"""Swapping two folders in one step, for which the standard library has no call."""

import ctypes
import os
import sys
from pathlib import Path

_WORKING_FOLDER = -100  # AT_FDCWD
_SWAP = 2  # Linux's RENAME_EXCHANGE, and macOS's RENAME_SWAP


def exchange(first: Path, second: Path) -> bool:
    """Give each path the other's contents at once. False if the system or the disk cannot."""
    if sys.platform == "win32":
        return False
    libc, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return libc.renameat2(_WORKING_FOLDER, one, _WORKING_FOLDER, other, _SWAP) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(one, other, _SWAP) == 0
