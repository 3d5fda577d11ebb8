import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from deepbleu import DeepBLEU
from deepbleu.errors import CheckpointError
from deepbleu.models.locate import BUNDLED_FOLDER

REF, HYP = "The farmer sold a small boat.", "A farmer found the boat."
FORMATS = Path(__file__).parent / "checkpoints"


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(FORMATS / "format-1", tmp_path / "model"))


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_checkpoint_of_format_1_scores_as_when_it_was_saved():
    scorer = DeepBLEU(FORMATS / "format-1", precision="float32")
    assert scorer.score(REF, HYP) == pytest.approx(11.065, abs=0.01)
    assert scorer.estimate("Satz Nummer 7.", HYP) == pytest.approx(39.098, abs=0.01)


def test_a_saved_folder_holds_everything(bundled, tmp_path):
    bundled.save(tmp_path / bundled.name)
    loaded = DeepBLEU(tmp_path / bundled.name)
    assert (loaded.score(REF, HYP), loaded.signature()) == (bundled.score(REF, HYP), bundled.signature())
    names = {path.name for path in (tmp_path / bundled.name).iterdir()}
    assert names == {"README.md", "config.json", "model.safetensors", "table.safetensors", "tokenizer.model"}


def test_saving_overwrites_only_a_checkpoint_and_only_when_asked(folder, tmp_path):
    fast = DeepBLEU("fast")
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError):
        fast.save(folder)
    fast.save(folder, overwrite=True)
    assert DeepBLEU(folder).score(REF, HYP) == fast.score(REF, HYP)
    assert (folder / "notes.txt").read_text() == "mine"
    with pytest.raises(FileExistsError, match="no checkpoint"):
        fast.save(tmp_path, overwrite=True)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "table.safetensors", "tokenizer.model"])
def test_a_cut_file_is_damaged_and_a_missing_one_partial(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    with pytest.raises(CheckpointError, match=f"damaged: {name}"):
        DeepBLEU(folder)
    (folder / name).unlink()
    with pytest.raises(CheckpointError, match=f"partial: {name}"):
        DeepBLEU(folder)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2}, "newer"),
        ({"kind": "oracle"}, "newer"),
        ({"format": None}, "not a deepbleu checkpoint"),
        ({"model": {}}, "damaged"),
        ({"sha256": {}}, "damaged"),
        ({"sha256": {"../secret": ""}}, "outside the folder"),
    ],
)
def test_a_wrong_config_says_what_is_wrong(folder, changes, cause):
    edit_config(folder, **changes)
    with pytest.raises(CheckpointError, match=cause):
        DeepBLEU(folder)


def test_loading_is_strict(folder):
    model = json.loads((folder / "config.json").read_text())["model"]
    edit_config(folder, model=model | {"estimates": False})
    with pytest.raises(CheckpointError, match="do not fit.*source_head"):
        DeepBLEU(folder)


def test_a_repo_id_loads_by_revision_from_a_filled_cache(folder, tmp_path):
    commit = "1" * 40
    shutil.copytree(folder, tmp_path / "hub" / "models--team--metric" / "snapshots" / commit)
    code = f"""
from deepbleu import DeepBLEU
print(DeepBLEU("team/metric", revision="{commit}").signature())
DeepBLEU("team/metric", revision="{"2" * 40}")
"""
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stdout.strip() == DeepBLEU(folder).signature().replace("model:model", "model:team/metric")
    assert "cannot be fetched from Hugging Face" in done.stderr


def test_the_bundled_weights_keep_to_their_budget():
    sizes = [path.stat().st_size for path in BUNDLED_FOLDER.rglob("*") if path.is_file()]
    assert max(sizes) < 45e6
    assert sum(sizes) < 60e6
