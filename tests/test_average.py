import pytest
import torch

from deepbleu.cli.main import main
from deepbleu.models.aligned import AlignedModel
from deepbleu.models.checkpoint import load_checkpoint, save_checkpoint
from deepbleu.training.recipe import load_recipe


@pytest.fixture(scope="module")
def kinder(tmp_path_factory):
    """`fast` with every logit higher by 3, and one more section in its card."""
    folder, fast = tmp_path_factory.mktemp("average") / "kinder", load_checkpoint("fast")
    with torch.no_grad():
        fast.model.head.output[-1].bias += 3
    save_checkpoint(
        fast.model, folder, fast.files["README.md"].decode() + "\n## Kindness\n\nOur own terms.\n"
    )
    return str(folder)


@pytest.mark.parametrize(("times", "rise"), [(1, 1.5), (2, 2.0)])
def test_the_weights_are_the_mean_and_a_model_named_twice_counts_twice(times, rise, kinder, tmp_path):
    assert main(["average", "fast", *[kinder] * times, "-o", str(tmp_path / "m")]) == 0
    expected = load_checkpoint("fast").model.state_dict()
    expected["head.output.3.bias"] += rise
    torch.testing.assert_close(load_checkpoint(tmp_path / "m").model.state_dict(), expected)


def test_the_card_keeps_every_models_terms_once_and_no_path(kinder, tmp_path):
    assert main(["average", "fast", kinder, "-o", str(tmp_path / "m")]) == 0
    card = (tmp_path / "m" / "README.md").read_text(encoding="utf-8")
    assert card.startswith("---\n") and "`fast`, `kinder`" in card
    assert card.count(load_recipe("fast").text.strip()) == card.count("Our own terms.") == 1


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        (["fast"], "two models or more"),
        (["fast", "default"], "default differs from fast"),
        (["fast", "pairwise"], "pairwise is one of the papers' models"),
    ],
)
def test_models_that_have_no_mean_are_refused(models, cause, tmp_path, capsys):
    assert main(["average", *models, "-o", str(tmp_path / "m")]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "m").exists()


def test_a_model_of_the_same_sizes_from_another_start_is_refused(tmp_path, capsys):
    fast = load_checkpoint("fast").model
    with torch.random.fork_rng():
        torch.manual_seed(99)
        save_checkpoint(AlignedModel(fast.config, fast.assets), tmp_path / "stranger", "")
    assert main(["average", "fast", str(tmp_path / "stranger"), "-o", str(tmp_path / "m")]) == 1
    assert "not trained from one start" in capsys.readouterr().err


def test_a_checkpoint_is_replaced_only_when_asked(kinder, tmp_path, capsys):
    command = ["average", "fast", kinder, "-o", str(tmp_path / "m")]
    assert main(command) == 0
    assert main(command) == 1
    assert "exists already" in capsys.readouterr().err
    assert main([*command, "--overwrite"]) == 0
