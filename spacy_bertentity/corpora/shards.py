"""A corpus folder: sharded .spacy files for each split, a KB and a manifest.

A doc is a whole page, with its id in `doc.user_data["page_id"]`. The manifest, corpus.json, records
the inputs, the settings and the report. It is written last, so a folder without it is no corpus,
and a failed run leaves an earlier corpus as it was.
"""

import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy.attrs import ENT_IOB, SPACY
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from srsly.msgpack import msgpack_decoders, msgpack_encoders

from spacy_bertentity.corpora.workers import n_done
from spacy_bertentity.errors import InputError
from spacy_bertentity.storage import LOCK, locked, read_meta, write_meta

FORMAT = 1
MANIFEST = "corpus.json"
SPLITS = ("train", "dev", "test")
HELD_OUT = ("heldout_train_seen", "heldout_train_unseen")  # Zeshel's further splits
_FOLDERS = (*SPLITS, "kb")
_DRAFT, _PLAN, _DRAFT_FORMAT = ".draft", "plan.json", 2


class LinkBin(DocBin):
    """A `DocBin` of tokens and links alone, which is many times faster to fill."""

    def __init__(self) -> None:
        super().__init__(attrs=["ORTH", "ENT_IOB", "ENT_TYPE", "ENT_KB_ID"], store_user_data=True)

    def add(self, doc: Doc) -> None:
        """Store a doc's tokens, entities, span groups and user data."""
        # `DocBin.add` asks every token for nine strings; here each distinct one is asked for once.
        array = doc.to_array(self.attrs)
        hashes = set(np.delete(array, self.attrs.index(ENT_IOB), axis=1).ravel().tolist())
        for group in doc.spans.values():
            hashes.update(key for span in group for key in (span.label, span.kb_id))
        self.strings.update(map(doc.vocab.strings.__getitem__, hashes))
        self.tokens.append(array)
        self.spaces.append(doc.to_array(SPACY).astype(bool).reshape(-1, 1))
        self.flags.append({"has_unknown_spaces": False})
        self.cats.append(doc.cats)
        with _known_codecs():
            self.user_data.append(srsly.msgpack_dumps(doc.user_data))
            self.span_groups.append(doc.spans.to_bytes())


@contextmanager
def _known_codecs() -> Iterator[None]:
    """srsly scans all entry points at each call, which takes longer than packing a short page."""
    for registry in (msgpack_encoders, msgpack_decoders):
        vars(registry)["get_all"] = _codecs(registry).copy
    try:
        yield
    finally:
        for registry in (msgpack_encoders, msgpack_decoders):
            vars(registry).pop("get_all", None)


@cache
def _codecs(registry: Any) -> dict[str, Any]:
    return registry.get_all()


def list_shards(path: Path) -> list[Path]:
    """List the .spacy files in a split's folder, or the one that `path` names."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_file():
        return [path]
    if (path / MANIFEST).exists():
        raise InputError(f"{path} is a whole corpus. Name its train, dev or test folder.")
    read_manifest(path.parent)  # refuses a corpus of another format version
    return sorted(path.rglob("*.spacy"))


def read_shard(path: Path, vocab: Vocab) -> Iterator[Doc]:
    """Return the docs of the .spacy file at `path`, in `vocab`. Damage raises `InputError`."""
    try:
        return _unpacked(DocBin().from_disk(path).get_docs(vocab))
    except (ValueError, KeyError, zlib.error) as error:
        raise InputError(f"{path} is damaged or is not a .spacy file.") from error


def _unpacked(docs: Iterator[Doc]) -> Iterator[Doc]:
    while True:
        with _known_codecs():
            doc = next(docs, None)
        if doc is None:
            return
        yield doc


def read_manifest(corpus: Path) -> dict[str, Any] | None:
    """Return a corpus's manifest, or None if the folder has none."""
    return read_meta(corpus / MANIFEST, FORMAT) if (corpus / MANIFEST).exists() else None


def require_manifest(corpus: Path) -> dict[str, Any]:
    """Return a corpus's manifest. Raises `InputError` if the folder has none."""
    manifest = read_manifest(corpus)
    if manifest is None:
        raise InputError(f"{corpus} is no finished corpus: it has no {MANIFEST}.")
    return manifest


