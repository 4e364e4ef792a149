"""Preparing annotated texts: holding some out, and refusing mistyped ids."""

import re
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

from spacy.training import Example

from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import NIL

USUAL_SHARE = 0.15
_LEAST_TEXTS, _MOST_TEXTS = 5, 200

# In a title such as "Mission:_Impossible", what precedes the colon is no prefix.
_PREFIX = re.compile(r"\Ahttps?://.*[/#]|\A[a-z][\w.-]*:(?![\s_])")
_LEADING_ZEROS = re.compile(r"(?<!\d)(?<!\d\.)0+(?=\d)")  # "E11.01" is not "E11.1"


class Gain(NamedTuple):
    """A figure on held-out data, from 0 to 1, before and after learning."""

    measure: str
    size: int
    before: float
    after: float


def split(
    examples: Sequence[Example], seed: int, share: float = USUAL_SHARE
) -> tuple[list[Example], list[Example]]:
    """Shuffle the examples by `seed`, and return those to learn from and those held out.

    `share` of the texts are held out, up to a limit. None is if they would be too few to choose a
    threshold. Examples of one text stay together.
    """
    texts = list(dict.fromkeys(example.text for example in examples))
    places = {text: at for at, text in enumerate(Random(seed).sample(texts, len(texts)))}
    size = min(int(share * len(texts)), _MOST_TEXTS)
    size = size if size >= _LEAST_TEXTS else 0
    shuffled = sorted(examples, key=lambda example: places[example.text])
    n_held = sum(places[example.text] < size for example in examples)
    return shuffled[n_held:], shuffled[:n_held]


def refuse_mistyped_ids(annotated: Iterable[str], listed: Iterable[str]) -> None:
    """Raise `InputError` if an annotated id is not listed, but is a variant of one that is.

    Variants differ in letter case, outer spaces, leading zeros, or a prefix that only one has.
    """
    known = set(listed) - {""}
    if not (unknown := sorted(set(annotated) - known - {NIL})):
        return
    by_form, by_local_part = {}, {}
    for kb_id in sorted(known):
        form = _plain(kb_id)
        by_form[form] = by_local_part[_PREFIX.sub("", form)] = kb_id
    messages = []
    for kb_id in unknown:
        form = _plain(kb_id)
        meant = by_form.get(form) or by_form.get(_PREFIX.sub("", form)) or by_local_part.get(form)
        if meant:
            messages.append(f"The annotated id {kb_id!r} is not in the KB, but {meant!r} is.")
    if messages:
        more = f" {len(messages) - 1:,} more id(s) are like it." if messages[1:] else ""
        raise InputError(
            f"{messages[0]}{more} Write ids as the KB does. If another entity is meant, "
            "add it to the catalogue, or label its mentions NIL."
        )


def _plain(kb_id: str) -> str:
    return _LEADING_ZEROS.sub("", kb_id.strip().casefold())
