"""The files of a stored reranker, besides those that both components have."""

from collections.abc import Mapping

from spacy_bertentity.search.index import SearchIndex
from spacy_bertentity.storage.component import ComponentFormat, StoredPart

FORMAT = 5

_INDEX = StoredPart(
    "index", SearchIndex.to_disk, SearchIndex.from_disk, SearchIndex.to_dict, SearchIndex.from_dict
)


def reranker_format(shared: Mapping[str, StoredPart]) -> ComponentFormat:
    """The `shared` parts, and the search index."""
    parts = {**shared, "index": _INDEX}
    return ComponentFormat("reranker.json", FORMAT, checksums_from=3, parts=parts)
