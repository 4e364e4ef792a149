"""An import hook that serves the names in `MOVED`, so that no module has to mention its past."""

import sys
from collections.abc import Sequence
from functools import reduce
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from operator import attrgetter
from types import ModuleType
from typing import Any

from spacy_bertentity.compat.moved import MOVED

_PREFIX = "spacy_bertentity."


def install() -> None:
    """Call this before any other module of the package is imported."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


class _Finder(MetaPathFinder):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not fullname.startswith(_PREFIX):
            return None
        module = fullname.removeprefix(_PREFIX)
        package, dot, rest = module.partition(".")
        if module in MOVED or package in MOVED:
            return ModuleSpec(fullname, _Redirect(MOVED.get(module) or MOVED[package] + dot + rest))
        if not _old_names(module):
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (own.find_spec(fullname, path, target) for own in others)), None)
        if spec and spec.loader:
            spec.loader = _WithOldNames(spec.loader)
        return spec


class _Redirect(Loader):
    """Makes an old module path mean the very module that took its place."""

    def __init__(self, target: str) -> None:
        self._target = target

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_PREFIX + self._target)


class _WithOldNames(Loader):
    """Loads a module as usual, and then adds the names that it and its classes once had."""

    def __init__(self, usual: Loader) -> None:
        self._usual = usual

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._usual
        self._usual.exec_module(module)
        names = _old_names(module.__name__.removeprefix(_PREFIX))
        for name, target in names.items():
            owner, _, attribute = name.rpartition(".")
            if owner:
                setattr(getattr(module, owner), attribute, _OldAttribute(target))

        def find(name: str) -> Any:
            if name not in names:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return _resolve(names[name])

        vars(module)["__getattr__"] = find


class _OldAttribute:
    """Stands for another attribute of its object, or for a method or property kept elsewhere."""

    def __init__(self, target: str) -> None:
        self._target = target

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if ":" in self._target:
            return _resolve(self._target).__get__(instance, owner)
        if instance is None:
            return getattr(owner, self._target, self)
        return attrgetter(self._target)(instance)

    def __set__(self, instance: Any, value: Any) -> None:
        if ":" in self._target:
            _resolve(self._target).__set__(instance, value)
        else:
            *path, name = self._target.split(".")
            setattr(reduce(getattr, path, instance), name, value)


def _old_names(module: str) -> dict[str, str]:
    start = f"{module}:"
    return {old.removeprefix(start): new for old, new in MOVED.items() if old.startswith(start)}


def _resolve(target: str) -> Any:
    module, _, name = target.partition(":")
    return getattr(import_module(_PREFIX + module), name)
