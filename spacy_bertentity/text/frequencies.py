"""How often words are written in ordinary text, in lower case and with capitals.

For a language without a table, only the counts from `fit --texts` tell which names are also common
words.
"""

from collections.abc import Mapping
from functools import cache
from math import exp

from spacy.util import get_lang_class, load_language_data, registry

RARE = -18.0  # the log probability of a word that no table has
RARE_WORD = -15.0  # and of one that few people know
_STOP_WORD = -7.0
# The language's table counts for as much as this many words of the user's own texts.
_TABLE_WORDS = 2_000_000


class Frequencies:
    """The language's word frequencies, joined with the counts of words in the user's texts."""

    def __init__(self, lang: str, counts: Mapping[str, int]) -> None:
        self._table, self._counts = _table(lang), counts

    def log_probability(self, word: str) -> float:
        """Return the log probability of a word in exactly this case, by the language's table."""
        return self._table.get(word, RARE)

    def is_known(self, word: str) -> bool:
        """Return whether the language's table has the word in any case."""
        return any(form in self._table for form in _cases(word))

    def lower_share(self, word: str) -> float:
        """Return the share of a word's uses in lower case: near 1 for "ball", 0 if unknown."""
        counts = [
            _TABLE_WORDS * (exp(self._table.get(form, RARE)) - exp(RARE))
            + self._counts.get(form, 0)
            for form in _cases(word)
        ]
        return counts[0] / (sum(counts) + _TABLE_WORDS * exp(RARE))


def _cases(word: str) -> dict[str, None]:
    return dict.fromkeys([word.lower(), word.capitalize(), word.upper()])


@cache
def _table(lang: str) -> dict[str, float]:
    """spaCy has one for English, German, Spanish and Greek. Stop words stand in for the others."""
    tables = registry.lookups.get(lang) if lang in registry.lookups else {}
    if "lexeme_prob" not in tables:
        return dict.fromkeys(get_lang_class(lang).Defaults.stop_words, _STOP_WORD)
    whole = load_language_data(tables["lexeme_prob"])
    assert isinstance(whole, dict)
    return {word: value for word, value in whole.items() if value > RARE}
