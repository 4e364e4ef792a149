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

N_OPTIONS = 5
_LEAST_SCORE = 0.02
_CONTEXT = 2000  # characters on each side
_CLEAR_RANK = 0.9  # the share of a phrase's uses that score below the one that is shown
_REPEAT = 0.5  # what a mention is worth after one of the same entity, or from the same text


class _Seen(NamedTuple):
    number: int  # of its text
    text: str
    start: int
    end: int
    mention: Mention

    @property
    def doubt(self) -> float:
        """Squared, or common phrases that are nearly sure would crowd out the open ones."""
        return (self.mention.score * (1 - self.mention.score)) ** 2


def suggest_mentions(nlp: Language, docs: Iterable[Doc], count: int) -> list[Suggestion]:
    """One use each of the phrases that are doubted most and used most, the most useful first."""
    uses: defaultdict[str, list[_Seen]] = defaultdict(list)
    for seen in _mentions(nlp, docs):
        uses[loose_form(seen.text[seen.start : seen.end])].append(seen)
    kb = get_kb(nlp)
    return [
        _suggestion(seen, kb)
        for seen, _ in zip(_varied([*uses.values()]), range(count), strict=False)
    ]


def _mentions(nlp: Language, docs: Iterable[Doc]) -> Iterator[_Seen]:
    with ExitStack() as stack:
        for pipe in enabled_pipes(nlp):  # so that a mention inside a token is kept too
            stack.enter_context(overridden(pipe, threshold=min(pipe.thresholds.detected, 0.3)))
        for number, doc in enumerate(nlp.pipe(docs)):
            text = doc.text
            for own in read_mentions(doc):
                if own.candidates and (own.given or own.score >= _LEAST_SCORE):
                    span = doc[own.start : own.end]
                    yield _Seen(number, text, span.start_char, span.end_char, own)


def _varied(phrases: list[list[_Seen]]) -> Iterator[_Seen]:
    """Uses in one text are much alike, and count once."""
    chosen = [*map(_clear_use, phrases)]
    worths = [
        len({own.number for own in uses}) * seen.doubt
        for uses, seen in zip(phrases, chosen, strict=True)
    ]
    queue, taken = [(-worth, place) for place, worth in enumerate(worths)], Counter[str | int]()
    heapify(queue)
    while queue:
        key, place = heappop(queue)
        seen = chosen[place]
        worth = worths[place] * _REPEAT ** (taken[seen.mention.best] + taken[seen.number] / 2)
        if worth < -key:
            heappush(queue, (-worth, place))
        else:
            taken.update((seen.mention.best, seen.number))
            yield seen


def _clear_use(uses: list[_Seen]) -> _Seen:
    """A NIL label holds for every use of its phrase, so it must not be given to an odd one."""
    return sorted(uses, key=lambda seen: seen.mention.score)[int(_CLEAR_RANK * len(uses))]


def _suggestion(seen: _Seen, kb: KbView) -> Suggestion:
    """The options are the pipeline's candidates, and then the entities with the nearest names."""
    name = seen.text[seen.start : seen.end]
    found = [*seen.mention.candidates, *kb.search(name[: _CONTEXT // 2], N_OPTIONS)]
    ids = [kb_id for kb_id in dict(found) if kb_id in kb][:N_OPTIONS]
    options = [Option(own.id, own.name, own.description) for own in map(kb.__getitem__, ids)]
    first = (
        seen.text.find(" ", seen.start - _CONTEXT, seen.start) + 1 if seen.start > _CONTEXT else 0
    )
    first = max(first, seen.start - _CONTEXT)
    text = seen.text[first : seen.end + _CONTEXT]
    return Suggestion(text, seen.start - first, seen.end - first, seen.mention.score, options)
