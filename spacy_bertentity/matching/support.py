"""Whether a wiki entity's name bears out a link that a trained model has guessed."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from spacy.tokens import Doc

from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.kb.keys import initials, unqualified
from spacy_bertentity.mentions import Mention, best_first
from spacy_bertentity.text.normalizing import is_acronym
from spacy_bertentity.text.words import Analyzer, analyzer_for

_DOUBT = 0.02  # what is left of a score that the names speak against
LEAST_CHECKED = 0.01
_ORDINARY_SHARE = 0.3
_SHARED_LETTERS = 4  # at the start of two words: "Italy" and "Italian"


def discount_lookalikes(
    doc: Doc, mention: Mention, kb: KnowledgeBase, *, is_searched: bool
) -> Mention:
    """Return a mention in which candidates whose names contradict it have next to no score.

    An unknown first name makes another person: "Marta Pippen" is not Scottie Pippen.

    Args:
        doc: The mention's doc.
        mention: The mention, with its candidates.
        kb: The KB that has their names.
        is_searched: Whether a search found them, which also brings up each page that just uses the
            words. A detected mention must then be an alias of the entity, share a word with its
            name, or have had it proposed by the linker.
    """
    text, analyzer = doc[mention.start : mention.end].text, analyzer_for(doc.lang_)
    whole_text = doc[with_first_name(doc, mention) : mention.end].text
    doubted = set()
    if len(analyzer.name_words(whole_text)) > 1:
        guesses = _guesses(whole_text, mention, kb)
        doubted |= {kb_id for kb_id, name in guesses if _is_lookalike(whole_text, name, analyzer)}
    if is_searched and not mention.given:
        proposed = {kb_id for kb_id, score in mention.proposed or () if score >= LEAST_CHECKED}
        guesses = _guesses(text, mention, kb)
        doubted |= {x for x, name in guesses if not _shares_word(text, name, analyzer)} - proposed
    return _doubting(mention, doubted) if doubted else mention


def with_first_name(doc: Doc, mention: Mention) -> int:
    """Return a mention's first token in its doc, or the one before if that may be a first name.

    A detector may cut an unknown first name off a surname.
    """
    if mention.given or not mention.start or mention.end - mention.start > 1:
        return mention.start
    before = doc[mention.start - 1]
    return mention.start - bool(before.is_title and before.is_alpha and before.whitespace_)


def _guesses(text: str, mention: Mention, kb: KnowledgeBase) -> Iterator[tuple[str, str]]:
    """The id and name of each likely candidate that the text is no known alias of."""
    ids = [kb_id for kb_id, score in mention.candidates if score >= LEAST_CHECKED]
    senses = kb.aliases.closest(text)
    for kb_id, row in zip(ids, kb.entities.rows(ids), strict=True):
        if not (row == NO_ROW or row in senses.links or row in senses.named or kb.is_added(row)):
            yield kb_id, unqualified(kb.entities.text("name", row))


def _is_lookalike(text: str, name: str, analyzer: Analyzer) -> bool:
    """Whether two names end alike, and each starts with a name that the other has nothing of."""
    written, listed = _stems(text, analyzer), _stems(name, analyzer)
    if min(len(written), len(listed)) < 2 or written[-1] != listed[-1]:
        return False
    firsts, rules = [analyzer.name_words(x)[0] for x in (text, name)], analyzer.rules
    first, other = (analyzer.normal(word).plain for word in firsts)
    are_names = all(analyzer.frequencies.lower_share(word) < _ORDINARY_SHARE for word in firsts)
    is_nickname = (first, other) in rules.nicknames or (other, first) in rules.nicknames
    is_excused = first in rules.titles or is_nickname or any(map(is_acronym, firsts))
    are_strange = _lacks(listed[:-1], written[0]) and _lacks(written[:-1], listed[0])
    return are_names and are_strange and not is_excused


def _lacks(stems: Sequence[str], stem: str) -> bool:
    """Whether none of the stems is this one, even as a nickname or an initial."""
    return not any(x[:2] == stem[:2] or stem == x[0] or x == stem[0] for x in stems)


def _shares_word(text: str, name: str, analyzer: Analyzer) -> bool:
    starts = {stem[:_SHARED_LETTERS] for stem in _stems(name, analyzer)} | {initials(name).lower()}
    return any(stem[:_SHARED_LETTERS] in starts for stem in _stems(text, analyzer))


def _stems(name: str, analyzer: Analyzer) -> list[str]:
    return [analyzer.normal(word).stem for word in analyzer.name_words(name)]


def _doubting(mention: Mention, ids: Container[str]) -> Mention:
    scores = (
        (kb_id, score * (_DOUBT if kb_id in ids else 1)) for kb_id, score in mention.candidates
    )
    return replace(mention, candidates=best_first(scores))
