"""How a reranker is stored: its thresholds, KB, index and Thinc model. Nothing is pickled."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import srsly

from spacy_bertentity.encoding.weights import load_model
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.mentions import Thresholds
from spacy_bertentity.search.index import SearchIndex
from spacy_bertentity.storage import check_version, read_meta, replacing, write_meta

if TYPE_CHECKING:
    from spacy_bertentity.reranker.pipe import MprReranker

FORMAT = 2


def to_disk(reranker: "MprReranker", path: Path, exclude: Iterable[str]) -> None:
    path.mkdir(parents=True, exist_ok=True)
    if "vocab" not in exclude:
        reranker.vocab.to_disk(path / "vocab")
    if reranker.search is not None:
        reranker.search.kb.to_disk(path / "kb")
        reranker.search.index.to_disk(path / "index")
    with replacing(path / "model") as draft:
        reranker.model.to_disk(draft)
    write_meta(path / "reranker.json", _meta(reranker))


def from_disk(reranker: "MprReranker", path: Path, exclude: Iterable[str]) -> None:
    meta = read_meta(path / "reranker.json", FORMAT)
    if "vocab" not in exclude:
        reranker.vocab.from_disk(path / "vocab")
    _set_weights(reranker, meta, path / "model", path / "model")
    if meta["has_entities"]:
        reranker.set_kb(KnowledgeBase.from_disk(path / "kb"), SearchIndex.from_disk(path / "index"))


def to_bytes(reranker: "MprReranker", exclude: Iterable[str]) -> bytes:
    message = {**_meta(reranker), "model": reranker.model.to_bytes()}
    if "vocab" not in exclude:
        message["vocab"] = reranker.vocab.to_bytes()
    if reranker.search is not None:
        message |= {"kb": reranker.search.kb.to_dict(), "index": reranker.search.index.to_dict()}
    return srsly.msgpack_dumps(message)


def from_bytes(reranker: "MprReranker", data: bytes, exclude: Iterable[str]) -> None:
    source = f"The data of '{reranker.name}'"
    message = check_version(srsly.msgpack_loads(data), FORMAT, source)
    if "vocab" in message and "vocab" not in exclude:
        reranker.vocab.from_bytes(message["vocab"])
    _set_weights(reranker, message, message["model"], source)
    if message["has_entities"]:
        kb, index = KnowledgeBase.from_dict(message["kb"]), SearchIndex.from_dict(message["index"])
        reranker.set_kb(kb, index)


def _meta(reranker: "MprReranker") -> dict[str, Any]:
    return {
        "format": FORMAT,
        "has_entities": reranker.search is not None,
        "thresholds": asdict(reranker.tuned),
        "margin": reranker.tuned_margin,
    }


def _set_weights(
    reranker: "MprReranker", meta: dict[str, Any], model: bytes | Path, source: Path | str
) -> None:
    reranker.tuned, reranker.tuned_margin = Thresholds(**meta["thresholds"]), meta["margin"]
    load_model(reranker.model, model, source)
