"""The reranker's corpus reader: one example a mention, on its whole page."""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from random import Random

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab

from spacy_bertentity import gold
from spacy_bertentity.corpora.shards import list_shards, read_shard
from spacy_bertentity.errors import InputError


class MentionReader:
    """Streams a corpus's mentions for the reranker, as `spacy_bertentity.Mentions.v1`.

    An example is one mention on its whole page. The order depends on the seed and the epoch alone.

    Args:
        path: The folder of one split, of a wiki's corpus or Zeshel's.
        train: Whether to draw a new order each epoch, to take implied mentions too, and to leave a
            page's own links out of the KB's counts.
        limit: The most mentions in an epoch, or 0 for no bound.
        per_page: The distinct mentions that are drawn from a page each epoch, or 0 for all.
        listed: Whether the corpus's candidate lists, where it has them, replace the search.
        shards_at_once: The shards that are held in memory and shuffled together.
        seed: Fixes the order and the draws.
    """

    def __init__(
        self,
        path: str,
        train: bool = False,
        limit: int = 0,
        per_page: int = 4,
        listed: bool = True,
        shards_at_once: int = 4,
        seed: int = 0,
    ) -> None:
        self.path, self.train, self.limit, self.per_page = Path(path), train, limit, per_page
        self.listed, self.shards_at_once, self.seed = listed, shards_at_once, seed
        self._epochs = count()

    def __call__(self, nlp: Language) -> Iterator[Example]:
        """Return examples in `nlp`'s vocab: the next epoch's in training, and else the first's."""
        return self.read_epoch(nlp, next(self._epochs) if self.train else 0)

    def read_epoch(self, nlp: Language, epoch: int) -> Iterator[Example]:
        """Yield the examples of the epoch with this number, in `nlp`'s vocab.

        Raises:
            InputError: If the shards cannot be read, or training would get no link.
        """
        example = None
        for span in islice(self._spans(Random(f"{self.seed}:{epoch}")), self.limit or None):
            example = mention_example(span, nlp.vocab, listed=self.listed, is_counted=self.train)
            yield example
        if self.train and example is None:  # spaCy would ask for the next epoch for ever
            raise InputError(f"{self.path} has no link to train on.")

    def _spans(self, random: Random) -> Iterator[Span]:
        shards = list_shards(self.path)
        random.shuffle(shards)
        for group in minibatch(shards, self.shards_at_once):
            scratch = Vocab()
            docs = (doc for shard in group for doc in read_shard(shard, scratch))
            spans = [span for doc in docs for span in self._choose(doc, random)]
            random.shuffle(spans)
            yield from spans

    def _choose(self, doc: Doc, random: Random) -> Sequence[Span]:
        """A page repeats its names, and each teaches little the second time."""
        spans = [*gold.gold_mentions(doc), *(doc.spans.get(gold.IMPLIED, ()) if self.train else ())]
        random.shuffle(spans)
        distinct = {(span.text, span.kb_id): span for span in spans if span.kb_id}
        return random.sample(
            list(distinct.values()), min(len(distinct), self.per_page or len(spans))
        )


def mention_example(
    span: Span, vocab: Vocab, *, listed: bool = True, is_counted: bool = False
) -> Example:
    """Return an example of a span's whole page, in which only that span is annotated.

    Args:
        span: The gold mention.
        vocab: The vocab of the example's docs.
        listed: Whether to keep the page's candidate lists.
        is_counted: Whether the page's links are in the KB's counts, so training can subtract them.
    """
    page = span.doc
    words, spaces = [token.text for token in page], [bool(token.whitespace_) for token in page]
    reference = Doc(vocab, words=words, spaces=spaces)
    mention = Span(reference, span.start, span.end, span.label_, kb_id=span.kb_id_)
    reference.set_ents([mention], default="missing")
    reference.user_data = gold.page_data(page, listed=listed)
    if is_counted and gold.PAGE_ID in page.user_data:
        names = [gold.PageName(ent.text, ent.kb_id_, counted=True) for ent in page.ents]
        reference.user_data[gold.PAGE_NAMES] = names
    return Example(Doc(vocab, words=words, spaces=spaces), reference)
