"""Features of particular words, which have weights only once fitting has taught them."""

import numpy as np

from spacy_bertentity.arrays import Array
from spacy_bertentity.features.spans import SpanFacts
from spacy_bertentity.text.words import Analyzer, Words

ENDING_LETTERS = 3
PHRASE_KINDS = frozenset({"before", "after", "phrase"})  # of the `phrase_features`
_LONGEST_SHAPE = 6  # words
_TERMHOOD_STEPS = 0, 2, 4, 6


def phrase_features(facts: SpanFacts) -> list[list[str]]:
    """Name three features of each span in `facts`: the words before and after it, and itself."""
    beside = neighbours(facts.words, facts.index.analyzer, facts.start, facts.span.after)
    pairs = zip(beside, _stems(facts), strict=True)
    return [[*pair, f"phrase:{' '.join(phrase)}"] for pair, phrase in pairs]


def word_features(facts: SpanFacts) -> list[list[str]]:
    """Name all lexical features of each span in `facts`, such as its words, entity and shape."""
    ids, kinds = facts.index.kb.entities.values("id", facts.match.entity), _kinds(facts)
    columns = phrase_features(facts), _stems(facts), ids, kinds, _form_features(facts, kinds)
    return [
        [
            *(before, after, phrase, f"entity:{kb_id}", f"first:{stems[0]}", f"last:{stems[-1]}"),
            *(f"word:{stem}" for stem in dict.fromkeys(stems)),
            *(f"{kind} {before}", f"{kind} {after}", *of_form),
        ]
        for (before, after, phrase), stems, kb_id, kind, of_form in zip(*columns, strict=True)
    ]


def _stems(facts: SpanFacts) -> list[list[str]]:
    queries, stems = facts.matches.queries, [list[str]() for _ in facts.start]
    owners, places = queries.words_of(facts.match.phrase)
    for owner, word in zip(owners.tolist(), queries.normals(places), strict=True):
        stems[owner].append(word.stem)
    return stems


def _kinds(facts: SpanFacts) -> list[str]:
    """Classify the spans, as "gene" says one thing beside a name and another beside an acronym."""
    is_acronym = facts.is_one_word & facts.first.is_acronym
    conditions = [facts.match.is_similar, facts.match.is_part, is_acronym, facts.is_one_word]
    return np.select(conditions, ["variant", "part", "acronym", "single"], "name").tolist()


def _form_features(facts: SpanFacts, kinds: list[str]) -> list[tuple[str, ...]]:
    """Return features that carry over to unannotated words: endings, lengths and termhood."""
    words, strings = facts.words, facts.words.strings
    steps = np.digitize(facts.passages.termhood, _TERMHOOD_STEPS) + 2
    steps[words.is_stop] = 1
    places = facts.start - 1, facts.end - 1, facts.span.after
    sides = steps[places[0]] * facts.has_before, steps[places[2]] * facts.has_after
    columns = *places, *sides, np.minimum(facts.end - facts.start, _LONGEST_SHAPE)
    return [
        (
            f"ending:{strings[last][-ENDING_LETTERS:].lower()}",
            f"ending before:{strings[before][1 - ENDING_LETTERS :].lower() if left else ''}",
            f"ending after:{strings[after][1 - ENDING_LETTERS :].lower() if right else ''}",
            f"shape:{kind} of {length}",
            f"shape:{kind} after {left}",
            f"shape:{kind} before {right}",
        )
        for kind, before, last, after, left, right, length in zip(
            kinds, *(x.tolist() for x in columns), strict=True
        )
    ]


def neighbours(
    words: Words, analyzer: Analyzer, starts: Array, ends: Array
) -> list[tuple[str, str]]:
    """Return two feature names for each run of words: the word or mark before it, and after it.

    Args:
        words: The batch's words.
        analyzer: Normalises them.
        starts: Each run's first word.
        ends: The word after each run's last.
    """
    is_parted, strings, gaps, normal = (
        words.after_break.tolist(),
        words.strings,
        words.gaps,
        analyzer.normal,
    )
    return [
        (
            "before:"
            + (gaps[start].strip()[-1:] if is_parted[start] else normal(strings[start - 1]).plain),
            "after:" + (gaps[end].strip()[:1] if is_parted[end] else normal(strings[end]).plain),
        )
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ]
