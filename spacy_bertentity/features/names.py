"""Evidence that a phrase names an entity, from the phrase and the catalogue alone."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from spacy_bertentity.arrays import Array, Table, group_best, group_max, paired, ramp, totals
from spacy_bertentity.candidates.forms import FormKind
from spacy_bertentity.candidates.retrieval import PhraseQueries, Route
from spacy_bertentity.candidates.types import PLACE
from spacy_bertentity.features.similarity import SIMILAR_FEATURES, Alignment, centred
from spacy_bertentity.model.scorer import Evidence, Feature, Features, Scorer, priors
from spacy_bertentity.model.vectors import row_products
from spacy_bertentity.text.normalizing import LONGEST_ACRONYM

_ENCODED = 20  # of the entities that a search finds for a phrase


class NameMatches(Table):
    """The pairs of a `phrase` of the queries and a catalogue's `form` that a retriever `found`."""

    def __init__(self, queries: PhraseQueries, found: Table) -> None:
        self.phrase, self.form, self.route = found.phrase, found.form, found.route
        self.trigrams = found.trigrams
        self.queries, self.index = queries, queries.index
        self.written, self.listed = queries[found.phrase], self.index.forms[found.form]
        self.entity, self.kind = self.listed.entity, self.listed.kind
        self.type = self.listed.type
        self.is_keyed = found.route == Route.KEY
        self.is_name = self.is_keyed & self.listed.is_listed
        is_part = (self.kind == FormKind.FIRST_PART) | (self.kind == FormKind.LAST_PART)
        self.is_part = self.is_keyed & is_part
        self.is_similar = found.route >= Route.NEIGHBOUR
        self.bag = self.written.bag

    def evidence(self) -> Evidence:
        """Compute the name features of each row, and the similarity features of inexact ones."""
        rows, term_probability = np.flatnonzero(self.is_similar), self.listed.term_probability
        alignment = Alignment(self.queries, self[rows]) if len(rows) else None
        similar = Evidence.of(SIMILAR_FEATURES, alignment, term_probability[rows])
        values = np.zeros((len(similar.names), len(term_probability)), np.float32)
        values[:, rows] = similar.values
        return Evidence.of(NAME_FEATURES, self, term_probability) + similar._replace(values=values)

    @cached_property
    def facts(self) -> Table:
        """Each row's entity: its prior, link count and forms, as in `NameIndex.entities`."""
        return self.index.entities[self.entity]

    @cached_property
    def is_respaced(self) -> Array:
        """Whether the two have the same letters but other words, as "ExxonMobil", "Exxon Mobil"."""
        return self.is_keyed & (self.written.bag != self.listed.bag)

    @cached_property
    def is_in_order(self) -> Array:
        """Whether the phrase has the form's word order. It holds for any row not found by key."""
        has_letters = self.written.joined == self.listed.joined
        is_spaced = ~self.queries.words.is_unspaced[self.written.start]
        return has_letters | is_spaced & (self.written.edges == self.listed.edges) | ~self.is_keyed

    @cached_property
    def is_inflected(self) -> Array:
        """Whether the endings differ by more than a plural, as in "deficient" and "deficiency"."""
        written, listed = self.written, self.listed
        differs = (written.singular != listed.singular) & (written.joined != listed.joined)
        return self.is_keyed & differs & (not self.index.analyzer.rules.declines_names)

    @cached_property
    def is_spelt_as_listed(self) -> Array:
        """Whether the phrase is a listed name, but for a plural and its case.

        An acronym that spells a word needs its capitals, as "WAS" and "IT" do.
        """
        written, listed = self.written, self.listed
        is_spelt = (written.joined == listed.joined) | (written.singular == listed.singular)
        is_word = listed.is_acronym & ~written.is_acronym & (written.lower_share > 0.5)
        is_spelt &= self.is_in_order & (written.marks == listed.marks)
        return self.is_name & is_spelt & ~is_word

    @cached_property
    def is_demonym(self) -> Array:
        """Whether the phrase is the capitalised adjective of a place, such as "Canadian"."""
        is_title = self.queries.words.is_title[self.written.start]
        return (self.route == Route.ROOT) & (self.listed.type == PLACE) & is_title

    @cached_property
    def links(self) -> Array:
        """The number of annotated mentions of the entity that have the phrase's words."""
        if not self.listed.links.any():
            return self.listed.links
        keys = paired(self.phrase, self.entity)
        return totals(keys, self.listed.links * self.is_keyed, keys)

    @cached_property
    def encoded(self) -> Array:
        """The encoder's cosines of a searched phrase with the form, and with the main name.

        A proper name that means much the same is another name, so only terms are encoded.
        """
        index, values = self.index, np.zeros((2, len(self.form)))
        selected = np.flatnonzero(
            (self.route == Route.SEARCH) & (self.listed.term_probability > 0.2)
        )
        if len(selected) and index.vectors.encoder:
            forms, main = self.form[selected], self.facts.first_form[selected]
            main = np.where(index.forms.term_probability[main] > 0.2, main, forms)
            texts = [self.queries.texts[phrase] for phrase in self.phrase[selected].tolist()]
            texts += index.strings("forms", "text", np.append(forms, main))
            texts = texts if index.analyzer.rules.capitalises_nouns else [*map(str.lower, texts)]
            written, *listed = np.split(index.vectors.of_names(texts), 3)
            values[:, selected] = [centred(row_products(written, names)) for names in listed]
        return values

    @cached_property
    def is_ordinary_part(self) -> Array:
        """For a phrase that is only a part of the name, how often it is written in lower case."""
        return self.is_part * self.written.lower_share


