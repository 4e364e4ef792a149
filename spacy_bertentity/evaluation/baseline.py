"""Baselines that only look names up: among a wiki's aliases and titles, or in a catalogue."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import pyarrow.compute as pc
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_bertentity.doc_annotations import read_mentions, write_mentions
from spacy_bertentity.evaluation.scorer import Answers, gold_spans, score_links
from spacy_bertentity.evaluation.thresholds import best_threshold
from spacy_bertentity.gold import ENTITY
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.aliases import DECLARED, MAX_ALIAS_TOKENS
from spacy_bertentity.kb.keys import exact_form, loose_keys
from spacy_bertentity.mentions import Candidates, Mention, Thresholds
from spacy_bertentity.search.name_search import LONGEST_QUERY, NameSearch

_ANY_SCORE = Thresholds(0.0, 0.0)
_LINKED = ("spans", "user_data")


def score_dictionary(examples: Sequence[Example], kb: KnowledgeBase) -> dict[str, Any]:
    """Link the examples' longest aliases in `kb` to their top entities, and return the scores.

    It returns the `link_*` scores, and overwrites the predicted docs' entities. The `threshold` is
    the best for these very examples, which flatters the baseline: one chosen on a wiki's incomplete
    labels would wrong it.
    """
    for example in examples:
        write_mentions(example.predicted, _match(example.predicted, kb), Thresholds())
    thresholds = Thresholds(best_threshold(examples, kb.entities), given=0)
    for example in examples:
        write_mentions(example.predicted, read_mentions(example.predicted), thresholds)
    given = look_up_aliases(examples, kb)
    scores = score_links(examples, vocabulary=kb.entities, given=given, thresholds=thresholds)
    return scores | {"threshold": thresholds.detected}


def look_up_aliases(examples: Sequence[Example], kb: KnowledgeBase) -> list[list[Mention]]:
    """Link each example's gold mentions to the entities that their texts link to most in `kb`."""
    return [[_look_up(span, kb) for span in gold_spans(eg.reference)] for eg in examples]


def look_up_titles(spans: Sequence[Span], kb: KnowledgeBase) -> list[Mention]:
    """Link each span to the entity of `kb` that has its text as a title, or the most linked such.

    Failing that, the title may differ by a bracketed suffix, letter case or punctuation.
    """
    mentions = []
    for span in spans:
        exact, (loose,) = kb.aliases.lookup(span.text), kb.aliases.loose(loose_keys([span.text]))
        entities = [kb.entities[row] for row in sorted(exact.named or loose.named)]
        entities.sort(key=lambda entity: (entity.name != span.text, -entity.links))
        best = [(entity.id, 1.0) for entity in entities[:1]]
        mentions.append(Mention(span.start, span.end, span.label_, True, best))
    return mentions


def _match(doc: Doc, kb: KnowledgeBase) -> list[Mention]:
    """Each match is scored by its link probability times p(e|m). Common nouns are passed over."""
    tokens = [token for token in doc if exact_form(token.text)]
    matches = kb.aliases.matches([token.text for token in tokens])
    mentions = []
    for index in matches.longest((matches.links > 0) | (matches.is_name == DECLARED)):
        span = doc[tokens[matches.starts[index]].i : tokens[matches.ends[index] - 1].i + 1]
        ranked = [*kb.weak_label(span.text).items()] or kb.aliases.lookup(span.text).ranked()
        if named := [pair for pair in ranked if not kb.is_concept(pair[0])]:
            mentions.append(Mention(span.start, span.end, ENTITY, False, _best(named, kb)))
    return mentions


def _look_up(span: Span, kb: KnowledgeBase) -> Mention:
    ranked = kb.aliases.lookup(span.text).ranked()
    ranked = ranked or kb.aliases.loose(loose_keys([span.text]))[0].ranked()
    return Mention(span.start, span.end, span.label_, True, _best(ranked, kb))


def _best(ranked: list[tuple[int, float]], kb: KnowledgeBase) -> list[tuple[str, float]]:
    return [(kb.entities[entity].id, score) for entity, score in ranked[:1]]


def is_catalogue(kb: KnowledgeBase) -> bool:
    """Whether a user has listed most of a KB's entities, which then have no link counts."""
    return 2 * len(kb.aliases.declared) >= len(kb.entities) - len(kb.entities.removed)


def match_folded_names(examples: Sequence[Example], kb: KnowledgeBase, detects: bool) -> Answers:
    """Link the KB's names in the examples, in any letter case, each to its commonest entity.

    With `detects`, the longest names in the plain texts are linked as well as the given mentions.
    """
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
    """Link the examples' gold mentions to the KB's nearest names, by letter trigrams."""
    search = NameSearch(kb)

    def nearest(text: str) -> Candidates:
        found = search.search(text[:LONGEST_QUERY], 1)
        return [(kb.entities.text("id", row), score) for row, score in found]

    given = [
        [Mention(s.start, s.end, "", True, nearest(s.text)) for s in gold_spans(example.reference)]
        for example in examples
    ]
    return Answers(examples, given, _ANY_SCORE, detects=False)


def _folded(text: str) -> str:
    return exact_form(text).casefold()


def _folded_names(kb: KnowledgeBase) -> dict[str, Candidates]:
    table = kb.aliases.table.filter(pc.field("is_name") > 0)
    listed = zip(table["entity"].to_pylist(), table["alias"].to_pylist(), strict=True)
    ids, counts = kb.entities.table["id"].to_pylist(), kb.entities.counts.tolist()
    commonest_last = sorted(listed, key=lambda pair: (counts[pair[0]], -pair[0]))
    return {_folded(name): [(ids[row], 1.0)] for row, name in commonest_last}


def _longest_names(doc: Doc, names: dict[str, Candidates]) -> Iterator[Mention]:
    words, reached = [_folded(token.text) for token in doc], 0
    for start in range(len(words)):
        runs = enumerate(accumulate(words[start : start + MAX_ALIAS_TOKENS]), start + 1)
        ends = [(end, run) for end, run in runs if words[end - 1] and run in names]
        if ends and words[start] and start >= reached:
            reached, run = ends[-1]
            yield Mention(start, reached, ENTITY, False, names[run])
