"""Saving and loading what both components have in common."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from thinc.api import Model

from spacy_bertentity.encoding.placement import use_one_thread_if_forked
from spacy_bertentity.encoding.weights import load_model
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.matching.files import MATCHER, StoredMatcher
from spacy_bertentity.matching.matcher import Matcher
from spacy_bertentity.mentions import Thresholds
from spacy_bertentity.pipe.entities import EntityPipe
from spacy_bertentity.rejections import Rejections
from spacy_bertentity.storage import replacing, siblings
from spacy_bertentity.storage.component import ComponentFormat, Stored, StoredPart
from spacy_bertentity.storage.migrations.components import upgraded_meta
from spacy_bertentity.storage.strings import dump_vocab, write_vocab

_LOADED = "spacy_bertentity_loaded"  # in `Vocab.cfg`, which a pipeline's components share


class SavedPipe(EntityPipe):
    """A component that is stored with its settings, thresholds, KB, matcher and model."""

    def to_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> None:
        """Save the component to a folder, which is replaced whole or not at all.

        Args:
            path: The folder.
            exclude: May have "vocab", to leave out spaCy's vocabulary.
        """
        path, (meta, values) = Path(path), self._whole_state(exclude)
        self._ever_changed.update(meta["settings"])
        changed = {name: self.settings[name] for name in self._ever_changed}
        if siblings.update_config(path, changed):
            meta["settings"] = {}  # the config has them now, where loading can override them
        meta["saved_after"] = siblings.saved_before(path, self.vocab.cfg.get(_LOADED, {}))
        siblings.note_save(path, self._format().write(path, meta, values))

    def from_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> Self:
        """Load the component from a folder that this or an earlier release wrote.

        Args:
            path: The folder.
            exclude: May have "vocab", and "settings" to ignore the settings that were changed.

        Returns:
            The component itself.

        Raises:
            InputError: If the folder is damaged, of a later format, or of another save than the
                components that were loaded before it.
        """
        path, loaded = Path(path), self.vocab.cfg.setdefault(_LOADED, {})
        with self._format().read(path) as stored:
            expected = stored.meta["saved_after"] if stored.digest else {}
            siblings.check_same_save(path, expected, loaded)
            self._load(stored, exclude)
        loaded[str(path.absolute())] = stored.digest
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialise the component, without checksums.

        Args:
            exclude: May have "vocab", to leave out spaCy's vocabulary.

        Returns:
            The bytes that `from_bytes` loads.
        """
        return self._format().dump(*self._whole_state(exclude))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load the component from bytes.

        Args:
            data: What `to_bytes` returned.
            exclude: May have "vocab", and "settings" to ignore the settings that were changed.

        Returns:
            The component itself.

        Raises:
            InputError: If the data is damaged or of a later format.
        """
        with self._format().parse(data, f"The data of '{self.name}'") as stored:
            self._load(stored, exclude)
        return self

    def _format(self) -> ComponentFormat:
        """How the component is stored. Its parts include `_shared_parts`."""
        raise NotImplementedError

    def _state(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """What a subclass adds to the JSON object, and the values of its own parts."""
        raise NotImplementedError

    def _restore(self, stored: Stored) -> None:
        """Take back the `_state`, and call `_load_model` when the model is ready for it."""
        raise NotImplementedError

    def _shared_parts(self) -> Mapping[str, StoredPart]:
        kb = KnowledgeBase
        return {
            "vocab": StoredPart(
                "vocab", write_vocab, self.vocab.from_disk, dump_vocab, self.vocab.from_bytes
            ),
            "kb": StoredPart("kb", kb.to_disk, kb.from_disk, kb.to_dict, kb.from_dict),
            "model": StoredPart("model", _write_model, Path, Model.to_bytes, bytes),
            "matcher": MATCHER,
        }

    def _whole_state(self, exclude: Iterable[str]) -> tuple[dict[str, Any], dict[str, Any]]:
        use_one_thread_if_forked()
        meta, values = self._state()
        values |= {"kb": self.kb, "model": self.model}
        values |= {} if "vocab" in exclude else {"vocab": self.vocab}
        meta |= {"has_entities": self.kb is not None, "thresholds": asdict(self.tuned)}
        if matcher := self.matcher:
            values["matcher"] = StoredMatcher(matcher.forms, matcher.fitted_state)
        meta |= {"has_matcher": matcher is not None, "rejections": dict(self.rejections.counts)}
        meta["settings"] = {
            name: {"configured": self._configured[name], "value": value}
            for name, value in self.settings.items()
            if value != self._configured[name]
        }
        return meta, {name: value for name, value in values.items() if value is not None}

    def _load(self, stored: Stored, exclude: Iterable[str]) -> None:
        use_one_thread_if_forked()
        exclude, stored = set(exclude), stored._replace(meta=upgraded_meta(stored.meta))
        if stored.meta.get("has_vocab", True) and "vocab" not in exclude:
            stored.part("vocab")
        self.tuned = Thresholds(**stored.meta["thresholds"])
        self.rejections = Rejections(stored.meta["rejections"])
        changed = {} if "settings" in exclude else stored.meta["settings"]
        for name, change in changed.items():
            if self._configured[name] == change["configured"]:  # else a new config overrides it
                setattr(self, name, change["value"])
        self._matcher = None
        self._restore(stored)
        if stored.meta["has_matcher"]:
            encoder = self._name_encoder()
            self._matcher = Matcher(
                self.require_kb(), self.vocab.lang, encoder, *stored.part("matcher")
            )

    def _load_model(self, stored: Stored) -> None:
        load_model(self.model, stored.part("model"), stored.source("model"))


def _write_model(model: Model, path: Path) -> None:
    with replacing(path) as draft:
        model.to_disk(draft)
