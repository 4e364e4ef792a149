"""What a head is made of, and how it learns."""

from dataclasses import dataclass

from spacy_bertentity.arrays import Array


@dataclass(frozen=True)
class HeadSettings:
    """A head's architecture and training settings, which `build_linker` describes.

    With the first five off this is the paper's head, and with them on the gated one.
    """

    gate: bool  # a mention gate takes Nil's place, and only mentions meet the table
    name_rows: bool  # rows start from the encoder's vectors for the names
    priors: bool  # alias counts, frequency and the document's longer names add to the logits
    reject: bool  # mentions of entities without a row train towards all zeros
    cosine: bool  # logits are scaled cosines, not dot products
    offset: float  # added to every entity's logit
    label_budget: int
    negatives_per_token: int
    table_rate: float
    head_rate: float
    unsure_weight: float
    popularity: float  # what an entity's log count adds to its logit, at inference only
    context: bool = False  # the text around a mention is compared with its candidates
    overshadowed_weight: float = 1.0  # in the loss, of a mention that p(e|m) gets wrong


@dataclass(frozen=True)
class TableLayout:
    """Which of a KB's entities the head scores.

    An entity in the long tail is reached by its titles and anchors, and is scored from its features
    alone. No encoder reads it, so the tail's size costs no training time, but a misspelt name does
    not find it. Fine-tuning gives it new anchors, and no row.
    """

    n_entities: int  # the first ones; any later were added, and are matched by name
    tail: range = range(0)  # those among them that have no row
    least_links: int = 0  # with a tail: that earned an entity its row

    def is_rowless(self, entity: Array, links: Array, page_links: Array) -> Array:
        """Return whether each entity is scored without a row.

        `links` are an entity's on other pages, and `page_links` on the training page at hand. A row
        that only this page earned is hidden, as on a new page it would be gone.
        """
        is_hidden = (page_links > 0) & (entity < self.tail.start) & (links < self.least_links)
        return is_hidden | self.are_in_tail(entity)

    def are_in_tail(self, entity: Array) -> Array:
        """Return whether each entity is in the long tail."""
        return (entity >= self.tail.start) & (entity < self.tail.stop)
