"""`compare` and `deepbleu compare`, with sacreBLEU's own tests as the oracle."""

import csv
import json
import shlex
import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from markdown_it import MarkdownIt
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from deepbleu import bleu, chrf, nist, score
from deepbleu.analysis import compare, resampling
from deepbleu.cli.main import main

TESTS = ["bootstrap", "randomization"]
AWKWARD_NAMES = [
    "<script>x</script>",
    "=SUM(A1)",
    "[a](b) | *c* `d` &amp; $e$",
    "*\\input{x} 5% #_^~ --",
    "a\nb\x1b[2J",
]
SHOWN_NAMES = [*AWKWARD_NAMES[:-1], r"a\nb\x1b[2J"]


@pytest.fixture(scope="module")
def corpus():
    """75 segments with two references each, and three systems that garble more and more words."""
    generator = np.random.default_rng(3)
    words = [f"w{number}" for number in range(60)]
    sentences = [generator.choice(words, generator.integers(5, 15)) for _ in range(75)]

    def garbled(rate):
        return [
            " ".join(w if generator.random() > rate else generator.choice(words) for w in s)
            for s in sentences
        ]

    refs = list(zip(garbled(0), garbled(0.1), strict=True))
    return refs, {"base": garbled(0.2), "close": garbled(0.22), "worse": garbled(0.5)}


@pytest.fixture
def files(corpus, tmp_path, monkeypatch):
    refs, systems = corpus
    monkeypatch.chdir(tmp_path)
    for name, lines in {"ref": [r[0] for r in refs], "ref2": [r[1] for r in refs], **systems}.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    return tmp_path


@pytest.fixture(scope="module")
def awkward(corpus):
    return compare(corpus[0], dict.fromkeys(AWKWARD_NAMES, corpus[1]["base"]), metrics="bleu", resamples=10)


@pytest.mark.parametrize(("test", "theirs"), [("bootstrap", "bs"), ("randomization", "ar")])
def test_scores_and_p_values_equal_sacrebleus(corpus, test, theirs, monkeypatch):
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    refs, systems = corpus
    streams = list(zip(*refs, strict=True))
    _, expected = PairedTest(list(systems.items()), {"b": BLEU(), "c": CHRF()}, streams, test_type=theirs)()
    comparison = compare(refs, systems, metrics=["bleu", "chrf"], test=test)
    for metric, their_name in (("BLEU", "BLEU"), ("chrF", "chrF2")):
        for system, wanted in zip(systems, expected[their_name], strict=True):
            found = comparison.results[system][metric]
            assert found.score == pytest.approx(wanted.score)
            assert found.p_value == wanted.p_value
            if test == "bootstrap":
                assert (found.high - found.low) / 2 == pytest.approx(wanted.ci, abs=1e-4)
    assert [results["BLEU"].significant for results in comparison.results.values()] == [False, False, True]


@pytest.mark.parametrize("test", TESTS)
def test_every_metric_gives_its_own_score_and_p_1_for_identical_systems(corpus, test):
    refs, systems = corpus
    hyps = systems["base"]
    comparison = compare(iter(refs), {"a": hyps, "b": iter(hyps)}, model="fast", test=test, resamples=100)
    alone = [score(refs, hyps, model="fast"), bleu(refs, hyps), chrf(refs, hyps), nist(refs, hyps)]
    assert list(comparison.signatures) == ["DeepBLEU", "BLEU", "chrF", "NIST"]
    for result, expected in zip(comparison.results["b"].values(), alone, strict=True):
        assert result.p_value == 1
        assert result.low < result.score < result.high
        assert result.score == pytest.approx(expected, abs=0.01)
        assert result.score.segments == pytest.approx(expected.segments, abs=0.01)
        assert result.score.signature == expected.signature


@pytest.mark.parametrize("improved", [1, 2, 4])
def test_randomization_finds_the_exact_p_when_few_segments_differ(corpus, improved):
    refs, systems = corpus
    better = [ref for ref, _ in refs[:improved]] + systems["worse"][improved:]
    comparison = compare(refs, {"a": systems["worse"], "b": better}, metrics="chrf", test="randomization")
    # Only swapping all of them, or none, gives so large a gap.
    assert comparison.results["b"]["chrF"].p_value == pytest.approx(2 / 2**improved, abs=0.02)


