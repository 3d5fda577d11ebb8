"""A place that cannot take a result is refused before the work, and one that can is not refused."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from deepbleu import DeepBLEU
from deepbleu.cli.main import main
from deepbleu.cli.mtme import ScoreFiles
from deepbleu.training.build import build
from deepbleu.training.papers.run_folder import RunFolder
from deepbleu.training.recipe import Continuation, Data, Recipe, Schedule
from deepbleu.training.state import StateFile

NOBODY = 65534
REF, HYP = "The farmer sold a small boat.", "A farmer found the boat."


@contextmanager
def without_privileges():
    """Permissions do not bind root. Whatever the body imports or loads must be in memory by now."""
    if os.getuid():
        yield
        return
    os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


@pytest.fixture
def locked():
    """A folder that takes no new file, around one that does. `tmp_path` is closed to other users."""
    if not hasattr(os, "setresuid"):
        pytest.skip("needs Linux's user ids")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "mine").mkdir()
        (folder / "mine").chmod(0o777)
        (folder / "page.html").write_text("<!-- pairwise tables -->\n<!-- end of pairwise tables -->\n")
        (folder / "page.html").chmod(0o444)
        folder.chmod(0o555)
        yield folder


def test_a_model_saves_into_ones_own_folder_within_anothers(locked):
    scorer = DeepBLEU("fast")
    with without_privileges():
        scorer.save(locked / "mine")
        scorer.save(locked / "mine", overwrite=True)
        with pytest.raises(PermissionError, match=f"folder {locked} is not writable"):
            scorer.save(locked / "new" / "model")
    assert DeepBLEU(locked / "mine").score(REF, HYP) == scorer.score(REF, HYP)
    assert not list(locked.glob("mine/.*"))


def test_what_a_killed_save_left_does_not_hinder_the_next(tmp_path):
    (tmp_path / ".deepbleu-1a2b" / "checkpoint").mkdir(parents=True)
    DeepBLEU("fast").save(tmp_path)
    assert DeepBLEU(tmp_path).score(REF, HYP) == DeepBLEU("fast").score(REF, HYP)


@pytest.mark.parametrize("kind", [["--from", "fast"], ["--model", "paper-mlp2"]])
def test_training_does_not_start_if_its_output_lies_under_a_file(kind, house_style, capsys):
    assert main(["train", *kind, str(house_style), "-o", str(house_style / "model")]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.endswith(f"model: {house_style.resolve()} is not a folder")


def test_a_recipe_refuses_a_taken_folder_before_its_teachers_work(house_style, tmp_path):
    DeepBLEU("fast").save(tmp_path / "taken")
    data = Data(house_style.name, teachers=["deepbleu:fast"], teacher_weight=0.5)
    recipe = Recipe("taught", "", Continuation("fast"), Schedule(), [data])
    with pytest.raises(FileExistsError, match="exists already"):
        build(recipe, house_style.parent, tmp_path / "taken")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


def test_a_run_needs_room_beside_its_output(locked):
    with without_privileges():
        StateFile(locked / "mine" / "model").check_places(overwrite=False)
        with pytest.raises(PermissionError, match=r"mine\.resume\.safetensors.*not writable"):
            StateFile(locked / "mine").check_places(overwrite=False)


def test_a_reproduction_computes_nothing_that_it_could_not_keep(locked):
    def work():
        pytest.fail("the work began")

    run = RunFolder(locked / "run")
    assert RunFolder(locked / "mine").array("scores", [], lambda: [1.0]).tolist() == [1.0]
    with without_privileges():
        with pytest.raises(PermissionError, match="not writable"):
            run.checkpoint("pairwise", [], work, data="")
        with pytest.raises(PermissionError, match="not writable"):
            run.array("scores", [], work)


def test_a_reproduction_refuses_a_page_that_it_could_not_replace(locked, capsys):
    command = ["reproduce", "pairwise", "--data", str(locked), "--models", ""]
    assert main(command) == 1
    assert "not writable" not in capsys.readouterr().err
    with without_privileges():
        assert main([*command, "--page", str(locked / "page.html")]) == 1
    assert f"page.html: the folder {locked} is not writable" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["new.html", "page.html"])
def test_a_comparison_refuses_a_report_that_it_could_not_write(name, locked, capsys):
    texts = [locked / "mine" / system for system in ("ref", "a", "b")]
    for path in texts:
        path.write_text(f"{REF}\n{HYP}\n")
        path.chmod(0o644)
    command = ["compare", *map(str, texts), "-m", "bleu", "--html"]
    assert main([*command, str(locked / "mine" / name)]) == 0
    capsys.readouterr()
    with without_privileges():
        assert main([*command, str(locked / name)]) == 1
    out, err = capsys.readouterr()
    assert not out and "not writable" in err


def test_score_files_refuse_a_folder_that_exists_but_takes_none(locked):
    folder = locked / "mine" / "metric-scores" / "en-de"
    folder.mkdir(parents=True, mode=0o555)
    with without_privileges(), pytest.raises(PermissionError, match="en-de is not writable"):
        ScoreFiles(str(locked / "mine"), "en-de", "refA", ["a.txt"])
