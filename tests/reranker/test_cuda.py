import pytest
import spacy
from thinc.api import require_cpu

from spacy_bertentity.pipeline.devices import use_device
from spacy_bertentity.reranker.model import RerankerModules
from tests.helpers import SENTENCES, links, make_examples
from tests.reranker.helpers import RERANKER, fit, given, make_reranker

pytestmark = pytest.mark.usefixtures("cuda")


def test_a_reranker_trains_on_a_gpu_and_agrees_with_the_cpu(encoder, tmp_path):
    use_device(0)
    nlp = make_reranker(encoder)
    fit(nlp, make_examples(nlp), 60)
    assert RerankerModules.of(nlp.get_pipe(RERANKER).model).network.relevance_weights.is_cuda
    on_gpu = [nlp(given(nlp, text, *ids)) for text, ids in SENTENCES]
    nlp.to_disk(tmp_path)
    require_cpu()
    on_cpu = spacy.load(tmp_path)
    for doc, (text, ids) in zip(on_gpu, SENTENCES, strict=True):
        copy = on_cpu(given(on_cpu, text, *ids))
        assert links(doc) == links(copy) == ids
        scores = [[ent._.link_score for ent in one.ents] for one in (doc, copy)]
        assert scores[0] == pytest.approx(scores[1], abs=1e-2)
        assert not doc.user_data
        assert not doc.tensor.size
