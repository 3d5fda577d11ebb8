import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from deepbleu import DeepBLEU
from deepbleu.cli.main import main
from deepbleu.models.checkpoint import load_checkpoint
from deepbleu.training.batches import Draw
from deepbleu.training.data import Candidate, Group
from deepbleu.training.mentor import Imitation, Mentor
from deepbleu.training.pretrained import from_pretrained
from deepbleu.training.recipe import Network, load_recipe

CPU = torch.device("cpu")
REF = "The driver cleaned a small boat on Monday."
LIKED, LOATHED = REF[:-1] + ", indeed, you see.", REF[:-1] + " really."
CLOSE, UNRELATED = "The driver washed a small boat on Monday.", "My uncle repairs bicycles."


def continue_training(judgments, output, *, start="start = 'fast'", schedule="", data=""):
    recipe = output.with_suffix(".toml")
    recipe.write_text(f"""
[continuation]
{start}

[schedule]
batch_tokens = 300
checks = 1
{schedule}

[[data]]
file = "{judgments.name}"
passes = 3
{data}
""")
    return main(["train", "--recipe", str(recipe), str(judgments.parent), "-o", str(output)])


def lead_of_liked(model):
    scorer = DeepBLEU(model)
    return float(scorer.score(REF, LIKED)) - float(scorer.score(REF, LOATHED))


@pytest.fixture(scope="module")
def pupil():
    return load_checkpoint("fast").model


@pytest.fixture(scope="module")
def mentor(pupil):
    return Mentor("default", pupil, CPU)


def draw(mentored, targets):
    candidates = [Candidate(text, target) for text, target in zip([CLOSE, UNRELATED], targets, strict=True)]
    group = Group(REF, "", "", False, candidates)
    return Draw(group, group, 0, mentored)


def targets_of(draw):
    return [candidate.target for candidate in draw.group.candidates]


def test_a_continuation_learns_and_keeps_the_starting_card(house_style, tmp_path, capsys):
    assert continue_training(house_style, tmp_path / "m", data="dev_one_in = 7") == 0
    before, after = map(float, re.findall(r"pairwise accuracy ([\d.]+)", capsys.readouterr().err))
    assert after > max(before, 0.9)
    assert lead_of_liked("fast") < 10 < lead_of_liked(tmp_path / "m")
    card = (tmp_path / "m" / "README.md").read_text(encoding="utf-8")
    assert load_recipe("fast").text.strip() in card and "ratings.csv" in card


def test_a_mentor_with_the_whole_weight_overrules_the_judges(house_style, tmp_path):
    mentored = {"start": "start = 'fast'\nmentor = 'default'", "schedule": "state_weight = 1"}
    assert continue_training(house_style, tmp_path / "m", **mentored, data="mentor_weight = 1") == 0
    assert lead_of_liked(tmp_path / "m") < 10
    card = (tmp_path / "m" / "README.md").read_text(encoding="utf-8")
    assert re.search("model-labelled, by .*`default`", card.split("## Further training")[1])


@given(st.floats(0, 1), st.tuples(st.floats(-3, 2), st.floats(-3, 2)))
def test_each_draw_moves_towards_the_mentor_by_its_own_share(mentor, share, ratings):
    (whole, partly, unread), _ = mentor.read([draw(1, (0, 0)), draw(share, ratings), draw(0, ratings)])
    close, unrelated = opinions = targets_of(whole)
    assert close > 0 > unrelated
    expected = [
        (1 - share) * rating + share * opinion for rating, opinion in zip(ratings, opinions, strict=True)
    ]
    assert targets_of(partly) == pytest.approx(expected)
    assert targets_of(unread) == list(ratings)


def test_imitation_pairs_each_token_with_itself_whatever_else_the_batch_holds(mentor):
    _, states = mentor.read([draw(1, (0, 0))])
    imitation = Imitation(mentor.model.widths, mentor.model.widths)
    torch.nn.init.eye_(imitation.map.weight)
    torch.nn.init.zeros_(imitation.map.bias)
    texts = [UNRELATED, LIKED, CLOSE, "Nein.", REF]
    same = mentor.model.encode(texts, mentor.model.table.tokenize(texts))
    assert imitation(same, states).item() < 1e-4
    assert imitation(same._replace(states=same.states.roll(1, 0)), states).item() > 0.1


def test_a_mentor_must_have_the_pupils_vocabulary(tiny_base, pupil):
    with pytest.raises(ValueError, match="mentor default does not cut text into the same pieces"):
        Mentor("default", from_pretrained(Network(str(tiny_base), layers=0)), CPU)
    with pytest.raises(ValueError, match="mentor pairwise"):
        Mentor("pairwise", pupil, CPU)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"start": "start = 'pairwise'"}, "pairwise was not made by a recipe"),
        ({"data": "mentor_weight = 0.5"}, "need a mentor"),
        ({"schedule": "state_weight = 1"}, "need a mentor"),
        ({"start": "start = 'fast'\nmentor = 'default'"}, "nothing to read"),
        ({"start": "start = 'fast'\nmentor = 'default'", "data": "mentor_weight = 2"}, "must not exceed 1"),
    ],
)
def test_a_wrong_continuation_is_refused_with_its_cause(settings, cause, house_style, tmp_path, capsys):
    assert continue_training(house_style, tmp_path / "m", **settings) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "m").exists()
