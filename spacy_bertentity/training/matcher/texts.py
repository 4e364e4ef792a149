"""What unlabelled texts teach: abbreviations, senses, and which names mostly mean other things."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from math import log

import numpy as np

from spacy_bertentity.features.words import neighbours, phrase_features
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.matching.ranking import Ranking
from spacy_bertentity.model.scorer import Weights
from spacy_bertentity.text.abbreviations import find_definitions
from spacy_bertentity.text.phrases import Phrases
from spacy_bertentity.text.words import Analyzer, Words
from spacy_bertentity.training.matcher.phrases import phrase_weights
from spacy_bertentity.training.matcher.privacy import StorableWords
from spacy_bertentity.training.matcher.senses import learn_senses

_MOST_WORDS = 100_000
_MOST_LINKED_CHARACTERS = 10_000_000  # as all of their spans are in memory at once
_KNOWN_WITHOUT_TABLE = 0.1  # the most of the texts' content words
_AGREEMENT = 0.75
_SURE = 0.6
_PSEUDO_COUNT = 2  # which draws the weights of rare words towards 0
_OF_NEIGHBOUR, _OF_NAME, _LEAST_WEIGHT = 0.5, 1.8, 0.1


def learn_from_texts(
    matcher: Matcher, texts: Sequence[str], mentions: Iterable[str] = ()
) -> Matcher:
    """Return a copy of the matcher that has learnt from unlabelled texts.

    It learns abbreviations, which phrases are used like mentions, and the frequency and context of
    each sense of a much used name. In a large catalogue it also learns which neighbours speak for a
    proper name, and in a language without a frequency table, which names are common words. No rare
    word is stored, unless it is in the catalogue or in the annotated `mentions`.
    """
    analyzer = matcher.index.analyzer
    words, storable = analyzer.split(texts), StorableWords(matcher, texts, mentions)
    counts = {word: n for word, n in _count_words(words).items() if storable.allows(word)}
    abbreviations = {
        short: long_form
        for short, long_form in _agreed_abbreviations(words, analyzer).items()
        if storable.allows(short) and storable.allows(long_form)
    }
    fitted_state = replace(
        matcher.fitted_state, word_counts=counts, abbreviations=abbreviations, is_fitted=True
    )
    matcher = matcher.with_fitted_state(fitted_state)
    n_linked = int(np.cumsum([*map(len, texts)]).searchsorted(_MOST_LINKED_CHARACTERS)) + 1
    ranking = Ranking(matcher.candidates(texts[:n_linked]), matcher.scorer, least_logit=-np.inf)
    weights = _neighbour_weights(ranking) if matcher.index.crowding else {}
    kept = {
        name: [round(x, 2) for x in pair]
        for name, pair in sorted({**weights, **phrase_weights(ranking)}.items())
        if max(map(abs, pair)) > _LEAST_WEIGHT and storable.allows_feature(name)
    }
    return matcher.with_fitted_state(
        replace(fitted_state, senses=learn_senses(ranking), word_weights=kept)
    )


def _neighbour_weights(ranking: Ranking) -> Weights:
    """Weights for proper names, by the words that stand beside them.

    A neighbouring word gets the log of how much likelier it is beside a sure mention than beside
    any capitalised word, and a name gets the mean of that over its uses. So "in" speaks for a town
    and "said" against one, and a name that the texts mostly use for a person is doubted everywhere.
    That helps only where names match by chance. A name counts once for each neighbour, or the
    commonest would vouch for themselves.
    """
    words, index = ranking.spans.words, ranking.matches.index
    places = np.flatnonzero(words.is_capitalised & (words.stem > 0))
    beside = zip(
        words.stem[places].tolist(),
        neighbours(words, index.analyzer, places, places + 1),
        strict=True,
    )
    chance = Counter(word for _, word in {(stem, x) for stem, pair in beside for x in pair})
    uses, sure = defaultdict[str, list[str]](list), set[tuple[str, str]]()
    columns = ranking.facts.match.is_keyed, ranking.detected.confidence > _SURE
    for (before, after, phrase), is_keyed, is_sure in zip(
        phrase_features(ranking.facts), *columns, strict=True
    ):
        uses[phrase] += [before, after] * bool(is_keyed)
        sure.update([(phrase, before), (phrase, after)] * bool(is_keyed and is_sure))
    seen, rate = Counter(word for _, word in sure), len(sure) / max(chance.total(), 1)
    lifts = {
        word: log((seen[word] + _PSEUDO_COUNT) / (rate * n + _PSEUDO_COUNT))
        for word, n in chance.items()
    }
    weights = {word: _OF_NEIGHBOUR * lift for word, lift in lifts.items()}
    for phrase, around in uses.items():
        weights[phrase] = (
            _OF_NAME * sum(lifts.get(x, 0) for x in around) / (len(around) / 2 + _PSEUDO_COUNT)
        )
    scale = min(index.crowding, 1)
    return {name: [scale * x, 0] for name, x in weights.items()}


def _count_words(words: Words) -> dict[str, int]:
    """Uses of each word in each case, less the capitals that a sentence's start forces.

    They only stand in for a language's frequency table. Beside one, they would turn the field's
    technical words into ordinary ones.
    """
    is_content = words.is_alpha & ~words.is_stop
    if words.is_known[is_content].sum() > _KNOWN_WITHOUT_TABLE * is_content.sum():
        return {}
    is_counted = words.is_alpha & ~words.is_forced_capital & ~words.in_uncased_text
    return dict(Counter(compress(words.strings, is_counted)).most_common(_MOST_WORDS))


def _agreed_abbreviations(words: Words, analyzer: Analyzer) -> dict[str, str]:
    """The long form of each abbreviation that the texts mostly define in one way."""
    senses: defaultdict[str, dict[int, str]] = defaultdict(dict)  # by the texts' numbers
    for start, _, short, long_form in find_definitions(words, analyzer):
        senses[short.removesuffix("s")][words.text[start]] = long_form
    agreed = {}
    for short, by_text in senses.items():
        keys = Phrases.of_names(analyzer, long_forms := [*by_text.values()]).bag.tolist()
        ((key, count),) = Counter(keys).most_common(1)
        if count >= _AGREEMENT * len(keys):
            agreed[short] = long_forms[keys.index(key)]
    return agreed
