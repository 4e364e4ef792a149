"""The three readers of Tang et al. (2021), over the encoder's vectors for paragraphs."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Paragraphs(NamedTuple):
    """For each candidate, a vector a paragraph, padded with absent ones."""

    vectors: Tensor
    present: Tensor


class CrossEncoder(nn.Module):
    """The baseline reader, which scores the context against a description's first paragraph."""

    def __init__(self, width: int, heads: int, inputs: int = 1) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs * width, width)
        self.output = nn.Linear(width, 1)

    def forward(self, entity: Paragraphs, document: Paragraphs) -> Tensor:
        """Return each candidate's score, by a feed-forward network over its representation.

        This is Equation 10 of Tang et al. (2021), and for Bi-MPR Equation 18 of Tang et al. (2021).
        """
        return self.output(nn.functional.gelu(self.hidden(self.represent(entity, document))))[:, 0]

    def represent(self, entity: Paragraphs, document: Paragraphs) -> Tensor:
        """Return the [CLS] vector of the input in Equation 1 of Tang et al. (2021)."""
        return entity.vectors[:, 0]


class UniMPR(CrossEncoder):
    """The reader that matches the context with several paragraphs of a description."""

    def __init__(self, width: int, heads: int, inputs: int = 1) -> None:
        super().__init__(width, heads, inputs)
        self.among_entity = Attention(width, heads)
        self.importance = nn.Linear(width, 1)

    def represent(self, entity: Paragraphs, document: Paragraphs) -> Tensor:
        """Return each candidate's mention-aware entity representation, U.

        The paragraphs first attend to each other, as in Equation 4 of Tang et al. (2021). Their
        importance is Equation 7 of Tang et al. (2021), their weights are
        Equation 8 of Tang et al. (2021), and U is their weighted sum,
        Equation 9 of Tang et al. (2021).
        """
        values = self.among_entity(entity.vectors, entity)
        importance = torch.tanh(self.importance(values))
        weights = importance.masked_fill(~entity.present[..., None], -torch.inf).softmax(1)
        return (weights * values).sum(1)


class BiMPR(UniMPR):
    """The reader in which Uni-MPR's vector also queries the rest of the mention's document."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads, inputs=2)
        self.among_document = Attention(width, heads)
        self.backward_match = Attention(width, heads)

    def represent(self, entity: Paragraphs, document: Paragraphs) -> Tensor:
        """Return each candidate's U, concatenated with its backward match in the document.

        `among_document` is Equation 14 of Tang et al. (2021) and Equation 15 of Tang et al. (2021).
        `backward_match` is Equation 16 of Tang et al. (2021) and Equation 17 of Tang et al. (2021).
        """
        forward = super().represent(entity, document)
        updated = document._replace(vectors=self.among_document(document.vectors, document))
        return torch.cat([forward, self.backward_match(forward[:, None], updated)[:, 0]], 1)


class Attention(nn.MultiheadAttention):
    """Multi-head attention over paragraphs.

    Each head is Equation 4 of Tang et al. (2021), with the scaled dot product of
    Equation 5 of Tang et al. (2021). Equation 6 of Tang et al. (2021) joins the heads.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads, bias=False, batch_first=True)
        with torch.no_grad():  # so that the pretrained vectors pass through at first
            nn.init.eye_(self.in_proj_weight[2 * width :])
            nn.init.eye_(self.out_proj.weight)

    def forward(self, queries: Tensor, paragraphs: Paragraphs) -> Tensor:  # type: ignore[override]
        """Attend to the paragraphs that are present. Where none is, the result is zero."""
        vectors, present = paragraphs
        has_any = present.any(1, keepdim=True)
        hidden = ~present & has_any
        attended, _ = super().forward(queries, vectors, vectors, key_padding_mask=hidden)
        return attended * has_any[..., None]


READERS: dict[str, type[CrossEncoder]] = {"baseline": CrossEncoder, "uni": UniMPR, "bi": BiMPR}
