"""Choosing among namesakes by the words around, and leaving unlisted senses alone.

The sentences are model-written, and the default weights did not learn from them.
"""

from itertools import cycle, islice

import pytest
from spacy.training import Example

from spacy_bertentity import add_entities, explain
from spacy_bertentity.training.matcher.texts import learn_from_texts
from tests.helpers import LINKER, copy_of, links, results
from tests.matching.cases import entity
from tests.reranker.helpers import RERANKER, given

SENSES = [
    entity("bat", "A flying mammal that hunts insects at night.", id="animal"),
    entity("bat", "A wooden club for hitting the ball in baseball or cricket.", id="club"),
    entity("spring", "The season between winter and summer.", id="season"),
    entity("spring", "An elastic coil of metal in a machine.", id="coil"),
]
UNRELATED = [entity("lease", "A contract to rent a flat."), entity("oboe", "A reed instrument.")]


def linked(nlp, text, word, pipes=(LINKER,)):
    with nlp.select_pipes(enable=pipes):
        return nlp(given(nlp, text, word)).ents[0]


@pytest.mark.parametrize("pipes", [[LINKER], [RERANKER], [LINKER, RERANKER]], ids="+".join)
def test_descriptions_choose_among_namesakes_without_a_shared_word(pretrained, pipes):
    add_entities(nlp := pretrained(), SENSES, replace=True)
    for text, word, expected in (
        ("A bat fluttered out of the cave and caught moths.", "bat", "animal"),
        ("The pitcher watched him swing the bat in the ninth inning.", "bat", "club"),
        ("The steel spring pushes the lever and the piston back.", "spring", "coil"),
        ("Tulips bloom in spring, when April turns warm.", "spring", "season"),
    ):
        assert linked(nlp, text, word, pipes).kb_id_ == expected, text


def test_the_reranker_reads_the_sentence_once(pretrained):
    add_entities(nlp := pretrained(), SENSES, replace=True)
    text = "He dropped the bat and ran."
    alone, both = (linked(nlp, text, "bat", x) for x in ([LINKER], [LINKER, RERANKER]))
    before, after = dict(alone._.link_candidates), dict(both._.link_first_stage)
    assert after["club"] > before["club"] + 0.05
    assert results(nlp.get_pipe(RERANKER)(both.doc.copy())) == results(both.doc)


@pytest.mark.parametrize("pipes", [[LINKER], [RERANKER], [LINKER, RERANKER]], ids="+".join)
def test_a_given_word_in_an_unlisted_sense_is_nil(pretrained, pipes):
    add_entities(nlp := pretrained(), [SENSES[0], *UNRELATED], replace=True)
    for text, expected in (
        ("The bat roosts in caves and eats moths.", "animal"),
        ("The umpire inspected the shortstop's bat.", "NIL"),
        ("bat", "animal"),
    ):
        assert linked(nlp, text, "bat", pipes).kb_id_ == expected, text


@pytest.mark.parametrize("pipes", [[LINKER], [LINKER, RERANKER]], ids="+".join)
def test_a_word_keeps_its_usual_sense_in_a_sentence_about_something_else(pretrained, pipes):
    usual = [entity("bicycle", "A vehicle with two wheels and pedals."), SENSES[0], *UNRELATED]
    add_entities(nlp := pretrained(), usual, replace=True)
    text = "Thieves stole my bicycle outside the library."
    assert linked(nlp, text, "bicycle", pipes).kb_id_ == "bicycle"


@pytest.mark.parametrize("pipes", [[LINKER], [LINKER, RERANKER]], ids="+".join)
def test_a_noun_of_another_kind_beside_a_name_makes_it_another_thing(pretrained, pipes):
    entities = [
        entity("Orange", "A French telecommunications company."),
        entity("Kalahari", "American online shopping and cloud services."),
        entity("Morning Star", "A chain of bakeries."),
        entity("Blue Comet", "A thoroughbred horse."),
        entity("Lena Voss", "Founder of a software company."),
        entity("Zedflix", "Streaming company."),
        entity("Innocent", "British company that makes smoothies."),
    ]
    add_entities(nlp := pretrained(), entities, replace=True)
    with nlp.select_pipes(enable=pipes):
        assert not links(nlp("We drove past the Orange groves and into the Kalahari desert."))
        assert len(links(nlp("The Orange customers met the Kalahari country manager."))) == 2
        assert links([*nlp.pipe(["He saw the", "yacht Zedflix grew"])][1])
    for text, name, is_linked in (
        ("The yacht Morning Star sank.", "Morning Star", False),
        ("His old Irish racehorse Morning Star won.", "Morning Star", False),
        ("Morning Star, a fishing boat, sank.", "Morning Star", False),
        ("At Morning Star, a singer performed.", "Morning Star", True),
        ("The retailer Morning Star hired staff.", "Morning Star", True),
        ("The racehorse Blue Comet won.", "Blue Comet", True),
        ("The writer Lena Voss spoke.", "Lena Voss", True),
        ("The film Zedflix released won.", "Zedflix", True),
        ("I drank an Innocent juice.", "Innocent", True),
    ):
        assert linked(nlp, text, name, pipes).kb_id_ == (name if is_linked else "NIL"), text


