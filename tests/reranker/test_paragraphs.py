import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st

from spacy_bertentity.reranker.model import RerankerModules
from spacy_bertentity.reranker.paragraphs import ReaderTexts, lay_out, surround
from spacy_bertentity.reranker.settings import Lengths
from tests.reranker.helpers import make_reranker

MARKER = -1


@for_all(
    st.integers(0, 60),
    st.integers(0, 20),
    st.integers(0, 60),
    st.integers(3, 16),
    st.integers(0, 4),
)
def test_the_context_is_full_and_the_other_paragraphs_start_the_rest(before, size, after, n, l_q):
    ids = np.arange(before + size + after)
    mention, context, others = surround(ids, before, before + size, MARKER, Lengths(1, n, 1, l_q))
    assert mention == list(range(before, before + min(size, n - 2)))
    opening = context.index(MARKER)
    assert context[opening : opening + len(mention) + 2] == [MARKER, *mention, MARKER]
    inside = [piece for piece in context if piece != MARKER]
    assert len(context) == min(n, len(ids) + 2)
    assert (np.diff(inside) == 1).all()
    rest = [piece for piece in ids.tolist() if piece not in inside]
    assert [piece for paragraph in others for piece in paragraph] == rest[: n * l_q]
    assert all(len(paragraph) == n for paragraph in others[:-1])


def decoded(nlp, span, texts):
    parts = RerankerModules.of(nlp.get_pipe("mpr_reranker").model)
    sequences, places = lay_out(
        [ReaderTexts(span, texts)], parts.encoder.splitter, parts.head.settings
    )
    tokenizer = parts.encoder._hfmodel.tokenizer
    shown = [" ".join(tokenizer.convert_ids_to_tokens(list(ids))) for ids, _ in sequences]
    return [[[shown[place] for place in kind] for kind in candidate] for candidate in places]


def test_the_inputs_are_those_of_equations_2_and_13(encoder):
    nlp = make_reranker(encoder, m=2, n=5, l_p=2, l_q=2)
    span = nlp.make_doc("We flew from New York to Oslo")[4:5]
    ((alone, entity, document),) = decoded(nlp, span, ["Oslo is cold and wet"])
    context = "[CLS] new [MASK] york [MASK] to [SEP]"
    assert alone == ["[CLS] york [SEP] oslo is [SEP]"]
    assert entity == [f"{context} oslo is [SEP]", f"{context} cold and [SEP]"]
    assert document == ["[CLS] we flew from oslo [SEP]"]


@pytest.mark.parametrize("special", ["[SEP]", "[MASK]", "[PAD]"])
def test_special_strings_are_ordinary_text(encoder, special):
    nlp = make_reranker(encoder)
    doc = nlp.make_doc(f"{special} Oslo")
    ((_, (pair,), _),) = decoded(nlp, doc[len(doc) - 1 :], [f"is {special} cold"])
    assert [pair.count(name) for name in ("[SEP]", "[MASK]", "[PAD]")] == [2, 2, 0]
