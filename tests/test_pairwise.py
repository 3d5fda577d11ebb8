"""The pairwise network, its features and its vectors, against cases worked out on paper or in NumPy."""

import json
import math
from dataclasses import asdict

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from deepbleu.models.checkpoint import bundled_table_assets
from deepbleu.models.pairwise import PairwiseModel, Reduction
from deepbleu.models.pairwise_lexical import FEATURES
from deepbleu.models.pairwise_network import MinMax, PairwiseNetwork, Translations
from deepbleu.models.pairwise_vectors import SOURCES, VECTORS_FILE, WORDS_FILE, sentence_vectors
from deepbleu.training.papers.variants import FILE, PAIRWISE_VARIANTS, PairwiseVariant

X1, X2, XR = [0.5, -1.0], [0.25, 0.75], [-0.5, 1.0]
PSI1, PSI2 = [0.3], [-0.6]
T1, T2 = (Translations(torch.tensor([x]), torch.tensor([psi])) for x, psi in ((X1, PSI1), (X2, PSI2)))
R = torch.tensor([XR])
VECTORS = {
    WORDS_FILE: json.dumps(["a", "b", "B"]).encode(),
    VECTORS_FILE: safetensors.numpy.save({"vectors": np.float16([[1, 0], [0, 2], [4, 4]])}),
}


def randomised(module, limit=1.0):
    generator = torch.Generator().manual_seed(0)
    for parameter in module.requires_grad_(False).parameters():
        parameter.uniform_(-limit, limit, generator=generator)
    return module


def f(network, x1, psi1, x2, psi2, xr):
    w = {key: tensor.double().numpy() for key, tensor in network.state_dict().items()}
    groups = [*x1, *x2, *xr]
    if "w12.weight" in w:
        inputs = {"w12": [*x1, *x2], "w1r": [*x1, *xr], "w2r": [*x2, *xr]}
        groups = np.ravel([np.tanh(w[f"{key}.weight"] @ x + w[f"{key}.bias"]) for key, x in inputs.items()])
    return expit(w["output.weight"][0] @ [*groups, *psi1, *psi2] + w["output.bias"][0])


@pytest.mark.parametrize("hidden_size", [4, 0])
def test_the_network_and_its_costs_follow_the_equations(hidden_size):
    network = randomised(PairwiseNetwork(2, 1, hidden_size=hidden_size))
    assert network.output.in_features == (14 if hidden_size else 8)
    assert network(T1, T2, R).sigmoid().item() == pytest.approx(f(network, X1, PSI1, X2, PSI2, XR), abs=1e-6)

    network.output.weight *= 0.02  # Or the Kendall cost would be flat at 0 or 1.
    forwards, backwards = f(network, X1, PSI1, X2, PSI2, XR), f(network, X2, PSI2, X1, PSI1, XR)
    delta = forwards - backwards
    assert 0.001 < abs(delta) < 0.05
    for y, logistic, kendall in ((1, forwards, expit(-100 * delta)), (0, 1 - forwards, expit(100 * delta))):
        label = torch.tensor([float(y)])
        assert network.logistic_cost(T1, T2, R, label).item() == pytest.approx(-math.log(logistic), abs=1e-5)
        assert network.kendall_cost(T1, T2, R, label).item() == pytest.approx(kendall, abs=1e-5)


def test_scores_and_preferences_from_text():
    model = randomised(PairwiseModel(asdict(PairwiseVariant(("ter",), (FILE,))), VECTORS))
    model.calibrate(model.measure(["a b"] * 3, ["a", "b", "b b b"]))
    # The vectors span 0..1 and 0..2. TER is 50, 50 and 100, which is -1, -1 and 1.
    ref, average = [0, 0], ([-1 / 3, 1 / 3], [-1 / 3])
    a, b_b_b = ([1, -1], [-1]), ([-1, 1], [1])

    def delta(t1, t2):
        return f(model.network, *t1, *t2, ref) - f(model.network, *t2, *t1, ref)

    scores = model.score_pairs(["a b"] * 2, ["a", "b b b"])
    assert scores == pytest.approx([50 + 50 * delta(t, average) for t in (a, b_b_b)], abs=1e-3)
    preference = model.prefer_pairs(["a b"], ["a"], ["b b b"])
    assert preference == pytest.approx([(1 + delta(a, b_b_b)) / 2], abs=1e-5)


