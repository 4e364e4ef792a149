"""The loss and its gradients against the paper's formula, written out densely."""

import numpy as np
import pytest
import torch
from spacy.tokens import Span

from spacy_bertentity.linker import loss as loss_module
from spacy_bertentity.linker import table as table_module
from spacy_bertentity.linker.batch import MentionBatch
from spacy_bertentity.linker.loss import choose_labels
from spacy_bertentity.linker.supervision import Supervision
from spacy_bertentity.linker.token_features import token_features
from spacy_bertentity.search.passage import TokenPassages
from tests.helpers import LINKER, make_examples, make_nlp


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for module in (loss_module, table_module):
        monkeypatch.setattr(module, "QUERY_BLOCK", 2)
    monkeypatch.setattr(table_module, "ROW_BLOCK", 3)


def prepare(encoder, **settings):
    nlp = make_nlp(encoder, **settings)
    examples = make_examples(nlp)
    nlp.initialize(lambda: examples)
    linker = nlp.get_pipe(LINKER)
    for weights in linker.shim.head.parameters():  # so that no term is zero by luck
        weights.data += 0.1 * torch.randn_like(weights)
    head = linker.shim.head  # and so that no two rows tie
    head.table.rows.data = head.project_rows(head.table.rows + 0.02 * torch.randn(8, 32))
    return linker, examples


def inputs(head, passages, runs):
    start, end = np.array(runs).T
    return MentionBatch(passages, start, end, head.settings, head.layout).inputs(
        np.arange(len(runs))
    )


def cross_entropy(logits, y):
    sigma = logits.double().sigmoid()
    return -(y * sigma.log() + (1 - y) * (1 - sigma).log())


def assert_same_loss(linker, examples, dense_loss):
    head = linker.shim.head
    arrays = linker.model.predict([example.predicted for example in examples])
    vectors = [torch.tensor(array, requires_grad=True) for array in arrays]
    expected = dense_loss(vectors)
    weights = [head.table.rows, *head.parameters()]
    gradients = torch.autograd.grad(expected, vectors + weights)
    loss, d_vectors = linker.get_loss(examples, arrays)
    assert loss == pytest.approx(expected.item(), rel=1e-4)
    assert head.table.rows.grad.is_sparse
    actual = [*d_vectors, *(tensor.grad.to_dense() for tensor in weights)]
    for ours, theirs in zip(actual, gradients, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5)


def token_labels(linker, reference):
    """y, with Nil as the last column."""
    y = torch.zeros(len(reference), len(linker.kb.entities) + 1)
    y[range(len(y)), linker.kb.entities.rows([token.ent_kb_id_ for token in reference])] = 1
    return y


def test_the_papers_head(encoder):
    linker, examples = prepare(encoder, head="paper", offset=0)
    head = linker.shim.head
    # "Jordan" left unlinked is a weak label: half for each of its two entities.
    reference = examples[0].reference
    reference.ents = reference.ents[1:]
    reference[0].ent_kb_id_ = ""
    reference.spans["weak"] = [Span(reference, 0, 1, "ALIAS")]
    labels = [token_labels(linker, example.reference) for example in examples]
    labels[0][0] = 0
    labels[0][0, linker.kb.entities.rows(["Jordan", "Michael_Jordan"])] = 0.5

    def dense_loss(vectors):
        table = torch.cat([head.table.rows, head.nil_row[None]])
        losses = [
            cross_entropy(c @ table.T, y).mean() for c, y in zip(vectors, labels, strict=True)
        ]
        return sum(losses) / len(losses)

    assert_same_loss(linker, examples, dense_loss)


@pytest.mark.parametrize("offset", [0, -2])
def test_the_papers_head_on_mined_labels(encoder, offset):
    settings = {"offset": offset, "label_budget": 4, "negatives_per_token": 3}
    linker, examples = prepare(encoder, head="paper", **settings)
    head, y = linker.shim.head, token_labels(linker, examples[3].reference)

    def dense_loss(vectors):
        logits = vectors[0] @ torch.cat([head.table.rows, head.nil_row[None]]).T
        logits = logits + torch.tensor([offset] * 8 + [0])
        top = logits[:, :-1].topk(3)
        suspicion = torch.zeros_like(logits).scatter(1, top.indices, top.values.sigmoid()).sum(0)
        chosen = (suspicion + 1000 * y.sum(0)).topk(4).indices  # Oslo, Nil and two negatives
        return cross_entropy(logits[:, chosen], y[:, chosen]).mean()

    assert_same_loss(linker, examples[3:4], dense_loss)
    assert len(head.table.rows.grad.coalesce().indices()[0]) == 3


