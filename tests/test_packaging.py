"""The wheel, built as a release builds it and used outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import Distribution, version
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import deepbleu

ROOT = Path(__file__).parents[1]
NO_NETWORK = """
import os, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        os._exit(99)  # an exception could be caught

sys.addaudithook(refuse)
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_under(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.stat().st_size for path in paths}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder into which the wheel is installed. The wheel comes from the sdist, so both are whole."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name in "deepbleu", "weights":
        shutil.copytree(ROOT / name, source / name)
    for path in ROOT.iterdir():
        if path.is_file():
            shutil.copy(path, source)
    run(sys.executable, "-m", "build", "--no-isolation", source)
    (wheel,) = source.glob("dist/*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", site, wheel)
    shutil.rmtree(source)
    (site / "sitecustomize.py").write_text(NO_NETWORK)
    return site


@pytest.fixture
def outside(site, tmp_path):
    """Runs a command that sees the installed wheel, in a folder with a test set, with no network."""
    (tmp_path / "ref.txt").write_text("The gate is open today.\nIt is late.\n")
    (tmp_path / "hyp.txt").write_text("The gate stands open.\nIt is late.\n")
    environment = os.environ | {"PYTHONPATH": str(site)}
    return lambda *command: run(*command, cwd=tmp_path, env=environment)


def test_the_wheel_holds_every_file_of_the_package_and_the_weights(site):
    weights = {"weights" / path: size for path, size in files_under(ROOT / "weights").items()}
    installed = files_under(site / "deepbleu")
    assert installed == files_under(ROOT / "deepbleu") | weights
    assert Path("py.typed") in installed
    assert sum(weights.values()) < 60e6 and max(weights.values()) < 45e6


def test_the_library_scores_and_reports_from_the_wheel(site, outside):
    code = """
import deepbleu.models.locate
from deepbleu import score
from deepbleu.analysis import compare

print(deepbleu.models.locate.BUNDLED_FOLDER)
print(score("The gate is open.", "The gate stands open.", model="fast"))
page = compare(["a b", "c"], {"old": ["a", "c"], "new": ["a b", "c"]}, model="fast", resamples=9).to_html()
assert "<svg" in page
"""
    folder, value = outside(sys.executable, "-c", code).splitlines()
    assert Path(folder) == site.resolve() / "deepbleu" / "weights"
    expected = deepbleu.score("The gate is open.", "The gate stands open.", model="fast")
    assert float(value) == pytest.approx(expected, abs=0.01)


def test_both_commands_run_from_the_wheel(site, outside):
    printed = json.loads(outside(site / "bin" / "deepbleu-score", "ref.txt", "hyp.txt", "-f", "json"))
    expected = deepbleu.score(
        ["The gate is open today.", "It is late."], ["The gate stands open.", "It is late."]
    )
    assert printed["systems"][0]["DeepBLEU"] == pytest.approx(expected, abs=0.01)
    assert printed["signatures"]["DeepBLEU"] == expected.signature
    assert outside(site / "bin" / "deepbleu", "--version") == f"deepbleu {deepbleu.__version__}\n"


def test_dependencies_have_lower_bounds_only_and_admit_what_is_installed(site):
    (metadata,) = site.glob("deepbleu-*.dist-info")
    requirements = [Requirement(line) for line in Distribution.at(metadata).requires]
    assert {bound.operator for each in requirements for bound in each.specifier} == {">="}
    plain = {each.name: each.specifier for each in requirements if not each.marker}
    assert "torch" in plain and not {"scipy", "transformers"} & plain.keys()
    assert all(bounds.contains(version(name), prereleases=True) for name, bounds in plain.items())
