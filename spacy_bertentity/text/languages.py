"""How each language writes names.

One without an entry still gets legal forms, Roman numerals, spaCy's stop words, and Snowball's
stemmer if there is one.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _numbered(words: str) -> dict[str, str]:
    return {word: str(number) for number, word in enumerate(words.split(), start=1)}


def _pairs(words: str) -> list[tuple[str, str]]:
    return [(pair.partition("/")[0], pair.partition("/")[2]) for pair in words.split()]


def _compiled(*replacements: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in replacements]


_ROMAN = _numbered("i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx")
_LEGAL_FORMS = _set(
    "inc incorporated corp corporation co company companies ltd limited llc llp lp plc group "
    "holding holdings gmbh ag kg kgaa se sa sarl spa srl nv bv ab asa oy oyj pty com"
)


@dataclass(frozen=True)
class Rules:
    """A language's word lists and patterns. Words are in lower case, without accents or dots."""

    function_words: frozenset[str] = frozenset()  # a name may gain or lose them
    linking_words: frozenset[str] = frozenset()  # those with which it may be turned round
    articles: frozenset[str] = frozenset()
    determiners: frozenset[str] = frozenset()
    conjunctions: frozenset[str] = frozenset()
    one_letter_words: frozenset[str] = frozenset()
    titles: frozenset[str] = frozenset()  # that stand where a first name would
    name_starts: frozenset[str] = frozenset()  # ordinary words that often open a longer name
    nicknames: Sequence[tuple[str, str]] = ()  # those that do not start as the first name does
    legal_forms: frozenset[str] = _LEGAL_FORMS
    variants: Mapping[str, str] = field(default_factory=lambda: _ROMAN)  # usual spellings
    spellings: Sequence[tuple[re.Pattern[str], str]] = ()  # replacements, made before stemming
    named_kinds: frozenset[str] = frozenset()  # a description with one is of a proper name
    coordination: str = ""  # a pattern whose groups make "left ear" of "left and right ear"
    opposites: Sequence[tuple[str, str]] = ()  # how two words start that mean the reverse
    kinds: Mapping[str, str] = field(default_factory=dict)  # of things, with nouns as examples
    parts_compounds: bool = False  # with spaces, so that a rare word is no mere compound
    capitalises_nouns: bool = False
    is_segmented: bool = False  # whether spaCy parts the words of its script without spaces
    declines_names: bool = True  # so that another ending need not be another name
    verbs: str = ""  # a pattern for the words that follow a subject
    adverb_endings: Sequence[tuple[str, str]] = ()  # each after the adjective's that it replaces
    adjective_endings: str = ""  # a pattern for what "Canadian" and "thymic" add to their roots
    noun_endings: str = ""  # and for what "Canada" and "thymus" do

    def respelt(self, word: str) -> str:
        """Return a word with its spelling variants unified, as "tumor" for "tumour"."""
        for pattern, replacement in self.spellings:
            word = pattern.sub(replacement, word)
        return word

    def first_conjunct(self, phrase: str) -> str:
        """Return "palmar pits" for the phrase "palmar and plantar pits", or "" if it joins none."""
        found = self.coordination and len(phrase) < 200 and re.fullmatch(self.coordination, phrase)
        return " ".join(found.groups()) if found else ""

    def are_opposites(self, first: str, second: str) -> bool:
        """Return whether `first` and `second` are opposites, as "hypotension", "hypertension"."""
        starts, found = self._opposite_starts
        if not (start := found.match(first)):
            return False
        opposite = starts[start[0]]
        rests = first[start.end() :][:4], second[len(opposite) :][:4]
        return second.startswith(opposite) and rests[0] == rests[1]

    @cached_property
    def _opposite_starts(self) -> tuple[dict[str, str], re.Pattern[str]]:
        starts = dict(self.opposites) | {second: first for first, second in self.opposites}
        return starts, re.compile("|".join(starts) or "(?!)")


