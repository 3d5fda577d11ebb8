"""BERT's transformer layers, over texts packed end to end with no padding."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from deepbleu.models.attention import Attend, attention_within
from deepbleu.models.int8 import Projection, ProjectionOfGelu, ProjectionOfStates


class Layer(nn.Module):
    def __init__(self, width: int, heads: int, inner_width: int, outliers: Sequence[int] = ()) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = ProjectionOfStates(width, 3 * width, outliers)
        self.attention_output = Projection(width, width)
        self.attention_norm = nn.LayerNorm(width, eps=1e-12)
        self.expand = ProjectionOfStates(width, inner_width, outliers)
        self.contract = ProjectionOfGelu(inner_width, width)
        self.output_norm = nn.LayerNorm(width, eps=1e-12)

    def forward(self, states: Tensor, attend: Attend) -> Tensor:
        attended = attend(self.query_key_value(states).unflatten(1, (3, self.heads, -1)))
        states = self.attention_norm(states + self.attention_output(attended))
        return self.output_norm(states + self.contract(functional.gelu(self.expand(states))))  # type: ignore[no-any-return]


class Encoder(nn.Module):
    """`outliers` are the places in a state whose numbers are far larger than the rest."""

    def __init__(
        self,
        width: int,
        layers: int,
        heads: int,
        inner_width: int,
        positions: int,
        outliers: Sequence[int] = (),
    ) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.zeros(positions, width))
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.layers = nn.ModuleList(Layer(width, heads, inner_width, outliers) for _ in range(layers))
        # An outlier would magnify the error of each rounded weight that it meets.
        self.stored_as_int8 = not outliers

    def forward(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        """A state for each token. It runs fastest when texts of equal length are adjacent."""
        places = np.arange(len(vectors)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        # The scorer's windows are shorter than the position table, unless they are all symbols.
        positions = torch.from_numpy(places % len(self.positions)).to(vectors.device, non_blocking=True)
        states: Tensor = self.norm(vectors + self.positions.index_select(0, positions))
        attend = attention_within(lengths, vectors.device)
        for layer in self.layers:
            states = layer(states, attend)
        return states
