"""Download one month's export of a wiki into a folder, resumably and checksummed."""

import hashlib
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests
from tqdm import tqdm

from spacy_bertentity.corpora.wiki import listing
from spacy_bertentity.corpora.wiki.listing import DumpFile
from spacy_bertentity.corpora.wiki.page_props import KEEPING_TITLES
from spacy_bertentity.errors import InputError

logger = logging.getLogger(__name__)

INCOMPLETE = "INCOMPLETE"
_CONTACT_VARIABLE = "BERTENTITY_CONTACT"
_RECORD = ".export"  # holds "WIKI MONTH"; hidden, so that the converter skips it


def download_wiki(
    wiki: str,
    output: Path,
    *,
    date: str = "latest",
    mirror: str = "https://dumps.wikimedia.org",
    wikidata: bool = False,
    contact: str = "",
) -> list[Path]:
    """Fetch and verify a wiki's monthly export, continuing an earlier download.

    A folder keeps the wiki and month that it began with. It holds a file named INCOMPLETE, which
    the converter refuses, until everything is verified. The page_props table is fetched too if it
    can be, as it marks disambiguation pages in every language and has short descriptions.

    Args:
        wiki: A name such as "simplewiki".
        output: The folder.
        date: "latest", or a month as in 2026-03, 2026-03-01 or 20260301.
        mirror: The server's address.
        wikidata: Whether to save page_props under the name that makes ids QIDs, and not titles.
        contact: An email or web address for the User-Agent, without which Wikimedia may block the
            client. By default, the environment's BERTENTITY_CONTACT.

    Returns:
        The shards in page order, and then page_props if it gives the ids.

    Raises:
        InputError: If the export is not on offer, or a file cannot be fetched, verified or saved.
    """
    if not re.fullmatch(r"[a-z0-9_]+", wiki):
        raise InputError(f"{wiki!r} is not a wiki's name, such as simplewiki or dewiki.")
    mirror = mirror.rstrip("/")
    with _disk_errors(output), listing.giving_contact(_contact(contact)):
        month = _folder_month(output, wiki, _parse_month(date))
        month, files = listing.find_shards(mirror, wiki, month)
        _refuse_other_dumps(output, files)
        missing = [file for file in files if not _verified(output / file.name, file)]
        _claim(output, wiki, month, incomplete=bool(missing))
        for number, file in enumerate(missing, 1):
            _download(file, output / file.name, f"{number}/{len(missing)} {file.name}")
        paths = [output / file.name for file in files]
        if wikidata:
            paths += _add_wikidata_ids(mirror, wiki, month, output)
        else:
            _add_page_props(mirror, wiki, month, output)
        (output / INCOMPLETE).unlink(missing_ok=True)
    return paths


def _contact(given: str) -> str:
    if not (contact := given.strip() or os.environ.get(_CONTACT_VARIABLE, "").strip()):
        logger.warning(
            "Wikimedia may block a download that names no contact. Give an email or web address "
            "as --contact, --vars.contact or %s.",
            _CONTACT_VARIABLE,
        )
    return contact


def _add_wikidata_ids(mirror: str, wiki: str, month: str, output: Path) -> list[Path]:
    """A failure that another try may mend ends the download. The table's absence does not."""
    path = output / listing.PAGE_PROPS
    if (output / KEEPING_TITLES).exists():  # the same table
        (output / KEEPING_TITLES).replace(path)
    try:
        file = listing.find_page_props(mirror, wiki, month)
        if not _verified(path, file):
            _claim(output, wiki, month, incomplete=True)
            _download(file, path, file.name)
    except listing.NotOfferedError as error:
        outcome = f"{path} is used as it is" if path.exists() else "Ids will be titles, not QIDs"
        logger.warning("%s %s.", error, outcome)
    return [path] if path.exists() else []