_ENGLISH = Rules(
    function_words=_set("the of and or in on at to for with s"),
    linking_words=_set("of the s"),
    articles=_set("the"),
    determiners=_set("the a an my your his her its our their"),
    conjunctions=_set("and or"),
    one_letter_words=_set("a i"),
    declines_names=False,
    titles=_set("mr mrs ms dr prof sir dame sen rep gov gen lt col capt sgt rev"),
    name_starts=_set("new old north south east west upper lower great little port fort lake"),
    nicknames=_pairs(
        "bob/robert bill/william dick/richard ted/edward tony/anthony jim/james jack/john "
        "chuck/charles liz/elizabeth beth/elizabeth peggy/margaret tom/thomas"
    ),
    variants={
        **_ROMAN,
        **_numbered("one two three four five six seven eight nine ten eleven twelve"),
        **_numbered("first second third fourth fifth sixth seventh eighth ninth tenth"),
        **_numbered("1st 2nd 3rd 4th 5th 6th 7th 8th 9th 10th"),
        **{"saint": "st", "mount": "mt", "fort": "ft", "brothers": "bros"},
        **{"feet": "foot", "teeth": "tooth", "men": "man", "women": "woman", "children": "child"},
    },
    spellings=_compiled(
        (r"[ao]e(?=\w{2})(?!ing)", "e"),  # British: haemorrhage, oedema
        (r"(?<=\w{3})oea", "ea"),
        (r"(?<=\w{3})our", "or"),
        (r"(?<=\w{3})is(?=e|ation|ing)", "iz"),
        (r"(?<=\w{3})(?:us|i|um|ae|ata)$", "a"),  # Latin plurals: nevus and nevi
        (r"(?<=\w{3}[oye])s[ei]s$", "sis"),
    ),
    named_kinds=_set(
        "company companies corporation firm business conglomerate multinational maker manufacturer "
        "producer retailer retail retailers chain stores brand bank airline carrier network "
        "provider operator publisher supplier vendor insurer services products organisation "
        "organization agency club team band city town village capital country planet river "
        "film album novel song magazine newspaper app website software platform"
    ),
    kinds={
        "land": "river forest mountain valley island desert lake ocean jungle basin glacier",
        "settlement": "town city village capital country state province region",
        "plant": "tree shrub flower herb grass orchard grove",  # "plant" is a factory too
        "animal": "animal horse dog cat bird fish snake insect mammal egg cub",
        "food": "food fruit vegetable drink juice wine cheese cake pie sauce meat restaurant",
        "person": "singer actor novelist writer painter physicist inventor footballer senator",
        "vehicle": "vehicle ship boat yacht ferry tanker aircraft locomotive car spacecraft",
        "work": "film novel song album opera poem painting",
        "organisation": "company firm retailer maker bank airline chain brand band team charity",
        "software": "software program app language library website",
    },
    parts_compounds=True,
    opposites=_pairs(
        "hyper/hypo micro/macro tachy/brady inter/intra endo/exo over/under left/right upper/lower "
        "high/low increas/decreas long/short north/south east/west benign/malignant"
    ),
    coordination=r"([\w -]+?)(?:, [\w -]+?)*(?:,? (?:and/or|and|or) |/)[\w-]+ ([\w -]+)",
    verbs=(
        r"\w{2,}[^e]ed|agreed|is|was|has|had|will|would|can|could|may|might|must|should|does|did|"
        r"said|says|told|rose|fell|sold|bought|made|makes|won|lost|beat|cut|grew|took|got|gave|"
        r"paid|saw|sank|slid|led|left|met|went|came|began|became|built|held|kept|sells|also|s"
    ),
    adverb_endings=_pairs("/ly /ally y/ily le/ly ed/ing"),
    adjective_endings=r"(?:i?ans?|[ie]?al|ar|(?:on|at)?ic|e?ous|ary|ine|ese|ish|is?|iots?)$",
    noun_endings=r"(?:i?(?:a|um|us)|[oy]|ey?|on|en|and|is)$",
)

_GERMAN = Rules(
    function_words=_set("der die das des dem den und von vom fur in im am an zu zur zum bei"),
    linking_words=_set("der des von fur"),
    articles=_set("der die das"),
    conjunctions=_set("und"),
    titles=_set("herr frau dr prof"),
    spellings=_compiled(
        (r"([aou])e", r"\1"), (r"(?<=\w{4})in(?:nen)?$", "")
    ),  # umlauts; feminine nouns
    capitalises_nouns=True,
)

_SPANISH = Rules(
    function_words=_set("el la los las de del y e o u en a al con por para"),
    linking_words=_set("de del el la los las"),
    articles=_set("el la los las"),
    conjunctions=_set("y e o u"),
    titles=_set("sr sra dr dra don dona"),
    parts_compounds=True,
)

_RULES = {"en": _ENGLISH, "de": _GERMAN, "es": _SPANISH}
_RULES |= dict.fromkeys(["ja", "th", "zh"], Rules(is_segmented=True))


def rules_for(lang: str) -> Rules:
    """Return the rules for spaCy's code of a language."""
    return _RULES.get(lang, Rules())
