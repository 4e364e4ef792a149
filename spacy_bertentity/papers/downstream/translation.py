"""BERT-2Seq: one encoder, and a new Transformer decoder with a vocabulary of its own.

It follows Section 5.1 of Broscheit (2019).
The paper adapts fairseq's decoder, of no stated size, and names no schedule, beam or kind of BLEU.
Here the decoder has BERT layers with cross-attention, as wide as the encoder, and the rate decays
linearly. The score is sacreBLEU, which does not compare with tokenized BLEU.

`EncoderDecoderModel.from_pretrained` loads the result, whose German tokenizer is in `target/`.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from sacrebleu import corpus_bleu
from spacy.util import minibatch
from tokenizers import ByteLevelBPETokenizer, processors
from transformers import (
    BertConfig,
    BertLMHeadModel,
    EncoderDecoderModel,
    PreTrainedTokenizerFast,
    TrainerCallback,
)

from spacy_bertentity.papers.downstream.data import TaskRow, TrainerJob
from spacy_bertentity.papers.downstream.ensemble import load_encoder
from spacy_bertentity.papers.downstream.tasks import Scores, Settings, Task

DROPOUT, FROZEN_EPOCHS = 0.2, 1
_TARGET_PIECES, _DECODER_LAYERS, _BEAMS = 32_000, 6, 4
_PAD, _START, _END = range(3)
_NOT_PREDICTED = -100


class _FrozenAtFirst(TrainerCallback):
    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        kwargs["model"].encoder.requires_grad_(state.epoch >= FROZEN_EPOCHS)


def translation_job(
    task: Task, encoders: Sequence[str], train: list[TaskRow], settings: Settings
) -> TrainerJob:
    """Return a job that trains a new decoder on an encoder, which is frozen for one epoch.

    Args:
        task: Unused, as all kinds of job take the same arguments.
        encoders: One Hugging Face model or folder.
        train: The pairs of a source and a target text.
        settings: The hyperparameters.
    """
    encoder, source = load_encoder(encoders[0], settings.length)
    target = _target_tokenizer(train)
    model = EncoderDecoderModel(encoder=encoder, decoder=_decoder(encoder, target, settings.length))
    for config in (model.config, model.generation_config):
        config.pad_token_id, config.eos_token_id = _PAD, _END
        config.decoder_start_token_id = _START
    for layer in model.modules():
        if isinstance(layer, torch.nn.Dropout):
            layer.p = DROPOUT
    sides = [partial(x, truncation=True, max_length=settings.length) for x in (source, target)]
    return TrainerJob(
        model,
        {"": source, "target": target},
        list(in_batches(train, sides, settings.batch_size)),
        lambda batches: _collate(model, sides, *batches),
        partial(_score, sides[0], target, settings.length),
        [_FrozenAtFirst()],
        is_batched=True,
    )


def in_batches(
    rows: Sequence[TaskRow], sides: Sequence[Any], budget: int
) -> Iterator[list[TaskRow]]:
    """Yield batches of rows of like lengths, with at most `budget` padded pieces on either side.

    `sides` has the source's tokenizer and the target's.
    """
    lengths = np.concatenate([_lengths(part, sides) for part in minibatch(rows, 10_000)])
    batch: list[TaskRow] = []
    for place in lengths.argsort(kind="stable"):
        if batch and (len(batch) + 1) * lengths[place] > budget:
            yield batch
            batch = []
        batch.append(rows[place])
    yield batch


def _lengths(rows: Sequence[TaskRow], sides: Sequence[Any]) -> Any:
    pieces = (side([row.texts[n] for row in rows])["input_ids"] for n, side in enumerate(sides))
    return np.max([[*map(len, of_side)] for of_side in pieces], 0)


def _target_tokenizer(rows: Sequence[TaskRow]) -> Any:
    """Learn a byte-level BPE of the targets, as an English vocabulary cannot write German."""
    special = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
    learner = ByteLevelBPETokenizer()
    learner.train_from_iterator(
        (row.texts[1] for row in rows),
        _TARGET_PIECES,
        show_progress=False,
        special_tokens=list(special.values()),
    )
    learner.post_processor = processors.TemplateProcessing(
        single="$A </s>", special_tokens=[("</s>", _END)]
    )
    return PreTrainedTokenizerFast(tokenizer_object=learner._tokenizer, **special)


def _decoder(encoder: Any, target: Any, length: int) -> Any:
    like = encoder.config
    config = BertConfig(
        vocab_size=len(target),
        hidden_size=like.hidden_size,
        intermediate_size=4 * like.hidden_size,
        num_attention_heads=like.num_attention_heads,
        num_hidden_layers=min(like.num_hidden_layers, _DECODER_LAYERS),
        max_position_embeddings=length,
        is_decoder=True,
        add_cross_attention=True,
    )
    return BertLMHeadModel(config)


def _padded(side: Any, texts: list[str]) -> dict[str, torch.Tensor]:
    pieces = side(texts, padding=True, return_tensors="pt")
    return {name: pieces[name] for name in ("input_ids", "attention_mask")}


def _collate(model: Any, sides: Sequence[Any], rows: list[TaskRow]) -> dict[str, torch.Tensor]:
    source, target = (_padded(side, [row.texts[n] for row in rows]) for n, side in enumerate(sides))
    labels = target["input_ids"].masked_fill(target["attention_mask"] == 0, _NOT_PREDICTED)
    # To smooth the labels, Trainer keeps them from the model, which then cannot shift them itself.
    shifted = model.prepare_decoder_input_ids_from_labels(labels)
    return source | {"labels": labels, "decoder_input_ids": shifted}


def _score(source: Any, target: Any, length: int, trainer: Any, rows: Sequence[TaskRow]) -> Scores:
    model, written = trainer.model.eval(), []
    for part in minibatch(rows, 16):
        inputs = _padded(source, [row.texts[0] for row in part])
        longest = min(length, 2 * inputs["input_ids"].shape[1] + 10)
        on_device = {name: values.to(model.device) for name, values in inputs.items()}
        pieces = model.generate(**on_device, num_beams=_BEAMS, max_length=longest)
        written += target.batch_decode(pieces, skip_special_tokens=True)
    return {"bleu": corpus_bleu(written, [[row.texts[1] for row in rows]]).score / 100}
