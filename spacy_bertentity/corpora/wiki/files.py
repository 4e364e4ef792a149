"""Open a dump's files, so that whatever goes wrong in reading one names it."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from smart_open.compression import compression_wrapper

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.files import unzipped


@contextmanager
def open_dump(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield the decompressed content at `path`, and the raw file, whose position shows progress."""
    try:
        with path.open("rb") as on_disk:
            if not on_disk.peek(1):
                raise InputError(f"{path} is empty.")
            with _decompressed(on_disk, path) as content:
                yield content, on_disk
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except EOFError:
        raise InputError(f"{path} is truncated: its compressed data ends early.") from None
    except ImportError as error:
        raise InputError(f"{path} cannot be decompressed here ({error}). Unpack it.") from None
    except (OSError, zlib.error, zipfile.BadZipFile, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or f"its compressed data is corrupt ({error})"
        raise InputError(f"{path} cannot be read: {reason}.") from None


def _decompressed(on_disk: IO[bytes], path: Path) -> AbstractContextManager[IO[bytes]]:
    if path.suffix.lower() == ".7z":
        raise InputError(f"{path} is a 7-Zip archive. Unpack it, as with `7z x`, and name its XML.")
    if path.suffix.lower() != ".zip":
        return compression_wrapper(on_disk, "rb", filename=path.name)
    return unzipped(on_disk, path, ".xml")
