"""How a linker is stored: its thresholds, KB, table and Thinc model. Nothing is pickled."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import srsly
import torch
from thinc.api import get_torch_default_device

from spacy_bertentity.encoding.weights import load_model
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.kb.columns import map_table, table_from_bytes, table_to_bytes, write_table
from spacy_bertentity.linker.table import EntityTable
from spacy_bertentity.mentions import Thresholds
from spacy_bertentity.search.vectors import VectorTable
from spacy_bertentity.storage import check_version, read_meta, replacing, write_meta

if TYPE_CHECKING:
    from spacy_bertentity.linker.pipe import BertEntityLinker

FORMAT = 3


def to_disk(linker: "BertEntityLinker", path: Path, exclude: Iterable[str]) -> None:
    path.mkdir(parents=True, exist_ok=True)
    if "vocab" not in exclude:
        linker.vocab.to_disk(path / "vocab")
    if linker.kb is not None and linker.shim.head is not None:
        linker.kb.to_disk(path / "kb")
        linker.shim.head.table.to_disk(path / "table.safetensors")
    if linker.names is None:
        (path / "names.arrow").unlink(missing_ok=True)
    else:
        write_table(linker.names.whole(), path / "names.arrow")
    with replacing(path / "model") as draft:
        linker.model.to_disk(draft)
    write_meta(path / "linker.json", _meta(linker))


def from_disk(linker: "BertEntityLinker", path: Path, exclude: Iterable[str]) -> None:
    meta = read_meta(path / "linker.json", FORMAT)
    if "vocab" not in exclude:
        linker.vocab.from_disk(path / "vocab")
    if meta["has_entities"]:
        table = EntityTable.from_disk(path / "table.safetensors", *_table_settings(linker))
        _set_entities(linker, KnowledgeBase.from_disk(path / "kb"), table, path)
    linker.names = VectorTable(map_table(path / "names.arrow")) if meta.get("has_names") else None
    _set_weights(linker, meta, path / "model", path / "model")


def find_linker(pipeline: Path) -> Path:
    found = [path.parent for path in pipeline.glob("*/linker.json")]
    if len(found) != 1:
        raise InputError(f"{pipeline} is not the folder of a pipeline with one bert_entity_linker.")
    return found[0]


def to_bytes(linker: "BertEntityLinker", exclude: Iterable[str]) -> bytes:
    message = {**_meta(linker), "model": linker.model.to_bytes()}
    if "vocab" not in exclude:
        message["vocab"] = linker.vocab.to_bytes()
    if linker.kb is not None and linker.shim.head is not None:
        message |= {"kb": linker.kb.to_dict(), "table": linker.shim.head.table.to_bytes()}
    if linker.names is not None:
        message["names"] = table_to_bytes(linker.names.whole())
    return srsly.msgpack_dumps(message)


def from_bytes(linker: "BertEntityLinker", data: bytes, exclude: Iterable[str]) -> None:
    source = f"The data of '{linker.name}'"
    message = check_version(srsly.msgpack_loads(data), FORMAT, source)
    if "vocab" in message and "vocab" not in exclude:
        linker.vocab.from_bytes(message["vocab"])
    if message["has_entities"]:
        table = EntityTable.from_bytes(message["table"], *_table_settings(linker))
        _set_entities(linker, KnowledgeBase.from_dict(message["kb"]), table, source)
    linker.names = VectorTable(table_from_bytes(message["names"])) if "names" in message else None
    _set_weights(linker, message, message["model"], source)


def _meta(linker: "BertEntityLinker") -> dict[str, Any]:
    return {
        "format": FORMAT,
        "has_entities": linker.kb is not None,
        "has_names": linker.names is not None,
        "is_trained": linker.is_trained,
        "from_benchmarks": linker.from_benchmarks,
        "thresholds": asdict(linker.tuned),
    }


def _table_settings(linker: "BertEntityLinker") -> tuple[torch.device, bool]:
    return get_torch_default_device(), linker.shim.settings.cosine


def _set_entities(
    linker: "BertEntityLinker", kb: KnowledgeBase, table: EntityTable, source: Path | str
) -> None:
    rowless = len(kb.entities) - len(table)  # added since the last training
    if rowless and not 0 < rowless <= len(kb.aliases.declared) + len(kb.entities.removed):
        raise InputError(f"{source} has {len(table)} rows for {len(kb.entities)} entities.")
    linker.shim.build(table, kb.entities.links)
    linker.set_entities(kb, table)


def _set_weights(
    linker: "BertEntityLinker", meta: dict[str, Any], model: bytes | Path, source: Path | str
) -> None:
    linker.tuned = Thresholds(**meta["thresholds"])
    linker.is_trained = meta.get("is_trained", meta["has_entities"])  # version 1 did not say
    linker.from_benchmarks = meta.get("from_benchmarks", {})
    load_model(linker.model, model, source)
