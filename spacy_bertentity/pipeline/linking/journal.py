"""An output file in the making, with a list of the chunks that it has, for a rerun to skip."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from spacy_bertentity.storage import locked

_HEADER = b"format 1\n"


class Journal:
    """Each line has a chunk's digest, and the output's length after it."""

    def __init__(self, output: BinaryIO, lines: BinaryIO) -> None:
        self._output, self._lines = output, lines
        self._length, self._is_replaying, self._is_cut = 0, True, False
        self._written = output.seek(0, 2)
        lines.seek(0)
        if lines.readline() != _HEADER:
            lines.truncate(0)
            lines.write(_HEADER)

    def has(self, digest: str) -> bool:
        """Whether this is the earlier run's next chunk. After one that is not, none is."""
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
        """Drops the earlier run's other chunks: not before there is one to take their place."""
        if not self._is_cut:
            self._is_cut = True
            self._lines.truncate(self._lines.tell())
            self._output.truncate(self._length)

    def add(self, digest: str, data: bytes) -> None:
        self.cut()
        self._length += self._output.write(data)
        self._output.flush()
        self._lines.write(f"{digest} {self._length}\n".encode())
        self._lines.flush()


@contextmanager
def journalled(path: Path) -> Iterator[Journal]:
    """The file takes its name only when it is whole, so it may even be one of the inputs."""
    folder = path.with_name(f".{path.name}.partial")
    with locked(folder, path):
        try:
            with (folder / "output").open("ab") as output, (folder / "chunks").open("a+b") as lines:
                journal = Journal(output, lines)
                yield journal
                journal.cut()
            (folder / "output").replace(path)
        finally:
            if not (folder / "output").exists() or not (folder / "output").stat().st_size:
                shutil.rmtree(folder, ignore_errors=True)
