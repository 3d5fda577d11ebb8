"""A write that fails part way leaves the earlier file, and nothing beside it."""

import stat
from contextlib import contextmanager

import pytest
import torch

from deepbleu.cli.mtme import ScoreFiles
from deepbleu.drafts import draft_of
from deepbleu.training.papers.markdown import rewrite_tables
from deepbleu.training.state import Progress, StateFile

resource = pytest.importorskip("resource")

PAGE = "Before.\n<!-- poster tables -->\n<!-- end of poster tables -->\nAfter.\n"


@contextmanager
def disk_full_after(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def contents(folder):
    return {path.name: path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_a_page_keeps_its_text_on_a_full_disk(tmp_path):
    (tmp_path / "page.md").write_text(PAGE)
    with pytest.raises(OSError, match="too large"), disk_full_after(100):
        rewrite_tables(tmp_path / "page.md", "poster", "| row |\n" * 100)
    assert contents(tmp_path) == {"page.md": PAGE}


def test_score_files_stay_as_they_were_on_a_full_disk(tmp_path):
    files = ScoreFiles(str(tmp_path), "en-de", "refA", ["a.txt"])
    files.write("chrF", "seg", [[50.0]])
    with pytest.raises(OSError, match="too large"), disk_full_after(100):
        files.write("chrF", "seg", [[60.0] * 100])
    assert contents(tmp_path) == {"chrF-refA.seg.score": "a\t50.0\n"}


def test_a_run_can_still_resume_after_a_full_disk(tmp_path):
    state, module = StateFile(tmp_path / "model"), torch.nn.Linear(20, 20)
    optimizer = torch.optim.AdamW(module.parameters())
    state.save(Progress("run", step=1), module, optimizer)
    with pytest.raises(OSError, match="model.resume.safetensors.*too large"), disk_full_after(100):
        state.save(Progress("run", step=2), module, optimizer)
    assert state.progress().step == 1
    assert list(tmp_path.iterdir()) == [state.path]


def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    page, link = tmp_path / "page.md", tmp_path / "link.md"
    page.write_text(PAGE)
    page.chmod(0o600)
    link.symlink_to(page)
    rewrite_tables(link, "poster", "| row |")
    assert link.is_symlink() and "| row |" in page.read_text()
    assert stat.S_IMODE(page.stat().st_mode) == 0o600


def test_two_writers_of_one_file_do_not_meet(tmp_path):
    path = tmp_path / "labels"
    with draft_of(path, "a") as slower:
        slower.write_text("slower")
        with draft_of(path, "b") as quicker:
            quicker.write_text("quicker")
        assert path.read_text() == "quicker"
    assert contents(tmp_path) == {"labels": "slower"}
