"""Checking RDF/XML, as pyoxigraph takes a truncated file for a whole one and names no lines."""

import re
from xml.parsers import expat

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.source_file import SourceFile

MAX_ENTITY_LENGTH = 10_000
SAVE_AS_RDF = "Save it as RDF/XML or Turtle, in Protégé or with `robot convert`"

_OWL_XML_ROOT = "http://www.w3.org/2002/07/owl# Ontology"


def check_rdf_xml(file: SourceFile) -> None:
    """Raise `InputError` unless the file is whole, well-formed and needs no other file."""
    parser = expat.ParserCreate(namespace_separator=" ")
    lengths: dict[str, int] = {}

    def check_entity(name: str, _is_parameter: bool, value: str | None, *_source: object) -> None:
        if value is None:
            raise ValueError(f'the XML entity "{name}" is in another file, and none is fetched')
        inner = sum(lengths.get(other, 0) for other in re.findall(r"&([^&;]+);", value))
        lengths[name] = len(value) + inner
        if lengths[name] > MAX_ENTITY_LENGTH:
            raise ValueError(f'the XML entity "{name}" is over {MAX_ENTITY_LENGTH:,} characters')

    def check_root(name: str, attributes: dict[str, str]) -> None:
        parser.StartElementHandler = None
        if name == _OWL_XML_ROOT and not any(key.endswith(" about") for key in attributes):
            raise ValueError(f"this is OWL/XML, which is not read. {SAVE_AS_RDF}")

    parser.EntityDeclHandler, parser.StartElementHandler = check_entity, check_root
    try:
        parser.ParseFile(file.content)
    except expat.ExpatError as error:
        cause = f"the XML is damaged or cut short ({expat.ErrorString(error.code)})"
        raise InputError(f"{file.path}, line {error.lineno}: {cause}.") from error
    except (ValueError, LookupError) as error:  # the second is for an unknown encoding
        raise InputError(f"{file.path}, line {parser.CurrentLineNumber}: {error}.") from error
