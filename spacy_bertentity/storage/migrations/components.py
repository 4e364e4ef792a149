"""The JSON objects, configs and files of the components that earlier releases saved."""

import logging
from collections.abc import Mapping
from typing import Any, NoReturn

from spacy_bertentity.storage.component import StoredPart

logger = logging.getLogger("spacy")

# In the configs of linkers up to format 5, and of rerankers up to format 4.
REMOVED_SETTINGS = frozenset({"matching"})


def pass_over_matching(component: str, matching: str | None) -> None:
    """Warn if a stored component has the removed setting `matching` at "exact"."""
    if matching == "exact":
        logger.warning("'%s' ignores matching = \"exact\", and finds variants of names.", component)


def upgraded_meta(meta: Mapping[str, Any]) -> dict[str, Any]:
    """Return a linker's or a reranker's stored `meta`, of any format, in the present one."""
    changed = meta.get("settings", {})
    lacking = {
        "has_matcher": False,
        "rejections": {},
        # A linker's
        "is_trained": meta["has_entities"],
        "from_benchmarks": {},
        # A reranker's
        "has_index": True,
        "cascade": False,
        "detected_margin": None,
        "knows_added": meta.get("has_matcher", False),  # as it may have, and its learning stays
    }
    settings = {name: changed[name] for name in changed.keys() - REMOVED_SETTINGS}
    return {**lacking, **meta, "settings": settings}


def upgraded_usage(usage: Mapping[str, Any]) -> dict[str, Any]:
    """Return an encoder's stored `usage` with the pooling and prefix that old formats lack."""
    return {"pooling": "cls" if usage.get("pools_first") else "mean", "prefix": "", **usage}


def _never(*_: Any) -> NoReturn:
    raise NotImplementedError("A removed part is neither read nor written.")


# Of formats 2 to 5. They are listed so that saving over a folder does not take them for a user's.
REMOVED_LINKER_PARTS = {"names": StoredPart("names.arrow", _never, _never, _never, _never)}
