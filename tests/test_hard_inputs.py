"""Odd texts and uses, each with the linker, the reranker behind a ruler, and both."""

import math
import multiprocessing
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from random import Random
from string import ascii_lowercase
from unittest.mock import patch

import pytest
import spacy
import srsly
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from spacy_bertentity import add_entities
from spacy_bertentity.errors import InputError
from spacy_bertentity.exact import exactly
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.reranker.learning import learn
from tests.helpers import (
    LINKER,
    SENTENCES,
    copy_of,
    links,
    make_examples,
    make_nlp,
    python,
    results,
)
from tests.reranker.helpers import RERANKER, add_reranker, example, make_reranker

NAMES = ["Oslo", "Bergen", "New York", "New\u00a0York", "Malmö", "Malmo\u0308", "Rich", "Malm"]
IDS = {"Oslo": "Oslo", "Bergen": "Bergen", "New York": "New_York_City", "Malmö": "Malmö"}
# The tiny encoder knows seven sentences, so its names are declared too, as a catalogue's are.
ENTITIES = [{"id": IDS.get(name, name), "name": name} for name in [*IDS, "Rich", "Malm"]]
BLANKS = ["", "Oslo is cold.", " \t\n", "\u200b", "Bergen is wet.", ""]
TEXTS = [text for text, _ in SENTENCES]


@pytest.fixture(scope="module")
def pipelines(trained_with, encoder):
    linker, alone = copy_of(trained_with("gated")), spacy.blank("en")
    alone.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": n} for n in NAMES])
    # Behind a linker that only knows names: a tiny reranker would link whatever a gate rejects.
    behind = {"margin": 1.0, "n_read": 2}
    built = {
        "linker": linker,
        "reranker": add_reranker(alone, encoder, pipe={"n_read": 2}),
        "both": add_reranker(make_nlp(encoder), encoder, pipe=behind),
    }
    for nlp in built.values():
        add_entities(nlp, ENTITIES)
    return built


@pytest.fixture(params=["linker", "reranker", "both"])
def nlp(request, pipelines):
    return pipelines[request.param]


def found(doc, kb_id):
    return [doc.text[ent.start_char : ent.end_char] for ent in doc.ents if ent.kb_id_ == kb_id]


def test_blank_docs_link_and_train_among_others(nlp):
    assert [*map(links, nlp.pipe(BLANKS))] == [links(nlp(text)) for text in BLANKS]
    assert [len(doc.ents) for doc in nlp.pipe(BLANKS)] == [0, 1, 0, 0, 1, 0]
    learner = copy_of(nlp)
    gold = [(text, {name: name for name in IDS if name in text}) for text in BLANKS]
    losses = learner.update(make_examples(learner, gold))
    assert losses
    assert all(map(math.isfinite, losses.values()))


def test_a_name_after_thousands_of_pieces_is_linked(nlp):
    letters = " ".join("".join(Random(n).choices(ascii_lowercase, k=12)) for n in range(120))
    for start in ("Oslo " + "x7/" * 1500, letters):
        last = [ent for ent in nlp(f"{start} Bergen is wet.").ents if ent.text == "Bergen"]
        assert [ent.kb_id_ for ent in last] == ["Bergen"]


def test_a_name_is_whole_at_every_distance_from_a_window_edge(nlp):
    # A period of 11 words is coprime to every window's stride here, so it meets each offset.
    doc = nlp("We flew from New York and they paid in parts . " * 273)
    assert found(doc, "New_York_City") == ["New York"] * 273


def test_special_strings_are_ordinary_text(nlp):
    nlp = copy_of(nlp)
    add_entities(nlp, [{"id": "Oslo", "name": "Oslo", "description": "[SEP] [MASK] a city [PAD]"}])
    assert found(nlp("Type [SEP] or [PAD], then visit Oslo."), "Oslo") == ["Oslo"]


@pytest.mark.parametrize("start", ["İzmir and İznik trade with", "👩‍👩‍👧", "ﬁrst", "cafe\u0301"])
def test_offsets_slice_the_name(nlp, start):
    for name, kb_id in ("Oslo", "Oslo"), ("Malmö", "Malmö"), ("Malmo\u0308", "Malmö"):
        assert found(nlp(f"{start} {name}"), kb_id) == [name]


