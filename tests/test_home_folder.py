"""A tilde means the home folder wherever a shell would have left it, and is a plain letter otherwise."""

import argparse
import pkgutil
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from deepbleu import DeepBLEU
from deepbleu.cli import commands
from deepbleu.cli.main import main
from deepbleu.errors import CheckpointError
from deepbleu.training.pretrained import from_pretrained
from deepbleu.training.recipe import Network

REF, HYP = "The farmer sold a small boat.", "A farmer found the boat."


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.chdir(tmp_path)
    return folder


def parser_of(name):
    parser = argparse.ArgumentParser()
    import_module(f"{commands.__name__}.{name}").add_arguments(parser)
    return parser


def test_a_model_opens_by_the_path_with_a_tilde_that_it_was_saved_by(house_style, tmp_path):
    DeepBLEU("fast").save("~/saved")
    assert main(["train", "--from", "~/saved", str(house_style), "--output=~/adapted"]) == 0
    assert main(["average", "~/saved", "~/adapted", "--output=~/halfway"]) == 0
    folders = {path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("*/*")}
    assert folders == {"home/saved", "home/adapted", "home/halfway"}


def test_a_tilde_before_no_users_name_is_part_of_a_models_name():
    with pytest.raises(CheckpointError, match="'~draft' is not a bundled model"):
        DeepBLEU("~draft")
    assert main(["average", "fast", "fast", "-o", "~draft"]) == 0
    assert Path("~draft", "config.json").is_file()
    assert DeepBLEU("~draft").score(REF, HYP) == pytest.approx(DeepBLEU("fast").score(REF, HYP), abs=0.1)


def test_reports_and_score_files_go_to_the_home_folder(home):
    for path, text in ((Path("ref"), REF), (Path("a"), HYP), (Path("b"), REF), (home / "second", HYP)):
        path.write_text(f"{text}\n{text}\n")
    shared = ["-m", "bleu", "--ref=~/second"]
    assert main(["compare", "ref", "a", "b", *shared, "--source=~/second", "--html=~/report.html"]) == 0
    assert main(["score", "ref", "a", *shared, "-l", "de-en", "--mtme=~/wmt"]) == 0
    assert {path.name for path in home.iterdir()} == {"second", "report.html", "wmt"}
    assert not Path("~").exists()


def test_every_option_that_takes_a_file_or_a_folder_reads_the_tilde(home):
    options = {
        f"{module.name} {action.option_strings[-1]}": action.type or str
        for module in pkgutil.iter_modules(commands.__path__)
        for action in parser_of(module.name)._actions
        if action.option_strings
        and (action.metavar in ("FILE", "DIR", "FOLDER") or action.dest in ("output", "recipe"))
    }
    assert {"reproduce --save", "train --output", "estimate --mtme"} <= options.keys()
    for option, parse in options.items():
        assert (Path(parse("~/a")), Path(parse("~draft"))) == (home / "a", Path("~draft")), option


def test_word_vectors_are_found_in_the_home_folder_with_a_label_or_without(home):
    for name in ("words.txt", "size=25.txt"):
        (home / name).touch()
    vectors = ["--vectors=~/words.txt", "--vectors=GW25=~/words.txt", "--vectors=~/size=25.txt"]
    assert parser_of("reproduce").parse_args(["pairwise", "--data=.", *vectors]).vectors == [
        ("words.txt", home / "words.txt"),
        ("GW25", home / "words.txt"),
        ("size=25.txt", home / "size=25.txt"),
    ]


def test_a_recipes_base_is_found_in_the_home_folder(home, tiny_base):
    shutil.copytree(tiny_base, home / "base")
    assert len(from_pretrained(Network("~/base", layers=1)).encoder.layers) == 1
