"""The usual headings of each field. Where a table's headings leave doubt, none is chosen.

A longer heading counts where it is clearly about the entity itself: "Part No" and "Part Name" as a
pair, "Product Name", or a "Company Name" that leads the table, but no "Brand Name".
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# In the order of a file without a header. Each has the column headings that it goes by, best first.
FIELDS = {
    "id": ("id", "kbid", "entityid", "qid", "identifier", "sku", "conceptid", "cui", "concepturi"),
    "name": ("name", "entityname", "canonicalname", "preferredlabel", "preflabel", "str"),
    "description": ("description", "desc", "definition", "definitions"),
    "aliases": ("aliases", "alias", "synonyms", "synonym", "altlabels", "altlabel"),
    "type": ("type", "entitytype", "types"),
    "url": ("url", "uri"),
}
REQUIRED = ("id", "name")
# The last words of headings such as "Part No".
ENDINGS = {
    "id": ("id", "code", "no", "nr", "number"),
    "name": ("name", "title", "label"),
    "description": ("description", "desc", "definition"),
    "aliases": ("aliases", "synonyms"),
    "type": ("type",),
    "url": ("url", "uri"),
}

_VAGUE = {"id": ("code",), "name": ("title", "label")}  # which may also be a job's title, say
# Words before an ending, which say that a column is about the row's entity, or about another.
_ITSELF = {"entity", "concept", "product", "item", "part", "article"}
_ITSELF |= {"preferred", "display", "full", "official"}
_RELATED = {"brand", "category", "group", "manufacturer", "owner", "parent", "supplier", "vendor"}
_RELATED |= {"first", "last", "file", "image", "logo", "photo", "thumbnail"}
_RELATED |= {"phone", "fax", "postal", "zip"}
_PERSONAL = ("firstname", "lastname", "givenname", "familyname", "surname", "forename", "fullname")


class Heading(NamedTuple):
    """A column's heading in lower case, split before its last word, as in "part" and "no"."""

    place: int
    qualifier: str  # all words but the last
    ending: str

    @classmethod
    def of(cls, text: str, place: int = 0) -> "Heading":
        """Split the heading `text` of column `place`, such as "Part No", "partName" or "Part #"."""
        text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"#\s*$", " no", text))
        *qualifier, ending = re.findall(r"[^\W_]+", text.casefold()) or [""]
        return cls(place, "".join(qualifier), ending)

    @property
    def plain(self) -> str:
        """The heading's words, with nothing between them."""
        return self.qualifier + self.ending


def find_fields(headings: Sequence[str], chosen: Mapping[str, Sequence[int]]) -> dict[str, int]:
    """Map each entity field to its index in `headings`. A user's `chosen` indices come first."""
    split = [Heading.of(text, place) for place, text in enumerate(headings)]
    taken = {place for places in chosen.values() for place in places}
    free = [heading for heading in split if heading.plain and heading.place not in taken]
    found = {field: split[places[0]] for field, places in chosen.items() if places}
    # "id" comes before "_id".
    bare_first = sorted(free, key=lambda heading: headings[heading.place][0] in "@_$")
    for field in FIELDS.keys() - chosen.keys():
        if plain := _named(bare_first, FIELDS[field]):
            found[field] = plain[0]
    first = next((heading.place for heading in split if heading.plain), 0)
    found |= _id_and_name(free, found, first)
    if "name" in found and "name" not in chosen and _is_doubtful_name(free, found):
        del found["name"]
    for field in FIELDS.keys() - {*chosen, *found, *REQUIRED}:
        if qualified := _optional(field, free, found):
            found[field] = qualified[0]
    return {field: heading.place for field, heading in found.items()}


def alias_places(headings: Sequence[str]) -> list[int]:
    """Return the indices of all headings of aliases, such as "Alias 1" and "Alias 2"."""
    plain = [re.sub(r"[\W\d_]", "", heading).casefold() for heading in headings]
    return [place for place, name in enumerate(plain) if name in FIELDS["aliases"]]


