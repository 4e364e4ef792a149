"""Baselines that only look names up: in the dictionary of aliases, or among the titles."""

from collections.abc import Sequence
from typing import Any

from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_bertentity.doc_annotations import read_mentions, write_mentions
from spacy_bertentity.evaluation.scorer import gold_spans, score_links
from spacy_bertentity.evaluation.thresholds import best_threshold
from spacy_bertentity.gold import ENTITY
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.aliases import DECLARED
from spacy_bertentity.kb.keys import exact_form, loose_keys
from spacy_bertentity.mentions import Mention, Thresholds


def score_dictionary(examples: Sequence[Example], kb: KnowledgeBase) -> dict[str, Any]:
    """Overwrites the predicted docs' entities. The threshold is the best for these very examples,
    which flatters the baseline: one chosen on a wiki's incomplete labels would wrong it."""
    for example in examples:
        write_mentions(example.predicted, _match(example.predicted, kb), Thresholds())
    thresholds = Thresholds(best_threshold(examples, kb.entities), given=0)
    for example in examples:
        write_mentions(example.predicted, read_mentions(example.predicted), thresholds)
    given = look_up_aliases(examples, kb)
    scores = score_links(examples, vocabulary=kb.entities, given=given, thresholds=thresholds)
    return scores | {"threshold": thresholds.detected}


def look_up_aliases(examples: Sequence[Example], kb: KnowledgeBase) -> list[list[Mention]]:
    return [[_look_up(span, kb) for span in gold_spans(eg.reference)] for eg in examples]


def look_up_titles(spans: Sequence[Span], kb: KnowledgeBase) -> list[Mention]:
    """The entity with the span's text as its title; failing that, with a title that is so but for
    a bracketed suffix, case or punctuation. Of several, the most linked."""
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
        if named := [own for own in ranked if not kb.is_concept(own[0])]:
            mentions.append(Mention(span.start, span.end, ENTITY, False, _best(named, kb)))
    return mentions


def _look_up(span: Span, kb: KnowledgeBase) -> Mention:
    ranked = kb.aliases.lookup(span.text).ranked()
    ranked = ranked or kb.aliases.loose(loose_keys([span.text]))[0].ranked()
    return Mention(span.start, span.end, span.label_, True, _best(ranked, kb))


def _best(ranked: list[tuple[int, float]], kb: KnowledgeBase) -> list[tuple[str, float]]:
    return [(kb.entities[entity].id, score) for entity, score in ranked[:1]]
