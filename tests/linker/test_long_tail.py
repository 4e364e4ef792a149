"""A linker of the demo's wiki with rows for only 25 entities, and with its context on."""

from itertools import islice

import numpy as np
import pytest
import spacy
import torch
from spacy.util import minibatch
from thinc.api import Adam

from spacy_bertentity import add_entities, remove_entities
from spacy_bertentity.corpora.fragments import KeepCapped
from spacy_bertentity.corpora.reader import FragmentReader
from spacy_bertentity.corpora.wiki.convert import WikiSettings, convert_wiki
from spacy_bertentity.evaluation.breakdowns import score_overshadowed
from spacy_bertentity.gold import PAGE_NAMES, PageName
from spacy_bertentity.kb import NO_ROW, KnowledgeBase
from spacy_bertentity.linker.coherence import Topics
from spacy_bertentity.linker.row_adam import RowAdam
from spacy_bertentity.linker.settings import TableLayout
from spacy_bertentity.linker.supervision import Supervision
from spacy_bertentity.mentions import Mention, Thresholds
from spacy_bertentity.search.passage import block_of, surroundings
from tests.helpers import LINKER, copy_of, make_examples, make_nlp, read_docs, results, write_dump

ROWS = 25


def fragments(nlp, corpus):
    reader = FragmentReader(str(corpus / "train"), str(corpus / "kb"), KeepCapped())
    return list(reader(nlp))


@pytest.fixture(scope="module")
def nlp(encoder, demo_corpus):
    nlp = make_nlp(encoder, context=True)
    settings = {"kb": str(demo_corpus / "kb"), "vocab_size": ROWS, "long_tail": True}
    nlp.get_pipe(LINKER).initialize(list, **settings)
    optimizer = Adam(1e-3)
    for batch in islice(minibatch(fragments(nlp, demo_corpus) * 9, 8), 30):
        nlp.update(batch, sgd=optimizer)
    return nlp


def given(nlp, name):
    doc = nlp.make_doc(name)
    doc.ents = [doc.char_span(0, len(name), "ENTITY")]
    return nlp(doc)


def rare_entity(nlp):
    kb = nlp.get_pipe(LINKER).kb
    return next(
        entity for entity in map(kb.entities.__getitem__, kb.tail) if entity.name.count(" ") == 1
    )


def test_every_named_entity_is_linked_by_its_name_without_a_row(nlp):
    kb, head = nlp.get_pipe(LINKER).parts()
    assert len(head.table.rows) == ROWS < len(kb.tail)
    entities = [kb.entities[row] for row in kb.tail if row not in kb.concepts]
    right = [given(nlp, entity.name).ents[0].kb_id_ == entity.id for entity in entities]
    assert np.mean(right) > 0.9


