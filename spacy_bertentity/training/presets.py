"""Presets: configs that may extend others, and say in `[preset]` what spaCy has no place for.

The keys of that block:
    extends: Files, relative to this one. Later ones win, and a block with an `@` key starts afresh.
    title: Its name in a study's tables. It is not inherited.
    after: A preset that a study trains first, and whose last model it passes as `paths.start`.
    pretrain: A block that asks for the pre-training of `vars.encoder`.
"""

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

_PRESET_BLOCK = "preset"


@dataclass(frozen=True)
class Preset:
    """A config file, merged with all the files that it extends."""

    path: Path
    text: str  # with all that it extends
    base: Path  # the file at the root of what it extends

    @classmethod
    def read(cls, path: Path) -> "Preset":
        """Read the config at `path` and those that it extends, or raise `InputError`."""
        merged, layers = _parser(), _layers(path, ())
        for layer in layers.values():
            _lay_over(merged, layer)
        merged.write(text := io.StringIO())
        return cls(path, text.getvalue(), next(iter(layers)))

    @property
    def title(self) -> str:
        """The name to show in a study's tables: `preset.title`, or else the file's stem."""
        return self.about().get("title", self.path.stem)

    def config(self, overrides: Mapping[str, Any] | None = None) -> Config:
        """Return the spaCy config with the overrides, uninterpolated and without `[preset]`."""
        config = self._parsed(overrides)
        config.pop(_PRESET_BLOCK, None)
        return config

    def about(self, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Return the `[preset]` block with the overrides applied, or an empty dict."""
        return self._parsed(overrides).get(_PRESET_BLOCK, {})

    def _parsed(self, overrides: Mapping[str, Any] | None) -> Config:
        try:
            return load_config_from_str(self.text, dict(overrides or {}))
        except ConfigValidationError as error:
            raise InputError(f"{self.path}: {str(error).strip()}") from error


def preset_or_base(path: Path) -> Path:
    """Return `path`, or its stand-in if only the other component has a preset of that name.

    The stand-in is this component's `cpu.cfg` or `gpu.cfg`, whichever the other's preset extends.
    The reranker's presets are in the folder `reranker`, among the linker's.
    """
    root = next((folder for folder in path.parents if (folder / "reranker").is_dir()), None)
    if path.is_file() or root is None:
        return path
    configs, other = root, root / "reranker"
    if path.is_relative_to(other):
        configs, other = other, configs
    twin = other / path.relative_to(configs)
    if twin.is_file() and (base := Preset.read(twin).base.name) in ("cpu.cfg", "gpu.cfg"):
        return configs / base
    return path


def _layers(path: Path, extended_by: tuple[Path, ...]) -> dict[Path, configparser.ConfigParser]:
    """Parse all that a file extends, and then the file. One that is reached twice comes once."""
    if not path.is_file():
        asker = f", which {extended_by[-1]} extends," if extended_by else ""
        raise InputError(f"The config {path}{asker} does not exist.")
    if path.resolve() in map(Path.resolve, extended_by):
        raise InputError(f"The config {path} extends itself.")
    parser, layers = _parser(), dict[Path, configparser.ConfigParser]()
    try:
        parser.read_string(decode_text(path.read_bytes(), path), str(path))
    except configparser.Error as error:
        raise InputError(f"Cannot read the config: {error}") from error
    for name in _extended(parser, path):
        layers |= _layers(path.parent / name, (*extended_by, path))
    return layers | {path.resolve(): parser}


def _extended(config: configparser.ConfigParser, path: Path) -> list[str]:
    try:
        names = json.loads(config.get(_PRESET_BLOCK, "extends", fallback="[]"))
    except ValueError:
        names = None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f'{path}: `extends` must be a list of files, such as ["cpu.cfg"].')
    return names


def _lay_over(config: configparser.ConfigParser, layer: configparser.ConfigParser) -> None:
    """Merge `layer` into `config`, where a value and a block of one name replace each other.

    A block that names a function starts afresh, as another function's settings would not fit it.
    """
    if config.has_section(_PRESET_BLOCK):
        config.remove_option(_PRESET_BLOCK, "title")
    for name in layer.sections():
        parent, _, option = name.rpartition(".")
        if config.has_section(parent):
            config.remove_option(parent, option)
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
