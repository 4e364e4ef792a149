"""Whether a wiki entity's name bears out a link that a trained model has guessed."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from spacy.tokens import Doc

from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.kb.keys import initials, unqualified
from spacy_bertentity.matching.languages import rules_for
from spacy_bertentity.matching.lexicon import Lexicon
from spacy_bertentity.matching.words import Name, analyzer_for
from spacy_bertentity.mentions import Mention, best_first

_DOUBT = 0.02  # what is left of a score that the names speak against
_LEAST_SCORE = 0.01
_ORDINARY_SHARE = 0.3
_SHARED_LETTERS = 4  # at the start of two words: "Italy" and "Italian"


def checked(doc: Doc, mention: Mention, kb: KnowledgeBase, *, is_searched: bool) -> Mention:
    """A copy in which lookalikes have next to no score, as Scottie Pippen for "Marta Pippen".

    A search also brings up each page that just uses the words. That is worth a guess for a given
    mention, but a detected one must have a word of the entity's name, or be the linker's idea.
    """
    text, analyzer = doc[mention.start : mention.end].text, analyzer_for(doc.lang_)
    whole_text = _with_first_name(doc, mention)
    phrase, whole, lexicon = analyzer.name(text), analyzer.name(whole_text), Lexicon(doc.lang_, {})
    proposed = {kb_id for kb_id, score in mention.proposed or () if score >= _LEAST_SCORE}
    needs_word = is_searched and not mention.given
    doubted = set()
    if len(whole.words) > 1:
        guesses = _guesses(whole_text, mention, kb)
        doubted |= {
            kb_id for kb_id, name in guesses if _is_lookalike(whole, analyzer.name(name), lexicon)
        }
    if needs_word:
        guesses = _guesses(text, mention, kb)
        doubted |= {
            kb_id for kb_id, name in guesses if not _shares_word(phrase, analyzer.name(name))
        } - proposed
    return _doubting(mention, doubted) if doubted else mention


def _with_first_name(doc: Doc, mention: Mention) -> str:
    """A gate may cut an unknown first name off a known surname."""
    is_cut = not mention.given and mention.start and mention.end - mention.start == 1
    before = doc[mention.start - 1]
    has_first = is_cut and before.is_title and before.is_alpha and before.whitespace_
    return doc[mention.start - bool(has_first) : mention.end].text


def _guesses(text: str, mention: Mention, kb: KnowledgeBase) -> Iterator[tuple[str, str]]:
    """The id and name of each likely candidate that the text is no known alias of."""
    ids = [kb_id for kb_id, score in mention.candidates if score >= _LEAST_SCORE]
    senses = kb.aliases.closest(text)
    for kb_id, row in zip(ids, kb.entities.rows(ids), strict=True):
        if not (row == NO_ROW or row in senses.links or row in senses.named or kb.is_added(row)):
            yield kb_id, unqualified(kb.entities.text("name", row))


def _is_lookalike(phrase: Name, name: Name, lexicon: Lexicon) -> bool:
    """They end alike, and each starts with a name that the other has nothing of."""
    if min(len(phrase.content), len(name.content)) < 2 or phrase.stems[-1] != name.stems[-1]:
        return False
    first, other = phrase.content[0], name.content[0]
    are_names = all(lexicon.lower_share(word.text) < _ORDINARY_SHARE for word in (first, other))
    rules = rules_for(lexicon.lang)
    is_nickname = not {(first.plain, other.plain), (other.plain, first.plain)}.isdisjoint(
        rules.nicknames
    )
    is_excused = first.plain in rules.titles or first.is_acronym or other.is_acronym or is_nickname
    return (
        are_names
        and not is_excused
        and _lacks(name.stems[:-1], first.stem)
        and _lacks(phrase.stems[:-1], other.stem)
    )


def _lacks(stems: Sequence[str], stem: str) -> bool:
    """Not even as a nickname or an initial."""
    return not any(own[:2] == stem[:2] or stem == own[0] or own == stem[0] for own in stems)


def _shares_word(phrase: Name, name: Name) -> bool:
    starts = {stem[:_SHARED_LETTERS] for stem in name.stems} | {initials(name.text).lower()}
    return any(stem[:_SHARED_LETTERS] in starts for stem in phrase.stems)


def _doubting(mention: Mention, ids: Container[str]) -> Mention:
    scores = (
        (kb_id, score * (_DOUBT if kb_id in ids else 1)) for kb_id, score in mention.candidates
    )
    return replace(mention, candidates=best_first(scores))
