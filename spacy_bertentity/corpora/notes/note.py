"""What is read from one file, before its links can be resolved."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Reference(NamedTuple):
    """An anchor's character offsets, and where its author pointed it."""

    start: int
    end: int
    address: str
    is_wikilink: bool  # then the address is a name, as in [[Orlo#History]], and not a URL


@dataclass
class Note:
    text: str = ""  # a line for each paragraph, heading, list item and table cell
    references: list[Reference] = field(default_factory=list)
    lead: str = ""
    bold_names: list[str] = field(default_factory=list)
    name: str = ""  # if it has a better one than its file's
    aliases: list[str] = field(default_factory=list)
    redirect: str = ""  # the URL that it forwards to
    warning: str = ""
    skipped: str = ""  # why it has no text
    type: str = ""  # as its front matter words it
    title: str = ""  # an HTML page's, which may have the site's name in it
    is_noindex: bool = False  # it asks search engines to leave it out
