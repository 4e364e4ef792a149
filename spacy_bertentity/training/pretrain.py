"""Domain-adaptive pre-training: a masked language model on all of a corpus, then on some worlds."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import fix_random_seed
from tqdm import tqdm
from transformers import (
    AutoModelForMaskedLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    get_linear_schedule_with_warmup,
)

from spacy_bertentity.corpora.shards import list_shards, read_shard, require_manifest
from spacy_bertentity.encoding.pieces import PieceSplitter
from spacy_bertentity.encoding.placement import default_device
from spacy_bertentity.encoding.precision import autocast
from spacy_bertentity.encoding.shim import check_window, loading
from spacy_bertentity.encoding.weights import load_transformer
from spacy_bertentity.errors import InputError
from spacy_bertentity.kb import KnowledgeBase
from spacy_bertentity.reranker.masking import Paragraph, choose_masked, paragraphs_of
from spacy_bertentity.storage.encoders import mark_encoder

WARM_UP_SHARE = 0.1
_TEXTS_SHUFFLED_TOGETHER = 256
_NOT_PREDICTED = -100
_NEW_HEAD_RATE, _NEW_HEAD_STEPS = 2e-3, 200


_MaskedBatches = Iterator[dict[str, np.ndarray]]


@dataclass(frozen=True)
class PretrainSettings:
    """How an encoder is pre-trained. The defaults are those of Tang et al. (2021)."""

    whole_entities: bool = True  # Whole Entity Masking, or else single word pieces only
    steps: int = 10_000  # of each stage
    batch_size: int = 16
    length: int = 256  # the most word pieces in a paragraph
    rate: float = 2e-5
    seed: int = 0


def pretrain_encoder(
    corpus: Path,
    encoder: str,
    output: Path,
    worlds: Sequence[str],
    settings: PretrainSettings,
    *,
    first_stage: bool = True,
) -> list[list[float]]:
    """Train an encoder as a masked language model, and save it.

    Args:
        corpus: A converted corpus's folder.
        encoder: The Hugging Face model or folder to start from.
        output: The folder to write.
        worlds: The domains of the corpus that a second stage reads, if any.
        settings: The masking and the hyperparameters.
        first_stage: Whether to read all of the corpus first.

    Returns:
        A list of losses for each stage that ran.
    """
    require_manifest(corpus)
    kb = KnowledgeBase.from_disk(corpus / "kb")
    if unknown := set(worlds).difference(kb.worlds):
        raise InputError(f"{corpus} has no world '{min(unknown)}'. It has: {list(kb.worlds)}.")
    fix_random_seed(settings.seed)
    with loading(encoder):
        tokenizer = AutoTokenizer.from_pretrained(encoder)
        model, report = load_transformer(
            AutoModelForMaskedLM, encoder, dtype=torch.float32, output_loading_info=True
        )
    check_window(model.config, settings.length, encoder)
    output.mkdir(parents=True, exist_ok=True)  # a wrong path fails now, not hours in
    texts = _Texts(corpus, kb, PieceSplitter(tokenizer), settings)
    stages = [list(kb.worlds)] * first_stage + [list(worlds)] * bool(worlds)
    model.to(default_device())
    _fit_new_head(model, report["missing_keys"], texts.batches(list(kb.worlds)), settings.steps)
    losses = [
        _run_stage(model, texts.batches(stage), settings.steps, settings.rate) for stage in stages
    ]
    mark_encoder(output, "pretrain")
    model.cpu().save_pretrained(output, state_dict=_other_weights(encoder) | model.state_dict())
    tokenizer.save_pretrained(output)
    return losses


class _Texts:
    def __init__(
        self, corpus: Path, kb: KnowledgeBase, splitter: PieceSplitter, settings: PretrainSettings
    ) -> None:
        self.corpus, self.kb, self.splitter, self.settings = corpus, kb, splitter, settings
        self.random = np.random.default_rng(settings.seed)

    def batches(self, worlds: Sequence[str]) -> _MaskedBatches:
        return map(self._masked, minibatch(self._paragraphs(worlds), self.settings.batch_size))

    def _paragraphs(self, worlds: Sequence[str]) -> Iterator[Paragraph]:
        """Yield shuffled paragraphs without end."""
        names = self.kb if self.settings.whole_entities else None
        length, n_found = self.settings.length, 0
        while True:
            for group in minibatch(self._texts(worlds), _TEXTS_SHUFFLED_TOGETHER):
                cut = [
                    p for t, w in group for p in paragraphs_of(t, self.splitter, length, names, w)
                ]
                n_found += len(cut)
                yield from (cut[place] for place in self.random.permutation(len(cut)))
            if not n_found:
                raise InputError(f"{self.corpus} has no text to learn from.")

    def _texts(self, worlds: Sequence[str]) -> Iterator[tuple[str, str | None]]:
        """Zeshel's documents are whole in its KB. A wiki's KB has only their first paragraphs."""
        rows = [(row, world) for world in worlds for row in self.kb.rows_of(world)]
        for place in self.random.permutation(len(rows)):
            yield self.kb.entities[rows[place][0]].description, rows[place][1]
        shards = [] if worlds else list_shards(self.corpus / "train")
        for place in self.random.permutation(len(shards)):
            yield from ((doc.text, None) for doc in read_shard(shards[place], Vocab()))

    def _masked(self, batch: Sequence[Paragraph]) -> dict[str, np.ndarray]:
        sequences = [self.splitter.single(paragraph.ids.tolist()).ids for paragraph in batch]
        ids = np.full((len(batch), max(map(len, sequences))), self.splitter.padding, np.int64)
        present, masked = np.zeros_like(ids), np.zeros(ids.shape, bool)
        lead = len(self.splitter.prefix)
        for row, (paragraph, sequence) in enumerate(zip(batch, sequences, strict=True)):
            ids[row, : len(sequence)], present[row, : len(sequence)] = sequence, 1
            masked[row, lead : lead + len(paragraph.ids)] = choose_masked(paragraph, self.random)
        return {
            "input_ids": np.where(masked, self.splitter.mask or 0, ids),
            "attention_mask": present,
            "labels": np.where(masked, ids, _NOT_PREDICTED),
        }


def _fit_new_head(model: Any, new: Collection[str], batches: _MaskedBatches, steps: int) -> None:
    """Train the `new` weights alone, or a random head's gradients would damage the encoder."""
    if new:
        for name, weights in model.named_parameters():
            weights.requires_grad_(name in new)
        _run_stage(model, batches, min(steps, _NEW_HEAD_STEPS), _NEW_HEAD_RATE)
        model.requires_grad_(True)


