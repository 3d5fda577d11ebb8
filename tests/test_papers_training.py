"""Each of the papers' models learns, and its checkpoint scores as it does."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from deepbleu import DeepBLEU
from deepbleu.analysis.agreement import pair_accuracy, pearson
from deepbleu.cli.main import main
from deepbleu.judgments import Judgment
from deepbleu.models.checkpoint import save_checkpoint
from deepbleu.training.papers import MODEL_NAMES, train_named
from deepbleu.training.papers.datasets import preferences, texts_of
from deepbleu.training.papers.early_stopping import EarlyStopping
from deepbleu.training.papers.lstm_training import on_rating_scale, train_lstm
from deepbleu.training.papers.pairwise_training import train_pairwise
from deepbleu.training.papers.variants import COMPONENTS, FILE, LSTM_VARIANTS, PairwiseVariant
from deepbleu.training.papers.word_vectors import file_assets

WORDS = ["red", "green", "blue", "cat", "dog", "bird", "runs", "sits"]


def judgments(references, seed):
    """Each word of a translation that is replaced by "oops" costs it one rating."""
    chance, rows = random.Random(seed), []
    for group in range(references):
        words = chance.sample(WORDS, 4)
        for errors in range(1, 5):
            wrong = chance.sample(words, errors)
            hyp = " ".join("oops" if word in wrong else word for word in words)
            rows.append(Judgment(" ".join(words), hyp, 5.0 - errors, group=str(group)))
    return rows


TRAIN, DEV, TEST = judgments(64, 0), judgments(8, 1), judgments(8, 2)


def contrary(rows):
    """Judges who like errors. A model that agrees with both kinds has learned, and was not lucky."""
    return [replace(row, score=5 - row.score) for row in rows]


@pytest.fixture
def vectors(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text(
        "".join(f"{word} {i / 10} {int(word == 'oops')}\n" for i, word in enumerate(["oops", *WORDS]))
    )
    return path


@pytest.mark.parametrize("name", LSTM_VARIANTS)
def test_each_lstm_model_learns_and_survives_its_checkpoint(name, tmp_path):
    options = LSTM_VARIANTS[name] | {"embedding_size": 32, "hidden_size": 32}
    for train, dev, test in ((TRAIN, DEV, TEST), map(contrary, (TRAIN, DEV, TEST))):
        model = train_lstm(options, train, dev, epochs=15, seed=0)
        with torch.no_grad():
            scores = model.score_pairs(*texts_of(test))
        assert pearson([row.score for row in test], scores) > 0.8
    save_checkpoint(model, tmp_path, "")
    assert DeepBLEU(tmp_path).score(*texts_of(test)).segments == pytest.approx(
        scores, abs=0.02 * np.ptp(scores)
    )


@pytest.mark.parametrize(
    "variant",
    [
        PairwiseVariant(COMPONENTS),
        PairwiseVariant((), (FILE,)),
        PairwiseVariant((), (FILE,), hidden_size=0),
        PairwiseVariant((), (FILE,), costs=("kendall",)),
        PairwiseVariant(("bleu", "nist", "ter"), (("file", 1),), costs=("logistic", "kendall")),
    ],
    ids=["skip arcs", "hidden groups", "flat", "kendall", "both costs"],
)
def test_each_pairwise_model_learns_and_survives_its_checkpoint(variant, vectors, tmp_path):
    for train, dev, test in ((TRAIN, DEV, TEST), map(contrary, (TRAIN, DEV, TEST))):
        model = train_pairwise(variant, file_assets(vectors), train, dev, epochs=8, seed=0)
        with torch.no_grad():
            scores = model.score_pairs(*texts_of(test))
        assert pair_accuracy([row.score for row in test], scores, [row.group for row in test]) > 0.9
    assert [stage["cost"] for stage in model.config["training"]["stages"]] == list(variant.costs)
    save_checkpoint(model, tmp_path / "model", "")
    scorer = DeepBLEU(tmp_path / "model")
    assert scorer.score(*texts_of(test)).segments == pytest.approx(scores, abs=1e-3)
    pairs = [(test[better].ref, test[better].hyp, test[worse].hyp) for better, worse in preferences(test)]
    assert np.mean(scorer.prefer(*zip(*pairs, strict=True)) > 0.5) > 0.9


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_every_name_trains_to_a_checkpoint(name, tmp_path):
    try:
        train_named(name, TRAIN[:8], DEV[:4], tmp_path, epochs=1)
    except ImportError as error:
        assert name != "pairwise" and name not in LSTM_VARIANTS  # These need no extra.
        pytest.skip(str(error))
    assert 0 < DeepBLEU(tmp_path).score("red cat sits", "red oops sits") < 100
    assert f"# {name}\n" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_a_checkpoint_carries_the_users_vectors(vectors, tmp_path):
    train_named("pairwise-semantics-alone", TRAIN, DEV, tmp_path / "model", epochs=5, vectors=vectors)
    vectors.unlink()
    assert DeepBLEU(tmp_path / "model").prefer("red cat sits", "red cat oops", "red oops oops")[0] > 0.5


def test_the_seed_decides_the_weights_and_the_callers_seed_is_untouched(tmp_path):
    state = torch.get_rng_state()
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        train_named("paper-mlp2", TRAIN[:8], DEV[:4], tmp_path / folder, epochs=1, seed=seed, batch_norm=True)
    a, b, c = ((tmp_path / folder / "model.safetensors").read_bytes() for folder in "abc")
    assert a == b != c
    assert b"running_mean" in a
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("name", "rows", "options", "message"),
    [
        ("paper-mlp9", TRAIN, {}, "unknown model 'paper-mlp9'"),
        ("paper-mlp2", [], {}, "needs training rows"),
        ("paper-mlp2", TRAIN[::4], {}, "every training row has the score 4"),
        ("paper-mlp2", TRAIN, {"epochs": 0}, "epochs must be 1 or more"),
        ("paper-mlp2", TRAIN, {"vectors": "glove.txt"}, "takes no word vectors"),
        ("pairwise-bleucomp", TRAIN, {"vectors": "glove.txt"}, "takes no word vectors"),
        ("paper-vanilla", TRAIN, {"batch_norm": True}, "has no MLP"),
        ("pairwise", [*TRAIN, Judgment("a", "b " * 1501, 1, line=7)], {}, "training row at line 7"),
        ("pairwise-bleucomp", TRAIN[::4], {}, "tell no two translations of one reference apart"),
    ],
)
def test_what_cannot_be_trained_is_refused(name, rows, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train_named(name, rows, DEV, tmp_path / "model", **options)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("name", ["paper-mlp2", "pairwise"])
@pytest.mark.parametrize("dev", [DEV[:1], DEV[::4]], ids=["one row", "one score"])
def test_dev_rows_that_cannot_stop_training_are_refused(name, dev, tmp_path):
    with pytest.raises(ValueError, match="the dev rows"):
        train_named(name, TRAIN, dev, tmp_path)


@pytest.mark.parametrize("name", ["paper-self-mlp3", "pairwise"])
def test_the_train_command_builds_a_model_by_name(name, tmp_path):
    ratings = tmp_path / "ratings.csv"
    ratings.write_text("ref,hyp,score\n" + "".join(f"{row.ref},{row.hyp},{row.score}\n" for row in TRAIN))
    assert main(["train", "--model", name, str(ratings), "--epochs", "3", "-o", str(tmp_path / "model")]) == 0
    assert DeepBLEU(tmp_path / "model").prefer("red cat sits", "red cat oops", "oops oops oops")[0] > 0.5


def test_other_scales_are_stretched_over_the_five_ratings():
    assert on_rating_scale([2, 4.5]) == [2, 4.5]
    assert on_rating_scale([0, 25, 100]) == [1, 2, 5]


def test_early_stopping_restores_the_best_weights():
    network = torch.nn.Linear(1, 1).requires_grad_(False)
    stopping, exhausted = EarlyStopping(network, patience=2), []
    for step, measure in enumerate([0.1, 0.05, 0.3, 0.3, 0.2]):
        network.bias.fill_(step)
        stopping.record(measure)
        exhausted.append(stopping.exhausted)
    stopping.restore()
    assert exhausted == [False, False, False, False, True]
    assert network.bias.item() == 2


@pytest.mark.parametrize("name", ["paper-mlp2", "pairwise"])
def test_the_bundled_models_prefer_a_close_translation_to_a_garbled_one(name):
    ref = "The government wants to raise taxes next year."
    close, garbled = (
        "The government wants to increase taxes next year.",
        "Year wanting the of Steuern high rule to.",
    )
    scorer = DeepBLEU(name)
    assert scorer.score(ref, close) > scorer.score(ref, garbled)
    assert scorer.prefer(ref, close, garbled)[0] > 0.5
