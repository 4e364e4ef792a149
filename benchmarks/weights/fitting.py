"""Fitting one set of weights to many catalogues, near the features' priors."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from benchmarks.weights.material import Material
from spacy_bertentity.features import LINK_TABLES, MENTION_TABLES
from spacy_bertentity.features.context import CONTEXT_FEATURES
from spacy_bertentity.features.reading import LISTED_FEATURES, SENSE_FEATURES
from spacy_bertentity.model.scorer import Scorer, Weights, priors
from spacy_bertentity.training.matcher.weights import Choices, fit_weights

PRIORS = priors(*LINK_TABLES, *MENTION_TABLES)

# Each catalogue counts for this many choices, so that none has the say by its size. The cases
# count for more, as they alone stand for small catalogues.
MASS, CASE_WEIGHT = 300, 3.0
SPREAD, LINK_SPREAD = 0.35, 0.25  # of a weight around its prior

ByName = Mapping[str, Sequence[Choices]]  # by the material's name


class Fit(NamedTuple):
    weights: Weights
    links: ByName
    senses: ByName  # which are too few words to say anything but how to read the context
    mentions: ByName

    def again(self, left_out: str = "", without: Container[str] = ()) -> Weights:
        """The weights for the same choices, less one material's, and without some features."""
        links, senses, mentions = (
            [
                _without(x, without)
                for name, each in by_name.items()
                if name != left_out
                for x in each
            ]
            for by_name in self[1:]
        )
        weights = _link_weights(links, senses) | _fitted(mentions)
        return {name: pair for name, pair in weights.items() if name not in without}


def fit(materials: Sequence[Material]) -> Fit:
    """Some features are the scores of others, so the choices are made anew after each step."""
    weights = dict(PRIORS)
    for _ in range(2):
        scorer = Scorer(weights)
        links = {
            m.name: _balanced(m, [x.link_choices(scorer) for x in m.lessons]) for m in materials
        }
        senses = {m.name: links.pop(m.name) for m in materials if m.is_of_senses}
        weights |= _link_weights(_flat(links), _flat(senses))
        scorer = Scorer(weights)
        mentions = {
            m.name: _balanced(m, [x.mention_choices(scorer) for x in m.lessons]) for m in materials
        }
        weights |= _fitted(_flat(mentions))
    scorer = Scorer(weights)
    read = [x.reading_choices(scorer) for m in materials for x in m.lessons[:1]]
    listed = [x.listed_choices(scorer) for m in materials if m.is_of_senses for x in m.lessons]
    for choices, table in (read, SENSE_FEATURES), (listed, LISTED_FEATURES):
        weights |= fit_weights(choices, priors(table), SPREAD, signed=priors(table))
    return Fit(weights, links, senses, mentions)


def _link_weights(links: Sequence[Choices], senses: Sequence[Choices]) -> dict[str, list[float]]:
    topics = CONTEXT_FEATURES["topics"]
    start = fit_weights(links, PRIORS, LINK_SPREAD, signed=PRIORS) | {
        name: PRIORS[name] for name in topics
    }
    return fit_weights([*links, *senses], start, SPREAD, signed=PRIORS, free=topics)


def _fitted(choices: Sequence[Choices]) -> dict[str, list[float]]:
    return fit_weights(choices, PRIORS, SPREAD, signed=PRIORS)


def _flat(by_name: ByName) -> list[Choices]:
    return [choices for each in by_name.values() for choices in each]


def _balanced(material: Material, choices: Sequence[Choices]) -> list[Choices]:
    total = max(sum(each.weight.sum() for each in choices), 1)
    factor = MASS / total if material.scored else CASE_WEIGHT
    return [each._replace(weight=factor * each.weight) for each in choices]


def _without(choices: Choices, features: Container[str]) -> Choices:
    evidence = choices.evidence
    values = evidence.values * [[name not in features] for name in evidence.names]
    return choices._replace(evidence=evidence._replace(values=values))
