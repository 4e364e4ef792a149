"""The `fit` command."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_bertentity.cli.options import (
    ANNOTATION_FILES,
    ENTITY_FILES,
    TEXT_FILES,
    ColumnsOption,
    GpuId,
    PipelineOutput,
    Sources,
    read_columns,
)
from spacy_bertentity.cli.tables import print_gains, print_table
from spacy_bertentity.errors import InputError


def fit(
    kb: Annotated[str, Argument(help=f"The catalogue: {ENTITY_FILES}.")],
    output: PipelineOutput,
    texts: Annotated[
        str,
        Option(
            metavar="PATH",
            help=f"Unlabelled texts: {TEXT_FILES}. The first 2,000 are read. They teach "
            "abbreviations, which phrases are used like mentions, and the senses of "
            "everyday words.",
        ),
    ] = "",
    annotations: Annotated[
        str,
        Option(
            metavar="PATH",
            help=f"Labelled texts: {ANNOTATION_FILES}. They teach further names, and the weights "
            "of detection and ranking. An id that the catalogue lacks counts as NIL.",
        ),
    ] = "",
    lang: Annotated[
        str, Option(help="spaCy's code for the texts' language, such as de. Empty is en.")
    ] = "",
    encoder: Annotated[
        str,
        Option(
            help="The Hugging Face model or folder that compares names. It is not trained. The "
            "default knows English only, so for other languages name one such as "
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2."
        ),
    ] = "",
    reranker_encoder: Annotated[
        str, Option(help="The Hugging Face model or folder for the reranker's reader.")
    ] = "",
    column: ColumnsOption = None,
    source: Sources = None,
    field: Annotated[
        str, Option(help="The field or column of --texts that has the text.")
    ] = "text",
    seed: Annotated[
        int, Option(min=0, help="The seed for what is held out, and for the batches.")
    ] = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Train a pipeline on a catalogue. It needs no labels.

    The pipeline has a linker and a reranker. It keeps what it learnt when entities are added or
    removed, and stores no rare word of your texts that is outside the names and the annotations.

    Of 34 or more annotated texts, some are held out to choose the thresholds. Their scores are
    printed, before and after, and they are then learnt from too.
    """
    columns = read_columns(column)
    if texts and not Path(texts).is_file():
        raise InputError(f"{texts} is not a file.")

    from spacy_bertentity.corpora.annotations import read_examples
    from spacy_bertentity.pipeline.devices import use_device
    from spacy_bertentity.pipeline.saving import check_output, save_beside_earlier
    from spacy_bertentity.readers.entities import read_entries
    from spacy_bertentity.storage.guards import refuse_overwriting, saved_entries
    from spacy_bertentity.training.fit import FitSettings, fit_pipeline, new_pipeline

    refuse_overwriting(output, kb, texts, annotations, entries=saved_entries(output))
    use_device(gpu_id)
    nlp = new_pipeline(FitSettings(lang or "en", encoder, reranker_encoder))
    check_output(nlp, output)
    unlabelled = list(_read_texts(Path(texts), field)) if texts else []
    entries = read_entries(kb, columns, nlp.lang or "en", print, source or ())
    known = {entry.entity.id for entry in entries}
    examples = read_examples(Path(annotations), nlp, known=known) if annotations else []
    gains = fit_pipeline(entries, unlabelled, examples, nlp, seed)
    save_beside_earlier(nlp, output)
    counts = {
        "entities": len(entries),
        "unlabelled texts": len(unlabelled),
        "annotated texts": len(examples),
    }
    print_table(["Learnt from", ""], [(kind, f"{n:,}") for kind, n in counts.items() if n])
    if gains:
        print_gains(gains)
    elif examples:
        print("The annotated texts are too few to hold any out, so no gain was measured.")
    print(f"The pipeline is in {output}")


def _read_texts(path: Path, field: str) -> Iterator[str]:
    """Yield the texts of a file, up to `MOST_TEXTS`."""
    from spacy_bertentity.readers.lines import without_surrogates
    from spacy_bertentity.readers.texts import TOO_LONG, TextFormat
    from spacy_bertentity.training.fit import MOST_TEXTS

    text_format = TextFormat(field=field)
    for origin in islice(text_format.read_file(path), MOST_TEXTS):
        if text_format.is_too_long(origin):
            raise InputError(f"{origin.place}: {TOO_LONG}")
        yield without_surrogates(origin.record[field])
