"""A base with outliers in its states, as XLM-R has, loses little to int8 and nothing to saving."""

import shutil

import pytest
import torch
from transformers import BertConfig, BertModel

from deepbleu.inference.precision import has_fast_int8
from deepbleu.models.checkpoint import load_checkpoint, save_checkpoint
from deepbleu.models.int8 import ProjectionOfStates
from deepbleu.training.pretrained import from_pretrained
from deepbleu.training.recipe import Network

CPU = torch.device("cpu")
LARGE, SMALL = 7, 90
needs_int8 = pytest.mark.skipif(not has_fast_int8(CPU), reason="needs x86 with AVX2")


@pytest.fixture
def built(tmp_path, tiny_base):
    """Builds a model on a base that adds the given numbers at the given places of its first states."""

    def build(planted, joint=False):
        config = BertConfig.from_pretrained(tiny_base, hidden_size=128, initializer_range=0.05)
        with torch.random.fork_rng():
            torch.manual_seed(0)
            bert = BertModel(config)
        for place, size in planted.items():
            bert.embeddings.LayerNorm.bias.data[place] = size
        bert.save_pretrained(tmp_path / "base")
        shutil.copy(tiny_base / "sentencepiece.bpe.model", tmp_path / "base")
        return from_pretrained(Network(str(tmp_path / "base"), layers=2, joint=joint)).requires_grad_(False)

    return build


@pytest.mark.parametrize(
    ("planted", "found"), [({}, None), ({SMALL: 12}, None), ({LARGE: -60, SMALL: 12}, [LARGE, SMALL])]
)
def test_outliers_are_listed_only_if_one_is_harmful(built, planted, found):
    assert built(planted).config["encoder"].get("outliers") == found


@needs_int8
@torch.inference_mode()
@pytest.mark.parametrize("name", ["query_key_value", "expand"])
def test_an_outlier_adds_nothing_to_int8s_error(built, name):
    layer = getattr(built({LARGE: 60}).encoder.layers[0], name)
    plain = torch.randn(50, 128, generator=torch.Generator().manual_seed(0))
    both = torch.cat([plain, plain.index_fill(1, torch.tensor([LARGE]), 60)])
    exact = layer(both)
    layer.use_int8()
    without, with_outlier = (layer(both) - exact).abs().unflatten(0, (2, -1)).mean((1, 2))
    assert 0 < with_outlier < 1.1 * without


@needs_int8
@torch.inference_mode()
def test_a_row_does_not_depend_on_its_batch():
    layer = ProjectionOfStates(64, 48, range(0, 64, 5))
    layer.use_int8()
    inputs = torch.randn(40, 64, generator=torch.Generator().manual_seed(0))
    whole = layer(inputs)
    for count in range(1, len(inputs)):
        assert torch.equal(layer(inputs[:count]), whole[:count])


@pytest.mark.parametrize("joint", [False, True])
@pytest.mark.parametrize("planted", [{}, {LARGE: 60}])
def test_saving_rounds_the_weights_only_without_outliers(built, tmp_path, planted, joint):
    model = built(planted, joint)
    save_checkpoint(model, tmp_path / "saved", "")
    before, after = (
        one.encoder.layers[0].expand for one in (model, load_checkpoint(tmp_path / "saved").model)
    )
    assert after.outliers == list(planted)
    assert torch.equal(after.weight, before.weight) == bool(planted)
