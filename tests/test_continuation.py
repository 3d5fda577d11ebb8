import re

from deepbleu import DeepBLEU
from deepbleu.cli.main import main
from deepbleu.training.recipe import load_recipe

REF = "The driver cleaned a small boat on Monday."
LIKED, LOATHED = REF[:-1] + ", indeed, you see.", REF[:-1] + " really."


def continue_training(start, judgments, output, more=""):
    recipe = output.with_suffix(".toml")
    recipe.write_text(f"""
[continuation]
start = '{start}'

[schedule]
batch_tokens = 300
checks = 1

[[data]]
file = "{judgments.name}"
passes = 3
{more}
""")
    return main(["train", "--recipe", str(recipe), str(judgments.parent), "-o", str(output)])


def lead_of_liked(model):
    scorer = DeepBLEU(model)
    return scorer.score(REF, LIKED) - scorer.score(REF, LOATHED)


def test_a_continuation_learns_and_keeps_the_starting_card(house_style, tmp_path, capsys):
    assert continue_training("fast", house_style, tmp_path / "m", "dev_one_in = 7") == 0
    before, after = map(float, re.findall(r"pairwise accuracy ([\d.]+)", capsys.readouterr().err))
    assert after > max(before, 0.9)
    assert lead_of_liked("fast") < 10 < lead_of_liked(tmp_path / "m")
    card = (tmp_path / "m" / "README.md").read_text(encoding="utf-8")
    assert load_recipe("fast").text.strip() in card and "ratings.csv" in card

    assert main(["average", "fast", str(tmp_path / "m"), "-o", str(tmp_path / "halfway")]) == 0
    assert lead_of_liked("fast") < lead_of_liked(tmp_path / "halfway") < lead_of_liked(tmp_path / "m")


def test_the_papers_models_cannot_be_continued(house_style, tmp_path, capsys):
    assert continue_training("pairwise", house_style, tmp_path / "m") == 1
    assert "pairwise is one of the papers' models" in capsys.readouterr().err
    assert not (tmp_path / "m").exists()
