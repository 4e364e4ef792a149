import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.errors import InputError


def wikidata(
    dump: Annotated[Path, Argument(help="Wikidata's JSON dump, or part of it (json, gz, bz2).")],
    output: Annotated[
        Path, Option("--output", "-o", dir_okay=False, help="The .jsonl file of entities to write.")
    ],
    classes: Annotated[
        list[str] | None,
        Option("--class", metavar="QID", help="Keep this class's instances. Repeat it for more."),
    ] = None,
    subclasses: Annotated[
        bool, Option(help="Also instances of their subclasses, which reads the dump twice.")
    ] = True,
    min_sitelinks: Annotated[int, Option(min=0, help="Sitelinks that an item needs.")] = 0,
    lang: Annotated[str, Option(help="The language of names and descriptions.")] = "en",
) -> None:
    """Filter Wikidata's JSON dump into a file of entities."""
    from spacy_bertentity.readers.entities.vocabularies.wikidata import read_wikidata
    from spacy_bertentity.storage.atomic import replacing
    from spacy_bertentity.storage.guards import refuse_overwriting

    refuse_overwriting(output, dump)
    if output.suffix.lower() not in (".jsonl", ".ndjson", ".json"):
        raise InputError(f"{output} will hold JSON Lines, so its name must end in .jsonl.")
    entities = read_wikidata(
        dump, lang=lang, classes=classes or (), subclasses=subclasses, min_sitelinks=min_sitelinks
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    count = 0
    with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="\n") as lines:
        for entity in entities:
            print(json.dumps(entity, ensure_ascii=False), file=lines)
            count += 1
        if not count:
            raise InputError(f"No item of {dump} passes the filter, so nothing was written.")
    print(f"Entities in {output}: {count:,}")
