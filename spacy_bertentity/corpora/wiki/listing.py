"""Ask a Wikimedia dump server which files it publishes, and their checksums."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import MAXYEAR
from email.utils import mktime_tz, parsedate_tz
from importlib.metadata import version
from string import punctuation
from typing import TypeVar
from urllib.parse import quote

import requests
from requests.utils import default_user_agent

from spacy_bertentity.errors import InputError

logger = logging.getLogger(__name__)

PAGE_PROPS = "page_props.sql.gz"
# In the form that Wikimedia's User-Agent policy asks for, which has a contact in the brackets.
_AGENT = f"spacy-bertentity/{version('spacy-bertentity')} ({{}}) {default_user_agent()}"
USER_AGENT = _AGENT.format("downloads dumps to train entity linkers")
TIMEOUT = 60.0  # seconds of silence, not of the whole transfer
PAUSES = (1.0, 4.0, 15.0, 40.0)  # seconds before each retry
LONGEST_WAIT = 900.0  # seconds that a server's Retry-After may ask for
_FORBIDDEN_ADVICE = (
    "Wikimedia refuses clients that do not say how to reach their user. "
    "Check that --contact, or the project's --vars.contact, is your email or web address."
)

T = TypeVar("T")

_contact = ContextVar("contact", default="")


class NotOfferedError(InputError):
    """The server lacks or withholds a file, so asking again will not help."""


@dataclass(frozen=True)
class DumpFile:
    """A published file, and the name that it is saved under."""

    name: str
    url: str
    algorithm: str
    checksum: str


def find_shards(mirror: str, wiki: str, month: str | None) -> tuple[str, list[DumpFile]]:
    """Return the month (YYYY-MM-01) and shards of a `wiki`'s export on a `mirror`.

    Without a `month`, it is the newest finished export. Raises `InputError` if there is none.
    """
    root = f"{mirror}/other/mediawiki_content_current/{wiki}/"
    for candidate in [month] if month else _months(root):
        # SHA256SUMS is written last, so a month without it is still being exported.
        if shards := _shards(f"{root}{candidate}/xml/bzip2/"):
            return candidate, shards
    if month:
        raise InputError(
            f"No export of {wiki} for {month}: {root}{month}/xml/bzip2/SHA256SUMS is missing or "
            f"lists no shards. Old months get deleted; {root} shows the ones on offer."
        )
    raise InputError(
        f"No finished export of {wiki} at {root}. Wikis have names such as simplewiki or dewiki."
    )


def find_page_props(mirror: str, wiki: str, month: str) -> DumpFile:
    """Find a `wiki`'s page_props table on a `mirror`, or raise `NotOfferedError`.

    It is the `month`'s, or else the newest, as page ids do not change.
    """
    runs = (month.replace("-", ""), "latest")
    urls = [f"{mirror}/{wiki}/{run}/{wiki}-{run}-sha1sums.txt" for run in runs]
    for url in urls:
        for name, checksum in _checksums(url, digits=40).items():
            # Even the latest list has dated names, and only a dated address keeps its content.
            if match := re.fullmatch(rf"{wiki}-(\d{{8}})-page_props\.sql\.gz", name):
                return DumpFile(PAGE_PROPS, f"{mirror}/{wiki}/{match[1]}/{name}", "sha1", checksum)
    raise NotOfferedError(f"Found no {PAGE_PROPS} listed in {' or '.join(urls)}.")


@contextmanager
def giving_contact(contact: str) -> Iterator[None]:
    """Put the user's `contact` address into the User-Agent of the requests in this context."""
    # A header is one line of ASCII.
    token = _contact.set(quote(" ".join(contact.split()), safe=f"{punctuation} "))
    try:
        yield
    finally:
        _contact.reset(token)


def get(url: str, *, start: int = 0) -> requests.Response:
    """Request `url` from byte `start`, and return the response with its body unread."""
    agent = _AGENT.format(_contact.get()) if _contact.get() else USER_AGENT
    # Offsets and checksums refer to the stored bytes, so nothing may be compressed in transit.
    headers = {"User-Agent": agent, "Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"
    return requests.get(url, headers=headers, stream=True, timeout=TIMEOUT)


def with_retries(url: str, attempt: Callable[[], T], progress: Callable[[], int] = lambda: 0) -> T:
    """Return what `attempt` gives, and call it again after network failures that may pass.

    The last failure, or any other kind of failed request, becomes an `InputError` that names `url`.
    The tries are counted afresh whenever `progress` gives more than it has before.
    """
    pauses, furthest = list(PAUSES), progress()
    while True:
        try:
            return attempt()
        except requests.RequestException as error:
            if progress() > furthest:
                pauses, furthest = list(PAUSES), progress()
            failure, wait = f"Cannot download {url}: {_reason(error)}.", _retry_after(error)
            status = None if error.response is None else error.response.status_code
            if status == 403:
                raise NotOfferedError(f"{failure} {_FORBIDDEN_ADVICE}") from error
            if status in (404, 410):
                raise NotOfferedError(failure) from error
            if not pauses or not _may_pass(error):
                raise InputError(failure) from error
            if wait > LONGEST_WAIT:
                advice = f"It asks for a wait of {wait / 60:,.0f} minutes. Download again then."
                raise InputError(f"{failure} {advice}") from error
        pause = max(pauses.pop(0), wait)
        logger.warning("%s Trying again in %.0f s.", failure, pause)
        time.sleep(pause)


def _retry_after(error: requests.RequestException) -> float:
    """The seconds that the server asks to be left alone for, as a number or as a date."""
    value = "" if error.response is None else error.response.headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return float(value)
    date = parsedate_tz(value)
    return mktime_tz(date) - time.time() if date and date[0] <= MAXYEAR else 0.0


def _may_pass(error: requests.RequestException) -> bool:
    if error.response is not None:
        return error.response.status_code in (408, 429, 500, 502, 503, 504)
    # A malformed address is a ValueError.
    return not isinstance(error, ValueError | requests.exceptions.SSLError)


def _reason(error: BaseException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    # The outer layers only add talk of connection pools.
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(error)


def _text(url: str) -> str:
    """The page at `url`; empty where the server has none."""

    def read() -> str:
        with get(url) as response:
            if response.status_code == 404:
                return ""
            response.raise_for_status()
            return response.content.decode("utf-8", errors="replace")

    return with_retries(url, read)


def _months(root: str) -> list[str]:
    links = re.findall(r"""href=["'](?:[^"']*/)?(\d{4}-\d\d-01)/?["']""", _text(root))
    return sorted(set(links), reverse=True)


def _checksums(url: str, *, digits: int) -> dict[str, str]:
    """Checksums by file name, from a list in the format of `sha256sum`."""
    checksums = {}
    for line in filter(None, map(str.strip, _text(url).splitlines())):
        match = re.fullmatch(rf"([0-9a-fA-F]{{{digits}}})\s+\*?(?:\./)?(.+)", line)
        if not match:
            raise NotOfferedError(f"{url} is not a checksum list: it has the line {line[:100]!r}.")
        if not re.fullmatch(r"\w[\w.-]*", match[2], re.ASCII):
            raise InputError(f"{url} lists {match[2]!r}, which is not a plain file name.")
        checksums[match[2]] = match[1].lower()
    return checksums


def _shards(folder: str) -> list[DumpFile]:
    checksums = _checksums(f"{folder}SHA256SUMS", digits=64)
    names = [name for name in checksums if name.endswith(".bz2")]
    # Names end in unpadded page ranges, which sort wrongly as text.
    names.sort(key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
    return [DumpFile(name, folder + name, "sha256", checksums[name]) for name in names]
