"""A stronger dictionary for a wiki: `python benchmarks/longer_names.py PIPELINE ANNOTATIONS...`

Mentions are given. Each takes the most linked sense of the longest capitalised mention in its text
that starts or ends with its words, so "Walters" follows "Barbara Walters". Accuracy is over all
links, beside that of the dictionary which `bertentity evaluate` prints.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

import spacy
import typer
from spacy.tokens import Span

from spacy_bertentity.corpora.annotations import read_examples
from spacy_bertentity.evaluation.baseline import look_up_aliases
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.kb import NIL


def main(pipeline: Path, annotations: list[Path]) -> None:
    nlp = spacy.load(pipeline)
    kb = nlp.pipeline[-1][1].kb
    for path in annotations:
        examples, alone, following = read_examples(path, nlp), [], []
        for example, mentions in zip(examples, look_up_aliases(examples, kb), strict=True):
            spans = gold_spans(example.reference)
            ids = [mention.candidates[0][0] if mention.candidates else NIL for mention in mentions]
            for span, kb_id, followed in zip(spans, ids, _followed(spans, ids), strict=True):
                if span.kb_id_ != NIL:
                    alone.append(kb_id == span.kb_id_)
                    following.append(followed == span.kb_id_)
        print(f"{path.name}: {mean(alone):.1%} alone, {mean(following):.1%} after longer names")


def _followed(spans: Sequence[Span], ids: Sequence[str]) -> Iterator[str]:
    names = {x.text: kb_id for x, kb_id in zip(spans, ids, strict=True) if kb_id != NIL}
    for span, kb_id in zip(spans, ids, strict=True):
        longer = [
            name
            for name in names
            if name.istitle() and (name.startswith(f"{span} ") or name.endswith(f" {span}"))
        ]
        yield names[max(longer, key=len)] if longer else kb_id


if __name__ == "__main__":
    typer.run(main)
