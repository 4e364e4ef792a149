"""Fitting a matcher's weights to annotated texts."""

from collections.abc import Sequence
from dataclasses import replace

from spacy.training import Example
from tqdm import trange

from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.gold import CONCEPT
from spacy_bertentity.kb.changes import with_links
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.training.matcher.choices import AnnotatedCandidates
from spacy_bertentity.training.matcher.privacy import StorableWords
from spacy_bertentity.training.matcher.weights import fit_weights

_FOLDS = 5
_LINK_SPREAD, _SPAN_SPREAD = 0.7, 1.0
_MOST_TEXTS = 3000


def links_of(examples: Sequence[Example]) -> list[tuple[str, str]]:
    """Return the examples' gold mentions as (text, id), with NILs but not a wiki's concepts."""
    spans = (span for example in examples for span in gold_spans(example.reference))
    return [(span.text, span.kb_id_) for span in spans if span.label_ != CONCEPT]


def _with_anchors(matcher: Matcher, examples: Sequence[Example]) -> Matcher:
    """Return a copy of the matcher that has the annotated mentions as aliases."""
    kb, links = matcher.kb, links_of(examples)
    rows = sorted(set(kb.entities.rows([kb_id for _, kb_id in links])))
    return matcher.edited(with_links(kb, links), rows)


def fit_to_annotations(matcher: Matcher, examples: Sequence[Example]) -> Matcher:
    """Return a copy of the matcher with its ranking and detection weights fitted to the examples.

    The weights are meant for a catalogue that has the examples' mentions as aliases. Each text is
    read with the aliases of the other folds only, or every mention would be a known name.
    """
    lessons = []
    for fold in trange(min(_FOLDS, len(examples)), desc="Learning", leave=False, disable=None):
        others = [example for place, example in enumerate(examples) if place % _FOLDS != fold]
        lessons.append(
            AnnotatedCandidates(_with_anchors(matcher, others), examples[fold:_MOST_TEXTS:_FOLDS])
        )
    links = [lesson.link_choices(matcher.scorer) for lesson in lessons]
    weights = fit_weights(links, matcher.scorer.weights, _LINK_SPREAD)
    fitted_state = replace(
        matcher.fitted_state, weights={**matcher.scorer.weights, **weights}, is_fitted=True
    )
    scorer = matcher.with_fitted_state(fitted_state).scorer
    mentions = (mention for mention, _ in links_of(examples))
    storable = StorableWords(matcher, (example.text for example in examples), mentions)
    spans = [lesson.mention_choices(scorer, storable.allows_feature) for lesson in lessons]
    fitted = fit_weights(spans, {**scorer.weights, **scorer.word_weights}, _SPAN_SPREAD)
    new = {name: fitted.pop(name) for name in sorted(fitted.keys() - scorer.weights)}
    words = {**scorer.word_weights, **new}
    return matcher.with_fitted_state(
        replace(fitted_state, weights=scorer.weights | fitted, word_weights=words)
    )
