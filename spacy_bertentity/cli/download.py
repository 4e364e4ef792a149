"""The `download` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def download(
    wiki: Annotated[str, Argument(help="A Wikimedia wiki: simplewiki, enwiki, dewiki...")],
    output: Annotated[Path, Option("--output", "-o", help="The folder for the dump's shards.")],
    date: Annotated[
        str, Option(help="The dump's month, as YYYY-MM-01, or latest for the newest finished one.")
    ] = "latest",
    mirror: Annotated[
        str, Option(help="The server to fetch from.")
    ] = "https://dumps.wikimedia.org",
    ids: Annotated[
        str,
        Option(
            help="The ids of a corpus made of the folder: 'titles', or 'wikidata' QIDs if the "
            "server offers page_props."
        ),
    ] = "titles",
    contact: Annotated[
        str,
        Option(
            help="Your email or web address, which Wikimedia asks for in the User-Agent. "
            "Empty is the environment's BERTENTITY_CONTACT."
        ),
    ] = "",
) -> None:
    """Download a Wikimedia wiki's dump.

    It fetches a monthly export, and checks each shard's checksum. Run it again to resume. A folder
    stays with the wiki and the month that it began with, and cannot be converted until every file
    is verified.
    """
    from spacy_bertentity.corpora.wiki.download import download_wiki
    from spacy_bertentity.errors import InputError

    if ids not in ("titles", "wikidata"):
        raise InputError(f"--ids is 'titles' or 'wikidata', not '{ids}'.")
    files = download_wiki(
        wiki, output, date=date, mirror=mirror, wikidata=ids == "wikidata", contact=contact
    )
    print(f"{len(files)} verified file(s) are in {output}")
