import math

import pytest
import torch

from spacy_bertentity.reranker.learning import reading_loss
from spacy_bertentity.reranker.readers import READERS, Paragraphs

WIDTH, HEADS = 12, 3


def random_reader(name):
    torch.manual_seed(0)
    reader = READERS[name](WIDTH, HEADS).double()
    for weights in reader.parameters():
        torch.nn.init.normal_(weights, std=0.4)
    return reader


def attention(layer, queries, keys):
    """Equations 4 to 6, a head at a time."""
    w_q, w_k, w_v = (part.T for part in layer.in_proj_weight.split(WIDTH))
    d_k, heads = WIDTH // HEADS, []
    for h in range(HEADS):
        columns = slice(h * d_k, (h + 1) * d_k)
        q, k, v = queries @ w_q[:, columns], keys @ w_k[:, columns], keys @ w_v[:, columns]
        heads.append(torch.softmax(q @ k.T / math.sqrt(d_k), 1) @ v)
    return torch.cat(heads, 1) @ layer.out_proj.weight.T


def ffnn(reader, vector):
    hidden = torch.nn.functional.gelu(reader.hidden.weight @ vector + reader.hidden.bias)
    return (reader.output.weight @ hidden + reader.output.bias).item()


def by_the_paper(name, reader, p, q):
    if name == "baseline":
        return ffnn(reader, p[0])
    v = attention(reader.among_entity, p, p)
    e = [torch.tanh(reader.importance.weight @ v_i + reader.importance.bias) for v_i in v]  # 7
    a = [torch.exp(e_i) / sum(map(torch.exp, e)) for e_i in e]  # 8
    u = sum(a_i * v_i for a_i, v_i in zip(a, v, strict=True))  # 9
    if name == "uni":
        return ffnn(reader, u)  # 10
    if not len(q):
        return ffnn(reader, torch.cat([u, torch.zeros(WIDTH)]))
    v_tilde = attention(reader.among_document, q, q)  # 14, 15
    u_tilde = attention(reader.backward_match, u[None], v_tilde)[0]  # 16, 17
    return ffnn(reader, torch.cat([u, u_tilde]))  # 18


def padded(counts):
    """What stands in for an absent paragraph is noise, which must not matter."""
    present = torch.arange(4) < torch.tensor(counts)[:, None]
    return Paragraphs(torch.randn(len(counts), 4, WIDTH).double(), present)


@pytest.mark.parametrize("name", READERS)
def test_a_padded_batch_gets_the_scores_of_the_equations(name):
    reader = random_reader(name)
    entity, document = padded([4, 1, 2, 3]), padded([2, 4, 0, 1])
    expected = [
        by_the_paper(name, reader, p[has_p], q[has_q])
        for p, has_p, q, has_q in zip(*entity, *document, strict=True)
    ]
    scores = reader(entity, document)
    assert scores.tolist() == pytest.approx(expected)
    scores.sum().backward()
    assert all(weights.grad.isfinite().all() for weights in reader.parameters())


@pytest.mark.parametrize("answer", [0, 2, -1])
def test_the_loss_is_equation_12_over_equation_11(answer):
    logits = [0.3, -1.2, 2.0, 0.5]
    s = [math.exp(logit) / sum(map(math.exp, logits)) for logit in logits]
    y = [t == answer % 4 for t in range(4)]
    terms = [
        y_t * math.log(s_t) + (1 - y_t) * math.log(1 - s_t) for y_t, s_t in zip(y, s, strict=True)
    ]
    assert reading_loss(torch.tensor(logits), answer).item() == pytest.approx(-sum(terms))


def test_a_sure_wrong_answer_has_a_finite_gradient_towards_the_right_one():
    logits = torch.tensor([80.0, 0.0, -1e4], requires_grad=True)
    reading_loss(logits, 1).backward()
    assert logits.grad.tolist() == pytest.approx([1, -1, 0])