def test_the_tail_and_the_graph_are_saved(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    text = f"{rare_entity(nlp).name} met Jordan and the Chicago Bulls."
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for loaded in (spacy.load(tmp_path), from_bytes):
        assert loaded.get_pipe(LINKER).kb.neighbours is not None
        assert results(loaded(text)) == results(nlp(text))
        assert results(given(loaded, text[:-34])) == results(given(nlp, text[:-34])) != []


def test_edits_and_further_training_leave_the_tail_rowless(nlp):
    nlp, rare = copy_of(nlp), rare_entity(nlp)
    add_entities(nlp, [{"id": "new", "name": "Quorvex"}])
    examples = make_examples(nlp, [("Quorvex rose.", {"Quorvex": "new"})])
    nlp.update(examples, sgd=Adam(1e-4))
    kb, head = nlp.get_pipe(LINKER).parts()
    assert (len(head.table.rows), len(head.table)) == (ROWS + 1, len(kb.entities))
    _, found = head.table.search(head.table.rows[-1:].detach(), 1)
    assert kb.entities[found.item()].id == "new"
    assert given(nlp, rare.name).ents[0].kb_id_ == rare.id
    remove_entities(nlp, [rare.id])
    assert rare.id not in dict(given(nlp, rare.name).ents[0]._.link_candidates)


def test_an_entity_of_the_tail_survives_replacing_the_rest(nlp):
    nlp, rare = copy_of(nlp), rare_entity(nlp)
    add_entities(nlp, [{"id": rare.id, "name": rare.name}], replace=True)
    table = nlp.get_pipe(LINKER).parts()[1].table
    assert (len(table), table.rows.norm().item()) == (1, pytest.approx(1))
    assert given(nlp, rare.name).ents[0].kb_id_ == rare.id


@pytest.mark.parametrize(
    ("entity", "links", "page_links", "is_rowless"),
    [(0, 9, 1, False), (4, 2, 1, True), (4, 3, 0, False), (5, 1, 0, True), (9, 0, 1, False)],
)
def test_a_row_that_one_page_earned_is_hidden_on_that_page(entity, links, page_links, is_rowless):
    layout = TableLayout(10, tail=range(5, 9), least_links=3)
    assert layout.is_rowless(*np.array([[entity], [links], [page_links]])).item() is is_rowless


PORTS = {
    "Ferry": "It calls at [[Orlo (port)|Orlo]], [[Tessel]] and [[Nowhere]].",
    "Barge": "It calls at [[Orlo (port)|Orlo]] and [[Tessel]].",
    "Album": "By [[Orlo (band)|Orlo]] and [[Ida Moe]].",
    "Song": "By [[Ida Moe]].",
}


@pytest.fixture(scope="module")
def ports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ports")
    dump = write_dump(folder / "wiki.xml", PORTS)
    convert_wiki([dump], folder / "corpus", WikiSettings(red_links="keep"))
    return folder / "corpus", KnowledgeBase.from_disk(folder / "corpus/kb").with_long_tail()


def test_a_candidate_goes_with_the_names_that_other_pages_link_beside_it(ports):
    _, kb = ports
    album, *senses = kb.entities.rows(["Album", "Orlo_(port)", "Orlo_(band)"])

    def coherence(text, page=NO_ROW):
        topics = Topics(["Tessel and Ida Moe", text], kb, np.array([NO_ROW, page]))
        return (topics.similarities(np.ones(2, int), np.array(senses))[0] > 0).tolist()

    assert coherence("We saw Tessel.") == [True, False]
    assert coherence("We heard Ida Moe.") == [False, True]
    assert coherence("We heard Ida Moe.", page=album) == [False, False]


def test_an_entity_that_only_this_page_knows_teaches_nil(ports):
    corpus, kb = ports
    example = next(eg for eg in fragments(spacy.blank("en"), corpus) if "Nowhere" in eg.text)
    supervision = Supervision([example], kb, 0.05)
    gold = supervision.mentions
    texts = supervision.passages.surfaces(gold.start, gold.end)
    entities = dict(zip(texts, gold.entity, strict=True))
    assert entities["Nowhere"] == NO_ROW != entities["Tessel"]


def test_a_users_entity_is_never_hidden(nlp):
    nlp = copy_of(nlp)
    add_entities(nlp, [{"id": "new", "name": "Quorvex"}])
    linker, (example,) = nlp.get_pipe(LINKER), make_examples(nlp, [("Jordan.", {"Jordan": "new"})])
    linker.count_links([("Jordan", "new")])
    example.reference.user_data[PAGE_NAMES] = [PageName("Jordan", "new", counted=True)]
    (entity,) = Supervision([example], linker.kb, 0.05).mentions.entity
    assert entity == len(linker.kb.entities) - 1


def test_the_tail_and_the_graph_give_away_nothing_of_held_out_pages(tmp_path):
    pages = {f"Page {n}": f"See [[Oslo]], [[Only {n}]] and a [[barge]]." for n in range(12)}
    dump = write_dump(tmp_path / "wiki.xml", pages | {"Barge": "A barge of [[Oslo]]."})
    convert_wiki([dump], tmp_path / "corpus", WikiSettings(red_links="keep"))
    whole = KnowledgeBase.from_disk(tmp_path / "corpus/kb")
    kb, held_out = whole.with_long_tail(), read_docs(tmp_path / "corpus/test")
    is_reached = [bool(kb.aliases.closest(ent.text).named) for ent in held_out[0].ents]
    assert is_reached == [True, False, True]
    pages, owners = whole.neighbours.sources(np.arange(len(whole.entities)))
    assert max(pages.max(), owners.max()) < kb.n_named


def test_overshadowed_mentions_are_scored_apart(ports):
    truths = [("Orlo", {"Orlo": f"Orlo_({kind})"}) for kind in ("port", "band", "band", "gone")]
    answers = [
        [Mention(0, 1, "", True, [(f"Orlo_({k})", 1.0)])] for k in ["band"] * 2 + ["port"] * 2
    ]
    scores = score_overshadowed(
        make_examples(spacy.blank("en"), truths), answers, Thresholds(), ports[1]
    )
    assert scores == {"gold": 2, "accuracy": 0.5, "other_gold": 1, "other_accuracy": 0.0}


def test_a_places_surroundings_hold_it_and_the_opening_and_stay_short():
    text = " ".join(map(str, range(20_000)))
    for offset in range(0, len(text), 997):
        around = surroundings(text, block_of(offset))
        assert around.startswith("0 1 2") and text[offset : offset + 50] in around
        assert len(around) < 4000


def test_moments_are_kept_for_touched_rows_only_and_step_as_torchs_do():
    torch.manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.ones(1000, 4)) for _ in range(2))
    optimizer, reference = RowAdam(ours, 1e-3), torch.optim.SparseAdam([theirs], eps=1e-3)
    for step in range(12):
        if step in (4, 8):  # from its own state, and from that of earlier releases
            state = (optimizer if step == 4 else reference).state_dict()
            optimizer = RowAdam(ours, 1e-3)
            optimizer.load_state_dict(state)
        rows, target = torch.randint(20, (5,)) * 50, torch.randn(5, 4)
        for table, adam in (ours, optimizer), (theirs, reference):
            table.grad = None
            (torch.nn.functional.embedding(rows, table, sparse=True) * target).sum().backward()
            adam.step()
    assert torch.allclose(ours, theirs) and (ours != 1).any()
    assert len(optimizer.state_dict()["state"][0]["exp_avg"]) <= 20