def test_memory_does_not_grow_with_draws_times_segments():
    baseline, system = np.random.default_rng(0).random((2, 5000, 2))
    tracemalloc.start()
    resampling.bootstrap_scores([baseline, system], np.sum, 2000, 0)
    resampling.randomization_p_value(baseline, system, np.sum, 2000, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 2000 / 2  # half a byte for each


def test_names_stay_text_in_markdown(awkward):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(awkward.to_markdown())
    cells = [tokens[i + 1].children for i, token in enumerate(tokens) if token.type == "td_open"]
    assert ["".join(part.content for part in cell) for cell in cells[::3]] == SHOWN_NAMES
    assert {part.type for token in tokens for part in token.children or []} == {"text", "softbreak"}


def test_names_stay_text_in_latex(awkward):
    table = awkward.to_latex()
    assert r"{*}\textbackslash{}input\{x\} 5\% \#\_\textasciicircum{}\textasciitilde{} {-}{-} " in table
    assert r"{[}a{]}(b) \textbar{} {*}c{*} {`}d{`} \&amp; \$e\$ " in table
    assert [line.count(" & ") for line in table.splitlines() if line.endswith(r"\\")] == [2] * 6


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_without_packages(corpus, tmp_path):
    refs, systems = corpus
    named = {"a\n\\undefined": systems["base"]} | dict.fromkeys(AWKWARD_NAMES, systems["worse"])
    table = compare(refs, named, metrics="bleu", resamples=100).to_latex()
    (tmp_path / "t.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{table}\n\\end{{document}}", "utf-8"
    )
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert run.returncode == 0, run.stdout


def test_names_stay_text_on_a_terminal_and_in_a_spreadsheet(awkward, files, capsys):
    assert [line.split("  ")[0] for line in str(awkward).splitlines()[1:6]] == SHOWN_NAMES
    names = ["-n", "a\tb", "-n", "=SUM(A1)"]
    assert main(["compare", "ref", "base", "close", "-m", "bleu", "-f", "tsv", *names]) == 0
    rows = csv.DictReader(capsys.readouterr().out.splitlines(), dialect="excel-tab")
    assert [row["system"] for row in rows] == [r"a\tb", "'=SUM(A1)"]


@pytest.mark.parametrize(
    ("systems", "options", "message"),
    [
        ([["a", "b"]], {}, "systems must map names"),
        ({}, {}, "systems is empty"),
        ({"a": ["a", "b"], "new": ["a"]}, {}, r"refs has 2 segments but systems\['new'\] has 1"),
        ({"a": ["a", None]}, {}, r"systems\['a'\]\[1\] must be a string"),
        ({"a": ["a", "b"]}, {"metrics": ["ter"]}, "unknown metric 'ter'"),
        ({"a": ["a", "b"]}, {"test": "t"}, "unknown test 't'"),
        ({"a": ["a", "b"]}, {"resamples": 0}, "resamples must be at least 1"),
    ],
)
def test_bad_arguments_are_named(systems, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare(["a", "b"], systems, **options)


def test_one_segment_is_refused():
    with pytest.raises(ValueError, match="at least two segments"):
        compare("a door", {"a": "a door", "b": "a room"})


def test_the_command_prints_what_python_returns(corpus, files, capsys):
    expected = compare(*corpus, metrics=["bleu", "nist"], resamples=99, seed=7)
    command = shlex.split("compare ref base close worse -r ref2 -m bleu,nist --resamples 99 --seed 7")
    for form, text in {
        "text": str(expected),
        "markdown": expected.to_markdown(),
        "latex": expected.to_latex(),
    }.items():
        assert main([*command, "-f", form]) == 0
        assert capsys.readouterr() == (text + "\n", "")
    assert main([*command, "-f", "json", "--html", "report.html"]) == 0
    assert json.loads(capsys.readouterr().out) == expected.to_dict()
    assert (files / "report.html").read_text("utf-8") == expected.to_html()
    worse = expected.results["worse"]["BLEU"]
    assert f"{worse.score:.2f} ± {(worse.high - worse.low) / 2:.2f}  0.0100*" in str(expected)


def test_a_file_may_be_compared_with_itself(files, capsys):
    assert main(["compare", "ref", "base", "base", "-m", "bleu", "-f", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["results"]["base (again)"]["BLEU"]["p_value"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--html", "base"], "would overwrite the input base"),
        (["--html", "worse"], "not an .html file"),
        (["--html", "absent/report.html"], "no folder absent"),
        (["--html", "."], "is a folder"),
        (["--name", "one"], "one --name for each of the 2 systems"),
    ],
)
def test_the_command_refuses_before_scoring(files, capsys, options, message):
    before = {path: path.read_bytes() for path in files.iterdir()}
    assert main(["compare", "ref", "base", "close", "-m", "bleu", *options]) == 1
    out, err = capsys.readouterr()
    assert not out and message in err
    assert {path: path.read_bytes() for path in files.iterdir()} == before


def test_baselines_need_neither_torch_nor_scipy(files):
    code = (
        "import sys; sys.modules.update(torch=None, scipy=None); from deepbleu.cli.main import main;"
        "sys.exit(main('compare ref base close -m bleu --html report.html'.split()))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    assert (files / "report.html").exists()