@pytest.fixture(scope="module")
def model():
    model = randomised(PairwiseModel(asdict(PAIRWISE_VARIANTS["pairwise"]), bundled_table_assets()), 0.1)
    model.calibrate(model.measure(["the cat sat", "a dog"], ["the cat", "a dog sat on the mat"]))
    return model


texts = st.lists(st.sampled_from(["the", "cat", "sat", "猫", "."]), min_size=1, max_size=8).map(" ".join)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(rows=st.lists(st.tuples(texts, texts, texts), min_size=2, max_size=4))
def test_neighbours_change_nothing_and_a_swap_gives_the_complement(model, rows):
    refs, firsts, seconds = zip(*rows, strict=True)
    alone = [model.score_pairs([ref], [hyp])[0] for ref, hyp, _ in rows]
    assert model.score_pairs(refs, firsts) == pytest.approx(alone, abs=1e-2)
    swapped = model.prefer_pairs(refs, seconds, firsts)
    assert model.prefer_pairs(refs, firsts, seconds) == pytest.approx(1 - swapped, abs=1e-9)
    assert model.prefer_pairs(refs, firsts, firsts).tolist() == [0.5] * len(rows)


def test_lexical_features():
    def of(name):
        values = FEATURES[name].of("a b c d e f", "a b c d x")
        assert len(values) == FEATURES[name].size
        return values

    penalty = math.exp(1 - 6 / 5)
    matches, totals, precisions = [4, 3, 2, 1], [5, 4, 3, 2], [4 / 5, 3 / 4, 2 / 3, 1 / 2]
    assert of("bleu-components") == pytest.approx([*matches, *totals, *precisions, 5, 6, 5 / 6, penalty])
    assert of("bleu") == pytest.approx([100 * penalty * (1 / 5) ** (1 / 4)])
    assert of("ter") == pytest.approx([100 * 2 / 6])
    # Each word carries log2(6) bits, and a longer n-gram none, since its context decides it.
    nist_penalty = 0.5 ** (math.log(5 / 6) / math.log(2 / 3)) ** 2
    assert of("nist") == pytest.approx([4 * math.log2(6) / 5 * nist_penalty])


def test_meteor_matches_stems_and_synonyms():
    try:
        score = FEATURES["meteor"].of("the car stops", "the auto stopped")
    except ImportError as error:
        pytest.skip(str(error))
    assert score == pytest.approx([1 - 0.5 * (1 / 3) ** 3])  # Three matches in one chunk.


def test_a_sentence_vector_is_the_mean_of_the_known_words():
    vectors = sentence_vectors(SOURCES["file"](VECTORS), ["A b, zebra", "B", "zebra"], chunk=2)
    assert vectors.tolist() == [[0.5, 1], [4, 4], [0, 0]]


def test_word_order_reaches_the_syntactic_vectors_alone():
    pytest.importorskip("en_core_web_md")
    sentences = ["dogs often chase cats", "cats chase often dogs"]
    assert np.allclose(*sentence_vectors(SOURCES["spacy"]({}), sentences), atol=1e-5)
    syntax = sentence_vectors(SOURCES["syntax"]({}), sentences)
    assert not np.allclose(*syntax, atol=0.01)
    assert np.allclose(syntax[1], sentence_vectors(SOURCES["syntax"]({}), sentences[1:]), atol=1e-4)


def test_min_max_scaling():
    scale = MinMax(2)
    scale.fit(torch.tensor([[2.0, 7], [6, 7]]))
    assert scale(torch.tensor([[2.0, 7], [5, 9], [8, 7]])).tolist() == [[-1, 0], [0.5, 0], [2, 0]]


def test_reduction_keeps_the_axis_of_most_variance():
    reduction = Reduction(2, 1)
    reduction.fit(torch.tensor([[3.0, 4], [-3, -4], [0.4, -0.3], [-0.4, 0.3]]) + 10)
    assert reduction(torch.tensor([[3.0, 4], [4, -3]])).abs().flatten() == pytest.approx([5, 0], abs=1e-4)
