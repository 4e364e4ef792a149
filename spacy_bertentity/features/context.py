"""Evidence that a span names an entity, from the rest of its text.

The topic alone never counts against a capitalised name that has no namesake, as news puts companies
into any topic. It can make a given everyday word in lower case NIL.
"""

from functools import cached_property

import numpy as np

from spacy_bertentity.arrays import (
    Array,
    Table,
    among,
    group_best,
    group_max,
    group_sum,
    paired,
    ramp,
    ranges,
    totals,
)
from spacy_bertentity.candidates.forms import FormKind
from spacy_bertentity.candidates.spans import SpanReading, WordPassages
from spacy_bertentity.features.kinds import kind_conflicts
from spacy_bertentity.features.names import NameMatches
from spacy_bertentity.features.topics import ContextWords, learnt_logits, sense_keys, usualness
from spacy_bertentity.model.scorer import Feature, Features
from spacy_bertentity.text.words import previous

_SURE, _LEAST_SHARE = 0.5, 0.02
_NEXT_WORDS = 3
_FULL_DESCRIPTION = 4  # content words
_MUCH_DOUBT = 0.3
_ENCODER_WEIGHT = 0.2  # of the encoder's cosine, beside the affinity
_ON_TOPIC = 0.06, 0.12  # from unrelated to related


