"""A user's annotations, in any of the formats that are read."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_bertentity.corpora.aida import read_aida
from spacy_bertentity.corpora.jsonl import read_annotations
from spacy_bertentity.corpora.reader import PageReader
from spacy_bertentity.corpora.tokens import blank_pipeline
from spacy_bertentity.errors import InputError
from spacy_bertentity.gold import gold_mentions
from spacy_bertentity.kb import NIL
from spacy_bertentity.storage import replacing
from spacy_bertentity.storage.guards import refuse_overwriting


def read_examples(path: Path, nlp: Language, split: str = "") -> list[Example]:
    """From .spacy files, AIDA's TSV (or one `split` of it), or JSON Lines."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    examples = list(_read(path, nlp, split))
    if not any(span.kb_id for example in examples for span in gold_mentions(example.reference)):
        raise InputError(f"{path} has no links{split and f' in its {split} part'}.")
    return examples


def convert_annotations(source: Path, output: Path, lang: str, split: str = "") -> Counter[str]:
    """Write one .spacy file, and count what is in it."""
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


def _read(path: Path, nlp: Language, split: str) -> Iterator[Example]:
    if path.suffix.lower() in (".tsv", ".conll") and path.is_file():
        return read_aida(path, nlp, split)
    if split:
        raise InputError(f"Only AIDA-CoNLL's TSV has splits, and {path} is not a .tsv file.")
    if path.is_dir() or path.suffix.lower() == ".spacy":
        return PageReader(str(path))(nlp)
    return read_annotations(path, nlp)
