"""Opening an entity file, which may be compressed."""

import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from smart_open.compression import compression_wrapper

from spacy_bertentity.errors import InputError

_COMPRESSIONS = (".gz", ".bz2", ".xz")
_BUFFER_BYTES = 2**20


def content_suffix(path: Path) -> str:
    """Such as ".csv" for both "kb.csv" and "KB.CSV.GZ"."""
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path).suffix.lower()


@contextmanager
def open_content(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed if its suffix says so."""
    suffix = path.suffix.lower()
    with path.open("rb") as on_disk:
        if suffix not in _COMPRESSIONS:
            yield on_disk
            return
        try:
            unpacked: Any = compression_wrapper(on_disk, "rb", compression=suffix)
            with io.BufferedReader(unpacked, _BUFFER_BYTES) as content:
                try:
                    yield content
                except InputError:
                    # Damage can spoil a line long before the checksum shows it to be the cause.
                    while content.read(_BUFFER_BYTES):
                        pass
                    raise
        except EOFError as error:
            raise InputError(f"{path} is truncated: its compressed data ends early.") from error
        except (OSError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{path} is damaged, or is no {suffix} file ({error}).") from error
