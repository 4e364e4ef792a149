"""The commands that write a project's files, and that `project.yml` needs."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from spacy_bertentity.errors import InputError

_PACKAGE = Path(__file__).parent.parent
# setup.py copies the same files into a wheel.
_FILES = ("project.yml", "configs/**/*.cfg", "assets/*.*", "assets/demo-*/**/*.*")


def init(folder: Annotated[Path, Argument(help="Where to write them.")] = Path()) -> None:
    """Write the spaCy project's file, configs and demo data.

    With them, `spacy project run` trains outside a checkout. If one of the files exists and
    differs, nothing is written.
    """
    source = _PACKAGE / "project" if (_PACKAGE / "project").is_dir() else _PACKAGE.parent
    names = [path.relative_to(source) for pattern in _FILES for path in source.glob(pattern)]
    for name in names:
        if (folder / name).exists() and (folder / name).read_bytes() != (
            source / name
        ).read_bytes():
            raise InputError(f"{folder / name} exists and differs. Move it, or name a new folder.")
    for name in names:
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, folder / name)
    print(f"The project is in {folder.resolve()}. There, try one of these:")
    print("  bertentity fit assets/demo-entities.csv --output training/shop")
    print("  spacy project run train")


def branch(
    context: Context,
    if_set: Annotated[str | None, Option(help="Run only if this is not empty.")] = None,
    if_empty: Annotated[str, Option(help="Run only if this is empty.")] = "",
) -> None:
    """Run the command after `--`, or not: project.yml has no conditionals."""
    if if_set != "" and not if_empty:
        context.find_root().command.main(context.args)
