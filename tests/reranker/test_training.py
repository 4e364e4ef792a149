import math
import pickle
import shutil
from random import Random

import pytest
import spacy
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import Entity
from spacy_bertentity.reranker.model import RerankerModules
from spacy_bertentity.reranker.paragraphs import ReaderTexts
from tests.helpers import SENTENCES, links, make_examples, results
from tests.reranker.helpers import RERANKER, example, fit, given, make_reranker

READERS = ["baseline", "uni", "bi"]
AS_IN_THE_PAPER = {"add_first_stage": False, "use_relevance": False, "nil_rate": 0.0}
READ_ALL = {"least_read_score": 0.0}


def link_all(nlp):
    return list(nlp.pipe(given(nlp, text, *ids) for text, ids in SENTENCES))


@pytest.mark.parametrize("reader", READERS)
def test_a_reader_overfits_and_comes_back_the_same(encoder, tmp_path, reader):
    """Without the first stage's score, so that all of it is the reader's work."""
    source = str(shutil.copytree(encoder, tmp_path / "encoder"))
    settings = AS_IN_THE_PAPER | {"n_train": 9, "head_rate": 3e-3, "n": 5, "m": 6}
    nlp = make_reranker(source, reader=reader, pipe=READ_ALL, **settings)
    expected = [ids for _, ids in SENTENCES]
    assert [*map(links, link_all(nlp))] != expected
    # At a higher rate the loss spikes, and the outcome turns on the CPU's rounding.
    fit(nlp, make_examples(nlp), 400, rate=1e-3)
    assert [*map(links, link_all(nlp))] == expected

    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(source)
    loaded = spacy.load(tmp_path / "saved")
    loaded.to_disk(tmp_path / "saved")
    sourced = spacy.blank("en")
    sourced.add_pipe(RERANKER, source=spacy.load(tmp_path / "saved"))
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for copy in (loaded, sourced, from_bytes, pickle.loads(pickle.dumps(loaded))):
        assert [*map(results, link_all(copy))] == [*map(results, link_all(nlp))]


def accuracy_with_evidence(encoder, reader, cases, entities):
    settings = AS_IN_THE_PAPER | {"m": 4, "n": 5, "l_p": 2, "l_q": 2, "head_rate": 3e-3}
    nlp = make_reranker(encoder, entities, reader=reader, pipe=READ_ALL, **settings)

    def listing(text, ids):
        start = text.index("Jordan")
        return {f"{start}:{start + 6}": ids}

    fit(
        nlp,
        [example(nlp, t, {"Jordan": x}, candidates=listing(t, ids)) for t, x, ids in cases],
        120,
    )
    docs = nlp.pipe(given(nlp, t, "Jordan", candidates=listing(t, ids)) for t, _, ids in cases)
    # A reader that cannot see the evidence ties, or answers both cases alike.
    sure = [doc.ents[0] for doc in docs]
    right = [
        e.kb_id_ == x and e._.link_score > 0.9 for e, (_, x, _) in zip(sure, cases, strict=True)
    ]
    return sum(right) / len(right)


@pytest.mark.parametrize(("reader", "finds"), [("baseline", False), ("uni", True), ("bi", True)])
def test_evidence_in_a_later_paragraph_of_the_description(encoder, reader, finds):
    entities = [Entity(word, "Jordan", f"Jordan is in the {word}") for word in ("cold", "wet")]
    cases = [(f"{word} Jordan is", word, ["cold", "wet"]) for word in ("cold", "wet")]
    accuracy = accuracy_with_evidence(encoder, reader, cases, entities)
    assert accuracy == 1 if finds else accuracy == 0


@pytest.mark.parametrize(("reader", "finds"), [("baseline", False), ("uni", False), ("bi", True)])
def test_evidence_in_a_later_paragraph_of_the_document(encoder, reader, finds):
    entities = [Entity(word, "Jordan", f"Jordan is {word}") for word in ("cold", "wet")]
    text = "We flew to Jordan and then we left the capital in the {}"
    cases = [(text.format(word), word, ["cold", "wet"]) for word in ("cold", "wet")]
    accuracy = accuracy_with_evidence(encoder, reader, cases, entities)
    assert accuracy == 1 if finds else accuracy <= 0.5


@pytest.mark.parametrize(("nil_rate", "answer"), [(0.3, "NIL"), (0.0, "Bergen")])
def test_nil_is_learnt_from_examples_without_their_entity(encoder, nil_rate, answer):
    nlp = make_reranker(encoder, nil_rate=nil_rate)
    fit(nlp, make_examples(nlp), 60)
    assert links(nlp(given(nlp, "Oslo is cold.", "Oslo"))) == {"Oslo": "Oslo"}
    doc = given(nlp, "Oslo is cold.", "Oslo", candidates={"0:4": ["Bergen"]})
    assert links(nlp(doc)) == {"Oslo": answer}


