"""The OBO flat file format, versions 1.0 to 1.4."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.source_file import Format, Records, SourceFile
from spacy_bertentity.readers.entities.vocabularies.terms import Term, short_id, term_records
from spacy_bertentity.readers.lines import numbered_lines
from spacy_bertentity.readers.messages import at_line

_STANZA = re.compile(r"\[\s*(\w+)\s*\]\s*(!.*)?")
_QUOTED = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"(?=$|[\s\[!{])')
# Chemical names have braces that are not escaped, so qualifiers are told by their "key=".
_COMMENT_OR_QUALIFIERS = re.compile(r"(?:^|\s)(?:!|\{\s*[\w:./#-]+\s*=)")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "W": " "}
_SYNONYMS = {"synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym"}
_READ_TAGS = {"id", "idspace", "name", "def", "is_obsolete", *_SYNONYMS}


class _Stanza(NamedTuple):
    kind: str
    line: int
    clauses: list[tuple[str, str]]  # tags, and their values as plain text

    def values(self, *tags: str) -> list[str]:
        return [value for tag, value in self.clauses if tag in tags]


def _read(file: SourceFile) -> Records:
    stanzas = _stanzas(file)
    declared = (value.split() for value in next(stanzas).values("idspace"))
    idspaces = {words[0]: words[1] for words in declared if len(words) > 1}
    terms: defaultdict[str, Term] = defaultdict(Term)  # stanzas with one id describe one term
    for stanza in stanzas:
        if stanza.kind in ("term", "instance"):
            with at_line(file.path, stanza.line):
                term = terms[_id(stanza, idspaces)]
            term.names += stanza.values("name")
            term.synonyms += stanza.values(*_SYNONYMS)
            term.definitions += stanza.values("def")
            term.is_obsolete |= "true" in map(str.lower, stanza.values("is_obsolete"))
    return term_records(terms)


def _id(stanza: _Stanza, idspaces: dict[str, str]) -> str:
    ids = [*filter(None, stanza.values("id"))]
    if len(ids) != 1:
        raise ValueError(f'this stanza has {len(ids)} "id" lines, and needs one.')
    prefix, _, rest = ids[0].partition(":")
    iri = idspaces[prefix] + rest if prefix in idspaces else ids[0]
    return short if (short := short_id(iri)) != iri else ids[0]


def _stanzas(file: SourceFile) -> Iterator[_Stanza]:
    """The header comes first, as a stanza of no kind."""
    stanza = _Stanza("", 1, [])
    for number, line in _logical_lines(file):
        if heading := _STANZA.fullmatch(line):
            yield stanza
            stanza = _Stanza(heading[1].lower(), number, [])
            continue
        tag, colon, value = line.partition(":")
        if not colon:
            expected = 'expected "tag: value" or a heading such as "[Term]"'
            raise InputError(f"{file.path}, line {number}: {expected}, not {line!r:.60}.")
        if (tag := tag.strip().lower()) in _READ_TAGS:
            with at_line(file.path, number):
                stanza.clauses.append((tag, _plain_text(tag, value.strip())))
    yield stanza


def _logical_lines(file: SourceFile) -> Iterator[tuple[int, str]]:
    """Without blank lines and comments. A line that ends in a backslash goes on in the next."""
    parts: list[str] = []
    texts = (text.rstrip("\r\n") for _, text in numbered_lines(file.content, file.path))
    for number, line in enumerate((line for text in texts for line in text.split("\r")), 1):
        if not parts and line.lstrip().startswith("!"):
            continue
        if (len(line) - len(line.rstrip("\\"))) % 2:
            parts.append(line[:-1])
            continue
        if whole := "".join([*parts, line]).strip():
            yield number - len(parts), whole
        parts = []
    if parts:
        raise InputError(f"{file.path} is truncated: its last line ends in a backslash.")


def _plain_text(tag: str, value: str) -> str:
    if tag == "def" or tag in _SYNONYMS:
        if not (quoted := _QUOTED.match(value)):
            raise ValueError(rf'a "{tag}" must be in double quotes, with \" for a quote inside.')
        text = quoted[1]
    else:
        text = _COMMENT_OR_QUALIFIERS.split(value, maxsplit=1)[0].strip()
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), text)


OBO = Format((".obo",), _read, unit="term", has_columns=False)
