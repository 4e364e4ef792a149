"""The files of a stored linker, besides those that both components have."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from spacy_bertentity.encoding.placement import default_device
from spacy_bertentity.errors import InputError
from spacy_bertentity.linker.table import EntityTable
from spacy_bertentity.storage.component import ComponentFormat, StoredPart
from spacy_bertentity.storage.migrations.components import REMOVED_LINKER_PARTS

FORMAT = 6
META_FILE = "linker.json"


def linker_format(shared: Mapping[str, StoredPart], has_unit_rows: bool) -> ComponentFormat:
    """The `shared` parts, and the entity table."""
    device = default_device()
    table = StoredPart(
        "table.safetensors",
        EntityTable.to_disk,
        partial(EntityTable.from_disk, device=device, has_unit_rows=has_unit_rows),
        EntityTable.to_bytes,
        partial(EntityTable.from_bytes, device=device, has_unit_rows=has_unit_rows),
    )
    parts = {**shared, "table": table, **REMOVED_LINKER_PARTS}
    return ComponentFormat(META_FILE, FORMAT, checksums_from=4, parts=parts)


def find_linker(pipeline: Path) -> Path:
    """The folder of a saved pipeline's only linker."""
    found = [path.parent for path in pipeline.glob(f"[!.]*/{META_FILE}")]
    if len(found) != 1:
        raise InputError(f"{pipeline} is not the folder of a pipeline with one bert_entity_linker.")
    return found[0]
