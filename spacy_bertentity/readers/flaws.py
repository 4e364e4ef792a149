"""Passing over the odd flawed record, which does not change what the others mean."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.messages import at_place

logger = logging.getLogger(__name__)

Key = TypeVar("Key")
Parsed = TypeVar("Parsed")

MOST_FLAWED = 0.1  # with a greater share of such records, the file is likelier misunderstood
MOST_WARNINGS = 20


def parse_records(
    records: Iterable[tuple[Key, Any]],
    parse: Callable[[Any], Parsed],
    place: Callable[[Key], str],
    flaw: type[ValueError] = ValueError,
    outcome: str = "It is left out.",
) -> Iterator[tuple[Key, Parsed]]:
    """Yield each record's key with what `parse` makes of it, and pass over the odd flaw.

    Args:
        records: The records, each after a key such as its line's number.
        parse: Raises `ValueError` to say what is wrong with a record.
        place: Names a key's place, for messages.
        flaw: The kind of error that costs only its record, and a warning.
        outcome: Ends that warning.

    Raises:
        InputError: For the first flaw if there are too many, and for any other `ValueError`.
    """
    flaws: list[InputError] = []
    n_sound = 0
    for key, record in records:
        try:
            parsed = parse(record)
        except (ValueError, RecursionError) as error:
            try:
                with at_place(place(key)):
                    raise
            except InputError as placed:
                if not isinstance(error, flaw):
                    raise
                flaws.append(InputError(str(placed)))  # whose traceback would keep the record
            if len(flaws) > max(MOST_WARNINGS, MOST_FLAWED * n_sound):
                break
        else:
            n_sound += 1
            yield key, parsed
    if flaws and (n_sound < 2 or len(flaws) > max(1, MOST_FLAWED * n_sound)):
        raise flaws[0]
    for number, found in enumerate(flaws[:MOST_WARNINGS], 1):
        is_last = number == MOST_WARNINGS < len(flaws)
        more = f" {len(flaws) - number:,} more are flawed." if is_last else ""
        logger.warning("%s %s%s", found, outcome, more)


def warn_of(flaws: Mapping[str, list[int]], name: object, unit: str = "line") -> None:
    """Give one warning for each cause in `flaws`, with the first numbers of the lines that have it.

    `name` is the file's, and `unit` is what the numbers count.
    """
    for cause, numbers in flaws.items():
        more = f" and {len(numbers) - 20:,} more" if len(numbers) > 20 else ""
        places = f"{unit}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:20]))}{more}"
        warnings.warn(f"{name}, {places}: {cause}.", stacklevel=2)
