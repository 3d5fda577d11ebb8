"""A trained model's scores as targets."""

import pytest
import torch

from deepbleu.judgments import Judgment
from deepbleu.training.build import build
from deepbleu.training.data import with_targets
from deepbleu.training.recipe import Continuation, Data, Recipe, Schedule
from deepbleu.training.teachers import with_opinions
from deepbleu.training.team import Team

REF = "The driver cleaned a small boat on Monday."
HYPS = [REF, REF[:-1] + " really.", "My uncle repairs bicycles."]
RATED_BACKWARDS = [Judgment(REF, hyp, rating) for rating, hyp in enumerate(HYPS)]
ALONE = Team(torch.device("cpu"))


def opinions(rows, folder, teacher="deepbleu:fast"):
    return [row.peers[teacher] for row in with_opinions(rows, [teacher], ALONE, folder)]


def test_a_model_can_be_a_teacher(tmp_path):
    data = Data("", teachers=["deepbleu:fast"], teacher_weight=1.0)
    taught = with_opinions(RATED_BACKWARDS, data.teachers, ALONE, tmp_path)
    targets = [target for _, target in with_targets(taught, data)]
    assert targets[0] > targets[1] > targets[2]


def test_kept_opinions_serve_only_the_same_teacher_and_texts(tmp_path):
    first = opinions(RATED_BACKWARDS, tmp_path)
    assert opinions(RATED_BACKWARDS, tmp_path) == first
    [kept] = tmp_path.iterdir()
    kept.write_text("[70.0, 80.0, 90.0]")
    assert opinions(RATED_BACKWARDS, tmp_path) == [70, 80, 90]
    assert opinions(RATED_BACKWARDS[::-1], tmp_path) == pytest.approx(first[::-1], abs=1e-4)
    assert max(opinions(RATED_BACKWARDS, tmp_path, "deepbleu:default")) < 70


def test_a_killed_run_keeps_its_opinions_until_it_ends(house_style, tmp_path):
    def interrupt(line):
        raise KeyboardInterrupt

    data = Data(house_style.name, teachers=["deepbleu:fast"], teacher_weight=0.5)
    recipe = Recipe("taught", "", Continuation("fast"), Schedule(checks=1), [data])
    runs = tmp_path / "runs"
    with pytest.raises(KeyboardInterrupt):
        build(recipe, house_style.parent, runs / "killed", report=interrupt)
    assert list((runs / "killed.resume.opinions").iterdir())
    for name in ("killed", "unbroken"):
        build(recipe, house_style.parent, runs / name)
    assert sorted(path.name for path in runs.iterdir()) == ["killed", "unbroken"]
    assert len({path.read_bytes() for path in runs.glob("*/model.safetensors")}) == 1
