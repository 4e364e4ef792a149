"""How often words are written in ordinary text, in lower case and with a capital."""

from collections.abc import Mapping
from functools import cache, cached_property
from math import exp

from spacy.util import get_lang_class, load_language_data, registry

RARE = -18.0  # the log probability of a word that no table has
_CACHED_WORDS = 100_000
_STOP_WORD = -7.0
# The language's table counts for as much as this many words of the user's own texts.
_TABLE_WORDS = 2_000_000


class Lexicon:
    """The language's frequencies, joined with the counts of words in the user's texts."""

    def __init__(self, lang: str, counts: Mapping[str, int]) -> None:
        self.lang, self._counts = lang, counts
        self._shares: dict[str, float] = {}

    @cached_property
    def stop_words(self) -> set[str]:
        return get_lang_class(self.lang).Defaults.stop_words

    def log_probability(self, word: str) -> float:
        """Of a word in exactly this case."""
        return _table(self.lang).get(word, RARE)

    def lower_share(self, word: str) -> float:
        """How much of a word's use is in lower case: near 1 for "ball", 0 for an unknown word."""
        if (share := self._shares.get(word)) is None:
            if len(self._shares) > _CACHED_WORDS:
                self._shares = {}
            forms = dict.fromkeys([word.lower(), word.capitalize(), word.upper()])
            lower, *others = (self._count(form) for form in forms)
            share = self._shares[word] = lower / (lower + sum(others) + _TABLE_WORDS * exp(RARE))
        return share

    def _count(self, form: str) -> float:
        return _TABLE_WORDS * (exp(self.log_probability(form)) - exp(RARE)) + self._counts.get(
            form, 0
        )


@cache
def _table(lang: str) -> dict[str, float]:
    """spaCy has one for English, German, Spanish and Greek. Stop words stand in for the others."""
    tables = registry.lookups.get(lang) if lang in registry.lookups else {}
    if "lexeme_prob" not in tables:
        return dict.fromkeys(get_lang_class(lang).Defaults.stop_words, _STOP_WORD)
    whole = load_language_data(tables["lexeme_prob"])
    assert isinstance(whole, dict)
    return {word: value for word, value in whole.items() if value > RARE}
