"""The pre-training that a preset asks for. Runs that ask for the same share one encoder.

`[preset.pretrain]` has the fields of `PretrainSettings`, and may list the target `worlds`.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock
from spacy.vocab import Vocab

from spacy_bertentity.corpora.shards import fingerprints, list_shards, read_shard, require_manifest
from spacy_bertentity.errors import InputError
from spacy_bertentity.gold import WORLD
from spacy_bertentity.storage import LOCK, replacing_folder
from spacy_bertentity.training.presets import Preset
from spacy_bertentity.training.pretrain import PretrainSettings, pretrain_encoder


def pretrained_encoder(
    preset: Preset, overrides: Mapping[str, Any], runs: Path, max_steps: int | None
) -> Path:
    """Return the folder of a preset's `vars.encoder`, pre-trained as a masked language model.

    The first stage reads all of the corpus. The second reads the domains that
    `preset.pretrain.worlds` lists, or by default those of the dev and test splits.

    Args:
        preset: A config with a `[preset.pretrain]` block.
        overrides: Values for the config, by dotted name.
        runs: The folder whose `encoders` keeps finished stages. An interrupted one starts again.
        max_steps: The most steps of each stage, if there is a limit.
    """
    config, asked = preset.config(overrides).interpolate(), preset.about(overrides)["pretrain"]
    corpus, worlds = Path(config["paths"]["corpus"]), asked.pop("worlds", None)
    require_manifest(corpus)
    try:
        steps = min(asked["steps"], max_steps or asked["steps"])
        settings = PretrainSettings(**asked | {"steps": steps, "seed": config["system"]["seed"]})
    except (KeyError, TypeError) as error:
        raise InputError(f"{preset.path}: [preset.pretrain] does not fit ({error}).") from error
    if worlds is None:
        worlds = _worlds_of(corpus / "dev") + _worlds_of(corpus / "test")
    folder = runs / "encoders"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOCK):  # one rank does the work, and the others find it done
        general = _cached_stage(corpus, config["vars"]["encoder"], folder, [], settings)
        return _cached_stage(corpus, str(general), folder, worlds, settings) if worlds else general


def _worlds_of(split: Path) -> list[str]:
    docs = (doc for shard in list_shards(split) for doc in read_shard(shard, Vocab()))
    return sorted({doc.user_data[WORLD] for doc in docs if WORLD in doc.user_data})


def _cached_stage(
    corpus: Path, encoder: str, folder: Path, worlds: list[str], settings: PretrainSettings
) -> Path:
    """Run one stage, unless it is done. Its folder is named for all that it depends on."""
    source = fingerprints(sorted(Path(encoder).glob("*"))) or encoder
    recipe = json.dumps([require_manifest(corpus), source, worlds, asdict(settings)])
    masking = "entity" if settings.whole_entities else "vanilla"
    output = folder / f"{masking}-{sha256(recipe.encode()).hexdigest()[:12]}"
    if not output.exists():
        print(f"Pre-training on {', '.join(worlds) or 'all of the text'}, to {output}")
        with replacing_folder(output) as draft:
            pretrain_encoder(corpus, encoder, draft, worlds, settings, first_stage=not worlds)
    return output
