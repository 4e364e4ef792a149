"""The texts that annotators have labelled NIL, which bound the scores of their candidates."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from spacy.tokens import Doc

from spacy_bertentity.kb import NIL, KnowledgeBase
from spacy_bertentity.kb.changes import Entry
from spacy_bertentity.kb.keys import exact_form, loose_form, trimmed
from spacy_bertentity.mentions import Mention, best_first


@dataclass(frozen=True)
class Rejections:
    """How often annotators labelled each text NIL."""

    counts: Mapping[str, int] = field(default_factory=dict)  # by exact form, so case counts

    def with_links(self, links: Iterable[tuple[str, str]]) -> "Rejections":
        """Return a copy that also counts the NIL labels among the `links`, each a (text, id).

        A label on "Apple Inc." also holds for "Apple", but not the other way round.
        """
        texts = (text for text, kb_id in links if kb_id == NIL)
        new = Counter(
            key for text in texts for key in {exact_form(text), exact_form(trimmed(text))}
        )
        return Rejections(dict(new + Counter(self.counts)))

    def without_new_names(self, entries: Sequence[Entry], kb: KnowledgeBase | None) -> "Rejections":
        """Return a copy without the texts that the entries add to the KB as names.

        Such a text may have been NIL only because the KB lacked it.
        """
        forms = {loose_form(key) for key in self.counts}
        new = {
            loose_form(name)
            for entry in (entries if forms else ())
            for name in entry.names
            if loose_form(name) in forms and not (kb and _is_named(kb, entry.entity.id, name))
        }
        return Rejections({key: n for key, n in self.counts.items() if loose_form(key) not in new})

    def applied(self, doc: Doc, mention: Mention, kb: KnowledgeBase) -> Mention:
        """Return a doc's mention with its scores capped, if its text was labelled NIL.

        A candidate's cap is links / (links + NIL labels), by the counts in `kb`, so one that the
        text was never linked to is dropped.
        """
        if not self.counts:
            return mention
        span = doc[mention.start : mention.end]
        start, end = mention.characters or (span.start_char, span.end_char)
        text = span.text[start - span.start_char : end - span.start_char]
        if not (n_nil := self.counts.get(exact_form(text))):
            return mention
        links = kb.aliases.lookup(text).links | kb.aliases.lookup(trimmed(text)).links
        rows = kb.entities.rows([kb_id for kb_id, _ in mention.candidates])
        bounded = [
            (kb_id, min(score, links[row] / (links[row] + n_nil)))
            for (kb_id, score), row in zip(mention.candidates, rows, strict=True)
            if row >= 0 and links[row]
        ]
        return replace(mention, candidates=best_first(bounded), name="", url="")


def _is_named(kb: KnowledgeBase, kb_id: str, name: str) -> bool:
    return kb.entities.rows([kb_id])[0] in kb.aliases.lookup(name).named