def test_new_layers_start_as_a_no_op_on_the_pretrained_head(encoder, tmp_path):
    torch.manual_seed(0)
    ranker = AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=1).eval()
    torch.nn.init.normal_(ranker.classifier.weight, std=30)
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    for part in (ranker, tokenizer):
        part.save_pretrained(tmp_path)

    def logit(query):
        inputs = tokenizer(query, "is cold", return_tensors="pt", return_token_type_ids=True)
        return ranker(**inputs).logits.item()

    nlp = make_reranker(str(tmp_path))
    model = nlp.get_pipe(RERANKER).model
    (score,) = model.predict([ReaderTexts(nlp.make_doc("to Oslo")[1:], ["is cold"])])
    alone, in_context = RerankerModules.of(model).network.relevance_weights.tolist()
    assert score == pytest.approx(
        alone * logit("Oslo") + in_context * logit("to [MASK] Oslo [MASK]"), rel=1e-4
    )


def test_the_reader_adds_to_the_first_stage(encoder):
    nlp = make_reranker(encoder, use_relevance=False, head_rate=0.01)
    (ent,) = nlp(given(nlp, "We flew to Jordan.", "Jordan")).ents
    assert dict(ent._.link_candidates) == pytest.approx(dict(ent._.link_first_stage), rel=1e-4)
    fit(nlp, make_examples(nlp), 20)
    (ent,) = nlp(given(nlp, "We flew to Jordan.", "Jordan")).ents
    assert dict(ent._.link_candidates) != pytest.approx(dict(ent._.link_first_stage), rel=1e-4)


def test_training_moves_the_reader_and_the_first_stage_but_not_the_search_encoder(encoder):
    nlp = make_reranker(encoder, frozen_layers=1)
    parts = RerankerModules.of(nlp.get_pipe(RERANKER).model)
    lower, upper = (layer.output.dense for layer in parts.encoder.transformer.bert.encoder.layer)
    searching = parts.embedder.transformer.encoder.layer[1].output.dense
    watched = [upper.weight, parts.network.first_stage.weights, lower.weight, searching.weight]
    before = [weights.clone() for weights in watched]
    fit(nlp, make_examples(nlp), 3)
    assert [*map(torch.equal, before, watched)] == [False, False, True, True]


def test_blank_docs_unknown_ids_and_empty_lists_give_a_finite_loss(encoder):
    nlp = make_reranker(encoder)
    examples = make_examples(nlp, [("", {}), (" \t\n", {}), ("To Rome", {"Rome": "Rome"})])
    examples += make_examples(nlp, [("Bob", {"Bob": "NIL"}), ("\u200b", {"\u200b": "Oslo"})])
    examples.append(example(nlp, "Oslo", {"Oslo": "Oslo"}, candidates={"0:4": []}))
    assert fit(nlp, examples[:2], 1) == [0]
    assert all(math.isfinite(loss) and loss > 0 for loss in fit(nlp, examples, 3))


def test_without_a_kb_the_examples_name_the_entities(encoder):
    nlp = make_reranker(encoder, entities=None)
    with pytest.raises(InputError, match="no entities yet"):
        nlp(given(nlp, "Oslo", "Oslo"))
    nlp = pickle.loads(pickle.dumps(nlp))
    nlp.initialize(lambda: make_examples(nlp))
    loaded = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert links(loaded(given(nlp, "To New York", "New York"))) == {"New York": "New_York_City"}


@pytest.mark.parametrize("reader", READERS)
def test_scores_depend_on_neither_batch_nor_budget_nor_order(encoder, reader):
    nlp = make_reranker(encoder, reader=reader, m=4, n=5, pipe=READ_ALL, head_rate=3e-3)
    fit(nlp, make_examples(nlp), 10)
    together = link_all(nlp)
    config = nlp.config.merge({"components": {RERANKER: {"model": {"piece_budget": 1}}}})
    unpadded = spacy.util.load_model_from_config(config).from_bytes(nlp.to_bytes())
    for doc, (text, ids) in zip(together, SENTENCES, strict=True):
        for batched, alone in zip(doc.ents, unpadded(given(nlp, text, *ids)).ents, strict=True):
            expected = pytest.approx(dict(alone._.link_candidates), rel=1e-3)
            assert dict(batched._.link_candidates) == expected

    ids = ["Jordan", "Michael_Jordan", "Amman", "Oslo", "Malmö"]
    orders = [Random(seed).sample(ids, len(ids)) for seed in range(4)]
    docs = [nlp(given(nlp, "Jordan left.", "Jordan", candidates={"0:6": ids})) for ids in orders]
    assert all(results(doc) == results(docs[0]) for doc in docs)
    assert {kb_id for kb_id, _ in docs[0].ents[0]._.link_candidates} == set(ids)


def test_damaged_files_and_another_reader_are_refused(encoder, tmp_path):
    make_reranker(encoder).to_disk(tmp_path)
    with pytest.raises(InputError, match="another reader"):
        spacy.load(tmp_path, config={f"components.{RERANKER}.model.reader": "uni"})
    for name in ("index/texts.arrow", "model", "reranker.json"):
        path = tmp_path / RERANKER / name
        path.write_bytes(path.read_bytes()[:-20])
        with pytest.raises(InputError, match=name):
            spacy.load(tmp_path)
