"""All that a training step needs of its examples, as arrays. No weights are needed to make it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from spacy.training import Example

from spacy_bertentity.arrays import Array, Table, among, group_max, paired, ramp, ranges
from spacy_bertentity.encoding.encoder import spaced_words
from spacy_bertentity.encoding.pieces import PieceSplitter, SplitText
from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.linker.batch import MentionBatch
from spacy_bertentity.linker.features import PAIR_FEATURES
from spacy_bertentity.linker.loss import Targets
from spacy_bertentity.linker.networks import Bags, PriorFeatures
from spacy_bertentity.linker.settings import HeadSettings, TableLayout
from spacy_bertentity.linker.supervision import Supervision
from spacy_bertentity.linker.token_features import token_features

Label = dict[int, float]  # y for one query: entity to probability
Floats = NDArray[np.float32]

NEVER_A_NAME, _ALWAYS_A_NAME = 0.01, 0.25  # link probabilities of a capitalised alias


class GateTargets(NamedTuple):
    """Each word's features, and its targets and loss weights for (inside, begins)."""

    features: Floats
    truth: Floats
    weight: Floats


class EntityTargets(NamedTuple):
    """The queries of the entity loss, with their prior features and their labels."""

    mentions: Bags | None  # the words of each query, unless every word is one
    features: PriorFeatures
    targets: Targets


class PreparedBatch(NamedTuple):
    """The inputs and targets of one training step. A part with nothing to learn is `None`."""

    word_tokens: NDArray[np.int64]  # the visible ones among all docs' tokens
    gate: GateTargets | None
    entities: EntityTargets | None
    n_widened: int
    texts: Sequence[SplitText] = ()  # word pieces, if the encoder is the default one


