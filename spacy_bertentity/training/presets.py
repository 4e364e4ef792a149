"""Presets: configs that may extend others, and say in `[preset]` what spaCy has no place for."""

import configparser
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.util import load_config_from_str
from thinc.api import Config, ConfigValidationError

from spacy_bertentity.errors import InputError
from spacy_bertentity.readers.lines import decode_text

_OWN = "preset"


@dataclass(frozen=True)
class Preset:
    path: Path
    text: str  # with all that it extends
    base: Path  # the first of those

    @classmethod
    def read(cls, path: Path) -> "Preset":
        merged, layers = _parser(), _layers(path, ())
        for layer in layers.values():
            _lay_over(merged, layer)
        merged.write(text := io.StringIO())
        return cls(path, text.getvalue(), next(iter(layers)))

    @property
    def title(self) -> str:
        return self.about().get("title", self.path.stem)

    def config(self, overrides: Mapping[str, Any] | None = None) -> Config:
        """What spaCy takes, with its variables not yet filled in."""
        config = self._parsed(overrides)
        config.pop(_OWN, None)
        return config

    def about(self, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
        return self._parsed(overrides).get(_OWN, {})

    def _parsed(self, overrides: Mapping[str, Any] | None) -> Config:
        try:
            return load_config_from_str(self.text, dict(overrides or {}))
        except ConfigValidationError as error:
            raise InputError(f"{self.path}: {str(error).strip()}") from error


def own_or_base(path: Path) -> Path:
    """Where only the other component has a preset of this name, and that extends `cpu` or `gpu`:
    this component's `cpu` or `gpu`."""
    root = next((folder for folder in path.parents if (folder / "reranker").is_dir()), None)
    if path.is_file() or root is None:
        return path
    own, other = root, root / "reranker"
    if path.is_relative_to(other):
        own, other = other, own
    twin = other / path.relative_to(own)
    if twin.is_file() and (base := Preset.read(twin).base.name) in ("cpu.cfg", "gpu.cfg"):
        return own / base
    return path


def _layers(path: Path, heirs: tuple[Path, ...]) -> dict[Path, configparser.ConfigParser]:
    """The file after all that it extends. One that is reached twice keeps its first place."""
    if not path.is_file():
        asker = f", which {heirs[-1]} extends," if heirs else ""
        raise InputError(f"The config {path}{asker} does not exist.")
    if path.resolve() in map(Path.resolve, heirs):
        raise InputError(f"The config {path} extends itself.")
    own, layers = _parser(), dict[Path, configparser.ConfigParser]()
    try:
        own.read_string(decode_text(path.read_bytes(), path), str(path))
    except configparser.Error as error:
        raise InputError(f"Cannot read the config: {error}") from error
    for name in _extended(own, path):
        layers |= _layers(path.parent / name, (*heirs, path))
    return layers | {path.resolve(): own}


def _extended(config: configparser.ConfigParser, path: Path) -> list[str]:
    try:
        names = json.loads(config.get(_OWN, "extends", fallback="[]"))
    except ValueError:
        names = None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f'{path}: `extends` must be a list of files, such as ["cpu.cfg"].')
    return names


def _lay_over(config: configparser.ConfigParser, layer: configparser.ConfigParser) -> None:
    """A value and a block replace each other. A block that names a function starts afresh, as
    another function's settings would not fit it."""
    if config.has_section(_OWN):
        config.remove_option(_OWN, "title")
    for name in layer.sections():
        parent, _, own = name.rpartition(".")
        if config.has_section(parent):
            config.remove_option(parent, own)
        for key in layer[name]:
            _remove_block(config, name if key.startswith("@") else f"{name}.{key}")
    config.read_dict(layer)


def _remove_block(config: configparser.ConfigParser, name: str) -> None:
    for section in config.sections():
        if f"{section}.".startswith(f"{name}."):
            config.remove_section(section)


def _parser() -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=None)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    return parser
