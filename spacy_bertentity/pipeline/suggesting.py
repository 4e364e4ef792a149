"""Choosing the mentions whose labels would teach a pipeline most."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from spacy_bertentity.corpora.suggestions import Option, Suggestion
from spacy_bertentity.doc_annotations import read_mentions
from spacy_bertentity.kb.keys import loose_form
from spacy_bertentity.mentions import Mention
from spacy_bertentity.pipe import overridden
from spacy_bertentity.pipeline.answering import enabled_pipes
from spacy_bertentity.pipeline.browsing import KbView, get_kb

_N_OPTIONS = 5
_LEAST_SCORE = 0.02
_CONTEXT = 2000  # characters on each side
_CLEAR_RANK = 0.9  # the share of a phrase's uses that score below the one that is shown
_REPEAT = 0.5  # what a mention is worth after one of the same entity, or from the same text


class _PhraseUse(NamedTuple):
    number: int  # of its text
    text: str
    start: int
    end: int
    mention: Mention

    @property
    def uncertainty(self) -> float:
        """The score's variance, squared lest common, nearly sure phrases crowd out open ones."""
        return (self.mention.score * (1 - self.mention.score)) ** 2


def suggest_mentions(nlp: Language, docs: Iterable[Doc], count: int) -> list[Suggestion]:
    """Link the docs with `nlp`, and return up to `count` mentions to label, most useful first.

    Phrases come first whose score is near a half and that many texts use. Each is shown once, in
    one of its clearest uses. One counts for less after another with the same best entity, or from
    the same text. A name that the pipeline misses altogether cannot be suggested.
    """
    uses: defaultdict[str, list[_PhraseUse]] = defaultdict(list)
    for use in _mentions(nlp, docs):
        uses[loose_form(use.text[use.start : use.end])].append(use)
    kb = get_kb(nlp)
    return [
        _suggestion(use, kb)
        for use, _ in zip(_varied([*uses.values()]), range(count), strict=False)
    ]


def _mentions(nlp: Language, docs: Iterable[Doc]) -> Iterator[_PhraseUse]:
    with ExitStack() as stack:
        for pipe in enabled_pipes(nlp):  # so that a mention inside a token is kept too
            stack.enter_context(overridden(pipe, threshold=min(pipe.thresholds.detected, 0.3)))
        for number, doc in enumerate(nlp.pipe(docs)):
            text = doc.text
            for mention in read_mentions(doc):
                if mention.candidates and (mention.given or mention.score >= _LEAST_SCORE):
                    span = doc[mention.start : mention.end]
                    yield _PhraseUse(number, text, span.start_char, span.end_char, mention)


def _varied(phrases: list[list[_PhraseUse]]) -> Iterator[_PhraseUse]:
    """Yield one use of each phrase, by falling worth. The uses in one text count once."""
    chosen = [*map(_clear_use, phrases)]
    worths = [
        len({x.number for x in uses}) * use.uncertainty
        for uses, use in zip(phrases, chosen, strict=True)
    ]
    queue, taken = [(-worth, place) for place, worth in enumerate(worths)], Counter[str | int]()
    heapify(queue)
    while queue:
        key, place = heappop(queue)
        use = chosen[place]
        worth = worths[place] * _REPEAT ** (taken[use.mention.best] + taken[use.number] / 2)
        if worth < -key:
            heappush(queue, (-worth, place))
        else:
            taken.update((use.mention.best, use.number))
            yield use


def _clear_use(uses: list[_PhraseUse]) -> _PhraseUse:
    """Pick a high-scoring use, as a NIL label for an odd one would hold for the whole phrase."""
    return sorted(uses, key=lambda use: use.mention.score)[int(_CLEAR_RANK * len(uses))]


def _suggestion(use: _PhraseUse, kb: KbView) -> Suggestion:
    """The options are the pipeline's candidates, and then the entities with the nearest names."""
    name = use.text[use.start : use.end]
    found = [*use.mention.candidates, *kb.search(name[: _CONTEXT // 2], _N_OPTIONS)]
    ids = [kb_id for kb_id in dict(found) if kb_id in kb][:_N_OPTIONS]
    options = [Option(x.id, x.name, x.description) for x in map(kb.__getitem__, ids)]
    first = use.text.find(" ", use.start - _CONTEXT, use.start) + 1 if use.start > _CONTEXT else 0
    first = max(first, use.start - _CONTEXT)
    text = use.text[first : use.end + _CONTEXT]
    return Suggestion(text, use.start - first, use.end - first, use.mention.score, options)
