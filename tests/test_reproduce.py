"""`deepbleu reproduce` and the papers' data sets, on a few made-up rankings."""

import json
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu
from scipy.stats import pearsonr

import deepbleu
from deepbleu import DeepBLEU
from deepbleu.cli.main import main
from deepbleu.judgments import Judgment
from deepbleu.models.pairwise_lexical import FEATURES, Feature
from deepbleu.training.papers import datasets, deepbleu_tables, train_named
from deepbleu.training.papers.run_folder import RunFolder
from deepbleu.training.papers.variants import LSTM_VARIANTS

WORDS = ["red", "green", "blue", "cat", "dog", "bird", "runs", "sits", "here", "now"]
PAGE = """Before.
<!-- deepbleu tables -->
old
<!-- end of deepbleu tables -->
Between.
<!-- pairwise tables -->
<!-- end of pairwise tables -->
After.
"""


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def rankings(year, count):
    """The more words a translation gets wrong, the lower it ranks."""
    chance = random.Random(year)
    for number in range(count):
        words = chance.sample(WORDS, 6)
        hyps = [" ".join(words[:-wrong] + ["oops"] * wrong) for wrong in (1, 2, 3)]
        lp = ("de-en", "fr-en", "en-de")[number % 3]
        yield {"lp": lp, "seg": number, "ref": " ".join(words), "hyps": hyps, "ranks": [1, 2, 4]}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for year in range(8, 16):
        rows = list(rankings(year, 36 if year == 13 else 6))
        write_rows(folder / f"wmt{year:02}-rank.jsonl", rows + rows[:4] * 2 if year == 14 else rows)
    splits = ("train", "train", "test")
    sick = [{"ref": "a cat", "hyp": f"{n} dogs", "score": 1.5 + n, "split": s} for n, s in enumerate(splits)]
    write_rows(folder / "sick.jsonl", sick)
    return folder


@pytest.fixture
def reproduce(data, tmp_path, capsys, monkeypatch):
    for name, options in LSTM_VARIANTS.items():
        monkeypatch.setitem(LSTM_VARIANTS, name, options | {"embedding_size": 4, "hidden_size": 4})

    def run(*arguments, status=0):
        common = ["--data", data, "--run", tmp_path / "run", "--epochs", 1, "--models", ""]
        assert main(["reproduce", *map(str, [*common, *arguments])]) == status
        return capsys.readouterr()

    return run


def cells(tables, title, label):
    table = tables.split(f"### {title}")[1]
    return [
        cell.strip() for cell in re.search(rf"^\| {re.escape(label)} +\|(.*)\|$", table, re.M)[1].split("|")
    ]


def written(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_the_deepbleu_data_sets(data):
    sets = datasets.deepbleu_sets(data)
    base, disjoint = sets["wmt-base"], sets["wmt-base-disjoint"]
    assert [len(rows) for rows in base] == [len(rows) for rows in disjoint] == [60, 6, 6]
    assert {(row.hyp.count("oops"), row.score) for row in base.train} == {(1, 5), (2, 4), (3, 2)}
    assert {row.ref for row in base.train} & {row.ref for row in base.test}
    assert sum(len({row.ref for row in rows}) for rows in disjoint) == 24
    for name, added in (("wmt-sick", 2), ("wmt-large", 12)):
        assert (len(sets[name].train), sets[name][1:]) == (60 + added, base[1:])
    assert len(datasets.wmt14_rows(data)) == 9  # Three rankings into English were made three times.


def test_wmt_base_takes_the_most_often_judged_translations(tmp_path, monkeypatch):
    for name in ("BASE_TRAIN", "BASE_DEV", "BASE_TEST"):
        monkeypatch.setattr(datasets, name, 1)
    rows = [("a", "b", 1, 2), ("a", "c", 2, 1), ("b", "c", 5, 5), ("d", "a", 1, 3)]
    write_rows(
        tmp_path / "wmt13-rank.jsonl",
        [{"lp": "de-en", "ref": "r", "hyps": row[:2], "ranks": row[2:]} for row in rows],
    )
    splits, _ = datasets.wmt_base(tmp_path)
    assert {row.hyp: row.score for rows in splits for row in rows} == {"a": 4, "b": 2.5, "c": 3}


def test_pairs_come_from_one_ranking_and_leave_ties_out(data):
    rows = [
        Judgment("r", "h", score, group=group) for score, group in ((1, "a"), (9, "b"), (3, "a"), (1, "a"))
    ]
    assert datasets.preferences(rows) == [(2, 0), (2, 3)]
    assert [len(datasets.preferences(rows)) for rows in datasets.pairwise_sets(data)] == [48, 72, 12]


def test_the_reference_baseline_sees_no_translation():
    train = [Judgment("a", "x", 1), Judgment("a", "y", 2), Judgment("b", "x", 6)]
    rows = [Judgment("a", "z", 5), Judgment("new", "x", 5)]
    assert deepbleu_tables.reference_means(train, rows).tolist() == [1.5, 3]


def test_deepbleu_tables_resume_and_take_more_models(reproduce, data, tmp_path):
    tables = reproduce("deepbleu").out
    assert re.findall(r"### Table (\d)", tables) == list("22345")
    test = datasets.deepbleu_sets(data)["wmt-base"].test
    human = [row.score for row in test]
    bleu = pearsonr(human, [sacrebleu.sentence_bleu(row.hyp, [row.ref]).score for row in test]).statistic
    assert cells(tables, "Table 3", "BLEU")[4] == f"{100 * bleu:.2f} (26.76)"
    assert re.fullmatch(r"-?[\d.]+ \(27.83\)", cells(tables, "Table 5", "Self + MLP2")[0])

    models = sorted((tmp_path / "run" / "models").iterdir())
    assert len(models) == 4 * 7
    shutil.rmtree(models[0])
    kept = written(tmp_path / "run")
    assert reproduce("deepbleu").out == tables
    assert models[0].is_dir()
    assert kept.items() <= written(tmp_path / "run").items()

    page = tmp_path / "page.md"
    page.write_text(PAGE)
    tables = reproduce("deepbleu", "--models", "fast", "--page", page).out
    fast = pearsonr(human, DeepBLEU("fast").score(*datasets.texts_of(test)).segments).statistic
    assert cells(tables, "Table 4", "fast")[4] == f"{100 * fast:.2f}"
    assert page.read_text(encoding="utf-8") == PAGE.replace("old\n", f"\n{tables}")


def test_a_model_is_scored_afresh_when_its_weights_change(data, tmp_path):
    run, rows, scores = RunFolder(tmp_path / "run"), datasets.wmt12_rows(data), []
    for seed in (0, 1):
        train_named("pairwise-bleucomp", rows, rows, tmp_path / "model", epochs=1, seed=seed, overwrite=True)
        scorer = DeepBLEU(tmp_path / "model")
        scores.append(run.scores(scorer, rows).tolist())
        assert scores[-1] == pytest.approx(scorer.score(*datasets.texts_of(rows)).segments, abs=1e-4)
    assert scores[0] != pytest.approx(scores[1], abs=1e-3)


def test_kept_scores_last_until_the_scoring_code_changes(tmp_path):
    package = shutil.copytree(Path(deepbleu.__file__).parent, tmp_path / "deepbleu")

    def kept(value):
        program = (
            "import numpy, pathlib; from deepbleu.training.papers.run_folder import RunFolder\n"
            f"print(RunFolder(pathlib.Path('run')).array('scores', 'same', lambda: numpy.array({value})))"
        )
        return int(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path))

    def edit(name):
        with (package / name).open("a") as file:
            file.write("EDITED = True\n")

    assert kept(1) == 1
    edit("cli/main.py")
    assert kept(2) == 1
    edit("inference/punctuation.py")
    assert kept(3) == 3


