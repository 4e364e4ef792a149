"""How often the host waits for a simulated GPU, with many windows and several blocks of queries."""

import pytest
import torch
from thinc.api import Adam

from spacy_bertentity import remove_entities
from spacy_bertentity.corpora.fragments import KeepCapped
from spacy_bertentity.corpora.reader import FragmentReader
from spacy_bertentity.encoding.placement import download, upload
from tests.helpers import LINKER, make_nlp
from tests.simulated_gpu import GPU


@pytest.fixture
def task(gpu, encoder, head, demo_corpus, monkeypatch):
    for module in ("loss", "table"):
        monkeypatch.setattr(
            f"spacy_bertentity.linker.{module}.QUERY_BLOCK", 8 if head == "gated" else 256
        )
    encoding = {"window": 64, "overlap": 8, "piece_budget": 512}
    nlp, kb = make_nlp(encoder, head=head, context=True, encoding=encoding), str(demo_corpus / "kb")
    linker = nlp.get_pipe(LINKER)
    linker.initialize(list, kb=kb, vocab_size=25, long_tail=True)
    remove_entities(nlp, [linker.kb.entities[3].id])
    return nlp, [*FragmentReader(str(demo_corpus / "train"), kb, KeepCapped())(nlp)][:6]


def test_a_training_step_waits_ten_times_at_most(gpu, task):
    (nlp, examples), optimizer = task, Adam(1e-3)
    linker = nlp.get_pipe(LINKER)
    nlp.update(examples, sgd=optimizer)
    gpu.waits.clear()
    assert nlp.update(examples, sgd=optimizer)[LINKER] > 0
    assert 0 < gpu.waits.total() <= 10, gpu.waits
    batch = linker.preparer()(examples, linker.kb)
    gpu.waits.clear()
    assert linker.update_prepared(batch, drop=0.1) > 0
    linker.finish_update(optimizer)
    assert 0 < gpu.waits.total() <= 10, gpu.waits


def test_linking_a_batch_waits_twenty_times_at_most(gpu, task):
    nlp, examples = task
    nlp.update(examples, sgd=Adam(1e-3))
    gpu.waits.clear()
    docs = [*nlp.pipe(example.reference.copy() for example in examples * 4)]
    assert sum(len(doc.ents) for doc in docs) > 50
    assert 0 < gpu.waits.total() <= 20, gpu.waits


def test_arrays_of_any_type_go_up_and_come_down_in_one_transfer_each(gpu):
    arrays = [torch.arange(6).view(2, 3).T, torch.tensor([True]), torch.ones(0, 4), torch.rand(())]
    on_device = upload(arrays, GPU)
    assert all(tensor.is_cuda for tensor in on_device)
    assert all(map(torch.equal, download(on_device), arrays))
    assert gpu.waits == {"to": 2}
