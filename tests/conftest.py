import string

import pytest
import torch
from hypothesis import settings
from thinc.api import require_cpu
from thinc.compat import has_cupy_gpu, has_torch_cuda_gpu
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from spacy_bertentity.corpora.wiki.convert import convert_wiki
from spacy_bertentity.encoding.packed import PackedBert
from spacy_bertentity.pipeline.devices import use_device
from tests.helpers import DEMO_WIKI, SENTENCES, make_examples, make_nlp, overfit
from tests.simulated_gpu import offline_gpu

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100)
settings.load_profile("quick")

# The tiny models here are slower on several threads than on one.
torch.set_num_threads(1)


@pytest.fixture
def gpu():
    """The simulated GPU, already in use."""
    with offline_gpu() as simulated:
        use_device(0)
        yield simulated


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A tiny random BERT as a Hugging Face folder, so that no test needs the network."""
    special = {name: f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
    letters = string.ascii_lowercase + string.digits
    words = {word.strip(".,").lower() for text, _ in SENTENCES for word in text.split()}
    pieces = [*special.values(), *sorted(words | set(letters + string.punctuation))]
    pieces += [f"##{letter}" for letter in letters]
    tokenizer = Tokenizer(models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    folder = tmp_path_factory.mktemp("encoder")
    tokens = {f"{name}_token": token for name, token in special.items()}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **tokens).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=400,
    )
    model = BertModel(config)
    model.embeddings.position_embeddings.weight.data *= 0.1  # words matter more than places
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def trained_with(encoder):
    """Pipelines that know `SENTENCES` by heart, one for each head. Tests must not change them."""
    pipelines = {}

    def get(head):
        if head not in pipelines:
            pipelines[head] = make_nlp(encoder, head=head)
            overfit(pipelines[head], make_examples(pipelines[head]))
        return pipelines[head]

    return get


@pytest.fixture(params=["torch alone", "with CuPy"])
def cuda(request, monkeypatch):
    """Skips the test without a GPU, and goes back to the CPU after it."""
    if not has_torch_cuda_gpu:
        pytest.skip("needs a CUDA device")
    if request.param == "torch alone":
        monkeypatch.setattr("spacy_bertentity.pipeline.devices.has_cupy_gpu", False)
    elif not has_cupy_gpu:
        pytest.skip("needs CuPy, which the `cuda` extra installs")
    yield
    require_cpu()


@pytest.fixture
def indexed(monkeypatch):
    """A few entities are searched as hundreds of thousands are."""
    monkeypatch.setattr("spacy_bertentity.search.vector_index._MANY", 4)
    monkeypatch.setattr("spacy_bertentity.linker.table._POPULAR", 2)


@pytest.fixture
def batch_shapes(monkeypatch):
    """Those of the batches that BERT reads from now on, by either forward pass."""
    shapes, forward, embed = [], BertModel.forward, PackedBert._embed

    def noted_forward(self, input_ids, *arguments, **keywords):
        shapes.append(input_ids.shape)
        return forward(self, input_ids, *arguments, **keywords)

    def noted_embed(self, inputs):
        shapes.append(inputs["input_ids"].shape)
        return embed(self, inputs)

    monkeypatch.setattr(BertModel, "forward", noted_forward)
    monkeypatch.setattr(PackedBert, "_embed", noted_embed)
    return shapes


@pytest.fixture(params=["gated", "paper"])
def head(request):
    return request.param


@pytest.fixture
def trained(trained_with, head):
    return trained_with(head)


@pytest.fixture
def gated(trained_with):
    return trained_with("gated")


@pytest.fixture(scope="session")
def demo_corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "wiki"
    convert_wiki([DEMO_WIKI], folder)
    return folder