class Context(Table):
    """Pairs of a span and a candidate entity, with what the rest of their text says.

    Args:
        passages: The batch's words.
        spans: Its given and proposed spans.
        matches: The names that were found for their phrases.
        pairs: Each pair's `span` and `match`, as rows of those two.
        share: Each pair's probability by its own words alone, or 0 unless the span is likely to be
            a mention.
    """

    def __init__(
        self, passages: WordPassages, spans: Table, matches: NameMatches, pairs: Table, share: Array
    ) -> None:
        self.passages, self.words, self.index = passages, passages.words, passages.index
        self.spans, self.matches, self.pairs, self.share = spans, matches, pairs, share
        self.span, self.match = spans[pairs.span], matches[pairs.match]
        self.size, self.entity = len(share), self.match.entity
        self._bags = spans.trimmed().bag
        self._phrase = paired(self.span.text, self._bags[pairs.span])

    @cached_property
    def is_named_elsewhere(self) -> Array:
        """Whether other words of the text surely name the entity."""
        entity, is_sure = paired(self.span.text, self.entity), self.share > _SURE
        phrase = paired(self._phrase, self.entity)
        is_named = totals(entity, is_sure, entity) > totals(phrase, is_sure, phrase)
        return is_named & ~self.span.is_nested

    @cached_property
    def described_in_text(self) -> Array:
        """The idf of the rarest word that the text shares with the description."""
        described, (places, stems) = self._described, self._text_words
        wanted = paired(self.span.text[described.pair], described.stem)
        return self._rarest(among(wanted, paired(self.words.text[places], stems)))

    @cached_property
    def described_next(self) -> Array:
        """The idf of the rarest word of the description that closely follows the span.

        A repeat of the span counts too. "Texas" is such a word in "Paris, Texas".
        """
        described, (places, stems), spans = self._described, self._text_words, self.spans
        firsts = places.searchsorted(spans.after)
        ends = np.minimum(spans.after + _NEXT_WORDS, self.words.bounds()[1][spans.text])
        owners, found = ranges(firsts, (places.searchsorted(ends) - firsts).clip(0))
        following = paired(paired(self.words.text[places[found]], self._bags[owners]), stems[found])
        return self._rarest(among(paired(self._phrase[described.pair], described.stem), following))

    @cached_property
    def coherence(self) -> Array:
        """How much of a rare word the description shares with the text's other entities."""
        described = self._described
        likely = np.flatnonzero(self.share > _LEAST_SHARE)
        repeats = paired(self._phrase, self.entity)[likely]
        likely = likely[group_best(repeats, self.share[likely])]
        owners, stems = self._entity_words(likely, with_name=True)
        pairs, share = likely[owners], self.share[likely[owners]]
        keys = self.span.text, self._phrase, paired(self.span.text, self.entity)
        in_text, in_phrase, in_entity = (
            totals(paired(key[pairs], stems), share, paired(key[described.pair], described.stem))
            for key in keys
        )
        return self._rarest(np.minimum(in_text - np.maximum(in_phrase, in_entity), 2.0))

    @cached_property
    def doubt(self) -> Array:
        """How likely a listed name is to mean something else, as a word of the language may.

        It is 0 unless a description says enough to tell.
        """
        rows = self.index.entities.description[self.entity]
        commonness = self.spans.least(self.words.commonness)[self.pairs.span]
        is_common = commonness / self.span.n_content.clip(1)
        is_described = self.match.is_keyed & (rows >= 0)
        fullness = ramp(self.index.forms.n_content[rows], 0, _FULL_DESCRIPTION) * is_described
        fullest = group_max(self.pairs.span, fullness, len(self.spans))[self.pairs.span]
        return is_common * is_described * fullest

    @cached_property
    def is_bare_word(self) -> Array:
        """Whether the span has no capital, or only a forced one and no verb after it."""
        first, after = self.words[self.span.start], self.words[self.span.after]
        is_subject = (after.is_verb | after.is_possessive) & ~after.after_break
        return ~first.is_capitalised | first.is_forced_capital & ~is_subject

    @property
    def is_in_doubt(self) -> Array:
        """Whether the span is an everyday word, which needs its context to be the entity."""
        return self.is_bare_word & (self.doubt > _MUCH_DOUBT)

    @cached_property
    def topics(self) -> Table:
        """How each candidate fits the words around. All is 0 without rivals or `doubt`.

        `lag` is how much worse its entity fits them than the best rival does, and `learnt_lag` the
        same by the fitted senses. `misfit` is from 0 to 1 if they do not even fit that rival.
        """
        spans, is_open = self.pairs.span, self.match.is_name | self.span.is_given
        has_rivals = is_open & (group_sum(spans, is_open, 0)[spans] > 1)
        selected = np.flatnonzero(has_rivals | self.is_in_doubt & self.span.is_given)
        lag, misfit, learnt_lag = np.zeros((3, self.size))
        if len(selected):
            rows, span = np.unique(spans[selected], return_inverse=True)
            around = ContextWords(self.index, self.words, self.spans[rows])
            affinity = around.affinity(span, self.entity[selected])
            best = group_max(span, affinity, len(rows))
            off_topic = (1 - ramp(best, *_ON_TOPIC)) * around.specificity(
                self._usual(selected, span)
            )
            # The more senses are listed, the fewer others are left.
            n_listed = group_sum(span, self.match.is_name[selected], len(rows)).clip(1)
            affinity += self._encoder_lead(around, span, selected, n_listed[span] > 1)
            lag[selected] = group_max(span, affinity, len(rows), -1.0)[span] - affinity
            misfit[selected] = (off_topic / n_listed)[span]
            if (senses := self.passages.senses) is not None:
                logits = learnt_logits(
                    senses, sense_keys(self.match[selected]), around.vectors[span]
                )
                likeliest = group_max(span, np.nan_to_num(logits, nan=-1e9), len(rows), -1e9)
                learnt_lag[selected] = np.nan_to_num(likeliest[span] - logits)
        return Table(lag=lag, misfit=misfit, learnt_lag=learnt_lag)

    def _usual(self, selected: Array, span: Array) -> Array:
        """For each given word, how far one of its listed senses is its usual one."""
        is_word = (self.is_in_doubt & self.span.is_given & self.span.is_lower)[selected]
        places = np.flatnonzero(is_word & (is_word.any() and self.index.specialisation < 1))
        words = self.words.surfaces(
            self.span.start[selected[places]], self.span.end[selected[places]]
        )
        usual = usualness(self.index, words, self.entity[selected[places]])
        return group_max(span[places], usual, span.max() + 1)

    def _encoder_lead(
        self, around: ContextWords, span: Array, selected: Array, has_rivals: Array
    ) -> Array:
        """Compare the senses of everyday words by the encoder, which costs too much for others."""
        is_word = group_max(span, self.is_in_doubt[selected], len(span))[span] > 0
        places, lead = (
            np.flatnonzero(is_word & has_rivals & self.match.is_name[selected]),
            0.0 * span,
        )
        if len(places) and self.index.specialisation < 1:
            cosines = around.encoder_cosines(span[places], self.entity[selected[places]])
            lead[places] = cosines - group_max(span[places], cosines, len(span), -1.0)[span[places]]
        return _ENCODER_WEIGHT * lead

    @cached_property
    def is_surname_elsewhere(self) -> Array:
        """Whether the text has the span's one word after another name, as in "Harrison Ford"."""
        words = self.words
        is_name = words.is_title & (~words.is_forced_capital | words.starts_names)
        is_last = previous(is_name) & words.after_space & words.is_capitalised
        is_last &= ~np.append((words.is_capitalised & words.after_space)[1:], False)
        keys = paired(words.text, words.cased)
        is_surname = among(keys[self.span.start], keys[is_last])
        return is_surname & (self.span.end - self.span.start == 1) & ~self.is_named_elsewhere

    @cached_property
    def redefinition(self) -> Array:
        """For a listed abbreviation: the share of its long form's words that the entity lacks.

        It is 0 if the catalogue does not say what the entity's abbreviation stands for.
        """
        pairs, queries, index = self.pairs, self.matches.queries, self.index
        selected = np.flatnonzero(
            (pairs.reading == SpanReading.WRITTEN) & self.span.is_abbreviation
        )
        result = np.zeros(self.size)
        if len(selected):
            owners, forms = index.forms_of(self.entity[selected])
            is_spelt_out = index.forms.n_letters[forms] > 2 * self.span.n_letters[selected][owners]
            is_spelt_out &= index.forms.kind[forms] != FormKind.ID
            found, rows = index.words_of(forms)
            known = paired(owners[found], index.vocabulary.stem[rows])
            defined, places = queries.words_of(self.span.long_form[selected])
            is_known = among(paired(defined, queries.words.stem[places]), known)
            share = group_sum(defined, is_known, len(selected)) / group_sum(
                defined, None, len(selected)
            )
            result[selected] = ramp(-share, -0.6, 0) * group_max(
                owners, is_spelt_out, len(selected)
            )
        return result

    @cached_property
    def label_agreement(self) -> Array:
        """1 if the span's NER label fits the entity's type, -1 if not, and 0 if one is unknown."""
        kinds = self.span.label, self.match.type
        return np.where(kinds[0] == kinds[1], 1, -1) * (kinds[0] > 0) * (kinds[1] > 0)

    def _rarest(self, weights: Array) -> Array:
        return group_max(self._described.pair, self._described.idf * weights, self.size)

    @cached_property
    def _described(self) -> Table:
        """The words of each listed candidate's description, less those of its span."""
        pairs = np.flatnonzero(~self.match.is_similar)
        owners, stems = self._entity_words(pairs, with_name=False)
        pairs, (spans, places) = pairs[owners], self.spans.content
        is_new = ~among(
            paired(self.pairs.span[pairs], stems), paired(spans, self.words.stem[places])
        )
        stems = stems[is_new]
        return Table(pair=pairs[is_new], stem=stems, idf=self.index.uses(stems).description_idf)

    def _entity_words(self, pairs: Array, *, with_name: bool) -> tuple[Array, Array]:
        entities = self.index.entities[self.entity[pairs]]
        forms = np.stack([entities.description, entities.first_form][: 1 + with_name], 1)
        owners = np.nonzero(forms >= 0)[0]
        found, rows = self.index.words_of(forms[forms >= 0])
        is_kept = ~self.index.vocabulary.is_stop[rows]
        return owners[found[is_kept]], self.index.vocabulary.stem[rows[is_kept]]

    @cached_property
    def _text_words(self) -> tuple[Array, Array]:
        """Each place with a stem that stands there, or that an abbreviation there stands for."""
        uses, places = self.passages.abbreviations, np.arange(len(self.words))
        long_forms = self.index.analyzer.split(uses.texts)
        places = np.append(places, uses.start[long_forms.text])
        order = np.argsort(places, kind="stable")
        return places[order], np.append(self.words.stem, long_forms.stem)[order]


