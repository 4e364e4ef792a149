"""Features of particular words, which have weights only once fitting has taught them."""

import numpy as np

from spacy_bertentity.arrays import Array
from spacy_bertentity.features.span_facts import SpanFacts
from spacy_bertentity.text.words import Analyzer, Words

ENDING_LETTERS = 3
_LONGEST_SHAPE = 6  # words
_TERMHOOD_STEPS = 0, 2, 4, 6


def word_features(facts: SpanFacts) -> list[list[str]]:
    """For each span, the names of its features. The first three are its neighbours and itself."""
    queries, stems = facts.matches.queries, [list[str]() for _ in facts.start]
    owners, places = queries.words_of(facts.match.phrase)
    for owner, word in zip(owners.tolist(), queries.normals(places), strict=True):
        stems[owner].append(word.stem)
    ids = facts.index.kb.entities.values("id", facts.match.entity)
    beside = neighbours(facts.words, facts.index.analyzer, facts.start, facts.span.after)
    kinds = _kinds(facts)
    return [
        [
            *(*pair, f"phrase:{' '.join(phrase)}", f"entity:{kb_id}"),
            *(f"first:{phrase[0]}", f"last:{phrase[-1]}"),
            *(f"word:{stem}" for stem in dict.fromkeys(phrase)),
            *(f"{kind} {pair[0]}", f"{kind} {pair[1]}", *of_form),
        ]
        for pair, phrase, kb_id, kind, of_form in zip(
            beside, stems, ids, kinds, _form_features(facts, kinds), strict=True
        )
    ]


def _kinds(facts: SpanFacts) -> list[str]:
    """A neighbour says different things of these, as "gene" does of a disease and its acronym."""
    is_acronym = facts.is_one_word & facts.first.is_acronym
    conditions = [facts.match.is_similar, facts.match.is_part, is_acronym, facts.is_one_word]
    return np.select(conditions, ["variant", "part", "acronym", "single"], "name").tolist()


def _form_features(facts: SpanFacts, kinds: list[str]) -> list[tuple[str, ...]]:
    """Those that carry over to words which no annotation has: endings, lengths and termhood."""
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
    """The word or the mark on each side of each run of words, as the names of two features."""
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