def test_the_gated_head(encoder):
    linker, examples = prepare(encoder, head="gated")
    head, kb = linker.shim.head, linker.kb
    examples[0].reference[0].ent_kb_id_ = "Somebody_else"  # has no row, so trains towards zeros
    references = [example.reference for example in examples]
    ents = [ent for reference in references for ent in reference.ents]
    y = torch.tensor([[ent.kb_id_ == kb.entities[row].id for row in range(8)] for ent in ents])
    iob = [token.ent_iob_ for reference in references for token in reference]
    inside, begins = (torch.tensor([tag in tags for tag in iob]).float() for tags in ("BI", "B"))

    def dense_loss(vectors):
        passages = TokenPassages(references, kb)
        ranges = [[(ent.start, ent.end) for ent in doc.ents] for doc in references]
        means = [c[a:b].mean(0) for c, spans in zip(vectors, ranges, strict=True) for a, b in spans]
        means, rows, frequency = torch.stack(means), head.table.rows, head.frequency
        cosines = torch.cosine_similarity(means[:, None], rows[None], dim=2)
        runs = [passages.edges[n] + words for n, spans in enumerate(ranges) for words in spans]
        _, evidence = inputs(head, passages, runs)
        pairs = evidence.pair_query, evidence.pair_entity
        bias, bonus = head.priors(means, evidence, cosines[pairs].detach(), frequency[pairs[1]])
        scale, offset = torch.tensor([18, -15]) + 4 * head.calibration
        logits = scale * cosines + offset + bias[:, None] + head.priors.frequency_weight * frequency
        logits = logits + torch.zeros_like(logits).index_put(pairs, bonus)
        gate = head.gate(torch.cat(vectors), torch.from_numpy(token_features(passages)))
        gate_loss = cross_entropy(gate[:, 0], inside) + inside * cross_entropy(gate[:, 1], begins)
        return (cross_entropy(logits, y.float()).sum() + gate_loss.sum()) / len(ents)

    assert_same_loss(linker, examples, dense_loss)


def test_the_blocked_search_finds_the_dense_top(encoder):
    linker, examples = prepare(encoder)
    head, docs = linker.shim.head, [examples[1].predicted]
    words, features = inputs(head, TokenPassages(docs, linker.kb), [(0, 1), (2, 4), (5, 6)])
    terms = head.terms(words.means(torch.tensor(linker.model.predict(docs)[0])), features)
    logits, entities = head.top(terms, 4)
    dense = head.logits(terms, torch.arange(8)).topk(4)
    assert entities.tolist() == dense.indices.tolist()
    torch.testing.assert_close(logits, dense.values)


def test_mining_keeps_all_positives_and_the_most_suspected_negatives():
    suspects = torch.tensor([[5, 6, 1], [5, 7, 8]])
    logits = torch.tensor([[-1.0, -0.5, 9.0], [-1.0, -2.0, -3.0]])
    assert choose_labels(torch.tensor([1, 2, 1]), logits, suspects, 4).tolist() == [1, 2, 5, 6]
    assert choose_labels(torch.tensor([1, 2, 1]), logits, suspects, 3).tolist() == [1, 2, 5]
    assert choose_labels(torch.tensor([1, 2, 3]), logits, suspects, 2).tolist() == [1, 2, 3]


def test_a_pages_own_links_are_no_evidence_for_it(encoder):
    linker, examples = prepare(encoder)
    examples[0].reference.user_data["page_names"] = [("Jordan", "Michael_Jordan", True)]
    passage = Supervision(examples[:1], linker.kb, 0).passages
    _, evidence = inputs(linker.shim.head, passage, [(0, 1)])
    assert linker.kb.entities.values("id", evidence.pair_entity.tolist()) == ["Jordan"]
    assert passage.matches.links.tolist() == [1, 1]


def test_unannotated_words_teach_nothing(encoder, head):
    linker, examples = prepare(encoder, head=head)
    examples[0].reference = examples[0].predicted.copy()
    loss, (gradient,) = linker.get_loss(examples[:1], linker.model.predict([examples[0].predicted]))
    assert loss == 0
    assert not gradient.any()
