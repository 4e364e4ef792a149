"""A wiki's common nouns, which a given mention reaches, and which are found only on request."""

import pytest
from spacy.util import minibatch
from thinc.api import Adam

from spacy_bertentity.corpora.fragments import KeepCapped
from spacy_bertentity.corpora.reader import FragmentReader
from spacy_bertentity.corpora.wiki.convert import WikiSettings, convert_wiki
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.training.finetune import FinetuneSettings, finetune_and_measure
from tests.helpers import LINKER, annotate, copy_of, links, make_examples, make_nlp, write_dump

PAGES = {
    "Oslo": "A city.",
    "Bergen": "A city.",
    "Barge": "A barge is a boat.",
    "Ice hockey": "Some ice hockey is played on ice.",
    "Dinghy": "A dinghy is a small boat.",
}
TRIPS = [
    "We left [[Oslo]] on a [[barge]] for [[Bergen]].",
    "In [[Bergen]] they play [[ice hockey]], as in [[Oslo]].",
]


def convert(folder, trips, **settings):
    pages = PAGES | {f"Trip {n}": trips[n % len(trips)] for n in range(24)}
    convert_wiki([write_dump(folder / "w.xml", pages)], folder / "corpus", WikiSettings(**settings))
    return folder / "corpus"


@pytest.fixture(scope="module")
def nlp(encoder, tmp_path_factory):
    corpus, nlp = convert(tmp_path_factory.mktemp("wiki"), TRIPS), make_nlp(encoder, context=True)
    nlp.get_pipe(LINKER).initialize(list, kb=str(corpus / "kb"), long_tail=True)
    reader = FragmentReader(str(corpus / "train"), str(corpus / "kb"), KeepCapped())
    optimizer = Adam(1e-3)
    for batch in minibatch([*reader(nlp)] * 12, 8):
        nlp.update(batch, sgd=optimizer)
    return nlp


@pytest.mark.parametrize(
    ("word", "kb_id"),
    [("barge", "Barge"), ("barges", "Barge"), ("ice hockey", "Ice_hockey"), ("dinghy", "Dinghy")],
)
def test_a_given_mention_reaches_a_concept(nlp, word, kb_id):
    assert links(nlp(annotate(nlp, f"We saw {word} there.", {word: ""})))[word] == kb_id


def test_concepts_are_found_only_on_request_and_that_is_saved(nlp):
    nlp, text = copy_of(nlp), "We left Oslo on a barge for some ice hockey."
    assert links(nlp(text)) == {"Oslo": "Oslo"}
    nlp.get_pipe(LINKER).find_concepts = True
    expected = {"Oslo": "Oslo", "barge": "Barge", "ice hockey": "Ice_hockey"}
    assert links(copy_of(nlp)(text)) == expected
    assert not links(nlp("We like ice, hockey and tea."))


def test_always_link_takes_a_concept_only_by_its_id(nlp):
    nlp = copy_of(nlp)
    for always, expected in (True, {}), (["Barge"], {"Barge": "Barge", "barge": "Barge"}):
        nlp.get_pipe(LINKER).always_link = always
        assert links(nlp("a Barge or a barge")) == expected


def test_an_annotated_concept_is_found_unasked(nlp):
    nlp, text = copy_of(nlp), "They rowed a dinghy home."
    examples = make_examples(nlp, [(text, {"dinghy": "Dinghy"})])
    finetune_and_measure(nlp, [], examples, FinetuneSettings(max_steps=5))
    assert links(nlp(text)) == {"dinghy": "Dinghy"}


def test_a_wiki_whose_links_are_mostly_to_concepts_has_them_found_by_default(tmp_path):
    def is_linkable(**settings):
        corpus = convert(tmp_path, ["A [[barge]] or a [[dinghy]] goes to [[Oslo]]."], **settings)
        kb = KnowledgeBase.from_disk(corpus / "kb")
        return kb.entities.rows(["Barge"])[0] < kb.n_linkable

    assert is_linkable()
    assert not is_linkable(entities="named")
