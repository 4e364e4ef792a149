"""What a reranker reads, and how it learns."""

from dataclasses import dataclass
from typing import NamedTuple

from spacy_bertentity.encoding.sequences import Batching


class Lengths(NamedTuple):
    """How much is read, in word pieces and paragraphs, under the names of Tang et al. (2021)."""

    m: int  # a paragraph of a description
    n: int  # the mention's context, and each other paragraph of its document
    l_p: int  # paragraphs of a description
    l_q: int  # other paragraphs of the mention's document


@dataclass(frozen=True)
class ReaderSettings:
    """A reranker's architecture and training settings, which `build_reranker` describes."""

    reader: str
    lengths: Lengths
    batching: Batching
    add_first_stage: bool  # the reader corrects the first stage's score, and does not replace it
    use_relevance: bool  # the encoder's ranking head is a part of the reader's score
    nil_rate: float  # the share of training mentions whose entity is withheld; 0: there is no NIL
    read_rate: float  # the share that the reader learns from; the first stage learns from all
    n_train: int  # candidates read for a training mention
    head_rate: float
    first_stage_rate: float

    @property
    def has_further_paragraphs(self) -> bool:
        """Whether the reader reads more than a description's first paragraph and the context."""
        return self.lengths.l_p > 1 or self.lengths.l_q > 0