@dataclass(frozen=True)
class Preparer:
    """Turns examples into a `PreparedBatch`. It has no weights, so a worker can run it."""

    settings: HeadSettings
    layout: TableLayout
    splitter: PieceSplitter | None = None
    lang: str = ""  # the pipeline's, which a worker's docs do not know

    def __call__(self, examples: Sequence[Example], kb: KnowledgeBase) -> PreparedBatch:
        """Return the inputs and targets for the examples, whose ids are looked up in `kb`."""
        supervision = Supervision(examples, kb, self.settings.unsure_weight, self.lang)
        passages, gate, entities = supervision.passages, None, None
        if len(passages) and self.settings.gate:
            gate, entities = self._gate_targets(supervision), self._mention_targets(supervision)
        elif len(passages):
            entities = self._word_targets(supervision)
        texts = []
        if self.splitter:
            texts = [self.splitter.split_text(spaced_words(x.predicted)) for x in examples]
        return PreparedBatch(passages.word_tokens, gate, entities, supervision.n_widened, texts)

    def _word_targets(self, supervision: Supervision) -> EntityTargets:
        """Give each word its labels y_ij = p(j | v_i), as in Section 4.2 of Broscheit (2019).

        The weights make the loss a mean over each fragment's words, averaged over the fragments.
        """
        passages, weak = supervision.passages, supervision.weak
        labels: list[Label] = [{}] * len(passages)
        weight, named = supervision.outside_weight.copy(), _named(supervision)
        for start, end, label in zip(weak.start, weak.end, weak.label, strict=True):
            labels[start:end], weight[start:end] = [label] * (end - start), 1
        columns = named.start, named.end, _labels(named), named.is_stated
        for start, end, label, is_stated in zip(*columns, strict=True):
            labels[start:end], weight[start:end] = [label] * (end - start), is_stated
        weight /= np.diff(passages.edges)[passages.passage] * len(passages.docs)
        batch = MentionBatch.of_words(passages, self.settings, self.layout)
        _, features = batch.inputs(batch.start, supervision.names)
        return EntityTargets(None, features, self._targets(labels, weight, features))

    def _mention_targets(self, supervision: Supervision) -> EntityTargets | None:
        gold = supervision.mentions
        gold = gold[gold.is_stated & ((gold.entity != NO_ROW) | self.settings.reject)]
        if not (size := len(gold.start)):
            return None
        batch = MentionBatch(supervision.passages, gold.start, gold.end, self.settings, self.layout)
        words, features = batch.inputs(np.arange(size), supervision.names)
        weight = np.full(size, 1 / size)
        if self.settings.priors:
            weight[_overshadowed(features, gold.entity)] *= self.settings.overshadowed_weight
        return EntityTargets(words, features, self._targets(_labels(gold), weight, features))

    def _gate_targets(self, supervision: Supervision) -> GateTargets:
        """Targets and weights for (inside, begins). Only words inside a mention teach `begins`."""
        passages, weak, named = supervision.passages, supervision.weak, _named(supervision)
        truth, weight = np.zeros((2, len(passages), 2), np.float32)
        weight[:, 0] = supervision.outside_weight
        inside = np.array([sum(label.values()) for label in weak.label], float)
        is_capitalised = np.array([passages.words[at][0].isupper() for at in weak.end - 1], bool)
        # Right before a name, a capital is that of a title: "President [[Barack Obama]]".
        is_title = among(weak.end, named.start) & (weak.end < passages.limits[weak.end - 1])
        inside = np.where(is_capitalised & ~is_title, _name_probability(inside), inside)
        trust = np.where(weak.is_whole_name, 1, self.settings.unsure_weight)
        sure = np.ones(len(named.start))
        starts, ends = np.append(weak.start, named.start), np.append(weak.end, named.end)
        runs, words = ranges(starts, ends - starts)
        last = len(words) - 1 - np.unique(words[::-1], return_index=True)[1]
        runs, words = runs[last], words[last]
        inside, trust = np.append(inside, sure)[runs], np.append(trust, sure)[runs]
        truth[words, 0], truth[words, 1] = inside, words == starts[runs]
        weight[words, 0], weight[words, 1] = trust, trust * inside
        # By the mention, as the entity loss is.
        n_mentions = max(len(named.start), len(truth) / 20, 1)
        return GateTargets(token_features(passages), truth, weight / np.float32(n_mentions))

    def _targets(self, labels: Sequence[Label], weights: Array, features: PriorFeatures) -> Targets:
        """An entity of the tail that no name leads to is out of reach, so the answer is NIL."""
        cells = [(query, *pair) for query, label in enumerate(labels) for pair in label.items()]
        *columns, value = np.array(cells, float).reshape(-1, 3).T
        query, entity = np.array(columns, np.int64)
        listed = paired(features.pair_query.numpy(), features.pair_entity.numpy())
        is_kept = ~self.layout.are_in_tail(entity) | among(paired(query, entity), listed)
        arrays = query[is_kept], entity[is_kept], value[is_kept].astype("f"), weights.astype("f")
        return Targets(*map(torch.from_numpy, arrays))


def _named(supervision: Supervision) -> Table:
    return supervision.mentions[~supervision.mentions.is_concept]


def _overshadowed(features: PriorFeatures, gold: Array) -> Array:
    """The queries whose entity is a candidate, but not the one that their text links to most."""
    query, entity = features.pair_query.numpy(), features.pair_entity.numpy()
    priors = features.pair_features.numpy()[:, list(PAIR_FEATURES).index("exact_prior")]
    return query[(entity == gold[query]) & (priors < group_max(query, priors, len(gold))[query])]


def _name_probability(link_probability: Array) -> Array:
    """Editors link "U.S." one time in 25 and "January" one in 1,000; only the first is a name."""
    return ramp(np.log(link_probability + 1e-9), *np.log([NEVER_A_NAME, _ALWAYS_A_NAME]))


def _labels(mentions: Table) -> list[Label]:
    return [{} if entity == NO_ROW else {entity: 1.0} for entity in mentions.entity.tolist()]
