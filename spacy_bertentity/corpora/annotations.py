"""Annotated texts as training examples, from any of the formats in `FORMATS`.

To add a format, edit only this file. Above `FORMATS`, write a function that yields each text with
its place, which messages quote:

    from spacy_bertentity.readers.annotations.annotated import Annotated, checked_mark
    from spacy_bertentity.readers.annotations.annotation_file import AnnotationFormat
    from spacy_bertentity.readers.lines import numbered_lines
    from spacy_bertentity.readers.messages import at_place

    def _read_bars(file):
        # Lines such as "Oslo is cold.|0|4|Q585".
        for number, line in numbered_lines(file.content, file.path):
            if not line.strip():
                continue
            place = f"{file.path}, line {number}"
            with at_place(place):  # which turns a ValueError into a message with the place
                text, start, end, kb_id = line.strip().rsplit("|", 3)
                yield place, Annotated(text, [checked_mark(text, start, end, kb_id)])

    BARS = AnnotationFormat(lambda file: file.suffix == ".bars", _read_bars)

Then list `BARS` second in `FORMATS`, after brat, which takes the folders and archives. Every
command then reads the format, compressed or not. The readers in `readers/annotations` are longer
examples.
"""

from collections import Counter
from collections.abc import Container, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_bertentity.corpora.reader import PageReader
from spacy_bertentity.corpora.shards import MANIFEST
from spacy_bertentity.corpora.suggestions import label_studio as suggested_tasks
from spacy_bertentity.corpora.suggestions import sheet
from spacy_bertentity.errors import InputError
from spacy_bertentity.gold import gold_mentions
from spacy_bertentity.kb import NIL
from spacy_bertentity.readers.annotations import (
    aida,
    bioc,
    brat,
    jsonl,
    label_studio,
    others,
    pubtator,
)
from spacy_bertentity.readers.annotations.annotation_file import AnnotationFile
from spacy_bertentity.storage import replacing
from spacy_bertentity.storage.guards import refuse_overwriting
from spacy_bertentity.text.tokens import blank_pipeline

# The first that recognises a file reads it.
FORMATS = (
    brat.FORMAT,
    bioc.FORMAT,
    others.FORMAT,
    sheet.FORMAT,
    pubtator.FORMAT,
    aida.FORMAT,
    suggested_tasks.FORMAT,
    label_studio.FORMAT,
    jsonl.FORMAT,
)


def read_examples(
    path: Path, nlp: Language, split: str = "", known: Container[str] = ()
) -> list[Example]:
    """Read a file or folder of annotated texts, whose format is detected, into memory.

    Args:
        path: A .spacy file, a folder of them, or annotations in one of the `FORMATS`. Any file but
            .spacy may be compressed.
        nlp: The pipeline whose tokenizer makes the docs.
        split: The part of AIDA-CoNLL to read, which is "train", "testa" or "testb". Empty for all.
        known: The KB's ids. Where a format leaves a choice, as between "MESH:D003920" and
            "D003920", a known id wins, and otherwise the first.

    Returns:
        An example for each text, whose reference has the gold mentions.

    Raises:
        InputError: If the file is missing, is flawed, or has no links.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    with AnnotationFile(path, split, known) as file:
        examples = list(_read(file, nlp))
    if not any(span.kb_id for example in examples for span in gold_mentions(example.reference)):
        raise InputError(f"{path} has no links{split and f' in its {split} part'}.")
    return examples


def convert_annotations(source: Path, output: Path, lang: str, split: str = "") -> Counter[str]:
    """Write annotated texts to one .spacy file, and return counts of its texts and mentions.

    Args:
        source: A file or folder of annotations, whose format is detected.
        output: The .spacy file.
        lang: The tokenizer's language.
        split: The part of AIDA-CoNLL to read, or empty for all.

    Returns:
        The counts of "texts", "links", "mentions of NIL" and "mentions without an id".
    """
    if output.suffix != ".spacy":
        raise InputError(f"The output is a file whose name ends in .spacy, not {output}.")
    refuse_overwriting(output, source)
    docs = [example.reference for example in read_examples(source, blank_pipeline(lang), split)]
    output.parent.mkdir(parents=True, exist_ok=True)
    with replacing(output) as draft:
        DocBin(docs=docs).to_disk(draft)
    kinds = {NIL: "mentions of NIL", "": "mentions without an id"}
    found = Counter(kinds.get(span.kb_id_, "links") for doc in docs for span in gold_mentions(doc))
    return Counter(texts=len(docs)) + found


def files_read(path: Path) -> list[Path]:
    """List the files that reading the annotations at `path` opens, so that none is overwritten."""
    files = [*path.rglob("*.spacy"), path.parent / MANIFEST] if path.is_dir() else [path]
    return [*files, *brat.document_files(path)]


def _read(file: AnnotationFile, nlp: Language) -> Iterator[Example]:
    file_format = None if _is_docbin(file.path) else next(f for f in FORMATS if f.recognises(file))
    if file.split and not (file_format and file_format.has_splits):
        raise InputError(f"Only AIDA-CoNLL's TSV has splits, and {file.path} is not a .tsv file.")
    return file_format.examples(file, nlp) if file_format else PageReader(str(file.path))(nlp)


def _is_docbin(path: Path) -> bool:
    return any(path.rglob("*.spacy")) if path.is_dir() else path.suffix.lower() == ".spacy"
