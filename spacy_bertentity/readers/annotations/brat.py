"""brat's standoff: each text's .txt file, beside an .ann file with its mentions and their ids.

The source is a folder, a tar or zip archive of one, or a single .ann file. A text-bound annotation
is a mention, and its normalisation gives the id, where NULL means NIL. An event's trigger is a
mention only if it or its event is normalised.
"""

import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations.annotated import StandoffMention
from spacy_bertentity.readers.annotations.annotation_file import (
    AnnotationFile,
    AnnotationFormat,
    Placed,
)
from spacy_bertentity.readers.files import content_suffix, open_content
from spacy_bertentity.readers.lines import MAX_LINE_BYTES, decode_text

_TAR_SUFFIXES = (".tar", ".tgz")
_MENTION = re.compile(r"(T\S*)\s+(\S+) +(\d+ +\d+(?: *; *\d+ +\d+)*)(?:\s(.*))?")
_NORMALISATION = re.compile(r"N\S*\t\S+ +(\S+) +(\S[^\t]*)(?:\t.*)?")
_EVENT = re.compile(r"(E\S*)\t[^\s:]+:(\S+).*")
_UNREAD = re.compile(r"([RAM#]\S*|\*)\t.*")  # relations, attributes, notes and equivalences


def _recognises(file: AnnotationFile) -> bool:
    if _is_zip(file.path) and zipfile.is_zipfile(file.path):
        with zipfile.ZipFile(file.path) as archive:
            return any(name.lower().endswith(".ann") for name in archive.namelist())
    return file.path.is_dir() or file.suffix in (".ann", *_TAR_SUFFIXES)


def document_files(path: Path) -> list[Path]:
    """List each .ann file at or below `path`, and the .txt file with its text."""
    if not path.is_dir() and (_is_zip(path) or content_suffix(path) != ".ann"):
        return []
    near = [*filter(_is_read, path.rglob("*") if path.is_dir() else path.parent.glob("*"))]
    standoffs = (file for file in near if content_suffix(file) == ".ann")
    stems = {*map(_stem, standoffs if path.is_dir() else [path])}
    return [file for file in near if _stem(file) in stems and file.is_file()]


def _read(file: AnnotationFile) -> Iterator[Placed]:
    standoffs: dict[Path, tuple[Path, bytes]] = {}
    texts: dict[Path, tuple[Path, bytes]] = {}
    try:
        for path, content in _members(file):
            if len(data := content.read(MAX_LINE_BYTES + 1)) > MAX_LINE_BYTES:
                raise InputError(f"{path} is larger than {MAX_LINE_BYTES:,} bytes.")
            (texts if content_suffix(path) == ".txt" else standoffs)[_stem(path)] = path, data
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{file.path} is damaged, or cannot be unpacked ({error}).") from error
    if not standoffs:
        raise InputError(f"{file.path} has no links: it holds no .spacy or .ann files.")
    for stem, (path, data) in sorted(standoffs.items()):
        if stem not in texts:
            raise InputError(f"{path} has no text: {stem.name}.txt is not beside it.")
        text_path, text = texts[stem]
        if (standoff := decode_text(data, path)).strip():
            mentions = _mentions(standoff, path, file)
            yield str(text_path), file.locate(str(path), decode_text(text, text_path), mentions)
        else:  # brat makes one for each text before any is annotated
            file.left_out["text(s) with an empty .ann file"] += 1


def _mentions(standoff: str, path: Path, file: AnnotationFile) -> list[StandoffMention]:
    mentions: dict[str, StandoffMention] = {}
    triggers, normalisations = {}, []
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", standoff)), 1):
        place = f"{path}, line {number}"
        if found := _MENTION.fullmatch(line):
            name, label, offsets, quoted = found.groups("")
            if name in mentions:
                raise InputError(f"{place}: {name} is defined twice.")
            parts = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
            mentions[name] = StandoffMention(place, parts, quoted, "", label)
        elif found := _NORMALISATION.fullmatch(line):
            normalisations.append((place, found[1], found[2].strip()))
        elif found := _EVENT.fullmatch(line):
            triggers[found[1]] = found[2]
        elif line and not _UNREAD.fullmatch(line):
            cause = f"expected a line of brat's standoff, with tabs, not {line!r:.60}"
            file.flaws.append(InputError(f"{place}: {cause}."))
    ids: dict[str, list[str]] = {}
    for place, target, entry in normalisations:
        if (name := triggers.get(target, target)) not in mentions:
            file.flaws.append(InputError(f"{place}: there is no mention {name}."))
        ids.setdefault(name, []).extend(_spellings(entry, file))
    return [
        mention._replace(kb_id=file.choose_id(ids.get(name, [""]) or [NIL]))
        for name, mention in mentions.items()
        if name in ids or name not in triggers.values()
    ]


def _spellings(entry: str, file: AnnotationFile) -> list[str]:
    """Without its resource and with it. A number, as in HP:0001945, is likelier to need it."""
    bare = entry.split(":", 1)[-1]
    if bare in ("NULL", "null") and bare not in file.known:
        return []
    return [entry, bare] if bare.isdigit() else [bare, entry]


def _members(file: AnnotationFile) -> Iterator[tuple[Path, IO[bytes]]]:
    if _is_zip(file.path):
        with zipfile.ZipFile(file.path) as archive:
            for name in archive.namelist():
                if _is_read(path := file.path / name):
                    yield path, archive.open(name)
    elif not file.path.is_dir() and file.suffix in _TAR_SUFFIXES:
        with tarfile.open(fileobj=file.content, mode="r|*") as tar:
            for entry in tar:
                path = file.path / entry.name
                if entry.isfile() and _is_read(path) and (packed := tar.extractfile(entry)):
                    yield path, packed
    else:
        for path in document_files(file.path):
            with open_content(path) as content:
                yield path, content


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def _is_read(path: Path) -> bool:
    is_other = path.name.startswith(".") or path.suffix.lower() == ".zip"
    return not is_other and content_suffix(path) in (".ann", ".txt")


def _stem(path: Path) -> Path:
    """The path without its suffix, and without that of any compression."""
    return path.with_name(path.name[: path.name.lower().rindex(content_suffix(path))])


FORMAT = AnnotationFormat(_recognises, _read)