def _differs_as_acronym(x: NameMatches) -> Array:
    """Whether only one is a short acronym: "WHO" is not "Who", though "TESLA" is "Tesla"."""
    is_short = x.written.n_letters < LONGEST_ACRONYM
    return x.is_keyed & is_short & (x.written.is_acronym != x.listed.is_acronym)


def _is_reordered(x: NameMatches) -> Array:
    """Whether the order differs with no comma: "Scott Adams" for Adam Scott, not "Voss, Lena"."""
    return ~x.is_in_order & (x.written.marks == 0) & (x.listed.marks == 0)


def _is_other_name(x: NameMatches) -> Array:
    is_cut = x.is_keyed & (x.listed.ending > 0)
    is_whole = x.is_name & ~is_cut & (x.kind == FormKind.NAME)
    return (x.is_part | is_cut) * group_max(x.phrase, is_whole, len(x.queries))[x.phrase]


def _prior(x: NameMatches) -> Array:
    """The entity's log prior, relative to its rivals'.

    Only in a large catalogue is a rare entity less likely than NIL for being rare.
    """
    prior = x.facts.log_prior + np.log(x.index.n_entities)
    best = group_max(x.phrase, prior, len(x.queries), -np.inf)[x.phrase]
    return prior - best * max(0.0, 1 - x.index.crowding)


def _is_form(kind: FormKind) -> Callable[[NameMatches], Array]:
    return lambda x: x.is_keyed & (x.kind == kind)


