"""Layers that have their own optimisers beside an encoder's, and the rates of those."""

from collections.abc import Sequence

import torch
from thinc.api import Shim
from torch import Tensor, nn

from spacy_bertentity.encoding.weights import FeatureColumns, align_columns, parse_weights


class Decay:
    """A schedule for a head's rates, which skips the encoder's warm-up and follows its decay."""

    def __init__(self) -> None:
        self.peak_rate = 0.0

    def follow(self, encoder_rate: float) -> float:
        """Return `encoder_rate` as a share of its peak so far, which scales a head's rates."""
        self.peak_rate = max(self.peak_rate, encoder_rate)
        return encoder_rate / self.peak_rate if self.peak_rate else 1.0


class TorchHeadShim(Shim):
    """A torch head with optimisers of its own, whose weights are stored by feature name."""

    def __init__(self) -> None:
        super().__init__(None)
        self.decay = Decay()
        self._stored_columns: list[tuple[Tensor, Sequence[str], Sequence[str]]] = []

    def optimizers(self) -> list[torch.optim.Optimizer]:
        """Return the head's torch optimisers, whose states a checkpoint stores."""
        raise NotImplementedError

    def align_moment(self, parameter: Tensor, moment: Tensor) -> Tensor:
        """Give an optimiser's stored moment the columns that its parameter got on loading."""
        for weights, stored, wanted in self._stored_columns:
            if weights is parameter and moment.dim():
                return align_columns(moment, stored, wanted)
        return moment

    def _load_weights(
        self, head: nn.Module, data: bytes, wanted: FeatureColumns, unnamed: FeatureColumns
    ) -> None:
        """`unnamed` has the features of weights that were saved without their names."""
        weights, stored = parse_weights(data)
        stored, self._stored_columns = unnamed if stored is None else stored, []
        for name, parameter in head.named_parameters():
            if name in wanted and name in weights:
                weights[name] = align_columns(weights[name], stored[name], wanted[name])
                self._stored_columns.append((parameter, stored[name], wanted[name]))
        head.load_state_dict(weights)