def test_a_rare_word_is_nil_sooner_where_a_catalogue_lists_its_synonyms(pretrained):
    drugs = ["celecoxib", "valdecoxib", "naproxen", "ketoprofen", "meloxicam", "piroxicam"]

    def score(aliases):
        entities = [entity(x, "", *(f"{x} {form}" for form in aliases)) for x in drugs]
        add_entities(nlp := pretrained(), entities, replace=True)
        return linked(nlp, "She took rofecoxib.", "rofecoxib")._.link_score

    assert score(["sodium", "tablets"]) < min(score([]) / 2, 0.05)


def test_the_reader_leaves_near_names_to_the_matcher_until_it_has_learnt_from_some(pretrained):
    entities = [
        entity("Kidney failure", "The kidneys stop filtering the blood."),
        entity("Kidney injury", "Damage to a kidney."),
    ]
    add_entities(nlp := copy_of(pretrained()), entities, replace=True)

    def was_read(nlp):
        span = linked(nlp, "He has kidney trouble.", "kidney trouble", [RERANKER])
        return span._.link_first_stage != span._.link_candidates

    assert not was_read(nlp)
    reference = given(nlp, "He has renal failure.", "renal failure")
    reference.ents = [reference.char_span(7, 20, "X", kb_id="Kidney failure")]
    nlp.get_pipe(RERANKER).update([Example(nlp.make_doc(reference.text), reference)])
    nlp = copy_of(nlp)
    assert was_read(nlp)
    add_entities(nlp, [{**x, "id": x["name"].upper()} for x in entities], replace=True)
    assert not was_read(nlp)


def test_an_unlisted_term_or_a_persons_name_is_nil_among_terms(pretrained):
    names = ["Parkinson disease", "Bell palsy", "Kidney failure", "Lung cancer", "Heart attack"]
    add_entities(nlp := pretrained(), [*map(entity, names)], replace=True)
    assert linked(nlp, "I got a parking ticket.", "parking ticket").kb_id_ == "NIL"
    assert linked(nlp, "He has renal failure.", "renal failure").kb_id_ == "Kidney failure"
    doc = nlp.make_doc("We met Mr. Bell.")
    doc.ents = [doc.char_span(11, 15, "PERSON")]
    assert links(nlp(doc)) == {"Bell": "NIL"}
    add_entities(nlp, [entity("Fever")])
    for text, expected in ("We met Mr. Fever.", "NIL"), ("He now has Fever.", "Fever"):
        doc = nlp.make_doc(text)
        doc.ents = [doc.char_span(11, 16, "PERSON")]
        assert links(nlp(doc)) == {"Fever": expected}


def test_a_model_with_a_further_name_is_another_model(pretrained):
    add_entities(nlp := pretrained(), [entity("Galaxy S23"), entity("Pixel 8")], replace=True)
    text = "We compared the Galaxy S23 Ultra with a Pixel 8 phone."
    assert links(nlp(text)) == {"Pixel 8": "Pixel 8"}
    assert linked(nlp, text, "Galaxy S23 Ultra").kb_id_ == "NIL"


def test_texts_teach_which_sense_is_usual_and_that_is_stored(pretrained):
    add_entities(nlp := copy_of(pretrained()), SENSES, replace=True)
    linker, neutral, clear = nlp.get_pipe(LINKER), "We saw the bat.", "A bat hunts insects."
    before = dict(linked(nlp, neutral, "bat")._.link_candidates)["club"]
    places = ["in the first inning", "at the cricket match", "at the baseball", "at the ball"]
    texts = [f"He swung the bat {place}." for place in islice(cycle(places), 20)]
    linker.matcher = learn_from_texts(linker.matcher, texts)
    add_entities(nlp := copy_of(nlp), UNRELATED)
    assert dict(linked(nlp, neutral, "bat")._.link_candidates)["club"] > max(before, 0.8)
    assert linked(nlp, clear, "bat").kb_id_ == "animal"


def test_in_a_large_catalogue_texts_teach_which_names_are_peoples(pretrained):
    towns = [entity(f"Tavik{n}", type="GPE") for n in range(3000)]
    named = [entity(name, type="GPE") for name in ("Brennik", "Orlovo", "Zedholm", "Karvel")]
    add_entities(nlp := copy_of(pretrained()), towns + named, replace=True)
    linker, people = nlp.get_pipe(LINKER), [f"Anna{n}" for n in range(40)]
    texts = [f"We live in Tavik{n} now." for n in range(40)]
    texts += [f"It is so, {name} said." for name in people]
    texts += ["They stay in Orlovo now.", "It is so, Brennik said."] * 5

    def scores():
        return [explain(nlp, f"ask {name}").rows[0].score for name in ("Orlovo", "Brennik")]

    before = scores()
    linker.matcher = learn_from_texts(linker.matcher, texts)
    after = scores()
    assert after[0] > before[0]
    assert after[1] < before[1]
