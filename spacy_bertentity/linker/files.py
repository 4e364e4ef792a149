"""The files of a stored linker. The numbers in brackets are the formats that introduced them.

Files:
    linker.json: The tuned thresholds, whether the head is trained (2), changed settings and the
        components that it was saved after (4), and the words that were labelled NIL (5).
    checksums.json: Each file's size and CRC-32 (4).
    kb/: The vocabulary's part of the KB. With a long tail it has every named entity (5) and every
        concept (6), with their descriptions. Otherwise only added entities have one.
    table.safetensors: The entity table in float32, and the range `tail` of entities without a row
        (5). Those added since the last training have none either. A large table of unit rows also
        has them in 8 bits, with their clusters (3).
    names.arrow: Vectors of added entities' names, in formats 2 to 5. It is no longer read.
    matcher/: The matcher of added entities, if there are any (4).
    model: Thinc's msgpack, with the tokenizer, and the encoder's and the head's weights as
        safetensors. The head's header names its features (4).
"""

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
    """Return a linker's storage format: the `shared` parts of both pipes, and its entity table.

    `has_unit_rows` says whether the table's rows have length 1, so that it can be indexed.
    """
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
    """Return the folder of a saved pipeline's linker, and raise unless it has just one."""
    found = [path.parent for path in pipeline.glob(f"[!.]*/{META_FILE}")]
    if len(found) != 1:
        raise InputError(f"{pipeline} is not the folder of a pipeline with one bert_entity_linker.")
    return found[0]
