"""MeSH's XML files of descriptors, supplementary concepts and qualifiers.

Entry terms are aliases, and the preferred concept's scope note, or else the record's note, is the
description.
"""

import re
from collections import defaultdict

from lxml import etree

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.entities.source_file import EntityFormat, Records, SourceFile
from spacy_bertentity.readers.entities.vocabularies.terms import Term
from spacy_bertentity.readers.flaws import warn_of

_RECORDS = ("DescriptorRecord", "SupplementalRecord", "QualifierRecord")
_ROOT = re.compile(rb"<(Descriptor|Supplemental|Qualifier)RecordSet[\s>]")
_ID = etree.XPath("normalize-space(DescriptorUI | SupplementalRecordUI | QualifierUI)")
_PATHS = (
    "(DescriptorName | SupplementalRecordName | QualifierName)/String",
    "ConceptList/Concept/TermList/Term/String",
    "ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote | Note",
    "TreeNumberList/TreeNumber",
)
_FIELDS = [etree.XPath(f"({path})/text()", smart_strings=False) for path in _PATHS]


def _read(file: SourceFile) -> Records:
    flaws: defaultdict[str, list[int]] = defaultdict(list)
    try:
        for _, element in etree.iterparse(file.content, tag=_RECORDS, resolve_entities=False):
            names, entry_terms, notes, trees = ([*map(str.strip, f(element))] for f in _FIELDS)
            term = Term(names, entry_terms, notes, {"tree_numbers": trees} if trees else {})
            if (id_ := _ID(element)) and (record := term.record(id_)):
                yield element.sourceline, record
            else:
                flaws["a record without an id or a name is left out"].append(element.sourceline)
            element.clear()
    except etree.XMLSyntaxError as error:
        cause = f"the XML is damaged or cut short ({error.msg})"
        raise InputError(f"{file.path}, line {error.lineno}: {cause}.") from error
    warn_of(flaws, file.path)


def _recognises(head: bytes) -> bool:
    return bool(_ROOT.search(head.replace(b"\0", b"")))  # which UTF-16 puts between letters


MESH = EntityFormat((".xml", ""), _read, _recognises, has_columns=False)  # "desc2025.gz" has none
