"""The three readers of Tang et al. (2021), over the encoder's vectors for paragraphs."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Paragraphs(NamedTuple):
    """For each candidate, a vector a paragraph, padded with absent ones."""

    vectors: Tensor
    present: Tensor


class CrossEncoder(nn.Module):
    """The baseline reader, which scores the context against a description's first paragraph.

    It scores `inputs` concatenated vectors of `width`. Only subclasses use the attention `heads`.
    """

    def __init__(self, width: int, heads: int, inputs: int = 1) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs * width, width)
        self.output = nn.Linear(width, 1)

    def forward(self, entity: Paragraphs, document: Paragraphs) -> Tensor:
        """Return each candidate's score, by a feed-forward network over its representation.

        `entity` has the vectors of its description's paragraphs, and `document` those of the
        mention's document. This is Equations 10 and 18 of Tang et al. (2021).
        """
        return self.output(nn.functional.gelu(self.hidden(self.represent(entity, document))))[:, 0]

    def represent(self, entity: Paragraphs, document: Paragraphs) -> Tensor:
        """Return each candidate's [CLS] vector of the context with its first paragraph.

        `entity` has such a vector for each paragraph of its description, and `document` is not
        used. The input is Equation 1 of Tang et al. (2021).
        """
        return entity.vectors[:, 0]


class UniMPR(CrossEncoder):
    """The reader that matches the context with several paragraphs of a description.

    It has `heads` attention heads over vectors of `width`, and scores `inputs` concatenated ones.
    """

    def __init__(self, width: int, heads: int, inputs: int = 1) -> None:
        super().__init__(width, heads, inputs)
        self.among_entity = Attention(width, heads)
        self.importance = nn.Linear(width, 1)

    def represent(self, entity: Paragraphs, document: Paragraphs) -> Tensor:
        """Return a vector for each candidate: a weighted sum of its paragraphs' in `entity`.

        The paragraphs first attend to each other, and `document` is not used. This is the
        mention-aware entity representation U, by Equations 4 and 7 to 9 of Tang et al. (2021).
        """
        values = self.among_entity(entity.vectors, entity)
        importance = torch.tanh(self.importance(values))
        weights = importance.masked_fill(~entity.present[..., None], -torch.inf).softmax(1)
        return (weights * values).sum(1)


class BiMPR(UniMPR):
    """The reader in which Uni-MPR's vector also queries the rest of the mention's document.

    It has `heads` attention heads over vectors of `width`.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads, inputs=2)
        self.among_document = Attention(width, heads)
        self.backward_match = Attention(width, heads)

    def represent(self, entity: Paragraphs, document: Paragraphs) -> Tensor:
        """Return for each candidate its description's vector, joined with its document match.

        The first pools the paragraphs in `entity`. It then attends to those of the mention's
        `document`, as in Equations 14 to 17 of Tang et al. (2021).
        """
        forward = super().represent(entity, document)
        updated = document._replace(vectors=self.among_document(document.vectors, document))
        return torch.cat([forward, self.backward_match(forward[:, None], updated)[:, 0]], 1)


class Attention(nn.MultiheadAttention):
    """Multi-head attention over paragraphs, with `heads` heads over vectors of `width`.

    It is Equations 4 to 6 of Tang et al. (2021).
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads, bias=False, batch_first=True)
        with torch.no_grad():  # so that the pretrained vectors pass through at first
            nn.init.eye_(self.in_proj_weight[2 * width :])
            nn.init.eye_(self.out_proj.weight)

    def forward(self, queries: Tensor, paragraphs: Paragraphs) -> Tensor:  # type: ignore[override]
        """Return what each of `queries` draws from the present `paragraphs`, or zeros if none."""
        vectors, present = paragraphs
        has_any = present.any(1, keepdim=True)
        hidden = ~present & has_any
        attended, _ = super().forward(queries, vectors, vectors, key_padding_mask=hidden)
        return attended * has_any[..., None]


READERS: dict[str, type[CrossEncoder]] = {"baseline": CrossEncoder, "uni": UniMPR, "bi": BiMPR}
