"""Mentions to label, as tasks for other programs, and the answers that come back."""

from collections.abc import Container
from typing import Any, NamedTuple

from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations.annotated import Annotated, checked_mark

_NONE_OF_THESE = "Nothing in the KB, or no mention at all"

_SHOWN_DESCRIPTION, _SHOWN_CONTEXT = 160, 120  # characters

_FOR_NIL = ("nil", "none", "no")


class Option(NamedTuple):
    """A candidate entity that a task offers as an answer."""

    id: str
    name: str
    description: str

    @property
    def label(self) -> str:
        """The entity's name, id and shortened description, on one line."""
        description = " ".join(self.description.split())
        if len(description) > _SHOWN_DESCRIPTION:
            description = f"{description[:_SHOWN_DESCRIPTION]}…"
        return f"{self.name} ({self.id})" + f": {description}" * bool(description)


class Suggestion(NamedTuple):
    """A mention to label, in its text, with its link's score and its candidates."""

    text: str
    start: int  # in characters
    end: int
    score: float
    options: list[Option]

    @property
    def mention(self) -> str:
        """The words to be labelled."""
        return self.text[self.start : self.end]

    @property
    def excerpt(self) -> str:
        """The mention in brackets, with some context, on one line."""
        before = self.text[max(self.start - _SHOWN_CONTEXT, 0) : self.start]
        after = self.text[self.end : self.end + _SHOWN_CONTEXT]
        return " ".join(f"{before}[[{self.mention}]]{after}".split())

    @property
    def choices(self) -> list[tuple[str, str]]:
        """The id and label of each possible answer: the candidates, and then NIL."""
        return [*((option.id, option.label) for option in self.options), (NIL, _NONE_OF_THESE)]


def annotate_answer(task: Any, kb_id: str) -> Annotated:
    """Return a task's text with its one mention linked to `kb_id`, and the rest unannotated."""
    if not isinstance(task, dict) or not isinstance(text := task.get("text"), str):
        raise ValueError("the task is not as `bertentity suggest` wrote it.")
    mark = checked_mark(text, task.get("start"), task.get("end"), kb_id)
    return Annotated(text, [mark], [(0, len(text))])


def is_nil(answer: str) -> bool:
    """Whether a typed answer, such as "none", says that no entity is meant."""
    return answer.strip().casefold() in _FOR_NIL


def typed_id(answer: str, known: Container[str]) -> str:
    """Return the id that a typed answer stands for, which may be NIL.

    Raises `ValueError` for one that is not `known`, unless no ids are.
    """
    answer = answer.strip()
    if answer in known:
        return answer
    if is_nil(answer):
        return NIL
    if known:
        lost = " A spreadsheet drops leading zeros, unless the cell is text." * answer.isdigit()
        raise ValueError(f"the KB has no id {answer!r:.80}.{lost}")
    return answer