NAME_FEATURES: Features = {
    "listed names": {
        "is_name": Feature("it is a listed name", 2.0, 3.5, lambda x: x.is_name),
        "is_main_name": Feature("it is the entity's main name", 1.5, 1.0, _is_form(FormKind.NAME)),
        "is_literal": Feature(
            "it has exactly the name's words",
            2.0,
            0.3,
            lambda x: x.is_name & (x.written.literal == x.listed.literal),
        ),
        "is_inflected": Feature("it has another ending", -3.0, -1.2, lambda x: x.is_inflected),
        "is_turned": Feature("the name is turned round", -0.3, -0.3, lambda x: ~x.is_in_order),
        "is_reordered": Feature("its words are in another order", -8.0, -0.1, _is_reordered),
        "differs_as_acronym": Feature("only one is an acronym", -2.0, -1.5, _differs_as_acronym),
        "is_unqualified": Feature(
            "it lacks an ending that many names have", -0.3, -1.0, _is_form(FormKind.UNQUALIFIED)
        ),
    },
    "short forms": {
        "is_first_part": Feature("the name starts so", 1.8, -0.3, _is_form(FormKind.FIRST_PART)),
        "is_last_part": Feature("the name ends so", -0.5, -0.3, _is_form(FormKind.LAST_PART)),
        "is_ordinary_part": Feature(
            "that part is an ordinary word", -4.0, -1.5, lambda x: x.is_ordinary_part
        ),
        "is_other_name": Feature(
            "it is a part of the name, and another entity's whole name", -2.0, -2.0, _is_other_name
        ),
        "is_shortened": Feature(
            "its first word is an initial", 3.0, 4.0, _is_form(FormKind.SHORTENED)
        ),
        "is_initials": Feature("it is the name's initials", 1.5, -1.0, _is_form(FormKind.INITIALS)),
        "is_two_initials": Feature(
            "two initials fit many names",
            -2.2,
            -2.0,
            lambda x: (x.kind == FormKind.INITIALS) & (x.listed.n_letters < 3),
        ),
        "is_id": Feature("it is the entity's id", 5.0, 5.0, _is_form(FormKind.ID)),
    },
    "adjectives": {
        "is_demonym": Feature("it is the place's adjective", 2.0, 0.0, lambda x: x.is_demonym),
        "is_adjective": Feature(
            "it is the name's adjective",
            -6.0,
            3.0,
            lambda x: (x.route == Route.ROOT) & ~x.is_demonym,
        ),
    },
    "counts": {
        "crowding": Feature(
            "in a large catalogue, a name can match by chance",
            -3.0,
            -0.1,
            lambda x: ~x.is_similar * x.index.crowding,
        ),
        "prior": Feature("how common the entity is", 0.5, 0.5, _prior),
        "n_names": Feature(
            "how many names the entity has",
            0.1,
            0.2,
            lambda x: np.log(x.facts.n_names.clip(1)) * ~x.facts.has_count,
        ),
        "links": Feature("annotations link it so", 1.0, 1.0, lambda x: np.log1p(x.links)),
        "entity_links": Feature(
            "annotations have the entity", 0.3, 0.3, lambda x: np.log1p(x.facts.links)
        ),
    },
}


def _commonness(x: NameMatches) -> Array:
    """How common the phrase's rarest word is, as an encoder knows everyday words best."""
    return x.queries.least(ramp(x.queries.words.lower_frequency, -16, -11))[x.phrase]


ENCODER_FEATURES: Features = {
    "the encoder": {
        "encoded": Feature("how alike the encoder finds them", 0.0, 0.9, lambda x: x.encoded[0]),
        "encoded_main_name": Feature(
            "the encoder finds the main name more like it",
            0.0,
            0.5,
            lambda x: x.encoded[1] - x.encoded[0],
        ),
        "encoded_words": Feature(
            "how alike the encoder finds them", 0.0, 1.0, lambda x: x.encoded[0] * _commonness(x)
        ),
    }
}
_PRIOR_SCORER = Scorer(priors(NAME_FEATURES, SIMILAR_FEATURES))


def shortlisted(queries: PhraseQueries, found: Table) -> tuple[NameMatches, Evidence]:
    """Return the matches `found` for the queries, and their features. A search keeps its best.

    Only those few are compared by the encoder.
    """
    matches = NameMatches(queries, found)
    evidence, searched = matches.evidence(), np.flatnonzero(found.route == Route.SEARCH)
    if len(searched):
        logits = _PRIOR_SCORER.logits(evidence).round(4) + 1e-5 * matches.facts.id_key / 2**64
        groups = found.phrase * len(queries.index.kb.entities) + matches.entity
        best = searched[group_best(groups[searched], logits[searched])]
        best = best[group_best(found.phrase[best], logits[best], _ENCODED)]
        kept = np.append(np.flatnonzero(found.route != Route.SEARCH), best)
        matches, evidence = NameMatches(queries, found[kept]), evidence.at(kept)
    return matches, evidence + Evidence.of(ENCODER_FEATURES, matches, evidence.term_probability)
