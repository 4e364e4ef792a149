"""Finding Zeshel's files in a folder or a tar archive."""

import posixpath
import shutil
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.lines import Item, parse_json_lines

DOCUMENTS, MENTIONS, CANDIDATES = "documents", "mentions", "tfidf_candidates"


class File(NamedTuple):
    """One of Zeshel's JSON Lines files, which may be a copy out of an archive."""

    path: Path
    name: str  # as the user knows it

    def read(self, parse: Callable[[Any], Item]) -> list[Item]:
        """Return what `parse` makes of each JSON line. A `ValueError` from it names the line."""
        with self.path.open("rb") as lines:
            return list(parse_json_lines(lines, self.name, parse))


def find_files(source: Path, scratch: Path, usual: str = "") -> dict[str, dict[str, File]]:
    """Return the JSON files in the folder or tar archive `source`, by Zeshel's folder and by stem.

    An archive is unpacked to `scratch`. Files in none of Zeshel's three folders count as being in
    the folder `usual`, if that is given.
    """
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    found: defaultdict[str, dict[str, File]] = defaultdict(dict)
    for inner, file in _in_folder(source) if source.is_dir() else _in_archive(source, scratch):
        folder = inner.parent.name.lower()
        if kind := folder if folder in (DOCUMENTS, MENTIONS, CANDIDATES) else usual:
            if twin := found[kind].get(inner.stem):
                raise InputError(f"{twin.name} and {file.name} cannot both be used.")
            found[kind][inner.stem] = file
    return found


def _in_folder(source: Path) -> Iterator[tuple[PurePath, File]]:
    for path in sorted(source.glob("**/*")):
        if _is_data(path):
            yield path, File(path, str(path))


def _in_archive(source: Path, scratch: Path) -> Iterator[tuple[PurePath, File]]:
    """One pass, as bzip2 cannot seek. Copies get names of ours, so none can land elsewhere."""
    scratch.mkdir(parents=True)
    try:
        with tarfile.open(source) as archive:
            for number, member in enumerate(archive):
                _refuse_escape(member, source)
                content = archive.extractfile(member) if member.isfile() else None
                if content and _is_data(PurePath(member.name)):
                    with (scratch / str(number)).open("wb") as copy:
                        shutil.copyfileobj(content, copy)
                    yield PurePath(member.name), File(Path(copy.name), f"{source}: {member.name}")
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{source} is not a folder or a whole tar archive: {cause}.") from error


def _refuse_escape(member: tarfile.TarInfo, source: Path) -> None:
    start = posixpath.dirname(member.name) if member.issym() else ""
    for name in (member.name, posixpath.join(start, member.linkname)):
        if posixpath.isabs(name) or posixpath.normpath(name).split("/")[0] == "..":
            raise InputError(f"{source} is refused: {member.name!r} points outside its folder.")


def _is_data(path: PurePath) -> bool:
    # macOS adds a hidden twin of each file to an archive.
    return path.suffix.lower() in (".json", ".jsonl") and not path.name.startswith(".")