def fingerprints(paths: Iterable[Path]) -> list[list[Any]]:
    """Return the name, size and modification time of each path, which reveal a change."""
    try:
        return [[path.name, path.stat().st_size, path.stat().st_mtime_ns] for path in paths]
    except FileNotFoundError as error:
        raise InputError(f"{error.filename} does not exist.") from error


def files_in(path: Path) -> list[Path]:
    """List the files below a folder in order, or the one that `path` names."""
    return sorted(filter(Path.is_file, path.glob("**/*"))) if path.is_dir() else [path]


def finished_manifest(corpus: Path, source: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return the manifest if the corpus is whole and was made from `source`, and else None.

    A run that was killed while it published its draft is completed first.
    """
    draft = corpus / _DRAFT
    if (draft / MANIFEST).exists() or (draft.exists() and not (draft / _PLAN).exists()):
        with locked(draft, corpus):  # a run was killed as it moved its files, or tidied up
            if (draft / MANIFEST).exists():
                _move_in(draft)
            shutil.rmtree(draft, ignore_errors=True)
    manifest = read_manifest(corpus)
    is_whole = all((corpus / name).exists() for name in _FOLDERS)
    return manifest if manifest and manifest["source"] == source and is_whole else None


@contextmanager
def drafting(corpus: Path, source: Mapping[str, Any] | None = None) -> Iterator[Path]:
    """Lock and yield a hidden folder in which to build `corpus`, until `publish` moves it.

    With a `source`, the folder outlasts an interrupted run, for the next one from that very source.
    """
    taken = [name for name in (*_FOLDERS, *HELD_OUT) if (corpus / name).exists()]
    if taken and not (corpus / MANIFEST).exists():
        raise InputError(
            f"{corpus / taken[0]} is not part of a converted corpus, so it will not be replaced. "
            "Move it, or choose another output folder."
        )
    draft, is_new, is_kept = corpus / _DRAFT, not corpus.exists(), source is not None
    with locked(draft, corpus):
        try:
            _prepare(draft, source)
            yield draft
            is_kept = False
        except InputError:  # which may be a passing fault of the disk, after hours of work
            is_kept = is_kept and n_done(draft) > 2  # more than one batch, read and parsed
            raise
        finally:
            if not is_kept and not (draft / MANIFEST).exists():
                _empty(draft)
                shutil.rmtree(draft, ignore_errors=True)
                if is_new and not any(corpus.iterdir()):
                    corpus.rmdir()


def publish(draft: Path, manifest: Mapping[str, Any]) -> None:
    """Write a draft's manifest, and move the draft into place as the corpus.

    If this run is killed after the first step, the next one does the second.
    """
    write_meta(draft / MANIFEST, {"format": FORMAT, **manifest})
    _move_in(draft)


def _prepare(draft: Path, source: Mapping[str, Any] | None) -> None:
    plan = {"format": _DRAFT_FORMAT, "release": version("spacy-bertentity"), "source": source}
    if not (
        source and (draft / _PLAN).exists() and read_meta(draft / _PLAN, _DRAFT_FORMAT) == plan
    ):
        _empty(draft)
        for name in _FOLDERS:
            (draft / name).mkdir()
        write_meta(draft / _PLAN, plan)


def _empty(draft: Path) -> None:
    (draft / _PLAN).unlink(missing_ok=True)  # first, so that no run trusts what is left
    for path in set(draft.iterdir()) - {draft / LOCK}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def _move_in(draft: Path) -> None:
    """Move a draft's files into its corpus, in steps that can be repeated from any point.

    The manifest, which marks a corpus as whole, goes last.
    """
    corpus, names, is_cleared = draft.parent, (*_FOLDERS, *HELD_OUT), draft / "cleared"
    (draft / _PLAN).unlink(missing_ok=True)
    if not is_cleared.exists():
        (corpus / MANIFEST).unlink(missing_ok=True)
        for name in names:
            if (corpus / name).exists():
                (corpus / name).rename(draft / f"old-{name}")
        is_cleared.touch()
    for name in (*names, MANIFEST):
        if (draft / name).exists():
            (draft / name).rename(corpus / name)
