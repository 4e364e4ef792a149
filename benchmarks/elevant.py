"""Hold the scorer to ELEVANT's published counts: `python benchmarks/elevant.py FOLDER`.

The folder has each linker's NAME.linked_articles.jsonl and NAME.eval_results.json.

The true positives, false positives and false negatives of strong matching must all be equal, or it
exits with status 1.
"""

import sys
from pathlib import Path

import spacy
import srsly
from spacy.tokens import Doc

from spacy_bertentity.evaluation.counts import Counts
from spacy_bertentity.evaluation.scorer import read_truth, to_link
from spacy_bertentity.kb import NIL
from spacy_bertentity.text.tokens import split_tokens

NLP = spacy.blank("en")


def as_doc(text: str, mentions: list[dict], id_field: str) -> Doc:
    doc = split_tokens(NLP(text), text, (edge for mention in mentions for edge in mention["span"]))
    ids = [m[id_field] if m[id_field].startswith("Q") else NIL for m in mentions]
    doc.ents = [doc.char_span(*m["span"], "X", id_) for m, id_ in zip(mentions, ids, strict=True)]
    return doc


def count(linked: Path) -> Counts:
    total = Counts()
    for article in srsly.read_jsonl(linked):
        truth = read_truth(as_doc(article["text"], article["labels"], "entity_id"))
        predicted = as_doc(article["text"], article["entity_mentions"], "id")
        total += truth.strong(map(to_link, predicted.ents))
    return total


def published(results: Path) -> Counts:
    counts = srsly.read_json(results)["IGNORED"]["mention_types"]["all"]
    return Counts(counts["true_positives"], counts["false_positives"], counts["false_negatives"])


if __name__ == "__main__":
    agreed = []
    for linked in sorted(Path(sys.argv[1]).glob("*.linked_articles.jsonl")):
        name = linked.name.removesuffix(".linked_articles.jsonl")
        ours, theirs = count(linked), published(linked.with_name(f"{name}.eval_results.json"))
        agreed.append(ours == theirs)
        print(name, ours, "as published" if ours == theirs else f"but published: {theirs}")
    sys.exit(0 if agreed and all(agreed) else 1)
