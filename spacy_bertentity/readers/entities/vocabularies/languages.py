"""Choosing among texts in several languages, by their BCP 47 tags."""

import warnings
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from spacy_bertentity.errors import InputError

Tagged = tuple[str, str]  # a language tag, and a text

_NEUTRAL = ("mul", "", "und", "zxx")
_MULTILINGUAL_PIPELINES = ("xx", "mul")
_SAME_LANGUAGE = {"no": "nb", "fil": "tl"}


@lru_cache(maxsize=4096)
def preference(tag: str, lang: str) -> int | None:
    """How well a text with this tag suits the language `lang`: 0 is best, and None not at all."""
    tag, lang = tag.lower().replace("_", "-"), lang.lower().replace("_", "-")
    is_multilingual = lang in _MULTILINGUAL_PIPELINES
    lang = "en" if is_multilingual else lang
    tests = [
        tag == lang,
        tag == _primary(lang),
        _primary(tag) == _primary(lang),
        tag in _NEUTRAL,
        is_multilingual,
    ]
    return tests.index(True) if any(tests) else None


def in_language(texts: Iterable[Tagged], lang: str) -> list[str]:
    """Those that suit the language, best first."""
    ranked = [(rank, text) for tag, text in texts if (rank := preference(tag, lang)) is not None]
    return [text for _, text in sorted(ranked, key=lambda pair: pair[0])]


class Coverage:
    """Counts the terms that are left out because they are named only in other languages."""

    def __init__(self, name: object, lang: str) -> None:
        self._name, self._lang = name, lang
        self._named = self._foreign = 0
        self._tags: Counter[str] = Counter()

    def add(self, tags: list[str]) -> None:
        """Count one term, by the tags of its names."""
        if any(preference(tag, self._lang) is not None for tag in tags):
            self._named += 1
        elif tags:
            self._foreign += 1
            self._tags.update(tags)

    def report(self) -> None:
        """Warn of those left out, or raise `InputError` if all were."""
        if not self._foreign:
            return
        others = ", ".join(tag for tag, _ in self._tags.most_common(8))
        if not self._named:
            raise InputError(
                f'{self._name} has no names in the language "{self._lang}". It has: {others}.'
            )
        warnings.warn(
            f"{self._name}: {self._foreign:,} of {self._foreign + self._named:,} terms are left "
            f'out, as they have no name in the language "{self._lang}". They have: {others}.',
            stacklevel=2,
        )


def _primary(tag: str) -> str:
    primary = tag.partition("-")[0]
    return _SAME_LANGUAGE.get(primary, primary)
