"""The files of a stored reranker. The numbers in brackets are the formats that introduced them.

Files:
    reranker.json: The tuned thresholds and margin, changed settings and the components that it was
        saved after (3), the words that were labelled NIL and whether it reads in a cascade (4), and
        any margin for detected mentions and whether it has learnt from added entities (5).
    checksums.json: Each file's size and CRC-32 (3).
    kb/: The whole KB.
    index/: An Arrow file for each part of `SearchIndex`. A large table of vectors has each one's
        cluster, and the centres in its metadata (2). BM25 has term counts and the removed rows (3).
        A large wiki has `coverage.arrow` (4). A KB that is all left to the matcher has no index.
    matcher/: The matcher of added entities, if there are any (3).
    model: Thinc's msgpack, with both encoders, their tokenizers and the new layers, as safetensors.
        The header names the first stage's features (3).
"""

from collections.abc import Mapping

from spacy_bertentity.search.index import SearchIndex
from spacy_bertentity.storage.component import ComponentFormat, StoredPart

FORMAT = 5

_INDEX = StoredPart(
    "index", SearchIndex.to_disk, SearchIndex.from_disk, SearchIndex.to_dict, SearchIndex.from_dict
)


def reranker_format(shared: Mapping[str, StoredPart]) -> ComponentFormat:
    """Describe how a reranker is stored: as the `shared` parts of both pipes, and its index."""
    parts = {**shared, "index": _INDEX}
    return ComponentFormat("reranker.json", FORMAT, checksums_from=3, parts=parts)
