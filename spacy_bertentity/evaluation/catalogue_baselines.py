"""What a user with a catalogue would otherwise do: match its names, or take the nearest."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import pyarrow.compute as pc
from spacy.tokens import Doc
from spacy.training import Example

from spacy_bertentity.doc_annotations import write_mentions
from spacy_bertentity.evaluation.scorer import Answers, gold_spans
from spacy_bertentity.gold import ENTITY
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.aliases import MAX_ALIAS_TOKENS
from spacy_bertentity.kb.keys import exact_form
from spacy_bertentity.mentions import Candidates, Mention, Thresholds
from spacy_bertentity.search.name_search import LONGEST_QUERY, NameSearch

_ANY_SCORE = Thresholds(0.0, 0.0)


def is_catalogue(kb: KnowledgeBase) -> bool:
    """Whether a user has listed most of its entities, which then have no link counts to go by."""
    return 2 * len(kb.aliases.declared) >= len(kb.entities) - len(kb.entities.removed)


def match_folded_names(examples: Sequence[Example], kb: KnowledgeBase, detects: bool) -> Answers:
    """The longest listed names, in any case. Of namesakes, the commonest is taken."""
    names, found, given = _folded_names(kb), [], []
    for example in examples:
        doc = Doc(example.predicted.vocab).from_bytes(example.predicted.to_bytes(exclude=_LINKED))
        doc.ents = []
        write_mentions(doc, [*_longest_names(doc, names)] if detects else [], _ANY_SCORE)
        found.append(Example(doc, example.reference))
        spans = gold_spans(example.reference)
        given.append(
            [Mention(s.start, s.end, "", True, names.get(_folded(s.text), [])) for s in spans]
        )
    return Answers(found, given, _ANY_SCORE, detects)


def look_up_nearest(examples: Sequence[Example], kb: KnowledgeBase) -> Answers:
    """For each given mention, the entity with the nearest name by letter trigrams."""
    search = NameSearch(kb)

    def nearest(text: str) -> Candidates:
        found = search.search(text[:LONGEST_QUERY], 1)
        return [(kb.entities.text("id", row), score) for row, score in found]

    given = [
        [Mention(s.start, s.end, "", True, nearest(s.text)) for s in gold_spans(example.reference)]
        for example in examples
    ]
    return Answers(examples, given, _ANY_SCORE, detects=False)


_LINKED = ("spans", "user_data")


def _folded(text: str) -> str:
    return exact_form(text).casefold()


def _folded_names(kb: KnowledgeBase) -> dict[str, Candidates]:
    table = kb.aliases.table.filter(pc.field("is_name") > 0)
    listed = zip(table["entity"].to_pylist(), table["alias"].to_pylist(), strict=True)
    ids, counts = kb.entities.table["id"].to_pylist(), kb.entities.counts.tolist()
    commonest_last = sorted(listed, key=lambda own: (counts[own[0]], -own[0]))
    return {_folded(name): [(ids[row], 1.0)] for row, name in commonest_last}


def _longest_names(doc: Doc, names: dict[str, Candidates]) -> Iterator[Mention]:
    words, reached = [_folded(token.text) for token in doc], 0
    for start in range(len(words)):
        runs = enumerate(accumulate(words[start : start + MAX_ALIAS_TOKENS]), start + 1)
        ends = [(end, run) for end, run in runs if words[end - 1] and run in names]
        if ends and words[start] and start >= reached:
            reached, run = ends[-1]
            yield Mention(start, reached, ENTITY, False, names[run])
