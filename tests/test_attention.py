"""Attention stays within each of the texts that are packed together."""

import pytest
import torch
from torch.nn import functional

from deepbleu.models.attention import attention_within

LENGTHS = [3, 3, 150, 2, 17, 3]
NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


def masked(projected):
    owners = torch.arange(len(LENGTHS)).repeat_interleave(torch.tensor(LENGTHS))
    heads = functional.scaled_dot_product_attention(*projected.permute(1, 2, 0, 3), owners[:, None] == owners)
    return heads.transpose(0, 1).flatten(1)


@pytest.mark.parametrize("head_width", [12, 32, 64])
@pytest.mark.parametrize(
    ("device", "dtype", "tolerance"),
    [
        ("cpu", torch.float32, 1e-5),
        pytest.param("cuda", torch.float32, 1e-5, marks=NEEDS_CUDA),
        pytest.param("cuda", torch.float16, 2e-3, marks=NEEDS_CUDA),
        pytest.param("cuda", torch.bfloat16, 2e-2, marks=NEEDS_CUDA),
    ],
)
def test_results_and_gradients_are_those_of_a_mask(device, dtype, tolerance, head_width):
    seeded = torch.Generator().manual_seed(0)
    exact = torch.randn(sum(LENGTHS), 3, 2, head_width, generator=seeded).double().requires_grad_()
    rounded = exact.detach().to(device, dtype).requires_grad_()
    expected, attended = masked(exact), attention_within(LENGTHS, rounded.device)(rounded)
    for result in (expected, attended):
        result.square().sum().backward()
    for ours, theirs in ((attended, expected), (rounded.grad, exact.grad)):
        assert (ours.cpu() - theirs).norm() / theirs.norm() < tolerance
