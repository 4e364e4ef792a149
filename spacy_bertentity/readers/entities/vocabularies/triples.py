"""The triples of an RDF file, in any usual syntax. Nothing that it refers to is fetched."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.source_file import SourceFile
from spacy_bertentity.readers.entities.vocabularies.rdf_xml import SAVE_AS_RDF, check_rdf_xml
from spacy_bertentity.readers.entities.vocabularies.streams import without_bom
from spacy_bertentity.readers.files import content_suffix
from spacy_bertentity.readers.lines import decode_text

MAX_JSON_LD_BYTES = 100_000_000  # which is parsed in memory

_HEAD_BYTES = 2**16
_SYNTAX_OF_SUFFIX = {".nt": "nt", ".nq": "nq", ".trig": "trig", ".json": "jsonld"}
_XML = re.compile(rb"\s*<([?!]|[\w:.-]+\s)")  # Turtle's <IRI> has no space
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_OTHER_OWL_SYNTAXES = {
    "OWL's functional syntax": re.compile(rb"(\s|#[^\n]*\n)*(Prefix|Ontology)\s*\("),
    "OWL's Manchester syntax": re.compile(rb"(\s|#[^\n]*\n)*(Prefix|Ontology):\s"),
}


def read_triples(file: SourceFile) -> Iterator[Any]:
    """Each is pyoxigraph's, with a `subject`, a `predicate` and an `object`."""
    try:
        from pyoxigraph import RdfFormat, parse
    except ImportError as error:
        fix = 'pip install "spacy-bertentity[rdf]"'
        raise InputError(f"{file.path} is OWL or SKOS, which needs the extra rdf: {fix}") from error
    syntax = _syntax(file)
    source = _checked(file, syntax)
    try:
        # Published vocabularies have IRIs with spaces, and language tags such as "en_US".
        yield from parse(source, RdfFormat.from_extension(syntax), lenient=True)
    except (SyntaxError, MemoryError) as error:  # the second is for a token of over 16 MB
        raise InputError(_explain(error, file)) from error


def _syntax(file: SourceFile) -> str:
    """Its usual suffix. The file's own says little, as an .owl file may be in any syntax."""
    head = without_bom(file.content).read(_HEAD_BYTES)
    for name, start in _OTHER_OWL_SYNTAXES.items():
        if start.match(head):
            raise InputError(f"{file.path} is in {name}, which is not read. {SAVE_AS_RDF}.")
    if b"\0" in head[:4]:
        raise InputError(f"{file.path}, line 1: the text is not UTF-8.")
    if _XML.match(head):
        return "rdf"
    if _JSON.match(head):
        return "jsonld"
    return _SYNTAX_OF_SUFFIX.get(content_suffix(file.path), "ttl")


def _checked(file: SourceFile, syntax: str) -> IO[bytes] | str:
    if syntax == "rdf":
        file.content.seek(0)
        check_rdf_xml(file)
    return _json_text(file) if syntax == "jsonld" else without_bom(file.content)


def _json_text(file: SourceFile) -> str:
    data = without_bom(file.content).read(MAX_JSON_LD_BYTES + 1)
    if len(data) > MAX_JSON_LD_BYTES:
        limit = f"JSON-LD may have {MAX_JSON_LD_BYTES:,} bytes"
        raise InputError(f"{file.path} is too large: {limit}. Use Turtle, N-Triples or RDF/XML.")
    text = decode_text(data, file.path)
    try:
        json.loads(text, object_pairs_hook=len)  # only for its line numbers and its limit of depth
    except json.JSONDecodeError as error:
        cause = f"the JSON is damaged or cut short ({error.msg})"
        raise InputError(f"{file.path}, line {error.lineno}: {cause}.") from error
    except RecursionError as error:
        raise InputError(f"{file.path} is nested too deeply.") from error
    return text


def _explain(error: Exception, file: SourceFile) -> str:
    message = getattr(error, "msg", str(error))
    if "remote context" in message:
        fix = 'Put the context itself under "@context", or use Turtle or RDF/XML'
        return f"{file.path} has its JSON-LD context in another file, and none is fetched. {fix}."
    if "<!ENTITY" in message and "double quotes" in message:
        cause = "has an <!ENTITY> in single quotes, which is valid XML but is not read"
        return f"{file.path} {cause}. Put its value in double quotes."
    line = getattr(error, "lineno", None)
    return f"{file.path}{f', line {line}' if line else ''}: not valid RDF ({message:.200})."
