import io

import numpy as np
import pytest
import spacy
import srsly
import torch
from hypothesis import given
from hypothesis import strategies as st
from thinc.api import Adam, PyTorchShim
from transformers import AutoModel, AutoTokenizer

from spacy_bertentity.encoding.encoder import build_encoder
from spacy_bertentity.encoding.shim import TransformerShim
from spacy_bertentity.encoding.windows import batch_windows, cut_windows, runs_of
from spacy_bertentity.errors import InputError
from spacy_bertentity.exact import exactly

NLP = spacy.blank("en")


def ready(encoder, **settings):
    return build_encoder(encoder, **{"precision": "float32"} | settings).initialize()


@given(st.integers(0, 50), st.integers(0, 400), st.integers(1, 60), st.integers(0, 30))
def test_windows_keep_each_piece_once_and_away_from_inner_edges(first, count, stride, overlap):
    size, last = stride + overlap, first + count
    windows = cut_windows(first, last, size, overlap)
    assert [i for w in windows for i in range(w.keep_start, w.keep_end)] == list(range(first, last))
    for window in windows:
        assert window.size <= size
        assert window.start == first or window.keep_start - window.start == overlap // 2
        assert window.end == last or window.end - window.keep_end == overlap // 2


@given(st.lists(st.integers(1, 300), max_size=10), st.integers(40, 200))
def test_batches_keep_to_the_budget(lengths, budget):
    windows = [window for length in lengths for window in cut_windows(0, length, 40, 8)]
    batches = list(batch_windows(windows, budget))
    assert sorted(window for batch in batches for window in batch) == sorted(windows)
    assert all(len(batch) * max(window.size for window in batch) <= budget for batch in batches)


def test_a_token_is_the_mean_of_its_pieces(encoder):
    inputs = AutoTokenizer.from_pretrained(encoder)("Oslo is xyz", return_tensors="pt")
    states = AutoModel.from_pretrained(encoder)(**inputs).last_hidden_state[0].detach()
    vectors, _ = ready(encoder).predict([NLP("Oslo is xyz"), NLP("A longer one, so it is padded.")])
    expected = torch.stack([states[1], states[2], states[3:6].mean(0)])
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


def test_every_visible_token_of_a_long_text_gets_a_vector(encoder):
    docs = [
        NLP("Oslo " + "x7/" * 1500 + " abcdefghijkl" * 120 + " Bergen"),
        NLP(""),
        NLP("a \u200b\n"),
    ]
    long, empty, blank = ready(encoder).predict(docs)
    assert np.abs(long).sum(1).min() > 1
    assert empty.shape == (0, 32)
    assert np.abs(blank).sum(1).astype(bool).tolist() == [True, False, False]


def test_special_tokens_in_a_text_are_text(encoder):
    splitter = ready(encoder).shims[0].splitter
    ids, _ = splitter.split(["[SEP]", " [PAD]"])
    assert len(ids) == 10
    assert not {*splitter.suffix, splitter.padding} & set(ids.tolist())


def test_bfloat16_gives_float32_vectors_that_are_close(encoder):
    docs = [NLP("Amman is the capital of Jordan.")]
    (exact,), (fast,) = (ready(encoder, precision=p).predict(docs) for p in ("float32", "bfloat16"))
    assert fast.dtype == np.float32
    assert 0 < np.abs(exact - fast).max() < 0.1


def test_bfloat16_inference_follows_training_and_loading(encoder):
    model, docs = ready(encoder, precision="bfloat16"), [NLP("Oslo is cold.")]
    (before,), saved = model.predict(docs), model.to_bytes()
    vectors, backprop = model.begin_update(docs)
    backprop([np.random.default_rng(0).normal(size=vectors[0].shape).astype(np.float32)])
    model.predict(docs)  # between the gradient and the step
    model.finish_update(Adam(0.01))
    (after,) = model.predict(docs)
    with exactly():
        np.testing.assert_allclose(after, model.predict(docs)[0], atol=0.05)
    assert np.abs(after - before).max() > 0.2
    np.testing.assert_array_equal(model.from_bytes(saved).predict(docs)[0], before)


@pytest.mark.parametrize("settings", [{}, {"L2": 0.5, "grad_clip": 0.0, "eps": 0.01}])
def test_the_fused_step_is_thincs_adam(encoder, settings):
    models = ready(encoder), ready(encoder)
    steps = TransformerShim.finish_update, PyTorchShim.finish_update
    for model, step in zip(models, steps, strict=True):
        optimizer, (shim,) = Adam(0.01, **{"eps": 1e-4} | settings), model.shims
        for frozen_layers in (1, 0, 0):  # so that the tensors differ in their number of steps
            shim.frozen_layers = frozen_layers
            vectors, backprop = model.begin_update([NLP("Oslo is cold.")])
            backprop([np.cos(7 * vectors[0])])
            step(shim, optimizer)
    fused, thincs = (model.shims[0].transformer.state_dict() for model in models)
    torch.testing.assert_close(fused, thincs, atol=2e-4, rtol=0)


@given(st.lists(st.integers(0, 30), max_size=10), st.integers(1, 40))
def test_runs_keep_to_the_budget_and_the_order(sizes, budget):
    runs = [sizes[run] for run in runs_of(sizes, budget)]
    assert [size for run in runs for size in run] == sizes
    assert all(sum(run) <= budget or np.count_nonzero(run) == 1 for run in runs)


def test_frozen_layers_and_embeddings_get_no_gradient(encoder):
    model = ready(encoder, frozen_layers=1)
    vectors, backprop = model.begin_update([NLP("Oslo is cold.")])
    backprop(vectors)
    learning = [n for n, p in model.shims[0].transformer.named_parameters() if p.grad is not None]
    assert {name[:15] for name in learning} == {"encoder.layer.1"}


def test_pickled_weights_are_refused(encoder):
    shim = ready(encoder).shims[0]
    torch.save(shim.transformer.state_dict(), pickled := io.BytesIO())
    message = srsly.msgpack_loads(shim.to_bytes()) | {"state": pickled.getvalue()}
    with pytest.raises(InputError, match="safetensors"):
        shim.from_bytes(srsly.msgpack_dumps(message))


def test_a_window_past_the_models_positions_is_refused(encoder):
    with pytest.raises(InputError, match="at most 396"):
        ready(encoder, window=400)
