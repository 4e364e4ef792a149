"""Turn preprocessed wikitext into marked text, straight from mwparserfromhell's tokens.

Building its nodes would take several times as long as everything else in rendering.
"""

import re
from collections import Counter
from collections.abc import Iterator

from mwparserfromhell.parser import CTokenizer, ParserError, tokens, use_c
from mwparserfromhell.parser.tokenizer import Tokenizer

from spacy_bertentity.corpora.wiki import marks
from spacy_bertentity.corpora.wiki.marks import (
    BOLD,
    BREAK,
    GAP,
    HEADING,
    HOLE,
    ITEM,
    LINK_END,
    LINK_START,
)
from spacy_bertentity.corpora.wiki.site import CATEGORY, FILE, Site, decode_entities

_OTHER_WIKI = re.compile(
    r"(?:[bcdmnqsvw]|mw|wikt|voy|doi|hdl|rfc|arxiv|imdb\w+|commons|meta|species|foundation|wmf"
    r"|wiktionary|wiki(?:a|books|data|media|news|quote|source|species|versity|voyage)):(?! )",
    re.I,
)
_OTHER_LANGUAGE = re.compile(r"(?:[a-z]{2,3}(?:-[a-z]+)*|simple) ?:")
# A file's extension gives away the aliases of its namespace, which no dump lists.
_MEDIA = re.compile(r"\w+ ?:.*\.(?:jpe?g|png|gif|svg|tiff?|webp|og[gav]|webm|pdf)", re.I)
_LAYOUT = re.compile(f"[\n{BREAK}{ITEM}{HEADING}]")
_PADDING = re.compile(rf"[\s{BOLD}{GAP}{HOLE}]*")
_MY_LANGUAGE = re.compile(r"^:?Special:MyLanguage/", re.I)  # leads to a page's translation
_ENDS = {
    tokens.WikilinkSeparator,
    tokens.WikilinkClose,
    tokens.ExternalLinkClose,
    tokens.HTMLEntityEnd,
    tokens.TagCloseSelfclose,
}
_SIGNS = {tokens.HTMLEntityNumeric: "#", tokens.HTMLEntityHex: "x"}


class Walker:
    """Turns the preprocessed wikitext `source` of a `site`'s page into `text` and link `targets`.

    Control characters mark the links and the structure in `text`. `targets` has each link's page
    id.
    """

    def __init__(self, source: str, site: Site) -> None:
        self.targets: list[str] = []
        self.sections: set[int] = set()  # the places in `targets` of links to a part of a page
        self.dropped: Counter[str] = Counter()
        self._site = site
        self._tokens = _tokenize(source)
        self.text = self._read()[0].replace(HOLE, GAP)

    def _read(self) -> tuple[str, type | None]:
        """The text up to the end of the current part of a node, and the token that ended it."""
        parts = []
        for token in self._tokens:
            kind = type(token)
            if kind is tokens.Text:
                parts.append(token["text"])
            elif kind in _ENDS:
                return "".join(parts), kind
            elif kind is tokens.WikilinkOpen:
                parts.append(self._wikilink())
            else:
                parts.append(self._other_node(token))
        return "".join(parts), None

    def _other_node(self, token: tokens.Token) -> str:
        kind = type(token)
        if kind is tokens.HTMLEntityStart:
            return marks.without_invisibles(decode_entities(f"&{self._read()[0]};"))
        if kind is tokens.ExternalLinkOpen:  # Only bare addresses are left.
            self._skip()
            return GAP
        if kind is tokens.TagOpenOpen:  # Only list markers and rules are left.
            return BREAK if self._read()[0] == "hr" else BREAK + ITEM
        return _SIGNS.get(kind, "")

    def _skip(self) -> None:
        """Read past a part that is not shown, and forget its links."""
        count, dropped = len(self.targets), self.dropped
        self.dropped = Counter()
        self._read()
        self.sections.difference_update(range(count, len(self.targets)))
        del self.targets[count:]
        self.dropped = dropped

    def _wikilink(self) -> str:
        written, end = self._read()
        if ":" in written:
            written = self._site.annotated_value(_MY_LANGUAGE.sub("", written.strip(f" {GAP}")))
        title = marks.without_marks(written).strip()
        has_label = end is tokens.WikilinkSeparator
        if ":" in title and self._is_hidden(title, has_label):
            if has_label:
                self._skip()
            return GAP
        label = self._read()[0] if has_label else written.strip().removeprefix(":")
        if HOLE in written or (HOLE in label and label != HOLE and not self._names(label, title)):
            self.dropped["with a template that cannot be shown"] += 1
            return label
        return self._mark_link(title.removeprefix(":").lstrip(), _LAYOUT.sub(" ", label))

    def _names(self, label: str, title: str) -> bool:
        """Whether the label is the whole title, so that a template in it hid none of its words."""
        spelled = self._site.page_id(marks.without_marks(label))
        return spelled == self._site.page_id(title).partition("_(")[0]

    def _is_hidden(self, title: str, has_label: bool) -> bool:
        """Whether this is a file, a category or a language link. A leading colon shows them."""
        if namespace := self._site.namespace(title):
            return namespace in (FILE, CATEGORY)
        if _OTHER_WIKI.match(title):
            return False
        return bool(_MEDIA.fullmatch(title) or (_OTHER_LANGUAGE.match(title) and not has_label))

    def _mark_link(self, title: str, label: str) -> str:
        target = self._site.page_id(title)
        start, end = _padding(label), len(label) - _padding(label[::-1])
        if is_elsewhere(title, self._site):
            reason = "to another namespace or wiki"
        elif not target:
            reason = "to a section of the same page" if "#" in title else "empty target"
        elif start >= end:
            reason = "empty anchor"
        elif LINK_START in label:
            reason = "around another link"
        else:
            if title.partition("#")[2].strip():
                self.sections.add(len(self.targets))
            self.targets.append(target)
            return f"{label[:start]}{LINK_START}{label[start:end]}{LINK_END}{label[end:]}"
        self.dropped[reason] += 1
        return label


def is_elsewhere(title: str, site: Site) -> bool:
    """Whether a title leads out of a `site`'s articles, to another namespace or wiki."""
    if ":" not in title or (namespace := site.namespace(title)) in site.content_namespaces:
        return False
    return bool(namespace or _OTHER_WIKI.match(title) or _OTHER_LANGUAGE.match(title))


def _padding(label: str) -> int:
    match = _PADDING.match(label)
    return match.end() if match else 0


def _tokenize(source: str) -> Iterator[tokens.Token]:
    tokenizer = CTokenizer() if use_c and CTokenizer else Tokenizer()
    try:
        return iter(tokenizer.tokenize(source, 0, True))
    except ParserError as error:
        raise marks.MarkupError("the parser gave up") from error
