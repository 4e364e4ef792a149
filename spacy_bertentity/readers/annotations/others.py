"""Well-known annotation formats that are not read, so that a message can name them."""

import re
from typing import NoReturn

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.annotations.annotation_file import AnnotationFile, AnnotationFormat

# What each starts with, and a Python package that reads it. The first that fits is named.
_OTHERS = {
    "WebAnno TSV": (r"#FORMAT=WebAnno", "web-anno-tsv"),
    "UIMA XMI": (r"(?=<).*<xmi:XMI\b", "dkpro-cassis"),
    "UIMA JSON": (r'{\s*"%(TYPES|FEATURE_STRUCTURES|HEADER)"', "dkpro-cassis"),
    "NIF": (r"(?=[<@#]|PREFIX|{\s*\"@).*/nif-core\b", "pynif"),
    "CoNLL-U": (r"(#[^\n]*\n)*1(-\d+)?(\t[^\t\n]+){9}\n", "conllu"),
    "CoNLL-2003": (r"-DOCSTART-[ \t]+-X-", "nltk"),
    "GATE XML": (r"(?=<).*<GateDocument\b", "gatenlp"),
    "Knowtator XML": (r"(?=<).*<(knowtator-project|annotations\s+textSource)\b", "lxml"),
    "TEI": (r"(?=<).*<(TEI|teiCorpus)\b", "lxml"),
    "PubAnnotation JSON": (r'(?=[\[{])(?!.*"spans").*"denotations"\s*:', "json"),
    "XML, but not BioC": (r"<[?!\w][^|\n]*>", "lxml"),
}


def _name(file: AnnotationFile) -> str:
    head = file.head.lstrip()
    return next((name for name, (start, _) in _OTHERS.items() if re.match(start, head, re.S)), "")


def _refuse(file: AnnotationFile) -> NoReturn:
    name = _name(file)
    raise InputError(
        f"{file.path} is {name}, which is not read. Load it with Python's `{_OTHERS[name][1]}`, "
        'and write a line of JSON for each text: {"text": "Oslo", "spans": [{"start": 0, '
        '"end": 4, "kb_id": "Q585"}]}.'
    )


FORMAT = AnnotationFormat(lambda file: bool(_name(file)), _refuse)
