"""What a batch of examples says about each word and mention of its predicted docs."""

from collections.abc import Container, Sequence

import numpy as np
from spacy.attrs import ENT_IOB, IDX, ORTH, SPACY
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_bertentity import gold
from spacy_bertentity.arrays import Array, Table
from spacy_bertentity.kb import NIL, NO_ROW, KnowledgeBase
from spacy_bertentity.linker.longer_names import Name
from spacy_bertentity.search.passage import PageLinks, TokenPassages


class Supervision:
    """The examples' `passages`, with tables of the labelled spans of their words.

    Each of the `mentions` has an `entity`, which is `NO_ROW` if the linker lacks it, unless no id
    `is_stated`. They are in order of length within a passage, so that an outer one sets its words'
    labels last. One that `is_concept` teaches how to link, but not what to detect. Each `weak` one
    has a `label`, and `is_whole_name` or not.

    Args:
        examples: The training examples.
        kb: The KB in which their ids are looked up.
        unsure_weight: The weight as "no mention" of a wiki page's unannotated words.
        lang: The language, for docs whose vocab has none.
    """

    def __init__(
        self, examples: Sequence[Example], kb: KnowledgeBase, unsure_weight: float, lang: str = ""
    ):
        references = [example.reference for example in examples]
        if not all(_have_same_text(x.reference, x.predicted) for x in examples):
            raise ValueError("An example's predicted and reference docs must have the same text.")
        self.passages = passages = TokenPassages(
            [example.predicted for example in examples], kb, lang
        )
        spans = [_gold_spans(reference, kb) for reference in references]
        self.names = self._read_pages(references, spans)
        self.mentions = self._mentions(spans)
        self.weak = self._weak([[*x.spans.get(gold.WEAK, ())] for x in references])
        # How sure it is that a word in none of those is plain.
        parts = np.split(passages.start, passages.edges[1:-1])
        weights = map(_outside_weight, parts, references, [unsure_weight] * len(parts))
        self.outside_weight = np.concatenate([*weights], dtype=np.float32)

    def _read_pages(self, references: Sequence[Doc], spans: Sequence[list[Span]]) -> list[Name]:
        """Tell the passages of their pages, and give those pages' names."""
        passages, kb, data = self.passages, self.passages.kb, [x.user_data for x in references]
        lists = [
            page.get(gold.PAGE_NAMES) or [(span.text, span.kb_id_, False) for span in in_doc]
            for page, in_doc in zip(data, spans, strict=True)
        ]
        numbers = np.arange(len(lists)).repeat([*map(len, lists)])
        texts, ids, is_counted = ([name[n] for x in lists for name in x] for n in range(3))
        rows = np.array(kb.entities.rows(ids), np.int64)
        counted = np.flatnonzero(is_counted)
        links = PageLinks(numbers[counted], [texts[at] for at in counted.tolist()], rows[counted])
        is_of_wiki = np.array([gold.COUNTED_PAGE in page for page in data])[links.passage]
        links.is_absent = is_of_wiki & _is_absent(links, kb)
        passages.page_links = links
        passages.pages = np.array(kb.entities.rows([x.get(gold.COUNTED_PAGE, "") for x in data]))
        passages.page_texts = [page.get(gold.PAGE_TEXT, "") for page in data]
        rows[links.are_absent(numbers, rows)] = NO_ROW
        names = zip(numbers.tolist(), texts, rows.tolist(), strict=True)
        return [name for name in names if not name[1].islower()]

    def _mentions(self, spans: Sequence[list[Span]]) -> Table:
        passages, (table, flat) = self.passages, self._runs(spans)
        ids = [span.kb_id_ for span in flat]
        table.entity = np.array(passages.kb.entities.rows(ids), np.int64)
        table.entity[passages.page_links.are_absent(table.passage, table.entity)] = NO_ROW
        table.is_stated = np.array([*map(bool, ids)], bool)
        table.is_concept = np.array([span.label_ == gold.CONCEPT for span in flat], bool)
        visible = np.flatnonzero(table.end > table.start)
        kept = table[visible]
        is_exact = (passages.start[kept.start] == kept.start_char) & (
            passages.end[kept.end - 1] == kept.end_char
        )
        self.n_widened = len(flat) - int(is_exact.sum())
        return table[visible[np.lexsort((kept.end - kept.start, kept.passage))]]

    def _weak(self, spans: Sequence[list[Span]]) -> Table:
        """Label unlinked alias matches with p(e | m), as in Section 3.2 of Broscheit (2019)."""
        (table, flat), texts = self._runs(spans), self.passages.texts
        columns = (x.tolist() for x in (table.passage, table.start_char, table.end_char))
        written = [texts[number][start:end] for number, start, end in zip(*columns, strict=True)]
        table.label = self.passages.kb.weak_labels(written)
        table.is_whole_name = np.array([span.label_ != gold.PART_OF_NAME for span in flat], bool)
        return table

    def _runs(self, spans: Sequence[list[Span]]) -> tuple[Table, list[Span]]:
        flat = [span for in_doc in spans for span in in_doc]
        numbers = np.arange(len(spans)).repeat([*map(len, spans)])
        chars = np.array([(x.start_char, x.end_char) for x in flat], np.int64).reshape(-1, 2).T
        start, end = self.passages.cover(numbers, *chars)
        table = Table(passage=numbers, start=start, end=end)
        table.start_char, table.end_char = chars
        return table, flat


