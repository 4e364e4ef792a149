"""Sparse Adam that keeps moments only for the rows that have had a gradient."""

from math import sqrt
from typing import Any

import torch
from torch import Tensor, nn

from spacy_bertentity.storage.migrations.weights import touched_moments

_MOMENTS = ("exp_avg", "exp_avg_sq")
_NO_SLOT = -1


class RowAdam(torch.optim.SparseAdam):
    """Torch's `SparseAdam` for one `table`, with its `eps`, but moments only for updated rows."""

    def __init__(self, table: nn.Parameter, eps: float) -> None:
        super().__init__([table], eps=eps)
        self._table, self.n_steps, self._n_slots = table, 0, 0
        self._slots = torch.zeros(0, dtype=torch.int32)  # of each row, from the first step on
        self._moments = table.new_zeros(2, 0, table.shape[1])

    def __getstate__(self) -> dict[str, Any]:
        """torch would leave a subclass's attributes out of a copy."""
        names = ("_table", "n_steps", "_n_slots", "_slots", "_moments")
        return super().__getstate__() | {name: getattr(self, name) for name in names}

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        """Update the rows that have a gradient, and their moments. `closure` is ignored."""
        assert self._table.grad is not None
        gradient, group = self._table.grad.coalesce(), self.param_groups[0]
        (rows,), values, (beta1, beta2) = gradient.indices(), gradient.values(), group["betas"]
        slots = self._slots_of(rows)
        mean, square = moments = self._moments[:, slots]
        mean += (values - mean) * (1 - beta1)
        square += (values.square() - square) * (1 - beta2)
        self._moments[:, slots] = moments
        self.n_steps += 1
        size = group["lr"] * sqrt(1 - beta2**self.n_steps) / (1 - beta1**self.n_steps)
        self._table[rows] -= size * (mean / (square.sqrt() + group["eps"]))

    def state_dict(self) -> dict[str, Any]:
        """Return the state, with the numbers of the rows that have moments, and those moments."""
        rows = (self._slots != _NO_SLOT).nonzero()[:, 0]
        moments = dict(zip(_MOMENTS, self._moments[:, self._slots[rows]], strict=True))
        state = {"step": self.n_steps, "rows": rows} | {k: x.clone() for k, x in moments.items()}
        return super().state_dict() | {"state": {0: state} if self.n_steps else {}}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Load a `state_dict`, or an earlier checkpoint's, which has moments for every row."""
        for state in state_dict["state"].values():
            moments = torch.stack([state[name] for name in _MOMENTS]).to(self._table.device)
            if (rows := state.get("rows")) is None:
                rows, moments = touched_moments(moments)
            slots = self._slots_of(rows.to(self._table.device))
            self._moments[:, slots], self.n_steps = moments, int(state["step"])

    def _slots_of(self, rows: Tensor) -> Tensor:
        """Where the moments of these distinct rows are. New ones start at zero."""
        if not len(self._slots):
            self._slots = rows.new_full((len(self._table),), _NO_SLOT, dtype=torch.int32)
        known = self._slots[rows].long()
        is_new = known == _NO_SLOT
        slots = torch.where(is_new, is_new.cumsum(0) + (self._n_slots - 1), known)
        self._slots[rows] = slots.int()
        self._n_slots += int(is_new.sum())
        if (lacking := self._n_slots - self._moments.shape[1]) > 0:
            spare = min(self._n_slots // 2, len(self._table) - self._n_slots)
            self._moments = nn.functional.pad(self._moments, (0, 0, 0, lacking + spare))
        return slots
