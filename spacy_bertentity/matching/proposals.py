"""Which runs of a text's words are worth looking up."""

from collections.abc import Iterable, Iterator

from spacy_bertentity.matching.catalogue import Catalogue
from spacy_bertentity.matching.spots import Spot
from spacy_bertentity.matching.text import Text
from spacy_bertentity.matching.words import KEY_BITS, joined_key
from spacy_bertentity.search.passage import Range

_MOST_WORDS, _MOST_JOINED_WORDS, _MOST_VARIANT_WORDS = 16, 5, 7
_MOST_ADDED_WORDS = 2
_LEAST_HEAD_SHARE = 0.15


def named_ranges(text: Text, catalogue: Catalogue) -> list[Range]:
    """The runs that have the key of a form, and the abbreviations and possible demonyms."""
    runs = [*_bags(text, catalogue), *_joined_runs(text), *_expanded_bags(text)]
    is_known = catalogue.has_keys([key for _, key in runs]).tolist()
    found = {words for (words, _), known in zip(runs, is_known, strict=True) if known}
    found.update((start, end) for start, (end, _) in text.abbreviations.items())
    for place, word in enumerate(text.words):
        if word.text[0].isupper() and any(text.analyzer.rules.homelands(word.text)):
            found.add((place, place + 1))
    return sorted(words for words in found if not _has_article_at_edge(text, *words))


def _has_article_at_edge(text: Text, start: int, end: int) -> bool:
    """There is no "AUS" in "a U.S. firm", and no vitamin A in "one vitamin a day"."""
    edges = (start,) if text.is_uncased else (start, end - 1)
    letters = text.analyzer.rules.one_letter_words
    return any(text.words[at].text in letters and text.gaps[at + 1] == " " for at in edges)


def _bags(text: Text, catalogue: Catalogue) -> Iterator[tuple[Range, int]]:
    keys = [word.key for word in text.words]
    is_used = [not key or catalogue.use(key).names > 0 for key in keys]
    for start in filter(keys.__getitem__, range(len(keys))):
        bag = 0
        for last in range(start, min(start + _MOST_WORDS, len(keys))):
            if not is_used[last]:
                break
            if keys[last]:
                bag += keys[last]
                yield (start, last + 1), bag & KEY_BITS


def _joined_runs(text: Text) -> Iterator[tuple[Range, int]]:
    """Between two content words, or else of function words with a capital, as in "Of"."""
    words = text.words
    for start, first in enumerate(words):
        if not first.key and first.text.islower():
            continue
        for end in range(start + 1, min(start + _MOST_JOINED_WORDS, len(words)) + 1):
            if bool(first.key) == bool(words[end - 1].key):
                yield (start, end), joined_key(words[start:end])
            elif not first.key:
                break


def _expanded_bags(text: Text) -> Iterator[tuple[Range, int]]:
    """The runs around each abbreviation, by the words that it stands for: "G6PD deficiency"."""
    keys = [word.key for word in text.words] if text.abbreviations else []
    for start, (end, long_form) in text.abbreviations.items():
        keys[start:end] = [text.analyzer.name(long_form).bag, *[0] * (end - start - 1)]
    for place in text.brackets if keys else ():
        keys[place] = 0
    for place in text.abbreviations:
        for start in filter(
            keys.__getitem__, range(max(place - _MOST_VARIANT_WORDS, 0), place + 1)
        ):
            for last in range(place, min(place + _MOST_JOINED_WORDS, len(keys))):
                if keys[last]:
                    end = text.abbreviations.get(last, (last + 1,))[0]
                    yield (start, end), sum(keys[start:end]) & KEY_BITS


def variant_ranges(text: Text, catalogue: Catalogue) -> Iterator[Range]:
    """Phrases of the catalogue's own vocabulary, which may be terms that it does not list."""
    words, linking_words = text.words, text.analyzer.rules.linking_words
    is_term = [_is_term_word(text, place, catalogue) for place in range(len(words))]
    is_head = [catalogue.use(word.key).head_share > _LEAST_HEAD_SHARE for word in words]
    for start in filter(is_term.__getitem__, range(len(words))):
        has_head = False  # as "lack" is of "lack of iron"
        for last in range(start + 1, min(start + _MOST_VARIANT_WORDS, len(words))):
            is_bracket = last in text.brackets or last - 1 in text.brackets
            if (text.breaks[last] and not is_bracket) or (words[last].key and not is_term[last]):
                break
            if not words[last].key:
                has_head |= is_head[last - 1] and words[last].plain in linking_words
            elif (has_head or is_head[last]) and _has_clean_edges(text, start, last + 1):
                yield start, last + 1


def _has_clean_edges(text: Text, start: int, end: int) -> bool:
    return end - 1 not in text.brackets and "-" not in (text.gaps[start], text.gaps[end])


def _is_term_word(text: Text, place: int, catalogue: Catalogue) -> bool:
    word = text.words[place]
    if not word.key or (word.plain in catalogue.lexicon.stop_words and word.text.islower()):
        return False
    return place in text.abbreviations or catalogue.termhood(word) > 0


def company_ranges(text: Text, names: Iterable[Spot]) -> Iterator[Range]:
    """Names that go on up to a legal form, as "Uber Technologies Inc" does after "Uber"."""
    for name in names:
        for last in range(name.end, min(name.end + _MOST_ADDED_WORDS, len(text.words) - 1)):
            if text.breaks[last] or not text.is_capitalised(last) or name.after > name.end:
                break
            if Spot(text, name.start, last + 1).after > last + 1:
                yield name.start, last + 1