def _is_short_symbol(x: Context) -> Array:
    """From 1 for a short abbreviation to 0 for a long one, which two things seldom share."""
    return 1 - ramp(x.span.n_letters, 3, 6)


def _label_is_name(x: Context) -> Array:
    """Whether an NER labelled the span a proper name, though the entity has no such type.

    An NER takes many a listed term for a name, so for those it counts only after "Mr.".
    """
    doubt = np.where(x.words.is_honorific[x.span.start - 1], 2, ~x.match.is_name)
    return doubt * ((x.span.label > 0) & ~x.span.is_lower & (x.match.type == 0))


def _in_mixed_catalogue(x: Context, is_so: Array) -> Array:
    """Scale flags down for a catalogue of one subject, whose texts mostly use its senses."""
    return is_so * (is_so.any() and 1 - x.index.specialisation)


def _is_main_word(x: Context) -> Array:
    has_rivals = group_sum(x.pairs.span, x.match.is_name, 0)[x.pairs.span] > 1
    return _in_mixed_catalogue(x, x.is_in_doubt & (x.match.kind == FormKind.NAME) & has_rivals)


def _is_off_topic(x: Context) -> Array:
    is_given_word = x.span.is_given & x.span.is_lower & x.is_in_doubt
    return 3 * x.doubt * x.topics.misfit * _in_mixed_catalogue(x, is_given_word)


