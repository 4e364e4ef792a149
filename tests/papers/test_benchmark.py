import pytest
import spacy

from spacy_bertentity.corpora.benchmark import BenchmarkReader, read_benchmark_entities
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.benchmark import current_id
from tests.helpers import LINKER, ROOT, make_nlp

AIDA = str(ROOT / "assets/demo-aida.tsv")


@pytest.fixture(scope="module")
def kb(demo_corpus):
    return KnowledgeBase.from_disk(demo_corpus / "kb")


@pytest.mark.parametrize(
    ("old", "new"),
    [("NYC", "New_York_City"), ("Jordan", "Jordan"), ("Mercury", "Mercury"), ("Oslo", "Oslo")],
)
def test_an_id_follows_only_a_redirect(kb, old, new):
    assert current_id(kb, old) == new


def test_added_entities_keep_the_wikis_aliases_and_get_none_of_the_benchmarks(kb, demo_corpus):
    benchmark = read_benchmark_entities(AIDA, str(demo_corpus / "kb"))
    top, joined = kb.vocabulary(5), benchmark.join(kb, 5)
    ids = joined.entities.values("id", list(range(len(joined.entities))))
    assert ids[:5] == top.entities.values("id", list(range(5)))
    assert sorted(ids) == sorted({*ids[:5], *benchmark.ids})
    assert [ids[row] for row in joined.aliases.lookup("NBA").named] == [
        "National_Basketball_Association"
    ]
    assert "Madrid" in ids
    assert not joined.aliases.lookup("Madrid").named


def test_a_saved_linker_remembers_what_was_added(encoder, kb, demo_corpus, tmp_path):
    nlp, folder = make_nlp(encoder), str(demo_corpus / "kb")
    benchmark = read_benchmark_entities(AIDA, folder)
    nlp.get_pipe(LINKER).initialize(list, kb=folder, benchmark=benchmark)
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).get_pipe(LINKER).from_benchmarks == {"demo-aida.tsv": 2}


def test_fragments_hold_every_link_of_their_split_and_no_other():
    nlp = spacy.blank("en")
    whole, cut = (BenchmarkReader(AIDA, "testa", length=n, overlap=4)(nlp) for n in (0, 8))
    whole, cut = list(whole), list(cut)
    assert len(cut) > len(whole) == 2
    assert max(map(len, cut)) == 8
    ids = [{ent.kb_id_ for eg in split for ent in eg.reference.ents} for split in (whole, cut)]
    assert ids[0] == ids[1]


def test_a_config_without_its_benchmark_says_how_to_give_it():
    with pytest.raises(InputError, match=r"--paths\.benchmark"):
        BenchmarkReader(None)
