"""The fast path through a large table, on small ones."""

import pytest
import spacy
import torch

from spacy_bertentity import add_entities, remove_entities
from spacy_bertentity.exact import exactly
from spacy_bertentity.linker.head import Terms
from spacy_bertentity.linker.table import EntityTable
from spacy_bertentity.search.vector_index import VectorIndex
from tests.helpers import (
    LINKER,
    SENTENCES,
    copy_of,
    links,
    make_examples,
    make_nlp,
    overfit,
    results,
    unit_vectors,
)

TEXTS, IDS = map(list, zip(*SENTENCES, strict=True))


def test_the_search_skips_far_rows_but_never_popular_ones_nor_any_when_exact():
    rows = torch.tensor(unit_vectors(21_000))
    table, queries = EntityTable(rows, has_unit_rows=True), rows[-20:]

    def best(lured, is_approximate=False):
        bias = torch.zeros(len(rows)).index_fill(0, torch.tensor(lured, dtype=torch.long), 5)
        return table.search(queries, 3, bias, [is_approximate] * 20)[1][:, 0].tolist()

    assert best([]) == [*range(20_980, 21_000)]
    assert best([5]) == [5] * 20
    lured = [*range(10_000, 10_003)]
    n_approximate, n_usual = (
        sum(row in lured for row in best(lured, flag)) for flag in (True, False)
    )
    assert n_approximate < n_usual < 20
    with exactly():
        assert best([10_000]) == [10_000] * 20


@pytest.mark.parametrize("n_left", [0, 8])
def test_removed_rows_take_no_places_in_a_search(n_left, indexed, monkeypatch):
    monkeypatch.setattr("spacy_bertentity.linker.table._REACH", 1)
    rows = torch.tensor(unit_vectors(400))
    table, bias = EntityTable(rows, has_unit_rows=True), torch.zeros(400)
    table.search(rows[:5], 8, bias)
    bias[2 : 400 - n_left] = -torch.inf
    logits, _ = table.search(rows[:5], 8, bias)
    assert logits.isfinite().sum(1).tolist() == [min(8, 2 + n_left)] * 5


def test_only_queries_that_no_listed_entity_settles_are_searched_for(encoder, indexed):
    nlp = make_nlp(encoder)
    nlp.initialize(lambda: make_examples(nlp))
    head = nlp.get_pipe(LINKER).shim.head
    pairs = torch.tensor([0, 1]), torch.tensor([3, 3]), torch.tensor([60.0, -60.0])
    terms = Terms(18 * head.table.rows.detach()[[5, 5, 6]], torch.full((3,), -15.0), *pairs)
    (logits, entities), (all_logits, all_entities) = (
        head.top(terms, 4, search_all=search_all) for search_all in (False, True)
    )
    assert entities[:, 0].tolist() == all_entities[:, 0].tolist() == [3, 5, 6]
    assert logits.isfinite().sum(1).tolist() == [1, 4, 4]
    assert all_logits.isfinite().all() and torch.equal(logits[1:], all_logits[1:])
    with exactly():
        assert head.top(terms, 4)[0].isfinite().all()


def test_training_mines_through_an_index_that_follows_the_rows(encoder, head, indexed):
    nlp = make_nlp(encoder, head=head)
    overfit(nlp, make_examples(nlp))
    assert [*map(links, nlp.pipe(TEXTS))] == IDS
    table = nlp.get_pipe(LINKER).shim.head.table
    assert (table.index is not None) == (head == "gated")
    torch.testing.assert_close(table.read(torch.arange(8)), table.rows.data, atol=0.003, rtol=0)


def test_the_setting_selects_float32_and_the_whole_table(gated, tmp_path, request):
    gated.to_disk(tmp_path)
    config = {f"components.{LINKER}.exact": True}
    expected = [*map(results, spacy.load(tmp_path, config=config).pipe(TEXTS))]
    request.getfixturevalue("indexed")
    config = {f"components.{LINKER}.model.encoder.precision": "bfloat16"}
    fast = list(spacy.load(tmp_path, config=config).pipe(TEXTS))
    exact = spacy.load(tmp_path, config=config | {f"components.{LINKER}.exact": True}).pipe(TEXTS)
    assert [*map(results, exact)] == expected != [*map(results, fast)]
    assert [*map(links, fast)] == IDS


def test_a_saved_index_is_not_built_again(gated, indexed, tmp_path, monkeypatch):
    nlp = copy_of(gated)
    nlp.to_disk(tmp_path)
    monkeypatch.delattr(VectorIndex, "build")
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for copy in (spacy.load(tmp_path), from_bytes, copy_of(nlp)):
        assert results(copy(TEXTS[0])) == results(nlp(TEXTS[0]))


def test_training_leaves_a_loaded_index_alone(gated, indexed, tmp_path):
    copy_of(gated).to_disk(tmp_path)
    path, nlp = tmp_path / LINKER / "table.safetensors", spacy.load(tmp_path)
    before = path.read_bytes()
    nlp.update(make_examples(nlp), sgd=nlp.resume_training())
    assert path.read_bytes() == before != nlp.get_pipe(LINKER).shim.head.table.to_bytes()


@pytest.mark.parametrize("gone", ["Oslo", "Malmö"])  # a popular row, and one in a cell
def test_edits_hold_with_an_index(gated, indexed, gone):
    nlp = copy_of(gated)
    remove_entities(nlp, [gone])
    add_entities(nlp, [{"id": str(n), "name": f"Kettle {n}"} for n in range(5)])
    for _ in range(2):
        spans = [span for doc in nlp.pipe(TEXTS) for span in doc.spans["links"]]
        assert not any(gone in dict(span._.link_candidates) for span in spans)
        assert links(nlp("Kettle 3")) == {"Kettle 3": "3"}
        nlp.update(make_examples(nlp)[:1], sgd=nlp.resume_training())


def test_a_batch_is_linked_in_parts_as_it_is_whole(gated, monkeypatch):
    texts = ["", *TEXTS, ""]
    monkeypatch.setattr("spacy_bertentity.linker.pipe._TOKENS_AT_ONCE", 10)
    assert [*map(links, gated.pipe(texts))] == [{}, *IDS, {}]
