"""Early stopping, which both papers use."""

import math

from torch import Tensor, nn


class EarlyStopping:
    """Remembers a network's best weights, and says when `patience` checks have brought no better ones."""

    def __init__(self, network: nn.Module, patience: int) -> None:
        self.network = network
        self.patience = patience
        self.best = -math.inf
        self.checks_since_best = 0
        self.weights: dict[str, Tensor] = {}

    def record(self, measure: float) -> None:
        self.checks_since_best += 1
        if measure > self.best or not self.weights:
            self.best, self.checks_since_best = measure, 0
            self.weights = {name: tensor.clone() for name, tensor in self.network.state_dict().items()}

    @property
    def exhausted(self) -> bool:
        return self.checks_since_best >= self.patience

    def restore(self) -> None:
        self.network.load_state_dict(self.weights)
