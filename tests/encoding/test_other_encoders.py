"""Encoders that are unlike BERT: in their pieces, their pooling or their layers."""

import json
import shutil

import numpy as np
import pytest
import spacy
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import (
    AlbertConfig,
    AlbertModel,
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    PreTrainedTokenizerFast,
)

from spacy_bertentity.encoding.encoder import build_encoder, spaced_words
from spacy_bertentity.encoding.sequences import Batching
from spacy_bertentity.errors import InputError
from spacy_bertentity.reranker.shims import EmbedderShim


@pytest.fixture(scope="module")
def sentencepiece(encoder, tmp_path_factory):
    folder = shutil.copytree(encoder, tmp_path_factory.mktemp("encoders") / "sentencepiece")
    pieces = ["<pad>", "<unk>", "<s>", "</s>", "▁", "北京", "▁don't", "▁go", *"北京是首都.,"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 1))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 3), ("<s>", 2), False)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(("lang", "text"), [("zh", "北京是首都."), ("en", "go, don't go.")])
def test_sentencepiece_gets_its_own_pieces_and_each_token_a_vector(sentencepiece, lang, text):
    model, doc = build_encoder(sentencepiece).initialize(), spacy.blank(lang)(text)
    expected = AutoTokenizer.from_pretrained(sentencepiece)(text, add_special_tokens=False)
    assert model.shims[0].splitter.split(spaced_words(doc))[0].tolist() == expected["input_ids"]
    assert np.abs(model.predict([doc])[0]).sum(1).all()


def test_a_saved_encoder_keeps_the_pieces_that_it_was_trained_with(sentencepiece):
    model, words = build_encoder(sentencepiece).initialize(), [*"北京是"]
    assert len(build_encoder().from_bytes(model.to_bytes()).shims[0].splitter.split(words)[0]) == 3
    del model.shims[0].transformer.config.bertentity_splits_whole_text  # as in earlier releases
    assert len(build_encoder().from_bytes(model.to_bytes()).shims[0].splitter.split(words)[0]) == 6


@pytest.mark.parametrize("text", ["I didn't go, and cannot.", "gonna pay 5km/h's worth"])
def test_word_pieces_are_those_of_the_encoders_own_tokenizer(encoder, text):
    model, doc = build_encoder(encoder).initialize(), spacy.blank("en")(text)
    expected = AutoTokenizer.from_pretrained(encoder)(text, add_special_tokens=False)
    assert model.shims[0].splitter.split(spaced_words(doc))[0].tolist() == expected["input_ids"]
    assert np.abs(model.predict([doc])[0]).sum(1).all()


def sentence_encoder(encoder, folder, pooling, *modules):
    (shutil.copytree(encoder, folder) / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    names = ["Transformer", "Pooling", *modules]
    listed = [{"path": f"{n}_{x}", "type": f"st.models.{x}"} for n, x in enumerate(names)]
    (folder / "modules.json").write_text(json.dumps(listed))
    (shim := EmbedderShim(str(folder), Batching(512, "float32"))).load_pretrained(32)
    return shim


@pytest.mark.parametrize(
    ("name", "pooling", "read", "pool"),
    [
        ("bge", {"pooling_mode_cls_token": True}, "oslo", lambda x: x[0]),
        ("e5-small", {"pooling_mode_mean_tokens": True}, "query: oslo", lambda x: x.mean(0)),
        ("max", {"pooling_mode_max_tokens": True}, "oslo", lambda x: x.amax(0)),
        ("last", {"pooling_mode": "lasttoken"}, "oslo", lambda x: x[-1]),
        ("sgpt", {"pooling_mode": "weightedmean"}, "oslo", lambda x: x[0] + 2 * x[1] + 3 * x[2]),
    ],
)
def test_a_search_encoder_is_used_as_it_was_trained(encoder, tmp_path, name, pooling, read, pool):
    shim = sentence_encoder(encoder, tmp_path / name, pooling, "Normalize")
    inputs = AutoTokenizer.from_pretrained(encoder)(read, return_tensors="pt")
    expected = pool(AutoModel.from_pretrained(encoder)(**inputs).last_hidden_state[0].detach())
    padded = shim.embed(["oslo", "oslo is cold and wet"])[0]
    np.testing.assert_allclose(padded, expected / expected.norm(), atol=1e-5)


@pytest.mark.parametrize(
    ("pooling", "modules", "message"),
    [({}, ["Dense"], "mean . Dense"), ({"pooling_mode": ["cls", "max"]}, [], "cls . max")],
)
def test_a_search_encoder_with_further_steps_is_refused(
    encoder, tmp_path, pooling, modules, message
):
    with pytest.raises(InputError, match=message):
        sentence_encoder(encoder, tmp_path / "labse", pooling, *modules)
    assert build_encoder(str(tmp_path / "labse")).initialize().get_dim("nO") == 32


@pytest.mark.parametrize("kind", ["modernbert", "longformer"])
def test_a_cut_encoder_with_settings_for_each_layer_loads_again(encoder, tmp_path, kind):
    folder, doc = shutil.copytree(encoder, tmp_path / kind), spacy.blank("en")("Oslo is cold")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, num_hidden_layers=4, pad_token_id=0, **sizes)
    AutoModel.from_config(config).save_pretrained(folder)
    model = build_encoder(str(folder), layers=2, precision="float32").initialize()
    loaded = build_encoder(precision="float32").from_bytes(model.to_bytes())
    assert loaded.shims[0].transformer.config.num_hidden_layers == 2
    np.testing.assert_allclose(loaded.predict([doc])[0], model.predict([doc])[0], atol=1e-5)


def test_shared_layers_are_not_frozen(encoder, tmp_path, caplog):
    folder = shutil.copytree(encoder, tmp_path / "albert")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    AlbertModel(AlbertConfig(vocab_size=200, num_hidden_layers=4, **sizes)).save_pretrained(folder)
    (shim,) = build_encoder(str(folder), frozen_layers=2).initialize().shims
    shim.prepare(is_train=True)
    assert all(
        weights.requires_grad
        for weights in shim.transformer.encoder.albert_layer_groups.parameters()
    )
    assert "share weights" in caplog.text
