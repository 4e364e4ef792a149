from copy import deepcopy

import pytest
import spacy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModel

from spacy_bertentity import add_entities
from spacy_bertentity.encoding.packed import PackedBert
from spacy_bertentity.encoding.precision import FloatLinear, Int8Linear, has_int8
from tests.helpers import LINKER, SENTENCES, links, make_nlp

needs_int8 = pytest.mark.skipif(not has_int8(), reason="needs oneDNN and AVX2")


@pytest.fixture(scope="module")
def bert(encoder):
    return AutoModel.from_pretrained(encoder).eval()


@settings(max_examples=15)
@given(st.lists(st.integers(1, 150), min_size=1, max_size=5))
def test_packed_sequences_get_the_padded_ones_vectors(bert, lengths):
    mask = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).long()
    ids = torch.randint(5, 50, mask.shape, generator=torch.Generator().manual_seed(0))
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids % 2}
    expected, packed = (
        bert(**inputs).last_hidden_state * mask[..., None],
        PackedBert(bert, FloatLinear),
    )
    torch.testing.assert_close(packed.states(inputs), expected, atol=1e-5, rtol=0)
    torch.testing.assert_close(packed.first_states(inputs), expected[:, 0], atol=1e-5, rtol=0)


@pytest.mark.parametrize("shift", [-300, 300])
def test_attention_scores_past_the_range_of_floats_do_no_harm(bert, shift):
    sharp, ids = deepcopy(bert), torch.arange(5, 65)[None]
    attention = sharp.encoder.layer[0].attention.self
    attention.query.bias.data += 1
    attention.key.bias.data += shift / 4
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    found, expected = PackedBert(sharp, FloatLinear).states(inputs), sharp(**inputs)
    torch.testing.assert_close(found, expected.last_hidden_state, atol=1e-4, rtol=0)


@needs_int8
def test_a_row_in_8_bits_is_close_and_independent_of_its_batch():
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(48, 64), torch.randn(48), torch.randn(37, 64)
    inputs[5] *= 1000
    linear, expected = Int8Linear(weight, bias), inputs @ weight.T + bias
    assert ((linear(inputs) - expected).norm(dim=1) / expected.norm(dim=1)).max() < 0.03
    assert torch.equal(linear(inputs)[:3], linear(inputs[:3]))


@needs_int8
def test_int8_keeps_the_links_and_exact_ignores_it(gated, tmp_path):
    gated.to_disk(tmp_path)
    block = f"components.{LINKER}"
    nlp = spacy.load(tmp_path, config={f"{block}.model.encoder.precision": "int8"})
    assert [links(nlp(text)) for text, _ in SENTENCES] == [
        links(gated(text)) for text, _ in SENTENCES
    ]
    plain, scores = spacy.load(tmp_path), lambda nlp: nlp("Oslo is cold.").ents[0]._.link_candidates
    assert scores(nlp) != scores(plain)
    nlp.get_pipe(LINKER).exact = plain.get_pipe(LINKER).exact = True
    assert scores(nlp) == scores(plain)


def test_an_encoder_keeps_only_its_lower_layers(encoder, bert, tmp_path):
    add_entities(nlp := make_nlp(encoder, encoding={"layers": 1}), [{"id": "A", "name": "Acme"}])
    nlp.to_disk(tmp_path)
    shim = spacy.load(tmp_path).get_pipe(LINKER).model.get_ref("encoder").shims[0]
    (layer,) = shim.transformer.encoder.layer
    assert torch.equal(layer.output.dense.weight, bert.encoder.layer[0].output.dense.weight)
