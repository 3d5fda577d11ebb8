"""BERT's transformer layers, over texts packed end to end with no padding."""

from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor, nn
from torch.nn import functional

from deepbleu.models.int8 import Projection, ProjectionOfGelu


class Layer(nn.Module):
    def __init__(self, width: int, heads: int, inner_width: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = Projection(width, 3 * width)
        self.attention_output = Projection(width, width)
        self.attention_norm = nn.LayerNorm(width, eps=1e-12)
        self.expand = Projection(width, inner_width)
        self.contract = ProjectionOfGelu(inner_width, width)
        self.output_norm = nn.LayerNorm(width, eps=1e-12)

    def forward(self, states: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        attended = self.attend(self.query_key_value(states).to(states.dtype), runs)
        states = self.attention_norm(states + self.attention_output(attended))
        return self.output_norm(states + self.contract(functional.gelu(self.expand(states))))  # type: ignore[no-any-return]

    def attend(self, projected: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        """Attention within each text.

        Texts of one length go through together and unpadded, so a text's result is the same to the
        last bit in any batch. Rounding to 8 bits would magnify the slightest difference.
        """
        blocks = projected.split([count * length for count, length in runs])
        attended = []
        with torch.autocast("cpu", enabled=False):
            for block, (count, length) in zip(blocks, runs, strict=True):
                query, key, value = block.view(count, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
                heads = functional.scaled_dot_product_attention(query, key, value)
                attended.append(heads.transpose(1, 2).reshape(count * length, -1))
        return torch.cat(attended)


class Encoder(nn.Module):
    def __init__(self, width: int, layers: int, heads: int, inner_width: int, positions: int) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.zeros(positions, width))
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.layers = nn.ModuleList(Layer(width, heads, inner_width) for _ in range(layers))

    def forward(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        """A state for each token. It runs fastest when texts of equal length are adjacent."""
        # The scorer's windows are shorter than the position table, unless they are all symbols.
        positions = torch.cat([torch.arange(length) for length in lengths]) % len(self.positions)
        states: Tensor = self.norm(vectors + self.positions.index_select(0, positions.to(vectors.device)))
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]
        for layer in self.layers:
            states = layer(states, runs)
        return states
