"""The fixed term of plain overlap."""

import math

import numpy as np
import pytest
import torch

from deepbleu.models.anchor import Anchor
from deepbleu.models.checkpoint import load_checkpoint
from deepbleu.models.features import pair_features
from deepbleu.training.recipe import load_recipe


def test_each_term_by_hand():
    features = torch.from_numpy(pair_features(["a12", "a7"], [np.array([1])] * 2))

    def term(*weights):
        return Anchor(*weights)(torch.tensor([0.7]), torch.tensor([0.9]), features).item()

    assert term(1, 0, 0) == pytest.approx((0.7 + 0.9) / 2 - 0.85, abs=1e-6)
    assert term(0, 1, 0) == pytest.approx((1 / 3 + 1 / 2) / 8 - 0.62, abs=1e-6)
    assert term(0, 0, 1) == pytest.approx(-math.log(3) - math.log(2), abs=1e-6)


@pytest.mark.parametrize(("ref_length", "hyp_length", "unmatched"), [(10, 20, 3.5), (50, 100, 17.5)])
def test_mismatch_is_an_amount_and_not_a_share(ref_length, hyp_length, unmatched):
    features = torch.from_numpy(pair_features(["a", "b"], [np.arange(ref_length), np.arange(hyp_length)]))

    def term(precision, recall):
        return Anchor(0, 0, 0, 1)(torch.tensor([precision]), torch.tensor([recall]), features).item()

    assert term(0.7, 0.9) == pytest.approx(-math.log((unmatched + 3) / 7), abs=1e-5)
    assert term(1.0, 1.0) == pytest.approx(-math.log(3 / 7), abs=1e-5)


def test_an_anchor_that_names_no_mismatch_has_none():
    assert Anchor(similarity=2.0, characters=1.0, digits=0.3).mismatch == 0


@pytest.mark.parametrize("name", ["default", "fast"])
def test_the_recipes_anchor_counts_in_scoring_but_not_in_training(name):
    model, network = load_checkpoint(name).model, load_recipe(name).network
    assert model.head.anchor == tuple(getattr(network, f"anchor_{term}") for term in Anchor._fields)
    texts = ["The gate is open.", "My uncle repairs bicycles."]
    encoded = model.encode(texts, model.table.tokenize(texts))
    model.head.dropout.p = 0
    scoring, training = (model.train(mode).judge(encoded, [0], [1]).quality for mode in (False, True))
    model.head.anchor = None
    assert scoring < training == model.eval().judge(encoded, [0], [1]).quality
