"""Saying where in a user's file a fault is, and quoting that file safely."""

import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from spacy_bertentity.errors import InputError

_MOST_LISTED = 100


def at_line(name: object, number: int) -> AbstractContextManager[None]:
    """Turn a `ValueError` in this context into an `InputError` at line `number` of file `name`."""
    return at_place(f"{name}, line {number}")


@contextmanager
def at_place(place: str) -> Iterator[None]:
    """Turn a `ValueError` in this context into an `InputError` that starts with the place."""
    try:
        yield
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        cause = f"{half} is half of a surrogate pair, which is no character"
        raise InputError(f"{place}: {cause}.") from error
    except UnicodeError as error:
        raise InputError(f"{place}: the text is not UTF-8.") from error
    except json.JSONDecodeError as error:
        cause = f"not one JSON object on one line ({error.msg} at column {error.colno})"
        raise InputError(f"{place}: {cause}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: {error}") from error


def listed(names: Iterable[str], separator: str = ", ") -> str:
    """Quote names and join them by `separator`, cutting long names and long lists short."""
    quoted = [f'"{name:.60}"' for name in names]
    more = f" and {len(quoted) - _MOST_LISTED:,} more" if len(quoted) > _MOST_LISTED else ""
    return separator.join(quoted[:_MOST_LISTED]) + more or "none"


def printable(text: str) -> str:
    """Replace the control characters in `text` by spaces, as a terminal would act on them."""
    return "".join(char if char.isprintable() else " " for char in text)
