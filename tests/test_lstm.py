"""The DeepBLEU paper's network, against its equations worked out in NumPy, one token at a time."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax

from deepbleu.models.lstm import UNKNOWN, LstmModel, vocabulary_assets
from deepbleu.models.lstm_network import LstmNetwork, expected_rating, rating_loss
from deepbleu.training.papers.variants import LSTM_VARIANTS

WORDS = list("abcdefg")
CONFIGURATIONS = LSTM_VARIANTS | {"batch-norm": {"mlp_layers": 3, "attention": "self", "batch_norm": True}}


def small_model(name):
    """Large random weights, so that a wrong term shows in the score."""
    options = CONFIGURATIONS[name] | {"embedding_size": 3, "hidden_size": 4}
    model = LstmModel({"network": options}, vocabulary_assets([" ".join(WORDS), " ".join(WORDS[::-1])]))
    generator = torch.Generator().manual_seed(1)
    for key, tensor in model.state_dict().items():
        if tensor.is_floating_point():
            limit = 0.7 if "mlp" in key else 1.5  # Short of saturating the tanh.
            tensor.uniform_(0.1 if key.endswith("running_var") else -limit, limit, generator=generator)
    return model.eval().requires_grad_(False)


def lstm_states(w, name, inputs):
    h = c = np.zeros(4)
    for x in inputs:
        gates = w[f"{name}.weight_ih_l0"] @ x + w[f"{name}.weight_hh_l0"] @ h
        i, f, g, o = np.split(gates + w[f"{name}.bias_ih_l0"] + w[f"{name}.bias_hh_l0"], 4)
        c = expit(f) * c + expit(i) * np.tanh(g)
        h = expit(o) * np.tanh(c)
        yield h


def encode(w, encoder, ids, layers):
    states = w["embedding.weight"][list(ids)]
    for layer in range(layers):
        forwards = list(lstm_states(w, f"{encoder}.forwards.{layer}", states))
        backwards = list(lstm_states(w, f"{encoder}.backwards.{layer}", states[::-1]))
        states = np.hstack([forwards, backwards[::-1]])
    return states, np.concatenate([forwards[-1], backwards[-1]])


def attention(queries, keys):
    return [softmax(keys @ query) @ keys for query in queries]


def rating_by_the_paper(model, ref, hyp):
    options = model.config["network"]
    w = {key: tensor.double().numpy() for key, tensor in model.network.state_dict().items()}
    refs, h_ref = encode(w, "ref_encoder", model.ids_of(ref), options.get("lstm_layers", 1))
    trans, h_tran = encode(w, "tran_encoder", model.ids_of(hyp), options.get("lstm_layers", 1))
    if "mlp_layers" not in options:
        angle = w["head.angle.weight"] @ (h_ref * h_tran)
        distance = w["head.distance.weight"] @ abs(h_ref - h_tran)
        h = (
            w["head.output.weight"] @ expit(angle + distance + w["head.distance.bias"])
            + w["head.output.bias"]
        )
        return softmax(h) @ [1, 2, 3, 4, 5]

    sequence = [*trans, *refs]
    if options.get("attention") == "inter":
        sequence += attention(trans, refs) + attention(refs, trans)
    if options.get("attention") == "self":
        sequence += attention(trans, trans) + attention(refs, refs)
    h = np.concatenate([np.max(sequence, axis=0), np.mean(sequence, axis=0)])
    step = 4 if options.get("batch_norm") else 3
    last = step * (options["mlp_layers"] - 1)
    for at in range(0, last, step):
        h = np.tanh(w[f"head.mlp.{at}.weight"] @ h + w[f"head.mlp.{at}.bias"])
        if options.get("batch_norm"):
            mean, variance, scale, shift = (
                w[f"head.mlp.{at + 3}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
            )
            h = (h - mean) / np.sqrt(variance + 1e-5) * scale + shift
    return softmax(w[f"head.mlp.{last}.weight"] @ h + w[f"head.mlp.{last}.bias"]) @ [1, 2, 3, 4, 5]


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_scores_follow_the_equations(name):
    model = small_model(name)
    refs, hyps = ["a b c", "d", "a b c", "g f e d c b"], ["c a", "e f g a b", "b", "a zebra c"]
    expected = [25 * (rating_by_the_paper(model, *pair) - 1) for pair in zip(refs, hyps, strict=True)]
    assert np.ptp(expected) > 0.1
    assert model.score_pairs(refs, hyps) == pytest.approx(expected, abs=1e-3)


texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map(" ".join)


@pytest.mark.parametrize("name", CONFIGURATIONS)
@settings(derandomize=True, max_examples=10, deadline=None)
@given(pairs=st.lists(st.tuples(texts, texts), min_size=2, max_size=4))
def test_padding_changes_nothing(name, pairs):
    model = small_model(name)
    alone = [model.score_pairs([ref], [hyp])[0] for ref, hyp in pairs]
    assert model.score_pairs(*zip(*pairs, strict=True)) == pytest.approx(alone, abs=1e-3)


def test_table_1_at_the_papers_sizes():
    def size(name):
        return sum(parameter.numel() for parameter in LstmNetwork(10, **LSTM_VARIANTS[name]).parameters())

    embedding = 10 * 256
    # Two encoders, two directions, four gates with two biases each.
    first_layer, second_layer = (2 * 2 * 4 * 256 * (inputs + 256 + 2) for inputs in (256, 512))
    vanilla = embedding + first_layer + 2 * 512 * 512 + 512 + 513 * 5
    mlp2 = embedding + first_layer + 1025 * 256 + 257 * 5
    mlp3 = mlp2 + 257 * 256
    assert list(map(size, LSTM_VARIANTS)) == [vanilla, vanilla + second_layer, mlp2, mlp2, mlp2, mlp3, mlp3]


def test_the_loss_is_the_divergence_from_two_adjacent_ratings():
    log_p = torch.tensor([[0.1, 0.1, 0.2, 0.4, 0.2]]).log()
    assert expected_rating(log_p).item() == pytest.approx(3.5)
    # A rating of 3.25 is three quarters of a 3, and a quarter of a 4.
    between = 0.75 * math.log(0.75 / 0.2) + 0.25 * math.log(0.25 / 0.4)
    assert rating_loss(log_p, torch.tensor([3.25])).item() == pytest.approx(between)
    assert rating_loss(log_p, torch.tensor([5.0])).item() == pytest.approx(math.log(1 / 0.2))


def test_words_of_a_single_text_are_unknown():
    model = LstmModel({"network": {"hidden_size": 2}}, vocabulary_assets(["The cat cat.", "the dog"] * 2))
    the, cat, stop = model.ids_of("THE cat.")
    assert the != UNKNOWN == cat == stop


@pytest.mark.parametrize("options", [{"attention": "cross", "mlp_layers": 2}, {"attention": "self"}])
def test_impossible_configurations_are_refused(options):
    with pytest.raises(ValueError, match="attention"):
        LstmNetwork(10, **options)