def is_like_an_id(heading: str) -> bool:
    """Whether a heading, such as "hgnc_id" or "Ticker", could be that of the row's id."""
    _, qualifier, ending = Heading.of(heading)
    return ending in (*ENDINGS["id"], "uri", "iri", "ticker") and qualifier not in _RELATED


def _id_and_name(free: list[Heading], found: dict[str, Heading], first: int) -> dict[str, Heading]:
    """Find the id and the name where they lack a usual heading. `first` is the first column."""
    known = {field: found[field] for field in REQUIRED if field in found}
    pairs = {} if known else _pairs(free)
    if len(pairs) > 1 and not _named(free, _VAGUE["name"]):
        return {}
    for qualifier, pair in pairs.items():
        if qualifier in _ITSELF or first in (heading.place for heading in pair):
            return dict(zip(REQUIRED, pair, strict=True))
    return _singly(free, known, first)


def _singly(free: list[Heading], known: dict[str, Heading], first: int) -> dict[str, Heading]:
    """Add to `known` an id or a name whose heading is no half of a pair."""
    for field in REQUIRED:
        of_entity = _of_entity(_qualified(free, field)[:1], known)
        if field not in known and (likely := _vague(free, field)[:1] + of_entity):
            known[field] = min(likely)
    for field, other, last in ("id", "name", first), ("name", "id", first + 1):
        lone = _lone([heading for heading in free if heading.ending == field])
        # One with any qualifier will do if it leads the table, unless the other has its own.
        is_leading = lone and lone[0].place <= last
        if field not in known and is_leading and known.get(other) not in _qualified(free, other):
            known[field] = lone[0]
    return known


def _is_doubtful_name(free: list[Heading], found: dict[str, Heading]) -> bool:
    """Whether a "Title" or "Label" may not be the name, as other columns suggest.

    Those are a "Last Name", an "Employee" beside an "Employee ID", or an earlier name.
    """
    name = found["name"]
    other_names = _named(free, [*_PERSONAL, found["id"].qualifier if "id" in found else ""])
    earlier = [other for other in free if other.ending == "name" and other.place < name.place]
    other_names += [heading for heading in earlier if heading.qualifier not in _RELATED]
    return name.plain in _VAGUE["name"] and any(heading != name for heading in other_names)


def _pairs(free: list[Heading]) -> dict[str, tuple[Heading, Heading]]:
    """Find pairs of headings such as "Part No" and "Part Name", by their qualifier."""
    ids, names = (
        {h.qualifier: h for ending in ENDINGS[field][::-1] for h in free if h.ending == ending}
        for field in REQUIRED
    )
    return {word: (ids[word], names[word]) for word in ids if word and word in names}


def _vague(free: list[Heading], field: str) -> list[Heading]:
    """Beside a "pattern" or a "text", as in spaCy's own files, a "label" is a class."""
    is_class = bool(_named(free, ("pattern", "text")))
    vague = _named(free, _VAGUE[field])
    return [heading for heading in vague if not (is_class and heading.plain == "label")]


def _optional(field: str, free: list[Heading], found: dict[str, Heading]) -> list[Heading]:
    """A "Long Description" is the entity's description, but a "Blood Type" is not its type."""
    qualified = _qualified(free, field)
    of_entity = _of_entity(qualified, found)
    return of_entity if of_entity or field == "type" else _lone(qualified)


def _of_entity(headings: list[Heading], found: dict[str, Heading]) -> list[Heading]:
    """Keep the headings whose qualifier means the row's entity, or is that of its id or name."""
    known = [found[field] for field in REQUIRED if field in found]
    qualifiers = _ITSELF | {heading.qualifier or heading.ending for heading in known}
    return [heading for heading in headings if heading.qualifier in qualifiers]


def _named(free: list[Heading], names: Sequence[str]) -> list[Heading]:
    return [heading for name in names for heading in free if heading.plain == name]


def _qualified(free: list[Heading], field: str) -> list[Heading]:
    return [heading for heading in free if heading.qualifier and heading.ending in ENDINGS[field]]


def _lone(candidates: list[Heading]) -> list[Heading]:
    return candidates if len(candidates) == 1 and candidates[0].qualifier not in _RELATED else []
