"""From the input files, through the workers, to the output."""

import bz2
import gzip
import logging
import lzma
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from stat import S_ISREG
from typing import BinaryIO, TextIO
from uuid import uuid4

from spacy.util import get_package_version
from tqdm import tqdm

from spacy_bertentity.corpora.shards import fingerprints
from spacy_bertentity.corpora.workers import available_cores, run_jobs
from spacy_bertentity.display.rows import SEPARATORS
from spacy_bertentity.errors import InputError
from spacy_bertentity.pipeline.linking.chunks import (
    Chunk,
    LinkSettings,
    link_chunk,
    loaded,
    output_ends,
)
from spacy_bertentity.pipeline.linking.journal import Journal, journalled
from spacy_bertentity.readers.texts import TOO_LONG, Origin
from spacy_bertentity.storage.guards import refuse_overwriting

logger = logging.getLogger(__name__)

_STANDARD = Path("-")

_CHUNK_CHARACTERS = 1_000_000
# Each lets a file be a series of compressed chunks, so it can be resumed like any other.
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": partial(gzip.compress, mtime=0),
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
}


class _StreamOutput:
    """An output that cannot be resumed, such as a pipe."""

    def __init__(self, output: BinaryIO) -> None:
        self._output = output

    def has(self, digest: str) -> bool:
        return False

    def add(self, digest: str, data: bytes) -> None:
        self._output.write(data)
        self._output.flush()


@dataclass
class LinkRun:
    """One run of `bertentity link`, which streams records through `workers` or a `ray` cluster.

    An output file can be resumed, and then has the same bytes as after an unbroken run. A changed
    input is linked again from its first changed chunk, so mending a bad line loses nothing.
    """

    settings: LinkSettings
    batch_size: int = 64
    workers: int = 1
    ray: str = ""
    n_too_long: int = 0

    def link(self, paths: Sequence[Path], output: Path) -> None:
        """Link the texts of `paths`, and write them to `output`. `-` is stdin or stdout.

        Raises `InputError` once the output is whole, if any text was too long to link.
        """
        self._check_output(paths, output)
        with ExitStack() as stack:
            stack.callback(loaded.cache_clear)
            if self.workers == 1 and not self.ray:
                loaded(self.settings)  # a wrong pipeline fails before any input is waited for
            if output == _STANDARD:
                out: _StreamOutput | Journal = _StreamOutput(sys.stdout.buffer)
            elif output.exists() and not output.is_file():
                out = _StreamOutput(stack.enter_context(output.open("wb")))
            else:
                out = stack.enter_context(journalled(output.resolve()))
            self._write(self._records(paths), out, output)
        if self.n_too_long:
            raise InputError(
                f"{self.n_too_long:,} text(s) are too long, and are marked as not linked. "
                "All others are linked, and the output is whole."
            )

    def _check_output(self, paths: Sequence[Path], output: Path) -> None:
        """Refuse an output that would destroy an input, by whatever link or path it is named."""
        if output != _STANDARD:
            refuse_overwriting(output, self.settings.pipeline)
        written = _file_id(output, sys.stdout)
        same = [path for path in paths if written and _file_id(path, sys.stdin) == written]
        if not same:
            return
        name = "the file on stdin" if same[0] == _STANDARD else same[0]
        if output == _STANDARD:
            raise InputError(f"Stdout goes to the input, {name}. To link in place, use --output.")
        if self.settings.output_format != "jsonl":
            raise InputError(
                f"Writing {output} would overwrite the input, {name}. Name another output: "
                "only --format jsonl keeps the records, and so can replace them."
            )
        if self.settings.texts.is_table(output):
            raise InputError(
                f"Writing {output} would put JSON Lines in place of the table {name}. "
                "Name another output."
            )

    def _write(self, records: Iterable[Origin], out: _StreamOutput | Journal, output: Path) -> None:
        identity, digests = self._identity(), deque[str]()
        head, tail = output_ends(self.settings)
        if self.settings.output_format in SEPARATORS and output != _STANDARD:
            head = f"\ufeff{head}"  # without which Excel does not take a file for UTF-8
        compress = _COMPRESSORS.get(output.suffix.lower(), bytes)

        def undone() -> Iterator[Chunk]:
            settings = self._for_workers()
            for chunk in self._chunks(records):
                if not out.has(digest := _digest(identity, chunk)):
                    digests.append(digest)
                    yield Chunk(settings, chunk)

        if not out.has(digest := _digest(head)):
            out.add(digest, compress(_encoded(head)))
        gpus = int(self.settings.gpu_id >= 0)
        with closing(run_jobs(link_chunk, undone(), self.workers, self.ray, gpus)) as texts:
            for text in texts:
                out.add(digests.popleft(), compress(_encoded(text)))
        if not out.has(digest := _digest(identity, tail)):
            out.add(digest, compress(_encoded(tail)))

    def _records(self, paths: Sequence[Path]) -> Iterator[Origin]:
        texts = self.settings.texts
        for path in paths:
            if path == _STANDARD:
                origins = texts.records(sys.stdin.buffer, "stdin")
            else:
                origins = texts.read_file(path)
            for index, origin in enumerate(origins):
                if not index:
                    self._check_kept(origin)
                if texts.is_too_long(origin):
                    self.n_too_long += 1
                    logger.warning("Not linked: %s: %s", origin.place, TOO_LONG)
                yield origin

    def _check_kept(self, first: Origin) -> None:
        """Refuse a `--keep` field that the record lacks, as it would give an empty column."""
        if missing := [field for field in self.settings.kept if field not in first.record]:
            fields = ", ".join(f'"{field:.60}"' for field in first.record)
            raise InputError(f'{first.place}: there is no "{missing[0]}" to keep, only {fields}.')

    def _chunks(self, records: Iterable[Origin]) -> Iterator[list[Origin]]:
        chunk, characters = [], 0
        is_shown = not self.settings.is_terminal and sys.stderr.isatty()
        for origin in tqdm(records, "Linking", unit="text", leave=False, disable=not is_shown):
            chunk.append(origin)
            characters += len(origin.source or origin.record[self.settings.texts.field])
            if len(chunk) == self.batch_size or characters >= _CHUNK_CHARACTERS:
                yield chunk
                chunk, characters = [], 0
        if chunk:
            yield chunk

    def _for_workers(self) -> LinkSettings:
        if self.ray:  # which shows each worker its own GPU, and sets its threads
            folder = Path(self.settings.pipeline)
            pipeline = str(folder.resolve()) if folder.is_dir() else self.settings.pipeline
            return replace(
                self.settings,
                pipeline=pipeline,
                gpu_id=min(self.settings.gpu_id, 0),
                run=uuid4().hex,
            )
        threads = max(1, available_cores() // self.workers) if self.workers > 1 else 0
        return replace(self.settings, threads=threads)

    def _identity(self) -> str:
        """All that a chunk's output depends on, besides its records."""
        name = self.settings.pipeline
        model = fingerprints(sorted(Path(name).rglob("*"))) or get_package_version(name)
        return repr((self.settings, model, version("spacy-bertentity")))


def _file_id(path: Path, standard: TextIO) -> tuple[int, int] | None:
    """The device and inode of a regular file, which for `-` is the one behind a standard stream."""
    with suppress(OSError, ValueError):
        status = os.fstat(standard.fileno()) if path == _STANDARD else path.resolve().stat()
        if S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def _digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()


def _encoded(text: str) -> bytes:
    # Half a surrogate pair in a record's other fields goes back out as the escape that it was.
    return text.encode("utf-8", "backslashreplace")
