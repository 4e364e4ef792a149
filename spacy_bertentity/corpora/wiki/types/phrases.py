"""The type that an English noun phrase or defining sentence gives, by its head noun."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from spacy_bertentity.corpora.wiki.types.words import (
    BOUNDARIES,
    CLAUSE_OPENERS,
    COLLECTIVES,
    NAME_HEADS,
    NOUNS,
    PERSON,
    UNKNOWN,
)

_MAX_PHRASE_CHARACTERS = 200
_BRACKETS = re.compile(r"\((?:[^()]|\([^()]*+\))*+\)")
_COPULA = re.compile(
    r" (?:is|was|are|were) (?:(?:[a-z]+ly|also|now|once) )?(?:(?:an?|the) |(?=[a-z]+ of |[A-Z]))"
)
_APPOSITION = re.compile(r" ?, an? ")
_RESTATEMENT = re.compile(r"It (?:is|was) (?:(?:an?|the) |(?=one of ))")
# Shorter words before a full stop may be abbreviations, as in "St. Louis".
_SENTENCE_END = re.compile(r"\.(?<=[a-z\d]{4}\.)(?: |$)")
_TOKEN = re.compile(r"\w[\w'’.-]*+|[,;:/]")
_CONJUNCTIONS = frozenset({",", "/", "and", "or"})
# Their nouns often only modify a later one, as in "a film and television actor".
_MODIFIERS = frozenset({"WORK_OF_ART", "PRODUCT", "LAW", "FAC"})


def type_of_definition(lead: str, title: str) -> str:
    """Return the entity label that a `lead` defines `title` as, or "" for none or an office."""
    text = _BRACKETS.sub("", lead) if "(" in lead else lead
    label = next(filter(None, map(type_of_phrase, _predicates(text, title))), UNKNOWN)
    is_office = label == PERSON and text.startswith("The ") and not title.startswith("The ")
    return UNKNOWN if is_office else label


def _predicates(text: str, title: str) -> Iterator[str]:
    """What follows "Orlo is a", "Orlo, a" and a second sentence's "It is a"."""
    start = len(title) if text.startswith(title) else 0  # "Love is a Drug" defines nothing
    stop = _SENTENCE_END.search(text, start)
    end = stop.end() if stop else len(text)
    for opener in (
        _COPULA.search(text, start, end),
        _APPOSITION.match(text, start) if " the " in text else None,  # a sign of English
        _RESTATEMENT.match(text, end),
    ):
        if opener:
            yield text[opener.end() :]


def type_of_phrase(phrase: str) -> str:
    """Return the entity label of a phrase's head noun, as in "Welsh actor who...", or ""."""
    sentence = _SENTENCE_END.split(phrase[:_MAX_PHRASE_CHARACTERS], 1)[0]
    heads = (type_of_head(words) for words in _conjuncts(_TOKEN.findall(sentence.lower())))
    labels = [label for label in heads if label] or [UNKNOWN]
    return next((label for label in labels if label not in _MODIFIERS), labels[0])


def type_of_name(name: str) -> str:
    """Return the entity label of a name's head, as in "Orlo Valley". A lone noun gives ""."""
    tokens = _TOKEN.findall(name.lower())
    words = list(takewhile(lambda token: token not in BOUNDARIES, tokens))
    return type_of_head(words, NAME_HEADS) if len(tokens) > 1 else UNKNOWN


def type_of_category(name: str) -> str:
    """Return the entity label of a category's members if its name is in the plural, or "".

    "Rivers of Wales" lists things of a kind, but "River Dee" does not.
    """
    heads = list(_conjuncts(_TOKEN.findall(name.lower())))[-1]
    if heads[-1:] == ["people"]:
        return PERSON
    return type_of_head(heads) if heads and heads[-1].endswith(("s", "men")) else UNKNOWN


def type_of_property(value: str) -> str:
    """Return the entity label for the `value` of a note's `type`: a label or a known noun.

    Other values, such as Hugo's "post", say nothing of a page's subject.
    """
    return value.upper() if value.upper() in NOUNS.values() else type_of_phrase(value)


def type_of_head(words: Sequence[str], nouns: Mapping[str, str] = NOUNS) -> str:
    """Return the label of the longest term in `nouns` that the words end in, also as a plural."""
    if not words:
        return UNKNOWN
    *modifiers, head = words[-3:]
    for noun in _singulars(head.rstrip(".")):
        for start in range(len(modifiers) + 1):
            if (term := " ".join([*modifiers[start:], noun])) in nouns:
                return nouns[term]
    return nouns.get("scientist", UNKNOWN) if "ologist" in head else UNKNOWN


def _singulars(word: str) -> list[str]:
    if word.endswith("ies"):
        return [word, word[:-1], word[:-3] + "y"]
    if word.endswith(("sses", "ches", "shes")):
        return [word[:-2]]
    if word.endswith("men"):
        return [word[:-3] + "man"]
    return [word, word[:-1]] if word.endswith("s") else [word]


def _conjuncts(tokens: Sequence[str]) -> Iterator[list[str]]:
    """The words of each part of the first noun phrase, which "and" or a comma divides."""
    words: list[str] = []
    for place, token in enumerate(tokens):
        if token == "of" and words and _is_collective(words[-1]):
            yield from _members(words, tokens[place + 1 :])
            return
        if token in _CONJUNCTIONS:
            yield words
            words = []
        elif token in BOUNDARIES or token in ";:" or _opens_clause(words, tokens[place:]):
            break
        else:
            words.append(token)
    yield words


def _is_collective(word: str) -> bool:
    """Superlatives count, as in "the northernmost of the islands"."""
    return word in COLLECTIVES or word.endswith(("most", "gest", "lest", "dest"))


def _members(collective: list[str], tokens: Sequence[str]) -> Iterator[list[str]]:
    yield from _conjuncts(tokens[1:] if tokens and tokens[0] == "the" else tokens)
    if len(collective) > 1:
        yield collective


def _opens_clause(before: Sequence[str], rest: Sequence[str]) -> bool:
    """True of "directed" in "film directed by", but not of "making" in "film making company"."""
    word = rest[0]
    if not (word in CLAUSE_OPENERS or word.endswith(("ed", "ing", "ly"))) or word in NOUNS:
        return False
    return bool(type_of_head(before)) and not (rest[1:] and type_of_head(rest[:2]))
