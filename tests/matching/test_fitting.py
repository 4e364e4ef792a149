from itertools import product
from random import Random

import pytest
import spacy
from spacy.training import Example

from spacy_bertentity import add_entities, explain
from spacy_bertentity.training.matcher.annotations import fit_to_annotations
from spacy_bertentity.training.matcher.privacy import StorableWords
from spacy_bertentity.training.matcher.texts import learn_from_texts
from tests.helpers import LINKER, annotate, catalogue, copy_of
from tests.matching.cases import entity

STEMS = ["".join(x) for x in product(["zor", "vek", "plu", "dra", "kim"], ["bo", "ta", "ni", "fe"])]
DRUGS = [f"{stem}mycin" for stem in STEMS]
ENZYMES = [f"{stem}lase" for stem in STEMS]
# Each is only a part of a listed name, which the matcher rejects.
PARTS = [f"{stem}gen" for stem in STEMS]
DOSED = ["Patients received {} tablets daily.", "The doctor prescribed {} injections."]
MUTATED = ["A mutant {} gene was cloned.", "We sequenced the {} promoter region."]


@pytest.fixture
def nlp(pretrained):
    names = [*DRUGS, *ENZYMES, *(f"{part} binding factor" for part in PARTS)]
    add_entities(nlp := copy_of(pretrained()), [*map(entity, names)], replace=True)
    return nlp


def filled(frames, names):
    return [frame.format(name) for frame, name in product(frames, names)]


def test_texts_teach_which_listed_names_are_used_unlike_mentions(nlp):
    linker, (odd, usual) = nlp.get_pipe(LINKER), (ENZYMES[0], DRUGS[0])
    texts = filled(DOSED, DRUGS) + filled(MUTATED, [odd, *PARTS])

    def scores():
        return [explain(nlp, f"It is {name}.").rows[0].score for name in (odd, usual)]

    before = scores()
    linker.matcher = learn_from_texts(linker.matcher, texts)
    assert scores()[0] < 0.3 < before[0]
    assert scores()[1] > before[1]


def test_a_phrase_gains_more_from_many_texts_than_from_as_many_uses_in_one(nlp):
    matcher, uses = nlp.get_pipe(LINKER).matcher, filled(DOSED, DRUGS[:1]) * 5
    texts = filled(DOSED, DRUGS[1:]) + filled(MUTATED, PARTS)
    one, many = (
        learn_from_texts(matcher, texts + more).fitted_state.word_weights[f"phrase:{DRUGS[0]}"][0]
        for more in ([" ".join(uses)], uses)
    )
    assert 0 < one < many / 2


@pytest.mark.parametrize("seed", range(3))
def test_contexts_that_say_nothing_of_held_out_phrases_teach_nothing(nlp, seed):
    """Each name has its own neighbour, so a model that had seen the name would seem to know it."""
    words = "apple river window garden horse pencil cloud music paper stone table winter bridge"
    words += " candle forest island kitchen letter mirror ocean"
    neighbours = Random(seed).sample(words.split() * 2, 40)
    pairs = zip(DRUGS + PARTS, neighbours, strict=True)
    texts = [f"It is {name} {word} day." for name, word in pairs] * 5
    assert not learn_from_texts(nlp.get_pipe(LINKER).matcher, texts).fitted_state.word_weights


@pytest.mark.parametrize("texts", [[], [""], ["Nothing is listed."], filled(DOSED, DRUGS)])
def test_texts_without_both_kinds_of_phrase_teach_no_weights(nlp, texts):
    assert not learn_from_texts(nlp.get_pipe(LINKER).matcher, texts).fitted_state.word_weights


@pytest.mark.parametrize(
    ("lang", "text", "share"),
    [("en", "We opened the bullae of each mouse.", 0), ("nl", "Wij openden de bullae snel.", 0.99)],
)
def test_counts_make_a_word_ordinary_only_without_a_frequency_table(encoder, lang, text, share):
    nlp = spacy.blank(lang)
    nlp.add_pipe(LINKER, config={"model": {"encoder": {"name": encoder}}})
    add_entities(nlp, [entity("auditory bullae")])
    matcher = learn_from_texts(nlp.get_pipe(LINKER).matcher, [text] * 20)
    assert matcher.index.analyzer.frequencies.lower_share("bullae") == pytest.approx(
        share, abs=0.01
    )


def test_annotations_teach_endings_that_carry_over_to_other_names(nlp):
    linker, frame = nlp.get_pipe(LINKER), "We used {} here."
    docs = [annotate(nlp, frame.format(x), {x: x}) for x in DRUGS[1:]]
    docs += [annotate(nlp, frame.format(x), {}) for x in ENZYMES[1:]]
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in docs]
    linker.matcher = fit_to_annotations(linker.matcher, examples)
    drug, enzyme = (explain(nlp, frame.format(x[0])).rows[0].score for x in (DRUGS, ENZYMES))
    assert enzyme < 0.3 < drug


def test_the_ending_of_a_rare_word_is_not_stored(encoder):
    matcher = catalogue(encoder, {"1": "Oslo"}).get_pipe(LINKER).matcher
    storable = StorableWords(matcher, ["We met qzvxkj in Oslo during 4711."])
    names = ["ending:slo", "ending after:ng", "ending before:kj", "ending:xkj", "ending:711"]
    assert [*filter(storable.allows_feature, names)] == names[:2]
