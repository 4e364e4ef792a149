"""An output file in the making, with a list of the chunks that it has, for a rerun to skip."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_IMODE, S_IRWXG
from typing import BinaryIO

from spacy_bertentity.storage import locked

_HEADER = b"format 1\n"
_OWNER_ONLY = 0o600


class Journal:
    """A partial `output`, and the file of `lines` that lists each chunk's digest and end offset."""

    def __init__(self, output: BinaryIO, lines: BinaryIO) -> None:
        self._output, self._lines = output, lines
        self._length, self._is_replaying, self._is_cut = 0, True, False
        self._written = output.seek(0, 2)
        lines.seek(0)
        if lines.readline() != _HEADER:
            lines.truncate(0)
            lines.write(_HEADER)

    def has(self, digest: str) -> bool:
        """Step over the earlier run's next chunk if it has this digest, and say whether it did.

        After one mismatch, the answer is always no.
        """
        if self._is_replaying:
            place, line = self._lines.tell(), self._lines.readline()
            known, _, length = line.partition(b" ")
            if known == digest.encode() and line.endswith(b"\n") and int(length) <= self._written:
                self._length = int(length)
                return True
            self._lines.seek(place)
            self._is_replaying = False
        return False

    def cut(self) -> None:
        """Drop the earlier run's chunks that were not stepped over. Later calls do nothing.

        This is put off until there is output to take their place.
        """
        if not self._is_cut:
            self._is_cut = True
            self._lines.truncate(self._lines.tell())
            self._output.truncate(self._length)

    def add(self, digest: str, data: bytes) -> None:
        """Append a chunk's `data` to the output, and then list it under its digest."""
        self.cut()
        self._length += self._output.write(data)
        self._output.flush()
        self._lines.write(f"{digest} {self._length}\n".encode())
        self._lines.flush()


@contextmanager
def journalled(path: Path) -> Iterator[Journal]:
    """Lock `path` and yield a journal in `.NAME.partial`, whose output replaces it at the end.

    The file takes its name only when it is whole, so it may even be one of the inputs. It keeps the
    replaced file's mode and owner, and the partial output is open to no more users than that was.
    """
    folder = path.with_name(f".{path.name}.partial")
    with locked(folder, path):
        try:
            if path.exists():
                for file in (folder / "output", folder / "chunks"):
                    file.touch(_OWNER_ONLY)
                    _copy_access(path, file, also=_OWNER_ONLY)  # a rerun must be able to write
            with (folder / "output").open("ab") as output, (folder / "chunks").open("a+b") as lines:
                journal = Journal(output, lines)
                yield journal
                journal.cut()
            if path.exists():
                _copy_access(path, folder / "output")
            (folder / "output").replace(path)
        finally:
            if not (folder / "output").exists() or not (folder / "output").stat().st_size:
                shutil.rmtree(folder, ignore_errors=True)


def _copy_access(source: Path, target: Path, also: int = 0) -> None:
    """Give `target` the mode of `source`, and its owner and group as far as that is allowed."""
    wanted, present = source.stat(), target.stat()
    if present.st_gid != wanted.st_gid:
        with suppress(OSError):
            os.chown(target, -1, wanted.st_gid)
    if present.st_uid != wanted.st_uid:
        with suppress(OSError):
            os.chown(target, wanted.st_uid, -1)
    mode = S_IMODE(wanted.st_mode) | also
    if target.stat().st_gid != wanted.st_gid:  # another group gets no more than everyone has
        mode &= ~S_IRWXG | mode << 3
    target.chmod(mode)
