"""What every stored format shares: a version, and files that are replaced, never rewritten.

A reader opens earlier versions and refuses later ones. Nothing is pickled.
"""

from spacy_bertentity.storage.atomic import (
    recover_folder,
    replacing,
    replacing_folder,
    unused,
)
from spacy_bertentity.storage.checksums import digests
from spacy_bertentity.storage.locks import LOCK, locked
from spacy_bertentity.storage.meta import check_version, read_meta, reading, write_meta

__all__ = [
    "LOCK",
    "check_version",
    "digests",
    "locked",
    "read_meta",
    "reading",
    "recover_folder",
    "replacing",
    "replacing_folder",
    "unused",
    "write_meta",
]
