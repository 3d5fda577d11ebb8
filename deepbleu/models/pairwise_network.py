"""The network of Guzmán, Joty, Màrquez and Nakov's *Pairwise Neural Machine Translation Evaluation*."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

GAMMA = 100.0


class Translations(NamedTuple):
    """A row per translation t: its sentence vector x, and its lexical features ψ(t, r)."""

    x: Tensor
    psi: Tensor


class PairwiseNetwork(nn.Module):
    """Is t1 a better translation than t2, given r? `hidden_size=0` is the flat variant."""

    def __init__(self, vector_size: int, lexical_size: int, *, hidden_size: int = 4) -> None:
        super().__init__()
        self.flat = not (hidden_size and vector_size)
        if not self.flat:
            self.w12, self.w1r, self.w2r = (nn.Linear(2 * vector_size, hidden_size) for _ in range(3))
        self.output = nn.Linear(3 * (vector_size if self.flat else hidden_size) + 2 * lexical_size, 1)
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -0.01, 0.01)

    def forward(self, t1: Translations, t2: Translations, x_r: Tensor) -> Tensor:
        """The logit of f(t1, t2, r)."""
        if self.flat:
            groups = [t1.x, t2.x, x_r]
        else:
            h12 = torch.tanh(self.w12(torch.cat([t1.x, t2.x], dim=1)))
            h1r = torch.tanh(self.w1r(torch.cat([t1.x, x_r], dim=1)))
            h2r = torch.tanh(self.w2r(torch.cat([t2.x, x_r], dim=1)))
            groups = [h12, h1r, h2r]
        phi = torch.cat([*groups, t1.psi, t2.psi], dim=1)  # The lexical features take the skip arcs.
        logits: Tensor = self.output(phi).squeeze(1)
        return logits

    def delta(self, t1: Translations, t2: Translations, x_r: Tensor) -> Tensor:
        """Δ = f(t1, t2, r) - f(t2, t1, r). With the average translation as t2, t1's absolute score."""
        return torch.sigmoid(self(t1, t2, x_r)) - torch.sigmoid(self(t2, t1, x_r))

    def logistic_cost(self, t1: Translations, t2: Translations, x_r: Tensor, y: Tensor) -> Tensor:
        """The negative log-likelihood of y, which is 1 where t1 is better and 0 where t2 is."""
        return nn.functional.binary_cross_entropy_with_logits(self(t1, t2, x_r), y)

    def kendall_cost(self, t1: Translations, t2: Translations, x_r: Tensor, y: Tensor) -> Tensor:
        """A smooth share of discordant pairs. The poster's leading minus would reward them."""
        delta = self.delta(t1, t2, x_r)
        return (y * torch.sigmoid(-GAMMA * delta) + (1 - y) * torch.sigmoid(GAMMA * delta)).mean()


class MinMax(nn.Module):
    """Maps each column's range in training onto -1..1, and a constant column to 0."""

    middle: Tensor
    factor: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("middle", torch.zeros(size))
        self.register_buffer("factor", torch.ones(size))

    def fit(self, rows: Tensor) -> None:
        low, high = rows.amin(dim=0), rows.amax(dim=0)
        self.middle = (low + high) / 2
        self.factor = torch.where(high - low > 1e-6, 2 / (high - low), 0)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.middle) * self.factor
