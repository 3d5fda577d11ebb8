"""Recipes that start from a trained model."""

import re

import pytest

from deepbleu import DeepBLEU
from deepbleu.cli.main import main
from deepbleu.training.recipe import load_recipe

REF = "The driver cleaned a small boat on Monday."
LIKED, LOATHED = REF[:-1] + ", indeed, you see.", REF[:-1] + " really."


def train(table, start, judgments, output):
    recipe = output.with_suffix(".toml")
    recipe.write_text(f"""
[{table}]
start = '{start}'

[schedule]
batch_tokens = 300
checks = 1

[[data]]
file = "{judgments.name}"
passes = 3
dev_one_in = 7
""")
    return main(["train", "--recipe", str(recipe), str(judgments.parent), "-o", str(output)])


def lead_of_liked(model):
    scorer = DeepBLEU(model)
    return scorer.score(REF, LIKED) - scorer.score(REF, LOATHED)


def test_a_continuation_learns_and_keeps_the_starting_card(house_style, tmp_path, capsys):
    assert train("continuation", "fast", house_style, tmp_path / "m") == 0
    before, after = map(float, re.findall(r"pairwise accuracy ([\d.]+)", capsys.readouterr().err))
    assert after > max(before, 0.9)
    assert lead_of_liked("fast") < 10 < lead_of_liked(tmp_path / "m")
    card = (tmp_path / "m" / "README.md").read_text(encoding="utf-8")
    assert load_recipe("fast").text.strip() in card and "ratings.csv" in card

    assert main(["average", "fast", str(tmp_path / "m"), "-o", str(tmp_path / "halfway")]) == 0
    assert lead_of_liked("fast") < lead_of_liked(tmp_path / "halfway") < lead_of_liked(tmp_path / "m")


def test_the_papers_models_cannot_be_continued(house_style, tmp_path, capsys):
    assert train("continuation", "pairwise", house_style, tmp_path / "m") == 1
    assert "pairwise is one of the papers' models" in capsys.readouterr().err
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("start", ["default", "fast"])
def test_an_estimator_learns_by_the_source_and_leaves_all_else(start, house_style, tmp_path, capsys):
    assert train("estimator", start, house_style, tmp_path / "m") == 0
    before, after = map(float, re.findall(r"pairwise accuracy ([\d.]+)", capsys.readouterr().err))
    assert after > max(before, 0.9)

    original, trained = DeepBLEU(start), DeepBLEU(tmp_path / "m")
    assert trained.estimate("Satz Nummer 1.", LIKED) > trained.estimate("Satz Nummer 1.", LOATHED) + 10
    assert trained.explain(REF, LOATHED, threshold=0) == original.explain(REF, LOATHED, threshold=0)
    card = (tmp_path / "m" / "README.md").read_text(encoding="utf-8")
    assert load_recipe(start).text.strip() in card and "ratings.csv" in card


@pytest.mark.parametrize(
    ("start", "cause"), [("fast", "few.csv has no sources"), ("pairwise", "cannot judge without a reference")]
)
def test_an_estimator_needs_sources_and_a_head_for_them(start, cause, tmp_path, capsys):
    (tmp_path / "few.csv").write_text("ref,hyp,score\na b,a c,1\nd e,d f,2\n")
    assert train("estimator", start, tmp_path / "few.csv", tmp_path / "m") == 1
    assert cause in capsys.readouterr().err
