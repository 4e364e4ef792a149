"""Which words of its user's texts a matcher may keep, as all that it learns is saved."""

from collections.abc import Iterable

from spacy_bertentity.features.words import ENDING_LETTERS
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.text.normalizing import WORD


class StorableWords:
    """The words of the `texts` that a matcher may save: common, catalogued or in the `mentions`.

    How often the texts have a word is no guide, as an address or a patient's name recurs.
    """

    def __init__(self, matcher: Matcher, texts: Iterable[str], mentions: Iterable[str] = ()):
        analyzer, vocabulary = matcher.index.analyzer, matcher.forms.vocabulary
        written = {word for text in texts for word in WORD.findall(text)}
        annotated = (word for mention in mentions for word in WORD.findall(mention))
        normals = [
            *map(analyzer.normal, {*filter(analyzer.frequencies.is_known, written), *annotated})
        ]
        self._analyzer = analyzer
        self._plain = {*vocabulary["text"].to_pylist(), *(word.plain for word in normals)}
        self._stems = {*vocabulary["stem_text"].to_pylist(), *(word.stem for word in normals)}
        self._endings = {
            word[-length:]
            for word in filter(str.isalpha, self._plain)
            for length in range(1, ENDING_LETTERS + 1)
        }

    def allows(self, passage: str) -> bool:
        """Whether a passage has only storable words, and no address or the like between them."""
        parts = WORD.split(passage)
        are_known = all(self._analyzer.normal(word).plain in self._plain for word in parts[1::2])
        return are_known and _is_punctuation("".join(parts[::2]))

    def allows_feature(self, name: str) -> bool:
        """Whether a lexical feature may be stored, as its name spells out words or an ending."""
        kind, _, words = name.partition(":")
        if kind.startswith("ending"):
            return not words or words in self._endings
        return kind in ("entity", "shape") or all(
            word in self._plain or word in self._stems or _is_punctuation(word)
            for word in words.split()
        )


def _is_punctuation(text: str) -> bool:
    return not any(map(str.isalnum, text))
