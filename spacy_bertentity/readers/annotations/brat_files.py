"""The files of a brat collection: a folder, an archive of one, or a single document."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.annotations.annotation_file import AnnotationFile
from spacy_bertentity.readers.files import content_suffix, open_content
from spacy_bertentity.readers.lines import MAX_LINE_BYTES, decode_text

_TAR_SUFFIXES = (".tar", ".tgz")


class Member(NamedTuple):
    path: Path
    data: bytes

    @classmethod
    def read(cls, path: Path, content: IO[bytes]) -> "Member":
        if len(data := content.read(MAX_LINE_BYTES + 1)) > MAX_LINE_BYTES:
            raise InputError(f"{path} is larger than {MAX_LINE_BYTES:,} bytes.")
        return cls(path, data)

    def decode(self) -> str:
        return decode_text(self.data, self.path)


def is_collection(file: AnnotationFile) -> bool:
    if _is_zip(file.path) and zipfile.is_zipfile(file.path):
        with zipfile.ZipFile(file.path) as archive:
            return any(name.lower().endswith(".ann") for name in archive.namelist())
    return file.path.is_dir() or file.suffix in (".ann", *_TAR_SUFFIXES)


def document_files(path: Path) -> list[Path]:
    """Each .ann file at or below `path`, and its text."""
    if not path.is_dir() and (_is_zip(path) or content_suffix(path) != ".ann"):
        return []
    near = [*filter(_is_read, path.rglob("*") if path.is_dir() else path.parent.glob("*"))]
    standoffs = [own for own in near if content_suffix(own) == ".ann"] if path.is_dir() else [path]
    stems = {*map(_stem, standoffs)}
    return [own for own in near if _stem(own) in stems and own.is_file()]


def read_documents(file: AnnotationFile) -> Iterator[tuple[Member, Member]]:
    """Each .ann file and its text, in the order of their names."""
    parts: dict[str, dict[Path, Member]] = {".ann": {}, ".txt": {}}
    try:
        for member in _members(file):
            parts[content_suffix(member.path)][_stem(member.path)] = member
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{file.path} is damaged, or cannot be unpacked ({error}).") from error
    if not parts[".ann"]:
        raise InputError(f"{file.path} has no links: it holds no .spacy or .ann files.")
    for stem, standoff in sorted(parts[".ann"].items()):
        if stem not in parts[".txt"]:
            raise InputError(f"{standoff.path} has no text: {stem.name}.txt is not beside it.")
        yield standoff, parts[".txt"][stem]


def _members(file: AnnotationFile) -> Iterator[Member]:
    if _is_zip(file.path):
        with zipfile.ZipFile(file.path) as archive:
            for name in archive.namelist():
                if _is_read(path := file.path / name):
                    yield Member.read(path, archive.open(name))
    elif not file.path.is_dir() and file.suffix in _TAR_SUFFIXES:
        with tarfile.open(fileobj=file.content, mode="r|*") as tar:
            for entry in tar:
                path = file.path / entry.name
                if entry.isfile() and _is_read(path) and (packed := tar.extractfile(entry)):
                    yield Member.read(path, packed)
    else:
        for path in document_files(file.path):
            with open_content(path) as content:
                yield Member.read(path, content)


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def _is_read(path: Path) -> bool:
    is_other = path.name.startswith(".") or path.suffix.lower() == ".zip"
    return not is_other and content_suffix(path) in (".ann", ".txt")


def _stem(path: Path) -> Path:
    """The path without its suffix, and without that of any compression."""
    return path.with_name(path.name[: path.name.lower().rindex(content_suffix(path))])