def _gold_spans(reference: Doc, kb: KnowledgeBase) -> list[Span]:
    spans = [*gold.gold_mentions(reference), *reference.spans.get(gold.IMPLIED, ())]
    return spans if kb.concepts else [span for span in spans if span.label_ != gold.CONCEPT]


def _have_same_text(first: Doc, second: Doc) -> bool:
    """Equal tokens, as a fragment's are, show it sooner than the texts do."""
    tokens, others = (doc.to_array([ORTH, SPACY]) for doc in (first, second))
    return np.array_equal(tokens, others) or first.text == second.text


def _is_absent(links: PageLinks, kb: KnowledgeBase) -> Array:
    """Whether each link's entity has no page, and no link but this page's. With a long tail those
    are the only mentions from which to learn NIL."""
    is_absent = (links.entity >= 0) & (links.entity < kb.tail.stop)
    due = np.flatnonzero(is_absent)
    from_page = links.to_entities(links.passage[due], links.entity[due])
    is_absent[due] = from_page >= kb.entities.links[links.entity[due]]
    descriptions = kb.entities.values("description", links.entity[is_absent])
    is_absent[is_absent] = [not text for text in descriptions]
    return is_absent


def _outside_weight(word_starts: Array, reference: Doc, unsure_weight: float) -> Array:
    """Words without annotation teach nothing, except on wiki pages, where most are plain."""
    starts, iob = reference.to_array([IDX, ENT_IOB]).astype(np.int64).reshape(-1, 2).T
    is_annotated = iob[starts.searchsorted(word_starts, "right") - 1] > 0
    return np.where(is_annotated, 1.0, unsure_weight if gold.WEAK in reference.spans else 0.0)


def mark_detections(reference: Doc, detected: Sequence[Span], taught: Container[str]) -> None:
    """Mark in a reference what a linker `detected` there, apart from the `taught` entities.

    Whoever annotates those leaves other names unmarked, which would teach that they are none.
    """
    marked = {token.i for span in gold.gold_mentions(reference) for token in span}
    unread = {token.i for token in reference if not token.ent_iob}
    known, unsure = [], set()
    for found in detected:
        edges = found.start_char, found.end_char
        span = reference.char_span(*edges, found.label_, found.kb_id_, alignment_mode="expand")
        if span is None:
            continue
        tokens = set(range(span.start, span.end))
        if found.kb_id_ in taught:
            unsure |= tokens & unread
        elif found.kb_id_ == NIL:  # a name, as far as it knows, though of nothing that it knows
            unsure |= tokens
        elif marked.isdisjoint(tokens):
            known.append(span)
    missing, outside = (
        [reference[i : i + 1] for i in tokens - marked] for tokens in (unsure, unread - unsure)
    )
    reference.set_ents([], missing=missing, outside=outside, default="unmodified")
    reference.spans[gold.IMPLIED] = [*reference.spans.get(gold.IMPLIED, ()), *known]
