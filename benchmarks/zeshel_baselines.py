"""Normalized accuracy without training, on the mentions that `bertentity evaluate --sample` draws.

    python benchmarks/zeshel_baselines.py CORPUS SPLIT SAMPLE

One baseline takes the first of a mention's given candidates. The other takes the one whose text a
pretrained cross-encoder scores highest with the mention alone.
"""

import sys
from pathlib import Path
from statistics import fmean

import spacy
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from spacy_bertentity.encoding.precision import autocast
from spacy_bertentity.evaluation.scorer import gold_spans
from spacy_bertentity.gold import CANDIDATES, span_key
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.pipeline.assess import EvaluationSample, select_examples

ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
PIECES = 128


@torch.no_grad()
def main(corpus: Path, split: str, sample: int) -> None:
    entities = KnowledgeBase.from_disk(corpus / "kb").entities
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModelForSequenceClassification.from_pretrained(ENCODER).eval()
    by_order, by_encoder = [], []
    for example in select_examples(corpus / split, spacy.blank("en"), EvaluationSample(sample)):
        for span in gold_spans(example.reference):
            ids = example.reference.user_data[CANDIDATES][span_key(span)]
            if span.kb_id_ not in ids:
                continue
            pairs = [(span.text, entities[row].text) for row in entities.rows(ids)]
            inputs = tokenizer(
                pairs, truncation=True, max_length=PIECES, padding=True, return_tensors="pt"
            )
            with autocast("auto", model.device):
                best = int(model(**inputs).logits.argmax())
            by_order.append(ids[0] == span.kb_id_)
            by_encoder.append(ids[best] == span.kb_id_)
    print(f"{len(by_order)} mentions have their entity among the candidates")
    print(f"The list's own order: {100 * fmean(by_order):.1f}")
    print(f"{ENCODER}, untrained, with the mention alone: {100 * fmean(by_encoder):.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
