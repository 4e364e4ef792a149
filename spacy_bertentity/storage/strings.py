"""Storing spaCy's vocab without the words of the texts that it has seen.

A vocab keeps every string of every doc. A saved pipeline needs only those that it knows by their
hashes alone: its labels, its vectors' keys, and those whose hashes its components' files hold.

spaCy's `nlp.to_disk`, `nlp.to_bytes` and `spacy train` store them all. What the matcher keeps of
the texts that it is fitted to is limited in `training/matcher/privacy.py`.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import srsly
from numpy.typing import NDArray

from spacy_bertentity.storage.earlier import CHECKSUMS

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.vocab import Vocab

_STRINGS = "strings.json"
_NOT_SCANNED = (_STRINGS, "model", "lookups.bin")  # weights and tables never spell a hash out
_BLOCK_BYTES, _HASH_BYTES, _LONGEST_HASH = 2**24, 8, 20
_DECIMAL_HASH = re.compile(rb"\d{12,20}")
_LOW_BITS = np.uint64(2**24 - 1)


def write_vocab(vocab: "Vocab", path: Path, needed: Iterable[str] = ()) -> None:
    """Save a vocab to the folder `path`, with only the strings `needed` or with a vector."""
    vocab.to_disk(path, exclude=["strings"])
    srsly.write_json(path / _STRINGS, sorted({*needed, *_vector_keys(vocab)}))


def dump_vocab(vocab: "Vocab") -> bytes:
    """Serialize a vocab as `Vocab.to_bytes` does, with only the strings that have a vector."""
    message = srsly.msgpack_loads(vocab.to_bytes(exclude=["strings"]))
    return srsly.msgpack_dumps({"strings": srsly.json_dumps(_vector_keys(vocab)), **message})


def write_without_texts(nlp: "Language", folder: Path) -> None:
    """Save `nlp` to an empty folder, with only the vocab's strings that it needs."""
    seen = set(nlp.vocab.strings)
    nlp.to_disk(folder, exclude=["vocab"])
    parts = (folder / name for name in ("tokenizer", *nlp.component_names))
    others = (part for part in parts if not (part / CHECKSUMS).exists())  # ours store no such hash
    files = [path for part in others for path in (part, *part.rglob("*")) if path.is_file()]
    needed = {name for labels in nlp.pipe_labels.values() for name in labels if name in seen}
    needed |= _hashed_in([path for path in files if path.name not in _NOT_SCANNED], nlp.vocab)
    write_vocab(nlp.vocab, folder / "vocab", needed)
    for path in files:
        if path.name == _STRINGS and _has_all(path, seen):  # spaCy's KB writes a copy
            srsly.write_json(path, sorted(needed))


def _vector_keys(vocab: "Vocab") -> list[str]:
    keys = getattr(vocab.vectors, "key2row", ())  # custom vectors need have no keys
    return sorted(vocab.strings[key] for key in keys if key in vocab.strings)


def _has_all(path: Path, strings: set[str]) -> bool:
    with suppress(ValueError, TypeError):
        return strings.issubset(srsly.read_json(path))
    return False


def _hashed_in(files: Iterable[Path], vocab: "Vocab") -> set[str]:
    """The strings whose hashes are in the files, which is all that a file's format lets us know."""
    by_hash = {vocab.strings[string]: string for string in vocab.strings}
    may_be_hash = np.zeros(int(_LOW_BITS) + 1, bool)
    may_be_hash[np.fromiter(by_hash, np.uint64) & _LOW_BITS] = True
    found: set[int] = set()
    for block in (block for path in files for block in _blocks(path)):
        found.update(by_hash.keys() & map(int, _DECIMAL_HASH.findall(block)))
        for numbers in _numbers(block):
            found.update(by_hash.keys() & numbers[may_be_hash[numbers & _LOW_BITS]].tolist())
    return {by_hash[key] for key in found}


def _blocks(path: Path) -> Iterator[bytes]:
    """Yield a file in blocks that overlap, so that every hash is whole in one."""
    block = b""
    with path.open("rb") as file:
        for more in iter(partial(file.read, _BLOCK_BYTES), b""):
            yield (block := block[-_LONGEST_HASH:] + more)


def _numbers(block: bytes) -> Iterator[NDArray[np.uint64]]:
    """The eight bytes at every offset, in both byte orders."""
    for order in "<>" if len(block) >= _HASH_BYTES else ():
        for offset in range(min(_HASH_BYTES, len(block) - _HASH_BYTES + 1)):
            count = (len(block) - offset) // _HASH_BYTES
            yield np.frombuffer(block, f"{order}u8", count, offset)
