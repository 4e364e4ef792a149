"""Linking one chunk of records, in whichever process gets it."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache, partial
from typing import Any, NamedTuple

import torch
from spacy.language import Language

from spacy_bertentity.display import links, rows
from spacy_bertentity.display.links import EntityFields
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.pipeline.answering import enabled_pipes
from spacy_bertentity.pipeline.browsing import KbEntity, KbView, get_kb
from spacy_bertentity.pipeline.devices import use_device
from spacy_bertentity.pipeline.loading import choose_mentions, last_trained, load_pipeline
from spacy_bertentity.readers.texts import Origin, TextFormat, TextReader

_ENTITY_ATTRIBUTES = [field.name for field in fields(KbEntity)]


def entity_fields(nlp: Language, names: Sequence[str]) -> EntityFields | None:
    """Return a look-up of the named attributes or `meta` keys of the entities of `nlp`, if any."""
    return EntityFields(names, partial(_values, get_kb(nlp), names)) if names else None


def _check_entity_fields(nlp: Language, names: Sequence[str]) -> None:
    """Refuse a name that no entity has, as it would give an empty column."""
    known = dict.fromkeys(_ENTITY_ATTRIBUTES)
    for pipe in enabled_pipes(nlp):
        table = pipe.require_kb().entities.table
        for meta in table["meta"].drop_null() if "meta" in table.column_names else ():
            if known.keys() >= set(names):
                return
            known |= json.loads(meta.as_py())
    if missing := [name for name in names if name not in known]:
        listed = ", ".join(f'"{name:.60}"' for name in known)
        raise InputError(f'No entity has a field "{missing[0]}". The fields are {listed}.')


def _values(kb: KbView, names: Sequence[str], kb_id: str) -> dict[str, Any] | None:
    if (entity := kb.get(kb_id)) is None:
        return None
    return {name: (entity.meta | vars(entity)).get(name) for name in names}


@dataclass(frozen=True)
class LinkSettings:
    """All that a process needs to load the pipeline, link records and write them out."""

    pipeline: str
    texts: TextFormat
    output_format: str  # "jsonl", "csv", "tsv", "table" or "html"
    output_field: str
    gpu_id: int = -1
    threads: int = 0  # for a worker that shares its machine
    is_terminal: bool = False
    run: str = ""  # a unique id, as Ray's workers may keep an earlier run's pipeline loaded
    kept: tuple[str, ...] = ()  # the records' fields that a CSV's rows repeat
    entity_fields: tuple[str, ...] = ()
    threshold: float | None = None  # for detected and given mentions alike


class Chunk(NamedTuple):
    """A worker's job: some records, with the settings to link them by."""

    settings: LinkSettings
    records: Sequence[Origin]


def output_ends(settings: LinkSettings) -> tuple[str, str]:
    """Return the text before all chunks and that after them, in the settings' output format."""
    if settings.output_format in rows.SEPARATORS:
        return rows.header(settings.output_format, settings.kept, settings.entity_fields), ""
    return links.page_ends() if settings.output_format == "html" else ("", "")


def link_chunk(chunk: Chunk) -> str:
    """Link a chunk's records, and return their output. Too long a text is marked as not linked."""
    (nlp, kb), (settings, records) = loaded(chunk.settings), chunk
    reader, out = TextReader(nlp, **vars(settings.texts)), io.StringIO()
    fields = entity_fields(nlp, settings.entity_fields)
    with nlp.memory_zone():  # or the vocabulary would grow with every new word
        fitting = [origin for origin in records if not settings.texts.is_too_long(origin)]
        docs = nlp.pipe(map(reader.doc, fitting), batch_size=len(records))
        linked = (
            (None if settings.texts.is_too_long(origin) else next(docs), origin)
            for origin in records
        )
        if settings.output_format == "jsonl":
            links.write_jsonl(linked, out, settings.output_field, fields)
        elif settings.output_format == "table":
            links.write_table(linked, out, settings.is_terminal)
        elif settings.output_format in rows.SEPARATORS:
            rows.write_rows(linked, out, settings.output_format, settings.kept, fields)
        else:
            links.write_sections(linked, out, kb)
    return out.getvalue()


@lru_cache(maxsize=1)
def loaded(settings: LinkSettings) -> tuple[Language, KnowledgeBase]:
    """Load the settings' pipeline, once a process, and return it with its last component's KB."""
    if settings.threads:
        torch.set_num_threads(settings.threads)
    use_device(settings.gpu_id)
    nlp = load_pipeline(settings.pipeline)
    kb = last_trained(nlp, settings.pipeline).kb
    assert kb is not None
    choose_mentions(nlp, settings.texts.given)
    for pipe in enabled_pipes(nlp) if settings.threshold is not None else ():
        pipe.threshold = pipe.nil_threshold = settings.threshold
    _check_entity_fields(nlp, settings.entity_fields)
    return nlp, kb
