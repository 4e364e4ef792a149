"""A page's type, from the surest of its marks that tells one."""

import re
from collections import Counter

from spacy_bertentity.corpora.wiki.site import CATEGORY, Site
from spacy_bertentity.corpora.wiki.types.phrases import (
    type_of_category,
    type_of_definition,
    type_of_head,
    type_of_name,
    type_of_phrase,
)
from spacy_bertentity.corpora.wiki.types.words import (
    BARE_INFOBOXES,
    FOREIGN_INFOBOXES,
    INFOBOXES,
    PERSON,
    UNKNOWN,
)

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_TEMPLATE = re.compile(r"\{\{\s*+([^{}|\n]{1,80}+)\s*+(\|[^{}|=]{1,40}+=)?")
_INFOBOX_WORD = re.compile(r"^(?:infobox|ficha de|info/) ?| ?infobox$")
_SHORT_DESCRIPTION = re.compile(r"\{\{[Ss]hort description\s*+\|(?:1=)?([^{}|(]++)")
_PREFIXED_LINK = re.compile(r"\[\[([^\[\]|:\n]{1,30}+):([^\[\]|\n]{1,255}+)")
_LIFE_CATEGORY = re.compile(
    r"living people|\d.* (?:births|deaths)|(?:geboren|gestorben) \d+|(?:naissance|décès) en \D*\d+"
    r"|(?:nacidos|fallecidos|mortos) e[nm] \d+|(?:nati|morti) nel \d+"
    r"|(?:родившиеся|умершие) в \d+ году|\d+年[生没]",
    re.I,
)
_BIRTH = re.compile(r"[(;,] ?born [^()]{0,40}?\d{4}")
_WAS_BORN = re.compile(r"(?!The )[^.]*? was born (?:in|on|at|to) ")
_PRONOUN = re.compile(r"[^.]*+\. (?:He|His) ")
_ORGANISM = re.compile(r"\{\{(?:automatic )?(?:taxo|species)box", re.I)
_ENGLISH = re.compile(r" (?:(?:is|was) an?|the|and|with) ")
_OVERVIEWS = ("List of ", "Lists of ", "History of ", "Timeline of ", "Outline of ")
_INDEFINITE = ("A ", "An ")


def page_type(title: str, wikitext: str, lead: str, site: Site) -> str:
    """Return the entity label of a wiki page's subject, or an empty string if it is unknown.

    The first of these that tells one decides: the first infobox, a category of births or deaths,
    the short description, the lead's definition or a birth in it, half of the categories, and the
    title. A wiki that is not in English is typed only by common infoboxes and by categories of
    births and deaths.

    Args:
        title: The page's title.
        wikitext: Its source.
        lead: Its first paragraph, as plain text.
        site: Its wiki, which gives the language and the prefix of categories.
    """
    text = _COMMENT.sub("", wikitext)
    opening = text.partition("\n==")[0]
    if site.lang.partition("-")[0] not in ("en", "simple"):
        return _by_foreign_infobox(opening) or _by_life(_categories(text, site))
    if title.startswith(_OVERVIEWS) or _ORGANISM.search(opening):
        return UNKNOWN
    if label := _by_infobox(opening):
        return label
    categories = _categories(text, site)
    if _is_generic(title, lead):
        return UNKNOWN
    return (
        _by_life(categories)
        or _by_short_description(opening)
        or _by_lead(title, lead)
        or _by_categories(categories)
        or _by_title(title, lead)
    )


def lead_type(title: str, lead: str) -> str:
    """Return the entity label that a title and a `lead` paragraph tell, or an empty string."""
    if title.startswith(_OVERVIEWS) or _is_generic(title, lead):
        return UNKNOWN
    return _by_lead(title, lead) or _by_title(title, lead)


def _by_lead(title: str, lead: str) -> str:
    if label := type_of_definition(lead, title.partition(" (")[0]):
        return label
    is_born = _BIRTH.search(lead.partition(")")[0]) or _WAS_BORN.match(lead)
    return PERSON if is_born or _PRONOUN.match(lead) else UNKNOWN


def _by_title(title: str, lead: str) -> str:
    """Only above an English lead, as notes state no language and dumps may misstate theirs."""
    if not _ENGLISH.search(lead.replace(title, "")):
        return UNKNOWN
    if " v. " in title:
        return "LAW"
    name, _, qualifier = title.partition(" (")
    # A qualifier with a capital may be a setting and not a kind: "Ward (Dark City)".
    is_kind = qualifier.rpartition(" ")[2].islower()
    return type_of_phrase(qualifier) if is_kind else type_of_name(name)


def _is_generic(title: str, lead: str) -> bool:
    """Whether a lead is about a kind of thing, as "A bishop is a priest who..." is."""
    return lead.startswith(_INDEFINITE) and not title.startswith(_INDEFINITE)


def _templates(opening: str) -> list[tuple[str, bool]]:
    """Each one's name without a word for "infobox", and whether it had one.

    The others are left out unless they open with a named field, as an infobox does.
    """
    found = []
    for written, field in _TEMPLATE.findall(opening):
        full_name = " ".join(written.lower().replace("_", " ").split()).removeprefix("template:")
        name, is_infobox = _INFOBOX_WORD.subn("", full_name)
        if is_infobox or field:
            found.append((name, bool(is_infobox)))
    return found


def _by_infobox(opening: str) -> str:
    """Later infoboxes are about something else, such as a film's soundtrack."""
    for name, is_infobox in _templates(opening):
        if name in BARE_INFOBOXES:
            return BARE_INFOBOXES[name]
        if is_infobox:
            return type_of_head(name.split(), INFOBOXES)
    return UNKNOWN


def _by_foreign_infobox(opening: str) -> str:
    for name, is_infobox in _templates(opening):
        if is_infobox or name in FOREIGN_INFOBOXES:
            return FOREIGN_INFOBOXES.get(name, UNKNOWN)
    return UNKNOWN


def _by_short_description(opening: str) -> str:
    description = _SHORT_DESCRIPTION.search(opening)
    return type_of_phrase(description[1]) if description else UNKNOWN


def _categories(text: str, site: Site) -> list[str]:
    links = _PREFIXED_LINK.findall(text)
    names = (name for prefix, name in links if site.namespace(f"{prefix}:") == CATEGORY)
    return [name.replace("_", " ").strip() for name in names]


def _by_life(categories: list[str]) -> str:
    return PERSON if any(map(_LIFE_CATEGORY.fullmatch, categories)) else UNKNOWN


def _by_categories(categories: list[str]) -> str:
    """The type that at least half of them give."""
    votes = Counter(filter(None, map(type_of_category, categories))).most_common(2)
    is_clear = votes and 2 * votes[0][1] >= len(categories)
    is_tied = len(votes) == 2 and votes[0][1] == votes[1][1]
    return votes[0][0] if is_clear and not is_tied else UNKNOWN