def test_no_alias_matches_inside_a_word_and_spaces_are_alike(nlp):
    doc = nlp("From Zürich to Malmö and New\u00a0York.")
    assert not found(doc, "Rich") + found(doc, "Malm")
    assert found(doc, "New_York_City") == ["New\u00a0York"]


def test_repeated_and_neighbouring_names_are_apart(nlp):
    assert found(nlp("Oslo called.\tOslo waited.\r\nWe left Oslo"), "Oslo") == ["Oslo"] * 3
    assert links(nlp("Oslo Bergen")) == {"Oslo": "Oslo", "Bergen": "Bergen"}


def test_sentence_boundaries_do_not_matter(nlp):
    doc = nlp.make_doc("We flew from New York to Oslo.")
    assert not doc.has_annotation("SENT_START")
    doc[4].is_sent_start = True
    assert results(nlp(doc)) == results(nlp(doc.text))
    assert found(doc, "New_York_City") == ["New York"]


def test_a_text_without_names_has_no_links(nlp):
    assert not nlp("It cost 40 and they paid in 3 parts.").ents


def test_the_reranker_learns_from_gold_that_nests_or_cuts_a_token(encoder):
    nlp = make_reranker(encoder)
    cut = example(nlp, "New York Oslo", {})
    cut.predicted = Doc(nlp.vocab, ["New", "York Oslo"], [True, False])
    spans = [(0, 2, "New_York_City"), (1, 2, "Bergen"), (2, 3, "Oslo")]
    cut.reference.spans["links"] = [
        Span(cut.reference, a, b, "X", kb_id=id_) for a, b, id_ in spans
    ]
    with patch("spacy_bertentity.reranker.pipe.learn", wraps=learn) as lessons:
        assert math.isfinite(nlp.update([cut])[RERANKER])
    taught = [(query.span.text, kb_id) for query, kb_id in lessons.call_args.args[1]]
    assert sorted(taught) == [("New York", "New_York_City"), ("Oslo", "Oslo"), ("York", "Bergen")]


def test_earlier_entities_are_kept_and_a_second_run_changes_nothing(nlp):
    doc = nlp.make_doc("We flew from New York to Oslo.")
    doc.ents = [Span(doc, 6, 7, "PLACE")]
    first = results(nlp(doc))
    assert (6, 7, "PLACE", "Oslo") in [span[:4] for span in first]
    assert results(nlp(doc)) == first


def test_results_survive_a_docbin_as_lists_and_floats(nlp):
    doc = nlp("Oslo is cold.")
    (copy,) = (
        DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes()).get_docs(Vocab())
    )
    assert results(copy) == results(doc)
    best = copy.ents[0]._.link_candidates[0]
    assert [type(best), *map(type, best)] == [list, str, float]


def test_every_way_of_storing_gives_the_same_in_a_new_process(pipelines, tmp_path):
    nlp, text = pipelines["both"], "Rich left Oslo."
    nlp.to_disk(tmp_path / "nlp")
    (tmp_path / "bytes").write_bytes(nlp.to_bytes())
    (tmp_path / "pickle").write_bytes(srsly.pickle_dumps(nlp))
    program = f"""
import spacy, srsly
loaded = spacy.load('nlp')
fresh = spacy.util.load_model_from_config(loaded.config).from_bytes(open('bytes', 'rb').read())
for nlp in loaded, fresh, srsly.pickle_loads(open('pickle', 'rb').read()):
    print([ent._.link_candidates for ent in nlp({text!r}).ents])
"""
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "none")}
    lines = python("-c", program, cwd=tmp_path, **offline).splitlines()
    assert lines == [str([ent._.link_candidates for ent in nlp(text).ents])] * 3
    assert "Rich" in lines[0]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes_give_the_serial_results(pipelines, method, monkeypatch):
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context(method))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    serial = [results(pipelines["both"](text)) for text in TEXTS]
    assert [*map(results, pipelines["both"].pipe(TEXTS, n_process=2, batch_size=1))] == serial


def test_word_vectors_follow_weights_that_move_to_shared_memory(pipelines):
    linker = copy_of(pipelines["both"]).get_pipe(LINKER)
    vectors = linker.matcher.index.vectors
    before = vectors.of_words(["cold"])
    weights = vectors.encoder.shim.transformer.get_input_embeddings().weight
    weights.share_memory_()  # as starting a process by `spawn` does, which frees the old memory
    weights.data += 1
    assert vectors.of_words(["cold"]) == pytest.approx(before + 1, abs=1e-5)


