"""brat's standoff: each text's .txt file, beside an .ann file with its mentions and their ids."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.annotations.annotated import (
    Annotated,
    Mark,
    checked_mark,
    quoted_mark,
)
from spacy_bertentity.readers.annotations.annotation_file import AnnotationFile, Format, Placed
from spacy_bertentity.readers.annotations.brat_files import Member, is_collection, read_documents
from spacy_bertentity.readers.annotations.offsets import find_quoted, refuse_miscounted
from spacy_bertentity.readers.messages import at_line, at_place

logger = logging.getLogger(__name__)

_MENTION = re.compile(r"(T\S*)\s+(\S+) +(\d+ +\d+(?: *; *\d+ +\d+)*)(?:\s(.*))?")
_NORMALISATION = re.compile(r"N\S*\t\S+ +(\S+) +(\S[^\t]*)(?:\t.*)?")
_EVENT = re.compile(r"(E\S*)\t[^\s:]+:(\S+).*")
_UNREAD = re.compile(r"([RAM#]\S*|\*)\t.*")  # relations, attributes, notes and equivalences


class _Mention(NamedTuple):
    line: int
    label: str
    offsets: str
    quoted: str

    @property
    def parts(self) -> list[tuple[int, int]]:
        return [(int(start), int(end)) for start, end in map(str.split, self.offsets.split(";"))]

    def mark(self, text: str, kb_id: str) -> Mark | tuple[int, int]:
        """Only the outer edges of one that leaves out words between its parts."""
        parts = self.parts
        if len(parts) == 1 and not self.quoted:
            return checked_mark(text, *parts[0], kb_id, self.label)
        if len(parts) == 1:
            return quoted_mark(text, *parts[0], self.quoted, kb_id, self.label)
        outer = min(map(min, parts)), max(map(max, parts))
        if not self.quoted:
            return checked_mark(text, *outer, kb_id)[:2]
        if edges := find_quoted(text, [outer], self.quoted):  # no words between, as at a line break
            return checked_mark(text, *edges, kb_id, self.label)
        edges = find_quoted(text, parts, self.quoted) or find_quoted(
            text, sorted(parts), self.quoted
        )
        return edges or checked_mark(text, *outer, kb_id)[:2]


class _Standoff:
    """An .ann file's lines, by the names that they refer to each other by."""

    def __init__(self, member: Member) -> None:
        self.mentions: dict[str, _Mention] = {}
        self.triggers: dict[str, str] = {}  # the mention of each event
        self.ids: dict[str, list[str]] = {}  # of each mention, in order of preference
        normalisations: list[tuple[int, str, str]] = []
        for number, line in enumerate(re.split(r"\r\n?|\n", member.decode()), 1):
            if found := _NORMALISATION.fullmatch(line.strip()):
                normalisations.append((number, found[1], found[2].strip()))
            elif line.strip():
                with at_line(member.path, number):
                    self._add(number, line.strip())
        for number, target, entry in normalisations:
            if (name := self.triggers.get(target, target)) not in self.mentions:
                raise InputError(f"{member.path}, line {number}: there is no mention {name}.")
            self.ids.setdefault(name, []).extend(_spellings(entry))
        for name in {*self.triggers.values()} - self.ids.keys():
            self.mentions.pop(name, None)

    def _add(self, number: int, line: str) -> None:
        if found := _MENTION.fullmatch(line):
            if found[1] in self.mentions:
                raise ValueError(f"{found[1]} is defined twice.")
            self.mentions[found[1]] = _Mention(number, *found.groups("")[1:])
        elif found := _EVENT.fullmatch(line):
            self.triggers[found[1]] = found[2]
        elif not _UNREAD.fullmatch(line):
            raise ValueError(f"expected a line of brat's standoff, with tabs, not {line!r:.60}.")


def _spellings(entry: str) -> list[str]:
    """Without its resource and with it. A number, as in HP:0001945, is likelier to need it."""
    bare = entry.split(":", 1)[-1]
    return [entry, bare] if bare.isdigit() else [bare, entry]


def _read(file: AnnotationFile) -> Iterator[Placed]:
    left_out = Counter[str]()
    for standoff, text in read_documents(file):
        if not standoff.decode().strip():  # brat makes one for each text before any is annotated
            left_out["text(s) with an empty .ann file"] += 1
            continue
        annotated = _annotated(standoff, text.decode(), file)
        left_out["discontinuous mention(s)"] += len(annotated.unread)
        yield str(text.path), annotated
    for kind, count in (+left_out).items():
        logger.warning("%s: left out %d %s.", file.path, count, kind)


def _annotated(member: Member, text: str, file: AnnotationFile) -> Annotated:
    standoff, found = _Standoff(member), []
    unquoted = (mention for mention in standoff.mentions.values() if not mention.quoted)
    with at_place(str(member.path)):
        refuse_miscounted(text, [part for mention in unquoted for part in mention.parts])
    for name, mention in standoff.mentions.items():
        with at_line(member.path, mention.line):
            found.append(mention.mark(text, file.choose_id(standoff.ids.get(name, [""]))))
    marks = [own for own in found if isinstance(own, Mark)]
    return Annotated(text, marks, [own for own in found if not isinstance(own, Mark)])


FORMAT = Format(is_collection, _read)
