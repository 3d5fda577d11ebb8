"""A recipe's setting takes effect, or the run is refused."""

import re
from dataclasses import replace

import pytest

from deepbleu.training.build import build
from deepbleu.training.recipe import Continuation, Data, Recipe, Schedule, load_recipe


def run(file, output, schedule, **use):
    lines = []
    recipe = Recipe("mine", "", Continuation("fast"), schedule, [Data(file.name, **use)])
    build(recipe, file.parent, output, report=lines.append)
    return lines


@pytest.mark.parametrize("use", [{}, {"dev_one_in": 7, "checked": False}])
def test_a_run_without_dev_rows_takes_every_step_however_often_it_checks(use, house_style, tmp_path):
    schedule = Schedule(batch_tokens=300)
    lines = run(house_style, tmp_path / "often", schedule, **use)
    assert len(lines) > schedule.patience + 1
    assert re.match(r"step (\d+) of \1:", lines[-1])
    run(house_style, tmp_path / "once", replace(schedule, checks=1), **use)
    assert len({path.read_bytes() for path in tmp_path.glob("*/model.safetensors")}) == 1


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("[schedule]\nchecks = 0", "checks = 0 must be 1 or more"),
        ("[schedule]\ngroup_size = 0", "group_size = 0 must be 1 or more"),
        ("[schedule]\nhead_rate = nan", "head_rate = nan must be finite"),
        ("passes = inf", "passes = inf must be finite"),
        ("teacher_weight = 70", "teacher_weight = 70 is a share"),
    ],
)
def test_a_number_that_cannot_work_is_refused(setting, cause, tmp_path):
    (tmp_path / "bad.toml").write_text(f"[continuation]\nstart = 'fast'\n[[data]]\nfile = 'a'\n{setting}")
    with pytest.raises(ValueError, match=f"bad.toml: {cause}"):
        load_recipe(tmp_path / "bad.toml")


@pytest.fixture
def with_peers(tmp_path):
    path = tmp_path / "rated.jsonl"
    path.write_text(
        '{"lp": "de-en", "ref": "a b", "hyp": "a c", "score": 1, "peers": {"COMET": 2, "chrF": 1}}\n'
        '{"lp": "de-en", "ref": "a b", "hyp": "d c", "score": 0, "peers": {"COMET": 1}}\n'
        '{"lp": "ru-en", "ref": "e f", "hyp": "e g", "score": 0}\n'
    )
    return path


@pytest.mark.parametrize("teacher", ["Comet", "default"])
def test_a_teacher_that_no_row_has_is_refused(teacher, with_peers, tmp_path):
    with pytest.raises(ValueError, match=f"rated.jsonl.*'{teacher}'.*COMET, chrF.*deepbleu:MODEL"):
        run(with_peers, tmp_path / "m", Schedule(), teachers=["COMET", teacher], teacher_weight=0.5)
    assert not (tmp_path / "m").exists()


def test_leaving_out_a_pair_that_no_file_has_is_refused(with_peers, tmp_path):
    with pytest.raises(ValueError, match=r"left_out.*'ru_en'.*de-en, ru-en"):
        run(with_peers, tmp_path / "m", Schedule(left_out=["de-en", "ru_en"]))
    assert not (tmp_path / "m").exists()


def test_a_teacher_or_a_left_out_pair_need_not_be_in_every_row(with_peers, tmp_path):
    run(with_peers, tmp_path / "m", Schedule(left_out=["ru-en"]), teachers=["chrF"], teacher_weight=0.5)
    assert (tmp_path / "m" / "model.safetensors").exists()