def test_threads_give_the_serial_results(nlp):
    with ThreadPoolExecutor(8) as pool:
        assert [*map(results, pool.map(nlp, TEXTS * 2))] == [*map(results, map(nlp, TEXTS * 2))]


def test_a_long_doc_and_many_candidates_keep_to_the_piece_budget(pipelines, batch_shapes):
    nlp = copy_of(pipelines["both"])
    article = {"description": "cold " * 80}  # long enough to be searched and read as a wiki's
    add_entities(nlp, [{"id": f"Oslo {n}", "name": f"Oslo {n}"} | article for n in range(70)])
    reranker = nlp.get_pipe(RERANKER)
    reranker.depth = reranker.depth._replace(n_read=64, least_read_score=0)
    reranker.cascade = False
    batch_shapes.clear()
    doc = nlp("Oslo is cold. " * 300 + "It cost 40 and they paid in 3 parts. " * 11_000)
    assert [len(ent._.link_candidates) for ent in doc.ents] == [64] * 300
    # A window's two special pieces are not counted.
    assert max(rows * width for rows, width in batch_shapes) <= 2048 * 1.02
    assert not doc.user_data
    assert not doc.tensor.size


def test_an_entity_first_linked_in_the_500th_doc_is_known(encoder):
    nlp = add_reranker(make_nlp(encoder), encoder, entities=None)
    examples = make_examples(nlp, [SENTENCES[3]] * 499 + [SENTENCES[4]])
    nlp.initialize(lambda: examples)
    assert all("Bergen" in pipe.kb.entities for _, pipe in nlp.pipeline)


UNICODE = st.lists(
    st.sampled_from([*NAMES, " ", "\n", "\u200b"]) | st.text(max_size=4), max_size=12
)


@settings(max_examples=40)
@given(st.lists(UNICODE.map("".join) | UNICODE.map(" ".join), min_size=1, max_size=3))
def test_any_text_gives_sound_spans_whatever_its_batch(pipelines, texts):
    for nlp in pipelines.values():
        with exactly():
            together, alone = list(nlp.pipe(texts)), [*map(nlp, texts)]
        for doc, other in zip(together, alone, strict=True):
            edges = [0, *(edge for ent in doc.ents for edge in (ent.start_char, ent.end_char))]
            assert all(a <= b for a, b in pairwise([*edges, len(doc.text)]))
            assert [result[:4] for result in results(doc)] == [
                result[:4] for result in results(other)
            ]
            scores = [[ent._.link_score for ent in linked.ents] for linked in (doc, other)]
            assert scores[0] == pytest.approx(scores[1], abs=1e-3)


@pytest.fixture(scope="module")
def stored(pipelines, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    add_reranker(copy_of(pipelines["linker"]), encoder).to_disk(folder / "own")
    other = add_reranker(make_nlp(encoder), encoder, entities=None)
    other.initialize(lambda: make_examples(other, SENTENCES[3:5]))
    other.to_disk(folder / "other")
    return folder


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (f"{LINKER}/table.safetensors", None),
        (f"{LINKER}/kb/entities.arrow", None),
        (f"{RERANKER}/kb/entities.arrow", None),
        (f"{RERANKER}/kb", None),
        (f"{RERANKER}/index", None),
        (f"{RERANKER}/index/names.arrow", f"{RERANKER}/kb/aliases.arrow"),
        (f"{RERANKER}/model", f"{LINKER}/model"),
        (f"{LINKER}/linker.json", f"{LINKER}/kb/kb.json"),
    ],
)
def test_a_file_of_another_pipeline_or_kind_is_refused(stored, tmp_path, name, source):
    folder, foreign = (
        shutil.copytree(stored / "own", tmp_path / "nlp"),
        stored / "other" / (source or name),
    )
    if foreign.is_dir():
        shutil.copytree(foreign, folder / name, dirs_exist_ok=True)
    else:
        shutil.copy(foreign, folder / name)
    with pytest.raises(InputError, match=str(folder / name.split("/")[0])):
        spacy.load(folder)


def test_a_newer_kb_is_refused(stored, tmp_path):
    folder = shutil.copytree(stored / "own" / RERANKER / "kb", tmp_path / "kb")
    srsly.write_json(folder / "kb.json", {"format": 99})
    with pytest.raises(InputError, match="format version 99"):
        KnowledgeBase.from_disk(folder)
