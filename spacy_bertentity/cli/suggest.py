"""The `suggest` command."""

import sys
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import TEXT_FILES, GpuId
from spacy_bertentity.errors import InputError


class _TaskFormat(StrEnum):
    prodigy = "prodigy"
    label_studio = "label-studio"
    csv = "csv"


_SUFFIXES = {
    ".jsonl": _TaskFormat.prodigy,
    ".json": _TaskFormat.label_studio,
    ".csv": _TaskFormat.csv,
}


def suggest(
    pipeline: Annotated[str, Argument(help="A pipeline's folder or package name.")],
    texts: Annotated[Path, Argument(help=f"Unlabelled texts: {TEXT_FILES}.")],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            dir_okay=False,
            help="A new file, as an existing one may hold answers. Without it, stdout.",
        ),
    ] = None,
    output_format: Annotated[
        _TaskFormat | None,
        Option(
            "--format",
            "-f",
            metavar="FORMAT",
            case_sensitive=False,
            help="The default is csv for .csv, label-studio for .json, and prodigy for .jsonl "
            "and stdout.",
        ),
    ] = None,
    count: Annotated[int, Option("--count", "-n", min=1, help="Mentions to suggest.")] = 100,
    field: Annotated[str, Option(help="The field or column that has the text.")] = "text",
    given: Annotated[
        bool, Option("--given", help='Choose among each record\'s "spans", and detect no others.')
    ] = False,
    max_texts: Annotated[int, Option(min=1, help="How many of the first texts are read.")] = 5000,
    gpu_id: GpuId = -1,
) -> None:
    """Pick the mentions that are most worth labelling.

    It prefers phrases that the pipeline is unsure of and that many texts use. Each task offers up
    to five entities, and NIL. A name that the pipeline misses altogether is never suggested, so add
    it to the catalogue.

    In a CSV file, write an option's number or NIL under "choice", or another entity's id under
    "other_id". Leave the "task" column as it is. Rows may be sorted, deleted or left open. From
    Prodigy, export the answers with db-out, and from Label Studio as JSON.

    finetune, evaluate and tune read the answers as they are. These mentions are the hard ones, so
    scores on them are lower than on your texts as a whole.
    """
    if not texts.exists() or texts.is_dir():
        raise InputError(f"{texts} is not a file.")
    if output and output.is_file():
        raise InputError(f"{output} exists, and may hold someone's answers. Name a new file.")
    if output and not output_format and output.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Name a .csv, .jsonl or .json file, or give --format for {output}.")
    chosen = output_format or (_SUFFIXES[output.suffix.lower()] if output else _TaskFormat.prodigy)

    from tqdm import tqdm

    from spacy_bertentity.corpora.suggestions import label_studio, prodigy, sheet
    from spacy_bertentity.pipeline.devices import use_device
    from spacy_bertentity.pipeline.loading import choose_mentions, last_trained, load_pipeline
    from spacy_bertentity.pipeline.suggesting import suggest_mentions
    from spacy_bertentity.readers.texts import TextReader

    use_device(gpu_id)
    nlp = load_pipeline(pipeline)
    last_trained(nlp, pipeline)
    choose_mentions(nlp, given)
    reader = TextReader(nlp, field=field, given=given)
    origins = reader.format.read_file(texts)
    shown = tqdm(islice(origins, max_texts), "Linking", unit="text", leave=False, disable=None)
    suggestions = suggest_mentions(nlp, map(reader.doc, shown), count)
    if next(origins, None):
        print(f"Only the first {max_texts:,} texts were read: see --max-texts.", file=sys.stderr)
    if not suggestions:
        raise InputError(f"The pipeline finds nothing in {texts} that may be a mention.")
    writer = {
        _TaskFormat.prodigy: prodigy,
        _TaskFormat.label_studio: label_studio,
        _TaskFormat.csv: sheet,
    }[chosen]
    data = writer.render(suggestions).encode()
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(data)
    else:
        sys.stdout.buffer.write(data)
    advice = {
        _TaskFormat.prodigy: "Label them with: prodigy mark DATASET FILE --view-id choice",
        _TaskFormat.label_studio: f"Import them with this interface:\n{label_studio.INTERFACE}",
        _TaskFormat.csv: (
            'Under "choice", write an option\'s number or NIL. Or write an "other_id".'
        ),
    }
    print(f"Suggested {len(suggestions):,} mention(s). {advice[chosen]}", file=sys.stderr)
