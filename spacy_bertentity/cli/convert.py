"""The `convert` commands."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from spacy_bertentity.cli.options import ANNOTATION_FILES, Command, Group, RayAddress
from spacy_bertentity.cli.tables import print_table
from spacy_bertentity.errors import InputError

if TYPE_CHECKING:
    from spacy_bertentity.corpora.wiki.report import Report

app = Typer(
    help="Turn a source into .spacy files, with a KB if it has one.",
    cls=Group,
    no_args_is_help=True,
)


class _RedLinks(StrEnum):
    drop = "drop"
    keep = "keep"


class _AidaSplit(StrEnum):
    train = "train"
    testa = "testa"
    testb = "testb"


class _EntityKinds(StrEnum):
    auto = "auto"
    named = "named"
    all = "all"
    preset = "preset"


_CorpusFolder = Annotated[Path, Option("--output", "-o", help="The corpus folder to write.")]
_MinLinks = Annotated[
    int, Option(min=0, help="The links on training pages that an entity needs for a learnt row.")
]
_RedLinksOption = Annotated[
    _RedLinks,
    Option(
        case_sensitive=False,
        help="What becomes of links to pages that the source lacks. Keep them for a part of "
        "a wiki.",
    ),
]
_EntitiesOption = Annotated[
    _EntityKinds,
    Option(
        case_sensitive=False,
        help="Whether the linker learns to find only names, or all that is linked, such as "
        "common nouns and dates. auto is all if most links are in lower case. preset "
        "takes vars.entities of --preset.",
    ),
]
_PresetFile = Annotated[
    Path | None,
    Option(
        help="The config whose vars stand in for --entities preset, and for a dump's --max-pages."
    ),
]
_Lang = Annotated[
    str,
    Option(
        help="spaCy's code for the tokenizer's language, if not the source's own. xx stands "
        "in where spaCy lacks it."
    ),
]
_Workers = Annotated[int, Option(min=0, help="Processes to use; 0 is one a core.")]


@app.command(cls=Command)
def wiki(
    dumps: Annotated[
        list[Path],
        Argument(
            help="Dump files (xml, bz2, gz, xz, zip), folders of them, or one folder of notes."
        ),
    ],
    output: _CorpusFolder,
    min_links: _MinLinks = 2,
    red_links: _RedLinksOption = _RedLinks.drop,
    entities: _EntitiesOption = _EntityKinds.auto,
    preset: _PresetFile = None,
    page_props: Annotated[
        Path | None,
        Option(
            help="page_props.sql.gz, which makes ids QIDs unless it is named "
            "page_props.titles.sql.gz. Found by itself in a dump folder."
        ),
    ] = None,
    lang: _Lang = "",
    workers: _Workers = 0,
    ray: RayAddress = "",
    namespaces: Annotated[
        str,
        Option(
            help="Further namespaces that hold articles, by name or number, as in Lore,3000. "
            "Their ids keep the prefix, and their names do not."
        ),
    ] = "",
    max_pages: Annotated[
        str,
        Option(
            metavar="N",
            help="Pages to label; the rest only count towards the KB. 0 is all, and empty is "
            "vars.max_pages of --preset, or else all.",
        ),
    ] = "",
) -> None:
    """Convert a MediaWiki XML dump to a corpus and a KB.

    Any wiki's export will do. Of a history, only each page's newest revision is read. The workers
    share out a .bz2 file, so compress a large dump with bzip2. A page with too much text or markup
    is skipped and counted. After a stop, run the same command to go on.
    """
    from spacy_bertentity.corpora.notes.convert import is_notes
    from spacy_bertentity.corpora.wiki.convert import WikiSettings, convert_wiki

    if len(dumps) == 1 and is_notes(dumps[0]):
        if page_props or namespaces:
            raise InputError(f"{dumps[0]} holds notes, which have no page_props or namespaces.")
        notes(dumps[0], output, min_links, red_links, entities, preset, lang, workers, ray)
        return
    _check_corpus_folder(output, *dumps, page_props, preset)
    settings = WikiSettings(
        min_links,
        red_links.value,
        _kept(entities, preset),
        lang,
        _listed(namespaces),
        _page_limit(max_pages, preset),
    )
    report = convert_wiki(dumps, output, settings, page_props=page_props, workers=workers, ray=ray)
    _print_report(report, output)


@app.command(cls=Command)
def notes(
    folder: Annotated[Path, Argument(help="Markdown notes or HTML pages that link to each other.")],
    output: _CorpusFolder,
    min_links: _MinLinks = 2,
    red_links: _RedLinksOption = _RedLinks.drop,
    entities: _EntitiesOption = _EntityKinds.auto,
    preset: _PresetFile = None,
    lang: _Lang = "",
    workers: _Workers = 0,
    ray: RayAddress = "",
) -> None:
    """Convert a vault of notes, or a documentation site."""
    from spacy_bertentity.corpora.notes.convert import convert_notes
    from spacy_bertentity.corpora.wiki.convert import WikiSettings

    _check_corpus_folder(output, folder, preset)
    settings = WikiSettings(min_links, red_links.value, _kept(entities, preset), lang)
    _print_report(convert_notes(folder, output, settings, workers=workers, ray=ray), output)


@app.command(cls=Command)
def zeshel(
    source: Annotated[Path, Argument(help="Zeshel's tar archive, or its folder.")],
    output: _CorpusFolder,
    candidates: Annotated[
        str, Option(metavar="PATH", help="The archive or folder of tfidf_candidates, if apart.")
    ] = "",
) -> None:
    """Convert Zeshel, or data in its layout.

    The source has documents/WORLD.json, and train.json, val.json and test.json in mentions/. A
    mention without a list of candidates gets the 64 best documents of its world by BM25. An
    interrupted run starts again.
    """
    from spacy_bertentity.corpora.zeshel.convert import convert_zeshel

    _check_corpus_folder(output, source, Path(candidates) if candidates else None)
    rows = [
        (name, f"{worlds}", f"{n:,}", f"{listed:,}", f"{n - listed:,}", f"{found / max(n, 1):.1%}")
        for name, worlds, n, listed, found in convert_zeshel(
            source, output, Path(candidates) if candidates else None
        )
    ]
    print_table(["Split", "Worlds", "Mentions", "With a list", "By BM25", "Recall"], rows)
    print(f"The corpus is in {output}")


@app.command(cls=Command)
def annotations(
    source: Annotated[Path, Argument(help=f"Annotations: {ANNOTATION_FILES}.")],
    output: Annotated[Path, Option("--output", "-o", help="The .spacy file to write.")],
    lang: Annotated[str, Option(help="The tokenizer's language.")] = "en",
    split: Annotated[
        _AidaSplit | None, Option(case_sensitive=False, help="Only this part of AIDA-CoNLL.")
    ] = None,
) -> None:
    """Convert annotated texts to a .spacy file.

    The format is told from the file. fit, finetune, tune and evaluate read these formats as they
    are, so only spaCy's own commands need this.
    """
    from spacy_bertentity.corpora.annotations import convert_annotations

    counts = convert_annotations(source, output, lang, split or "")
    print_table(["Converted", ""], [(kind, f"{count:,}") for kind, count in counts.items()])
    print(f"The annotations are in {output}")


def _check_corpus_folder(output: Path, *sources: Path | None) -> None:
    from spacy_bertentity.storage.guards import CORPUS_ENTRIES, is_same_file, refuse_overwriting

    # A corpus may share a folder with its source, as it replaces only its own entries.
    apart = [
        path for path in sources if path and not (path.is_dir() and is_same_file(path, output))
    ]
    refuse_overwriting(output, *apart, entries=CORPUS_ENTRIES)


def _listed(names: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, names.split(","))))


def _kept(entities: _EntityKinds, preset: Path | None) -> Any:
    if entities != _EntityKinds.preset:
        return entities.value
    if (kept := _variables(preset).get("entities", "auto")) not in ("auto", "named", "all"):
        raise InputError(f'{preset}: vars.entities is "auto", "named" or "all", not {kept!r}.')
    return kept


def _page_limit(given: str, preset: Path | None) -> int:
    limit = given or str(_variables(preset).get("max_pages", 0))
    if not limit.isdecimal():
        raise InputError(f"max_pages is a number of pages, or 0 for all; not {limit!r}.")
    return int(limit)


def _variables(preset: Path | None) -> dict[str, Any]:
    if not preset:
        return {}
    from spacy_bertentity.training.presets import Preset, preset_or_base

    return Preset.read(preset_or_base(preset)).config().get("vars", {})


def _print_report(report: "Report", output: Path) -> None:
    pages = report.pages | {"(skipped for their markup or size)": len(report.skipped_pages)}
    pages |= {f"(not read: {why})": count for why, count in report.unread_pages.items()}
    print_table(["Pages", ""], [(kind, f"{count:,}") for kind, count in pages.items() if count])
    dropped = [(f"dropped: {why}", f"{count:,}") for why, count in report.dropped_links.items()]
    print_table(["Links", ""], [("kept", f"{report.kept_links:,}"), *dropped])
    coverage = [(f"{size:,}", f"{share:.1%}") for size, share in report.coverage]
    print_table(["Vocabulary size", "Links covered"], coverage)
    print(f"The corpus is in {output}")


@app.command(cls=Command)
def wikidata(
    dump: Annotated[Path, Argument(help="Wikidata's JSON dump, or part of it (json, gz, bz2).")],
    output: Annotated[
        Path, Option("--output", "-o", dir_okay=False, help="The .jsonl file of entities to write.")
    ],
    classes: Annotated[
        list[str] | None,
        Option(
            "--class",
            metavar="QID",
            help="Keep the instances (P31) of this class, such as Q5. Repeat it for more.",
        ),
    ] = None,
    subclasses: Annotated[
        bool,
        Option(
            help="Also keep the instances of their subclasses (P279), as far as the file lists "
            "those. This reads the dump twice."
        ),
    ] = True,
    min_sitelinks: Annotated[
        int,
        Option(min=0, help="Keep the items that have pages on at least this many Wikimedia sites."),
    ] = 0,
    lang: Annotated[str, Option(help="The language of names and descriptions.")] = "en",
) -> None:
    """Filter Wikidata's JSON dump into a file of entities.

    fit and add_entities read the result. An entity's count is its number of sitelinks.
    Disambiguation pages, categories, lists and the like are left out, unless their class is named.
    """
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
