"""Layers that have their own optimisers beside an encoder's, and the rates of those."""

import torch
from thinc.api import Shim


class Decay:
    """Such rates skip the encoder's warm-up and follow its decay."""

    def __init__(self) -> None:
        self.peak_rate = 0.0

    def follow(self, encoder_rate: float) -> float:
        """The share of their full rates that is due at this step."""
        self.peak_rate = max(self.peak_rate, encoder_rate)
        return encoder_rate / self.peak_rate if self.peak_rate else 1.0


class OwnRatesShim(Shim):
    """What checkpoints and ranks need to know of such layers."""

    def __init__(self) -> None:
        super().__init__(None)
        self.decay = Decay()

    def optimizers(self) -> list[torch.optim.Optimizer]:
        raise NotImplementedError
