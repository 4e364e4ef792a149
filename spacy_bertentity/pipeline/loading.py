"""Our two pipes within a pipeline, and what they make of gold mentions together."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import spacy
from spacy.language import Language
from spacy.training import Example

from spacy_bertentity.errors import InputError
from spacy_bertentity.linker.pipe import BertEntityLinker
from spacy_bertentity.mentions import Mention
from spacy_bertentity.reranker.pipe import MprReranker
from spacy_bertentity.storage import replacing_folder, unused

Pipe = TypeVar("Pipe", BertEntityLinker, MprReranker)


def load_pipeline(name: str | Path) -> Language:
    try:
        return spacy.load(name)
    except InputError:
        raise
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"Cannot load the pipeline {name}: {str(error).strip()}") from error


def last_trained(nlp: Language, name: str | Path) -> BertEntityLinker | MprReranker:
    pipe = find_trained(nlp, MprReranker) or find_trained(nlp, BertEntityLinker)
    if pipe is None:
        raise InputError(f"{name} has no trained bert_entity_linker or mpr_reranker.")
    return pipe


def find_trained(nlp: Language, kind: type[Pipe]) -> Pipe | None:
    return next((pipe for _, pipe in nlp.pipeline if isinstance(pipe, kind) and pipe.kb), None)


def choose_mentions(nlp: Language, only_given: bool) -> None:
    """Sets the pipeline to find no mentions, or checks that it can find some."""
    linker = find_trained(nlp, BertEntityLinker)
    others = [
        name for name, pipe in nlp.pipeline if not isinstance(pipe, BertEntityLinker | MprReranker)
    ]
    if only_given:
        nlp.select_pipes(disable=[n for n in others if "doc.ents" in nlp.get_pipe_meta(n).assigns])
        if linker:
            linker.detect = False
    elif not others and not (linker and linker.detect):
        raise InputError('This pipeline finds no mentions. Give it "spans", with --given.')


def linker_answers(linker: BertEntityLinker, examples: Sequence[Example]) -> list[list[Mention]]:
    """The gold mentions, as the linker would hand them on had they been given."""
    return [
        [replace(mention, settled=linker.thresholds.decide(mention)) for mention in mentions]
        for mentions in linker.link_gold_mentions(examples)
    ]


def save_beside_earlier(nlp: Language, output: Path) -> None:
    """Whole or not at all. A pipeline that was there moves to `OUTPUT.earlier-N`."""
    output = output.resolve()
    if output.exists() and not (output / "meta.json").exists():  # a folder of the user's
        nlp.to_disk(output)
        return
    with replacing_folder(output) as draft:
        nlp.to_disk(draft)
        if output.exists():
            print(f"The earlier pipeline is now in {output.rename(unused(f'{output}.earlier'))}")