CONTEXT_FEATURES: Features = {
    "abbreviations": {
        "is_listed_too": Feature(
            "the entity has both the abbreviation and its long form",
            2.0,
            1.5,
            lambda x: x.pairs.is_twice,
        ),
        "is_unexpanded": Feature(
            "the text defines it as something else",
            -0.5,
            -1.5,
            lambda x: (x.pairs.reading == SpanReading.WRITTEN) & x.span.is_abbreviation,
        ),
        "is_redefined": Feature(
            "the entity's names share little with its long form",
            -7.0,
            -7.0,
            lambda x: x.redefinition * _is_short_symbol(x),
        ),
        "is_corrected": Feature(
            "it is the name with a slip",
            -1.0,
            -1.5,
            lambda x: x.pairs.reading == SpanReading.CORRECTED,
        ),
        "is_apposed": Feature(
            "a bracket puts the name beside it",
            -3.0,
            -2.0,
            lambda x: x.pairs.reading == SpanReading.APPOSED,
        ),
        "is_conjunct": Feature(
            "it joins several things", -3.0, -0.5, lambda x: x.pairs.reading == SpanReading.CONJUNCT
        ),
    },
    "other mentions": {
        "named_elsewhere": Feature(
            "other words of the text name the entity", 2.5, 1.2, lambda x: x.is_named_elsewhere
        ),
        "is_other_surname": Feature(
            "the text has it after another first name",
            -2.2,
            0.0,
            lambda x: x.is_surname_elsewhere & ~x.match.is_name,
        ),
        "is_nested_part": Feature(
            "it lies inside the whole name",
            -8.0,
            -8.0,
            lambda x: x.span.is_nested & x.match.is_part,
        ),
        "coherence": Feature(
            "its description fits the text's other entities", 2.5, 0.2, lambda x: x.coherence
        ),
    },
    "descriptions": {
        "described_in_text": Feature(
            "the text has a rare word of its description", 2.0, 0.5, lambda x: x.described_in_text
        ),
        "described_next": Feature(
            "a word of its description follows", 4.0, 0.5, lambda x: x.described_next
        ),
    },
    "topics": {
        "lags": Feature(
            "a namesake fits the words around better", -0.5, -0.2, lambda x: 30 * x.topics.lag
        ),
        "lags_as_word": Feature(
            "a namesake fits the words around better",
            -2.0,
            -1.5,
            lambda x: 40 * x.topics.lag * x.doubt * x.is_bare_word,
        ),
        "lags_as_learnt": Feature(
            "in the fitted texts, a namesake is likelier here",
            -1.0,
            -1.0,
            lambda x: x.topics.learnt_lag,
        ),
        "is_main_word": Feature(
            "an everyday word is as often an alias as a main name",
            -1.0,
            -0.7,
            _is_main_word,
        ),
        "is_off_topic": Feature(
            "the words around are about something else", -3.0, -3.0, _is_off_topic
        ),
    },
    "labels": {
        "label_is_name": Feature(
            "its label is that of a proper name",
            0.0,
            -6.0,
            _label_is_name,
        ),
        "label_agrees": Feature(
            "its label fits the entity's type", 1.2, 1.0, lambda x: x.label_agreement > 0
        ),
        "is_other_kind": Feature(
            "a noun beside it says that it is another kind of thing",
            -9.0,
            -4.0,
            lambda x: kind_conflicts(x.index, x.words, x.span, x.match),
        ),
        "label_disagrees": Feature(
            "its label is of another kind of thing", -3.0, -3.0, lambda x: x.label_agreement < 0
        ),
    },
}
