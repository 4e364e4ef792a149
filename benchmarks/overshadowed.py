"""Linkers side by side on overshadowed mentions: `python benchmarks/overshadowed.py SPLIT MODEL...`

SPLIT is a corpus's dev or test folder. Its KB decides what is overshadowed, alike for every model.

A mention is overshadowed if its text is linked more often to another entity than to its own.
Accuracy is with mentions given, on the first --tokens of each of --pages pages, beside the alias
dictionary's. This trains a linker without the long tail and the context, to compare with:

    M=--components.bert_entity_linker.model
    bertentity train configs/cpu.cfg --output PLAIN --paths.corpus CORPUS --max-steps 400 \\
        --vocab-size 0 $M.context false $M.overshadowed_weight 1 $M.popularity 0.5 \\
        --initialize.components.bert_entity_linker.long_tail false
"""

from pathlib import Path

import spacy
import typer

from spacy_bertentity.corpora.reader import PageReader
from spacy_bertentity.evaluation.baseline import look_up_aliases
from spacy_bertentity.evaluation.breakdowns import score_overshadowed
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.mentions import Thresholds


def main(split: Path, models: list[str], pages: int = 0, tokens: int = 300) -> None:
    kb = KnowledgeBase.from_disk(split.parent / "kb").with_long_tail()
    examples = list(PageReader(str(split), pages, tokens)(spacy.blank("xx")))
    show(
        "dictionary",
        score_overshadowed(examples, look_up_aliases(examples, kb), Thresholds(0, 0), kb),
    )
    for model in models:
        nlp = spacy.load(model)
        linker, examples = (
            nlp.get_pipe("bert_entity_linker"),
            list(PageReader(str(split), pages, tokens)(nlp)),
        )
        show(
            model,
            score_overshadowed(
                examples, linker.link_gold_mentions(examples), linker.thresholds, kb
            ),
        )


def show(name: str, scores: dict) -> None:
    print(
        f"{name}: {scores['accuracy']:.1%} of {scores['gold']:,} overshadowed mentions, "
        f"{scores['other_accuracy']:.1%} of {scores['other_gold']:,} others"
    )


if __name__ == "__main__":
    typer.run(main)