def _run_stage(model: Any, batches: _MaskedBatches, steps: int, rate: float) -> list[float]:
    optimizer = torch.optim.Adam(model.parameters(), rate)
    schedule = get_linear_schedule_with_warmup(optimizer, int(WARM_UP_SHARE * steps), steps)
    useful = (batch for batch in batches if (batch["labels"] != _NOT_PREDICTED).any())
    losses = []
    model.train()
    for batch in (progress := tqdm(islice(useful, steps), total=steps, disable=None)):
        with autocast("auto", model.device):
            inputs = {name: torch.from_numpy(x).to(model.device) for name, x in batch.items()}
            loss = _masked_loss(model, **inputs)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        progress.set_postfix(loss=fmean(losses[-50:]), refresh=False)
    return losses


def _masked_loss(model: Any, labels: torch.Tensor, **inputs: torch.Tensor) -> torch.Tensor:
    """Only masked pieces meet the vocabulary, which costs a small encoder as much as its layers."""
    is_masked, to_logits = labels != _NOT_PREDICTED, model.get_output_embeddings()
    with to_logits.register_forward_pre_hook(lambda _, states: states[0][is_masked]):
        return torch.nn.functional.cross_entropy(model(**inputs).logits, labels[is_masked])


def _other_weights(encoder: str) -> dict[str, torch.Tensor]:
    """Load any ranking head and pooler, which the reranker uses and the language model lacks."""
    ranker, report = load_transformer(
        AutoModelForSequenceClassification, encoder, dtype=torch.float32, output_loading_info=True
    )
    weights = ranker.state_dict()
    return {name: weights[name] for name in weights if name not in report["missing_keys"]}
