"""Matrices as 8-bit integers: in checkpoints, and for products twice as fast on x86 processors."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

# Seven bits: AVX2 adds two products of 8-bit numbers in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 63
_LEAST_GELU = -0.17
# oneDNN keeps a kernel for each number of rows. Hundreds of them, scattered over the heap, waste 200 MB.
_ROW_STEP = 16


def rounded(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Integers, and a scale for each row, whose product is nearly the matrix."""
    scales = matrix.abs().amax(1, keepdim=True).clamp(min=1e-12) / _LARGEST_WEIGHT
    return (matrix / scales).round_().to(torch.int8), scales


class _Packed(NamedTuple):
    integers: Tensor
    scales: Tensor
    zero_points: Tensor


class Projection(nn.Linear):
    """A linear layer that can switch, for good, to integer arithmetic. It then learns nothing more."""

    packed: _Packed | None = None
    zero = 128  # The byte that stands for an input of 0.

    def use_int8(self) -> None:
        integers, scales = rounded(self.weight.detach())
        zero_points = torch.zeros(len(scales), dtype=torch.long, device="cpu")
        self.packed = _Packed(torch.ops.onednn.qlinear_prepack(integers, None), scales.flatten(), zero_points)

    def forward(self, input: Tensor) -> Tensor:
        if self.packed is None:
            # Autocast chooses the type itself. A detour through float32 costs a tenth of a training step.
            chosen = torch.is_autocast_enabled(input.device.type)
            return super().forward(input if chosen else input.to(self.weight.dtype))
        # Each token has a scale of its own, so that its neighbours in the batch cannot change it.
        scales = self.input_scales(input)
        # Unsigned, since oneDNN has no fast kernel for signed inputs. The half makes the cast round.
        # It goes through 16 bits because the direct cast is not vectorised.
        unsigned = (input / scales).add_(self.zero + 0.5).short().byte()
        products = self.integer_products(unsigned)
        return torch.addcmul(self.bias, products, scales, out=products)

    def input_scales(self, input: Tensor) -> Tensor:
        return input.abs().amax(-1, keepdim=True).clamp_(min=1e-12).div_(127)

    def integer_products(self, unsigned: Tensor) -> Tensor:
        assert self.packed is not None
        padded = functional.pad(unsigned, (0, 0, 0, -len(unsigned) % _ROW_STEP))
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            padded, 1.0, self.zero, *self.packed, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return products[: len(unsigned)]


class ProjectionOfStates(Projection):
    """Leaves the outliers, inputs far larger than the rest, out of the rounding: they would coarsen it."""

    def __init__(self, in_features: int, out_features: int, outliers: Sequence[int]) -> None:
        super().__init__(in_features, out_features)
        self.outliers = list(outliers)

    def forward(self, input: Tensor) -> Tensor:
        if self.packed is None or not self.outliers:
            return super().forward(input)
        places = torch.tensor(self.outliers, device=input.device)
        # In float32, the last digits would depend on the number of rows, and so on the batch.
        apart = functional.linear(input[:, places].double(), self.weight[:, places].double())
        return super().forward(input.index_fill(1, places, 0)).add_(apart.float())


class ProjectionOfGelu(Projection):
    """GELU is never far below 0, so nearly all bytes can stand for positive inputs, twice as finely."""

    zero = 16

    def input_scales(self, input: Tensor) -> Tensor:
        return input.amax(-1, keepdim=True).div_(255 - self.zero).clamp_(min=-_LEAST_GELU / self.zero)
