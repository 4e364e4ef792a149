"""The triples of an RDF file, in any usual syntax. Nothing that it refers to is fetched."""

import json
import re
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.source_file import SourceFile
from spacy_bertentity.readers.files import HEAD_BYTES, content_suffix, without_bom
from spacy_bertentity.readers.lines import decode_text

MAX_JSON_LD_BYTES = 100_000_000  # which is parsed in memory
MAX_ENTITY_LENGTH = 10_000

_SYNTAX_OF_SUFFIX = {".nt": "nt", ".nq": "nq", ".trig": "trig", ".json": "jsonld"}
_XML = re.compile(rb"\s*<([?!]|[\w:.-]+\s)")  # Turtle's <IRI> has no space
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')


def read_triples(file: SourceFile) -> Iterator[Any]:
    """Yield an RDF file's triples, each with a `subject`, a `predicate` and an `object`."""
    try:
        from pyoxigraph import RdfFormat, parse
    except ImportError as error:
        fix = 'pip install "spacy-bertentity[rdf]"'
        raise InputError(f"{file.path} is OWL or SKOS, which needs the extra rdf: {fix}") from error
    syntax = _syntax(file)
    if syntax == "rdf":
        _check_xml(file)
    source = _json_text(file) if syntax == "jsonld" else without_bom(file.content)
    try:
        # Published vocabularies have IRIs with spaces, and language tags such as "en_US".
        yield from parse(source, RdfFormat.from_extension(syntax), lenient=True)
    except (SyntaxError, MemoryError) as error:  # the second is for a token of over 16 MB
        raise InputError(_explain(error, file)) from error


def _syntax(file: SourceFile) -> str:
    """Its usual suffix. The file's own says little, as an .owl file may be in any syntax."""
    head = without_bom(file.content).read(HEAD_BYTES)
    if b"\0" in head[:4]:
        raise InputError(f"{file.path}, line 1: the text is not UTF-8.")
    if _XML.match(head):
        return "rdf"
    if _JSON.match(head):
        return "jsonld"
    return _SYNTAX_OF_SUFFIX.get(content_suffix(file.path), "ttl")


def _check_xml(file: SourceFile) -> None:
    """pyoxigraph takes a truncated file for a whole one, and names no lines."""
    parser = expat.ParserCreate(namespace_separator=" ")
    lengths: dict[str, int] = {}

    def check_entity(name: str, _is_parameter: bool, value: str | None, *_source: object) -> None:
        if value is None:
            raise ValueError(f'the XML entity "{name}" is in another file, and none is fetched')
        inner = sum(lengths.get(other, 0) for other in re.findall(r"&([^&;]+);", value))
        lengths[name] = len(value) + inner
        if lengths[name] > MAX_ENTITY_LENGTH:
            raise ValueError(f'the XML entity "{name}" is over {MAX_ENTITY_LENGTH:,} characters')

    parser.EntityDeclHandler = check_entity
    try:
        parser.ParseFile(without_bom(file.content))
    except expat.ExpatError as error:
        cause = f"the XML is damaged or cut short ({expat.ErrorString(error.code)})"
        raise InputError(f"{file.path}, line {error.lineno}: {cause}.") from error
    except (ValueError, LookupError) as error:  # the second is for an unknown encoding
        raise InputError(f"{file.path}, line {parser.CurrentLineNumber}: {error}.") from error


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
