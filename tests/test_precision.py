"""Integer products stay near the float ones."""

import pytest
import torch
from torch.nn.functional import gelu

from deepbleu import DeepBLEU
from deepbleu.inference.precision import has_fast_int8
from deepbleu.models.int8 import Projection, ProjectionOfGelu

pytestmark = pytest.mark.skipif(not has_fast_int8(torch.device("cpu")), reason="needs x86 with AVX2")


def rounding_error(kind, inputs):
    """The largest error of a layer that should pass its inputs on."""
    width = inputs.shape[1]
    layer = kind(width, width).requires_grad_(False)
    layer.load_state_dict({"weight": torch.eye(width), "bias": torch.zeros(width)})
    layer.use_int8()
    return (layer(inputs) - inputs).abs().max()


@pytest.mark.parametrize("largest", [0.0, 0.1, 3.0, 80.0])
def test_no_byte_overflows_whatever_gelu_gives(largest):
    inputs = gelu(torch.linspace(-2, largest, 256))[None]
    half_a_step = max(largest / 239, 0.17 / 16) / 2
    assert rounding_error(ProjectionOfGelu, inputs) <= 1.01 * half_a_step


def test_gelu_is_rounded_about_twice_as_finely_as_other_inputs():
    inputs = gelu(torch.linspace(-2, 9, 256))[None]
    assert rounding_error(ProjectionOfGelu, inputs) < 0.6 * rounding_error(Projection, inputs)


def test_int8_moves_scores_by_less_than_a_point_on_average(sentences):
    texts = sentences[:40], sentences[40:80]
    exact, rounded = (DeepBLEU(precision=name).score(*texts).segments for name in ("float32", "int8"))
    assert 0 < abs(exact - rounded).mean() < 1


@torch.inference_mode()
def test_batches_of_any_size_share_a_few_kernels_and_give_the_same_rows():
    layer = Projection(32, 8)
    layer.use_int8()
    inputs = torch.randn(100, 32, generator=torch.Generator().manual_seed(0))
    whole = layer(inputs)
    with torch.profiler.profile(record_shapes=True) as profile:
        for count in range(1, len(inputs)):
            assert torch.equal(layer(inputs[:count]), whole[:count])
    rows = {event.input_shapes[0][0] for event in profile.events() if "qlinear_pointwise" in event.name}
    assert 0 < len(rows) < 10