def test_pairwise_tables_resume_and_leave_out_what_is_not_installed(reproduce, tmp_path, monkeypatch):
    def missing(ref, hyp):
        raise ImportError("METEOR needs WordNet")

    monkeypatch.setitem(FEATURES, "meteor", Feature(1, missing))
    glove = tmp_path / "glove.txt"
    glove.write_text("".join(f"{word} 0 {i / 10}\n" for i, word in enumerate(WORDS)) + "oops 1 0\n")
    arguments = ("pairwise", "--epochs", 3, "--vectors", f"CC-300-42B={glove}", "--models", "fast")
    tables, warnings = reproduce(*arguments)
    assert "warning: some rows stay empty: METEOR needs WordNet" in warnings
    assert cells(tables, "Features", "Lexical") == ["–", "27.06"]
    assert cells(tables, "BLEU components", "BLEU components") == ["100.00", "19.75"]
    assert cells(tables, "Semantic vectors", "CC-300-42B") == ["100.00 (12.16)", "– (29.68)"]
    for label in ("TER", "pairwise, by absolute scores", "pairwise, comparing two translations"):
        assert cells(tables, "Other metrics", label) == ["100.00", "–"]
    assert -100 <= float(cells(tables, "Other metrics", "fast")[0]) <= 100

    kept = written(tmp_path / "run")
    assert reproduce(*arguments).out == tables
    assert written(tmp_path / "run") == kept


def test_save_builds_the_bundled_models(reproduce, tmp_path):
    arguments = ("deepbleu", "pairwise", "--save", tmp_path / "weights")
    reproduce(*arguments)
    for name in ("paper-mlp2", "pairwise"):
        assert 0 < DeepBLEU(tmp_path / "weights" / name).score("red cat", "red dog") < 100
        card = (tmp_path / "weights" / name / "README.md").read_text(encoding="utf-8")
        assert "--epochs 1 --save weights" in card
        assert "SICK" not in card
    assert "exists already" in reproduce(*arguments, status=1).err
    reproduce(*arguments, "--overwrite", "--seed", 1)
    assert len(list((tmp_path / "run" / "models").iterdir())) == 4


def test_mistakes_are_refused_before_any_training(reproduce, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("my notes\n")
    for arguments, message in (
        (["deepbleu", "--data", tmp_path], "must hold one file wmt13-rank.*"),
        (["deepbleu", "--page", notes], "must mark where the tables go"),
        (["deepbleu", "--models", "no-such-model"], "is not a bundled model"),
        (["deepbleu", "--vectors", notes], "applies to the pairwise tables only"),
        (["deepbleu", "--overwrite"], "applies to --save only"),
        (["pairwise", "--vectors", notes], "notes.txt, line 1"),
        (["pairwise", "--vectors", notes, "--vectors", notes], "the same label"),
    ):
        assert message in reproduce(*arguments, status=1).err
    assert notes.read_text() == "my notes\n"
    assert not (tmp_path / "run").exists()
