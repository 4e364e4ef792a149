"""What a wiki says about itself, and how it spells the titles of its pages."""

import html
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from html.entities import html5
from urllib.parse import unquote

from spacy_bertentity.errors import InputError

FILE = 6
TEMPLATE = 10
CATEGORY = 14

# A dump lists one name a namespace. The English names and older local ones work as well.
_ALIASES = {
    -2: "media",
    -1: "special",
    1: "talk|user talk|project talk|wikipedia talk|file talk|template talk|category talk",
    2: "user",
    4: "project|wp",
    FILE: "file|image|datei|bild|fichier|immagine|archivo|imagen|ficheiro|arquivo|imagem|bestand"
    "|afbeelding|plik|grafika|dosya|resim|файл|изображение|картинка|ファイル|画像|文件|檔案|파일",
    8: "mediawiki",
    TEMPLATE: "template",
    12: "help",
    CATEGORY: "category|kategorie|catégorie|categoria|categoría|categorie|kategoria|kategori"
    "|категория|カテゴリ|分类|分類|분류",
}
_DOTTED_I_LANGUAGES = {"az", "kaa", "kk", "tr"}
_ENTITY = re.compile(r"&(?:#\d{1,8}|#[xX][\da-fA-F]{1,8}|([A-Za-z][A-Za-z\d]*));")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")


@dataclass(frozen=True)
class Site:
    """A dump's `siteinfo`. The defaults are MediaWiki's, for dumps that have none."""

    lang: str = "en"
    base_url: str = ""
    namespaces: tuple[tuple[int, str], ...] = ()
    capitalizes_titles: bool = True
    content_namespaces: frozenset[int] = frozenset()  # besides the main one
    scoped_titles: frozenset[str] = frozenset()  # ids such as "Code::Blocks"

    def __hash__(self) -> int:
        """Quick, as caches ask for it at every link."""
        return hash((self.lang, self.base_url))

    def page_id(self, title: str) -> str:
        """Return the canonical id of the page that `title` leads to, such as "Thor_(film)"."""
        title = decode_entities(_decode_percents(title)).partition("#")[0]
        title = unicodedata.normalize("NFC", _DIRECTION_MARKS.sub("", title))
        title = "_".join(title.replace("_", " ").split())
        if title.startswith(":"):
            title = title[1:].lstrip("_")
        if self.content_namespaces and (number := self.namespace(title)) in self.content_namespaces:
            prefix = self.namespace_name(number).replace(" ", "_")
            return f"{prefix}:{self._capitalized(title.partition(':')[2].lstrip('_'))}"
        return self._capitalized(title)

    def with_content(self, namespaces: Iterable[str]) -> "Site":
        """Return a copy in which these namespaces, by name or number, hold articles too."""
        known = dict(self.namespaces)
        numbers = set()
        for name in namespaces:
            number = int(name) if name.isdecimal() else self.namespace(f"{name.rstrip(':')}:")
            if number not in known or not (number or name == "0"):
                choices = ", ".join(prefix for key, prefix in self.namespaces if key > 0) or "none"
                raise InputError(f'The dump has no namespace "{name}". It has {choices}.')
            numbers.add(number)
        return replace(self, content_namespaces=frozenset(numbers - {0}))

    def namespace_name(self, number: int) -> str:
        """Return a namespace's local name, or its number if the dump gives none."""
        return dict(self.namespaces).get(number) or f"{number}"

    def annotated_value(self, title: str) -> str:
        """Return the page that a Semantic MediaWiki `title` such as "Born in::Orlo" leads to.

        A title stays as it is on a Wikipedia, and where the wiki has a page of that very title.
        """
        is_plain = "::" not in title or ".wikipedia.org/" in self.base_url
        if is_plain or self.page_id(title) in self.scoped_titles:
            return title
        return title.rpartition("::")[2].strip()

    def namespace(self, title: str) -> int:
        """The number of the namespace that a title's prefix names; 0 for articles."""
        prefix, colon, _ = title.partition(":")
        return self._numbers.get(_fold(prefix), 0) if colon else 0

    @cached_property
    def _numbers(self) -> dict[str, int]:
        aliases = {name: key for key, names in _ALIASES.items() for name in names.split("|")}
        # On another wiki the prefix leads to an article, a page that the dump lacks like any other.
        if not self.base_url or ".wikipedia.org/" in self.base_url:
            aliases["wikipedia"] = 4
        return aliases | {_fold(name): key for key, name in self.namespaces if name}

    def _capitalized(self, title: str) -> str:
        if not self.capitalizes_titles:
            return title
        if title[:1] == "i" and self.lang in _DOTTED_I_LANGUAGES:
            return f"İ{title[1:]}"
        # Unlike upper(), title() leaves Georgian alone. "ß" must not become two letters.
        capital = title[:1].title()
        return capital + title[1:] if len(capital) == 1 else title


def decode_entities(text: str) -> str:
    """Decode the whole HTML entities in `text`. "Cut&copy" has no ";", so it stays as it is."""
    return _ENTITY.sub(_decode_entity, text)


def _decode_entity(match: re.Match[str]) -> str:
    return html5.get(f"{match[1]};", match[0]) if match[1] else html.unescape(match[0])


def _decode_percents(title: str) -> str:
    try:
        return unquote(title, errors="strict")
    except UnicodeDecodeError:
        return title


def _fold(name: str) -> str:
    return " ".join(name.replace("_", " ").lower().split())
