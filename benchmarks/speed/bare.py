"""The encoder alone: a job's calls of a Hugging Face model, recorded and made again.

It thus gets the very batches that the pipe gave it, at the same precision.
"""

from collections.abc import Callable
from typing import Any

import torch

from spacy_bertentity.encoding.precision import autocast
from spacy_bertentity.encoding.shim import TransformerShim
from spacy_bertentity.pipe import overridden

Calls = list[dict[str, Any]]


def recorded(model: torch.nn.Module, job: Callable[[], Any]) -> Calls:
    calls: Calls = []
    with model.register_forward_pre_hook(
        lambda _, __, inputs: calls.append(inputs), with_kwargs=True
    ):
        job()
    assert calls, "the job did not use this model"
    return calls


def inferred(shim: TransformerShim, job: Callable[[], Any]) -> Calls:
    """The batches of a job that only predicts, which may otherwise never call that model."""
    with overridden(shim, packed=lambda precision: None):
        return recorded(shim.runner("auto"), job)


@torch.no_grad()
def forward(shim: TransformerShim, calls: Calls) -> None:
    """Hugging Face's own pass, in bfloat16 where there is any, from weights cast beforehand."""
    with autocast("auto", shim.device):
        for inputs in calls:
            shim.runner("auto")(**inputs)


def forward_and_backward(shim: TransformerShim, calls: Calls) -> None:
    with autocast("auto", shim.device):
        outputs = [shim.transformer(**inputs).last_hidden_state for inputs in calls]
    torch.autograd.backward(outputs, [torch.full_like(output, 1e-3) for output in outputs])
    shim.transformer.zero_grad()


def n_pieces(calls: Calls) -> int:
    return sum(int(inputs["attention_mask"].sum()) for inputs in calls)