def _add_page_props(mirror: str, wiki: str, month: str, output: Path) -> None:
    """Titles can do without the table. One that is there stays: another would redo the corpus."""
    if (output / listing.PAGE_PROPS).exists():
        logger.warning(
            "%s makes ids QIDs. For titles, rename it to %s.",
            output / listing.PAGE_PROPS,
            KEEPING_TITLES,
        )
    elif not (output / KEEPING_TITLES).exists():
        try:
            file = listing.find_page_props(mirror, wiki, month)
            _download(file, output / KEEPING_TITLES, KEEPING_TITLES)
        except InputError as error:
            logger.warning("%s The dump can be converted without it.", error)


@contextmanager
def _disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot download to {error.filename or path}: {reason}.") from error


def _parse_month(date: str) -> str | None:
    if date == "latest":
        return None
    if match := re.fullmatch(r"([0-9]{4})-?(0[1-9]|1[0-2])(?:-?01)?", date):
        return f"{match[1]}-{match[2]}-01"
    raise InputError(f"The date {date!r} is neither 'latest' nor a month such as 2026-03.")


def _folder_month(output: Path, wiki: str, month: str | None) -> str | None:
    """The month that the folder began with, if it did; else the one asked for."""
    record = output / _RECORD
    if not record.exists():
        return month
    held = record.read_text("ascii", errors="replace").split()
    if len(held) != 2:
        raise InputError(f"{record} is damaged. Delete it, and name the month to continue with.")
    if held[0] != wiki or month not in (None, held[1]):
        raise InputError(
            f"{output} holds {held[0]} of {held[1]}. "
            f"Download {wiki} of {month or 'the latest month'} into another folder."
        )
    return held[1]


def _refuse_other_dumps(output: Path, files: list[DumpFile]) -> None:
    """The converter would read them as part of this export."""
    names = {file.name for file in files}
    for path in sorted(output.glob("[!.]*")):
        is_dump = path.suffix in (".xml", ".bz2", ".gz") and not path.name.endswith(".sql.gz")
        if is_dump and path.name not in names:
            raise InputError(f"{path} is not part of this export. Move it, or use another folder.")


def _claim(output: Path, wiki: str, month: str, *, incomplete: bool) -> None:
    output.mkdir(parents=True, exist_ok=True)
    if incomplete:
        (output / INCOMPLETE).write_text(f"Download {wiki} of {month} here again to finish.\n")
    if not (output / _RECORD).exists():
        draft = output / f"{_RECORD}.part"
        draft.write_text(f"{wiki} {month}\n")
        draft.replace(output / _RECORD)


def _verified(path: Path, file: DumpFile) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, file.algorithm).hexdigest() == file.checksum


def _download(file: DumpFile, path: Path, label: str) -> None:
    part = path.with_name(f"{path.name}.part")
    if path.name != listing.PAGE_PROPS:  # whose checksum changes with each month's dump
        path.unlink(missing_ok=True)  # a damaged copy
    with _disk_errors(part):
        listing.with_retries(file.url, lambda: _extend(file, part, label), lambda: _size(part))
        if not _verified(part, file):
            part.unlink()
            raise InputError(
                f"{file.url} does not match its published {file.algorithm} checksum. "
                f"{part} was removed; download again to fetch it afresh."
            )
        part.replace(path)


def _size(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0


def _extend(file: DumpFile, part: Path, label: str) -> None:
    """Fetch what `part` lacks, starting over where the server cannot continue it."""
    start = _size(part)
    with listing.get(file.url, start=start) as response:
        status = response.status_code
        continues = response.headers.get("Content-Range", "").startswith(f"bytes {start}-")
        if not start or not (status == 416 or (status == 206 and not continues)):
            response.raise_for_status()
            # A server that ignores Range answers 200, with the whole file.
            _save(response, part, start if status == 206 else 0, label)
            return
    # A part that is already whole also gets a 416.
    if not _verified(part, file):
        part.unlink()
        _extend(file, part, label)


def _save(response: requests.Response, part: Path, start: int, label: str) -> None:
    length = response.headers.get("Content-Length", "")
    total = start + int(length) if length.isdecimal() else None
    with (
        part.open("ab" if start else "wb") as stream,
        tqdm(desc=label, initial=start, total=total, unit="B", unit_scale=True) as progress,
    ):
        for chunk in response.iter_content(1 << 16):
            progress.update(stream.write(chunk))
