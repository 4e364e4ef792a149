"""All that learns in a pipeline, with the state that its optimisers keep and it does not save."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from spacy.language import Language
from thinc.api import Model, Optimizer, PyTorchShim, get_torch_default_device, torch2xp, xp2torch
from torch import Tensor

from spacy_bertentity.encoding.decay import TorchHeadShim
from spacy_bertentity.encoding.placement import as_tensor, default_device
from spacy_bertentity.training.distributed import Ranks

State = dict[str, Tensor]

_CPU = torch.device("cpu")
_ARRAYS, _COUNTS = ("mom1", "mom2", "averages"), ("nr_update", "last_seen")


class Learners:
    """The pipes of `nlp` that are not `frozen`, with Thinc's `optimizer` and their torch ones.

    Thinc's ids differ from process to process, so the saved state numbers nodes and shims by their
    places in the models.
    """

    def __init__(self, nlp: Language, optimizer: Optimizer, frozen: list[str]) -> None:
        self.optimizer = optimizer
        self.pipes: dict[str, Any] = {
            name: pipe
            for name, pipe in nlp.pipeline
            if name not in frozen
            and getattr(pipe, "is_trainable", False)
            and isinstance(getattr(pipe, "model", None), Model)
        }
        walked = (node for pipe in self.pipes.values() for node in pipe.model.walk())
        self._nodes: list[Model] = list({node.id: node for node in walked}.values())
        self._shims: list[Any] = [shim for node in self._nodes for shim in node.shims]
        self._ids: list[int] = [part.id for part in (*self._nodes, *self._shims)]

    def step(self, ranks: Ranks) -> None:
        """Sum the gradients over the ranks, update the weights, and advance the schedules."""
        if ranks.count > 1:
            self._sum_gradients(ranks)
        for pipe in self.pipes.values():
            pipe.finish_update(self.optimizer)
        self.optimizer.step_schedules()

    def state(self) -> State:
        """Return every optimiser's state as CPU tensors by name, for a safetensors file."""
        state = dict(self._thinc_state())
        for place, shim in self._optimizing_shims():
            state[f"peak/{place}"] = torch.tensor(shim.decay.peak_rate, dtype=torch.float64)
            for number, optimizer in enumerate(shim.optimizers()):
                for index, moments in optimizer.state_dict()["state"].items():
                    for name, value in moments.items():
                        state[f"torch/{place}/{number}/{index}/{name}"] = torch.as_tensor(value)
        return {name: tensor.cpu().contiguous() for name, tensor in state.items()}

    def restore(self, state: State, steps: int) -> None:
        """Load what `state` returned, and advance the schedules by the `steps` that are done."""
        for _ in range(steps):
            self.optimizer.step_schedules()
        self._restore_thinc(state)
        for place, shim in self._optimizing_shims():
            shim.decay.peak_rate = state[f"peak/{place}"].item()
            for number, optimizer in enumerate(shim.optimizers()):
                saved: dict[int, dict[str, Any]] = {}
                parameters = [x for group in optimizer.param_groups for x in group["params"]]
                for index, name, stored in _entries_under(state, f"torch/{place}/{number}"):
                    value = shim.align_moment(parameters[index], stored)
                    saved.setdefault(index, {})[name] = (
                        value if value.is_floating_point() or value.dim() else int(value)
                    )
                optimizer.load_state_dict(optimizer.state_dict() | {"state": saved})

    def _thinc_state(self) -> Iterator[tuple[str, Tensor]]:
        places = {id_: place for place, id_ in enumerate(self._ids)}
        for kind in (*_ARRAYS, *_COUNTS):
            for (id_, name), value in (getattr(self.optimizer, kind) or {}).items():
                tensor = as_tensor(value, _CPU) if kind in _ARRAYS else torch.tensor(value)
                yield f"{kind}/{places[id_]}/{name}", tensor
        if self.optimizer.averages:  # the saved pipeline has those in place of the weights
            for place, node, name in self._thinc_parameters():
                yield f"weights/{place}/{name}", xp2torch(node.get_param(name))

    def _restore_thinc(self, state: Mapping[str, Tensor]) -> None:
        for kind in (*_ARRAYS, *_COUNTS):
            for place, name, value in _entries_under(state, kind):
                restored = _as_array(value) if kind in _ARRAYS else int(value)
                getattr(self.optimizer, kind)[self._ids[place], name] = restored
        for place, name, value in _entries_under(state, "weights"):
            self._nodes[place].set_param(name, _as_array(value))

    def _sum_gradients(self, ranks: Ranks) -> None:
        shimmed = (shim._model for shim in self._shims if isinstance(shim, PyTorchShim))
        dense: list[Tensor] = [weights for model in shimmed for weights in model.parameters()]
        for optimizer in (x for _, shim in self._optimizing_shims() for x in shim.optimizers()):
            parameters = [
                weights for group in optimizer.param_groups for weights in group["params"]
            ]
            if isinstance(optimizer, torch.optim.SparseAdam):
                ranks.sum_row_gradients(*parameters)
            else:
                dense += parameters
        native = [
            (node, name, _as_parameter(node, name)) for _, node, name in self._thinc_parameters()
        ]
        ranks.sum_gradients(dense + [weights for *_, weights in native])
        for node, name, weights in native:
            if weights.grad is not None:
                node.set_grad(name, torch2xp(weights.grad, ops=node.ops))  # type: ignore[arg-type]

    def _thinc_parameters(self) -> Iterator[tuple[int, Model, str]]:
        for place, node in enumerate(self._nodes):
            yield from ((place, node, name) for name in node.param_names if node.has_param(name))

    def _optimizing_shims(self) -> list[tuple[int, TorchHeadShim]]:
        return [(n, shim) for n, shim in enumerate(self._shims) if isinstance(shim, TorchHeadShim)]


def _entries_under(state: Mapping[str, Tensor], prefix: str) -> Iterator[tuple[int, str, Tensor]]:
    for key, value in state.items():
        if key.startswith(f"{prefix}/"):
            place, name = key.removeprefix(f"{prefix}/").split("/", 1)
            yield int(place), name, value


def _as_array(tensor: Tensor) -> Any:
    return torch2xp(tensor.to(get_torch_default_device(), copy=True))


def _as_parameter(node: Model, name: str) -> Tensor:
    device = default_device()  # where the ranks exchange gradients
    weights = xp2torch(node.get_param(name), device=device)
    weights.grad = xp2torch(node.get_grad(name), device=device) if node.has_grad(name) else None
    return weights
