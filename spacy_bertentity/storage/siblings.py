"""A component's place in a pipeline's folder: its block of the config, and its siblings' saves.

`nlp.to_disk` writes one component after another and tells none of them about the others. So each
notes the digests of those that its thread has just saved beside it, and on loading compares them.
"""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from thinc.api import Config, ConfigValidationError

from spacy_bertentity.errors import InputError
from spacy_bertentity.storage.atomic import replacing
from spacy_bertentity.storage.locks import taking_turns
from spacy_bertentity.storage.migrations.components import REMOVED_SETTINGS

_CONFIG = "config.cfg"

Digests = dict[str, str | None]


class _LastSave(threading.local):
    def __init__(self) -> None:
        self.pipeline = Path()
        self.digests: Digests = {}


_last = _LastSave()


def saved_before(component: Path, loaded: Digests) -> Digests:
    """Return, by name, the digests of the other components in this one's pipeline folder.

    They are those that this thread last saved there, and any others that were `loaded` from there.
    """
    pipeline = component.absolute().parent
    if _last.pipeline != pipeline or not (pipeline / _CONFIG).exists():
        _last.pipeline, _last.digests = pipeline, {}
    known = {Path(path).name: loaded[path] for path in loaded if Path(path).parent == pipeline}
    known |= _last.digests
    others = known.keys() - {component.name}
    return {name: known[name] for name in sorted(others) if (pipeline / name).exists()}


def note_save(component: Path, digest: str) -> None:
    """Remember the digest of a component's folder, for those that are saved next beside it."""
    _last.digests[component.name] = digest


def check_same_save(component: Path, expected: Digests, loaded: Digests) -> None:
    """Raise `InputError` unless the components before this one have the `expected` digests.

    `loaded` has the digest of each folder that the pipeline has loaded so far, by its path.
    """
    if not loaded:
        return
    names = _config(component).get("nlp", {}).get("pipeline", [])
    for name in names[: names.index(component.name)] if component.name in names else ():
        other = str(component.absolute().with_name(name))
        if other in loaded and loaded[other] != expected.get(name):
            raise InputError(
                f"'{name}' and '{component.name}' in {component.parent} are from different saves, "
                "perhaps as one was cut short. Save the pipeline again. To combine them on "
                "purpose, load each with `exclude`, and add it to a pipeline with `source`."
            )


def update_config(component: Path, settings: Mapping[str, Any]) -> bool:
    """Write settings to the component's block of the pipeline's config, and take removed ones out.

    Return False if it has no block.
    """
    path = component.parent / _CONFIG
    if not path.exists():
        return False
    with taking_turns(path):
        config = _config(component)
        if component.name not in config.get("components", {}):
            return False
        block = config["components"][component.name]
        kept = {name: value for name, value in block.items() if name not in REMOVED_SETTINGS}
        if (updated := {**kept, **settings}) != block:
            config["components"][component.name] = updated
            with replacing(path) as draft:
                config.to_disk(draft)
    return True


def _config(component: Path) -> Config:
    try:
        return Config().from_disk(component.parent / _CONFIG, interpolate=False)
    except (FileNotFoundError, ConfigValidationError):  # another saver may be writing it
        return Config()
