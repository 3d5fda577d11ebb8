"""`deepbleu-score`, called in this process. test_processes.py has what needs a process of its own."""

import csv
import gzip
import io
import json
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from sacrebleu.dataset import DATASETS

import deepbleu
from deepbleu import bleu, chrf, nist
from deepbleu.cli import options, streaming
from deepbleu.cli.main import main, score_main

TEXTS = {
    "ref.txt": ["The gate is open today.", "It is late in the café.", "", "We walked home\u2028in the rain."],
    "ref2.txt": ["Today the gate stands open.", "The café is closing.", "", "We went home in the rain."],
    "a.txt": ["The gate stands open today.", "It is late in the café.", "", "We went home in\rthe rain."],
    "b.txt": ["Gate open.", "", "Hello.", "We walked to the house."],
}
REF, REF2, A, B = TEXTS.values()


def save(name, lines):
    Path(name).write_bytes("".join(f"{line}\n" for line in lines).encode())


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in TEXTS.items():
        save(name, lines)


@pytest.fixture
def run(capsys):
    def printed(arguments):
        status = score_main(arguments.split() if isinstance(arguments, str) else arguments)
        out, err = capsys.readouterr()
        assert (status, err) == (0, "")
        return out

    return printed


@pytest.fixture
def fail(capsys):
    def message(arguments, entry=score_main):
        try:
            status = entry(arguments.split())
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        assert status in (1, 2) and not out and err.count("\n") == 1
        return err

    return message


def tsv(text):
    return list(csv.DictReader(text.splitlines(), dialect="excel-tab"))


def test_one_system_gets_three_scores_with_their_signatures(run):
    expected = {"DeepBLEU": deepbleu.score(REF, A, model="fast"), "BLEU": bleu(REF, A), "NIST": nist(REF, A)}
    lines = [line.split() for line in run("ref.txt a.txt --model fast").splitlines()]
    assert [(name, signature) for name, _, signature in lines] == [
        (n, s.signature) for n, s in expected.items()
    ]
    assert [float(value) for _, value, _ in lines] == pytest.approx(list(expected.values()), abs=0.011)


def test_the_bare_number_is_the_default_models(run):
    assert float(run("ref.txt a.txt -b")) == pytest.approx(deepbleu.score(REF, A), abs=0.011)


def test_model_options_reach_the_scorer(run):
    scorer = deepbleu.DeepBLEU("fast", precision="float32")
    scorer.save("mine")
    found = json.loads(
        run("ref.txt a.txt --model mine --device cpu --precision float32 --batch-size 1 -f json")
    )
    assert found["systems"][0]["DeepBLEU"] == pytest.approx(scorer.score(REF, A), abs=0.01)
    assert found["signatures"]["DeepBLEU"] == deepbleu.DeepBLEU("mine", precision="float32").signature()


def test_several_systems_make_a_table(run):
    assert [line.split() for line in run("ref.txt a.txt b.txt -m chrf,bleu").splitlines()] == [
        ["system", "chrF", "BLEU"],
        ["a.txt", f"{chrf(REF, A):.2f}", f"{bleu(REF, A):.2f}"],
        ["b.txt", f"{chrf(REF, B):.2f}", f"{bleu(REF, B):.2f}"],
        [],
        ["chrF", chrf(REF, A).signature],
        ["BLEU", bleu(REF, A).signature],
    ]


@pytest.mark.parametrize("chunk", [2, 6, 2000])
def test_every_score_equals_the_librarys_whatever_the_chunks(run, monkeypatch, chunk):
    monkeypatch.setattr(streaming, "CHUNK_SEGMENTS", chunk)
    found = json.loads(
        run("ref.txt -r ref2.txt a.txt b.txt -m deepbleu bleu chrf nist --model fast -s -f json")
    )
    refs = list(zip(REF, REF2, strict=True))
    for index, (system, hyps) in enumerate({"a.txt": A, "b.txt": B}.items()):
        segments = [row for row in found["segments"] if row["system"] == system]
        assert [row["line"] for row in segments] == [1, 2, 3, 4]
        assert found["systems"][index]["system"] == system
        scores = (
            deepbleu.score(refs, hyps, model="fast"),
            bleu(refs, hyps),
            chrf(refs, hyps),
            nist(refs, hyps),
        )
        for name, expected in zip(["DeepBLEU", "BLEU", "chrF", "NIST"], scores, strict=True):
            tolerance = 0.01 if name == "DeepBLEU" else 1e-9
            assert found["systems"][index][name] == pytest.approx(expected, abs=tolerance)
            assert [row[name] for row in segments] == pytest.approx(expected.segments, abs=tolerance)
            assert found["signatures"][name] == expected.signature


def test_tsv_text_and_bare_numbers(run, monkeypatch):
    monkeypatch.setattr(streaming, "CHUNK_SEGMENTS", 3)
    a, b = bleu(REF, A), bleu(REF, B)
    assert tsv(run("ref.txt a.txt -m bleu -f TSV")) == [
        {"system": "a.txt", "BLEU": str(a), "BLEU signature": a.signature}
    ]
    assert [float(row["BLEU"]) for row in tsv(run("ref.txt a.txt -m bleu -f tsv -s"))] == a.segments.tolist()
    assert [line.split() for line in run("ref.txt a.txt -m bleu -s -w 0").splitlines()] == [
        ["line", "system", "BLEU"],
        *([str(line), "a.txt", f"{value:.0f}"] for line, value in enumerate(a.segments, 1)),
        [],
        ["BLEU", f"{a:.0f}", a.signature],
    ]
    assert run("ref.txt a.txt b.txt -m bleu -b -w 4") == f"{a:.4f}\n{b:.4f}\n"
    by_line = np.loadtxt(io.StringIO(run("ref.txt a.txt b.txt -m bleu -b -s")))
    assert by_line == pytest.approx(np.column_stack([a.segments, b.segments]), abs=0.005)


@pytest.mark.parametrize("metric", options.METRICS)
def test_a_mark_crlf_compression_and_stdin_change_no_score(run, monkeypatch, metric):
    flags = f"-m {metric} --model fast -s -b -w 6"
    expected = run(f"ref.txt a.txt {flags}")
    assert expected.count("\n") == 4
    ref, hyp = (
        b"\xef\xbb\xbf" + Path(name).read_bytes().replace(b"\n", b"\r\n") for name in ("ref.txt", "a.txt")
    )
    Path("ref.txt.gz").write_bytes(gzip.compress(ref))
    Path("windows.txt").write_bytes(hyp)
    for arguments, piped in ("ref.txt.gz -", hyp), ("- windows.txt", ref):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
        assert run(f"{arguments} {flags}") == expected


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such file names")
def test_a_files_name_stays_text(run):
    names = ["=SUM(A1)", "tab\there\x1b[2J"]
    for name in names:
        save(name, A)
    command = ["ref.txt", *names, "-m", "bleu"]
    assert [row["system"] for row in tsv(run([*command, "-f", "tsv"]))] == ["'=SUM(A1)", r"tab\there\x1b[2J"]
    assert [row["system"] for row in json.loads(run([*command, "-f", "json"]))["systems"]] == names
    assert r"tab\there\x1b[2J" in run(command)


@pytest.mark.filterwarnings("always")
def test_unspaced_text_gets_one_warning_or_a_fitting_tokeniser(run, capsys):
    save("ref.txt", ["他每天早上骑车去学校。"])
    save("a.txt", ["他每天早晨骑车去学校。"])
    assert score_main(["ref.txt", "a.txt", "-m", "bleu,nist"]) == 0
    warning = capsys.readouterr().err
    assert warning.startswith("deepbleu-score: warning: ") and warning.count("\n") == 1
    chosen = run("ref.txt a.txt -m bleu,nist --tokenize zh")
    assert chosen.count("tok:zh") == 2 and chosen == run("ref.txt a.txt -m bleu,nist -l en-zh")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ref.txt absent.txt", "absent.txt: No such file"),
        ("ref.txt a.txt -r absent.txt", "absent.txt: No such file"),
        ("ref.txt .", "error: .: "),
        ("ref.txt a.txt short.txt", "short.txt has 1 line but ref.txt has 4"),
        ("ref.txt empty.txt", "empty.txt is empty"),
        ("ref.txt latin.txt", "latin.txt, line 4 is not UTF-8"),
        ("ref.txt long.txt", "long.txt, line 4 has 50,001 characters"),
        ("ref.txt", "give the references, then the translations"),
        ("", "required: FILE"),
        ("ref.txt a.txt -m ter", "unknown metric 'ter'"),
        ("ref.txt a.txt -f xml", "invalid choice: 'xml'"),
        ("ref.txt a.txt --batch-size 0", "not a whole number above 0"),
        ("ref.txt a.txt --tokenize moses", "unknown tokeniser 'moses'"),
        ("ref.txt a.txt -b -f json", "does not go with --format json"),
        ("-t wmt22 a.txt", "need a language pair"),
        ("-t wmt99 -l en-de a.txt", "unknown test set 'wmt99'"),
        ("-t wmt22 -l en-xx a.txt", "wmt22 has no language pair 'en-xx'"),
        ("ref.txt a.txt -l german", "not a language pair"),
        ("ref.txt a.txt a.txt -l en-de --mtme out", "two systems called a"),
        ("ref.txt a.txt -l en-de --mtme out --mtme-ref ref-A", "cannot take 'ref-A'"),
        ("ref.txt a.txt -l en-de --mtme b.txt", "b.txt"),
    ],
)
def test_a_mistake_gets_one_line_before_any_model_loads(fail, monkeypatch, arguments, message):
    monkeypatch.setattr(options, "load_scorer", lambda args: pytest.fail("the model was loaded"))
    save("short.txt", ["a"])
    save("empty.txt", [])
    save("long.txt", ["a", "b", "c", "d" * 50_001])
    Path("latin.txt").write_bytes("a\nb\nc\ncafé\n".encode("latin-1"))
    line = fail(arguments)
    assert line.startswith("deepbleu-score: error: ") and message in line


@pytest.mark.parametrize(
    ("option", "message"),
    [("--model ./absent", "absent"), ("--device abacus", "abacus"), ("--precision int1", "int1")],
)
def test_a_wrong_model_option_gets_one_line(fail, option, message):
    assert message in fail(f"ref.txt a.txt --model fast {option}")


def test_deepbleu_lists_its_commands_and_score_is_one(run, fail, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([])
    assert "\n  score " in capsys.readouterr().out
    assert "invalid choice: 'scores'" in fail("scores", main)
    assert main(["score", "ref.txt", "a.txt", "-m", "bleu"]) == 0
    assert capsys.readouterr().out == run("ref.txt a.txt -m bleu")


@pytest.fixture
def wmt22_cache(tmp_path, monkeypatch):
    """A cache as sacreBLEU leaves it after a download, with a test set of two segments."""
    dataset, raw = DATASETS["wmt22"], tmp_path / "cache" / "raw"
    monkeypatch.setattr(dataset, "_outdir", str(raw.parent))
    monkeypatch.setattr(dataset, "_rawdir", str(raw))
    xml = raw / dataset.langpairs["en-de"][0]
    xml.parent.mkdir(parents=True)
    (raw / dataset._get_tarball_filename(dataset.data[0])).write_text("already unpacked")

    def side(tag, attributes, lines):
        segments = "".join(f'<seg id="{number}">{line}</seg>' for number, line in enumerate(lines, 1))
        return f"<{tag} {attributes}><p>{segments}</p></{tag}>"

    refs = ["Das Tor ist heute offen.", "Es ist schon sehr spät."]
    sides = [
        side("src", 'lang="en"', ["The gate is open today.", "It is very late."]),
        side("ref", 'lang="de" translator="A"', refs),
        side("ref", 'lang="de" translator="B"', ["Offenes Tor.", "Spät."]),
    ]
    xml.write_text(f'<dataset><doc id="d" origlang="en">{"".join(sides)}</doc></dataset>', "utf-8")
    return refs


def test_references_from_a_sacrebleu_test_set(run, fail, wmt22_cache):
    hyps = ["Das Tor ist heute zu.", "Es ist schon spät."]
    save("mine.txt", hyps)
    assert run("-t wmt22 -l en-de mine.txt -m bleu -b --mtme out") == f"{bleu(wmt22_cache, hyps):.2f}\n"
    assert Path("out/metric-scores/en-de/BLEU-refA.sys.score").exists()
    assert run("-t wmt22 -l en-de mine.txt -r mine.txt -m bleu -b") == "100.00\n"
    assert "has 2 lines but a.txt has 4" in fail("-t wmt22 -l en-de a.txt")


def test_mt_metrics_eval_files(run, monkeypatch):
    monkeypatch.setattr(streaming, "CHUNK_SEGMENTS", 6)
    save("en-de.refA.txt", REF)
    save("refA.txt", REF)
    run("en-de.refA.txt a.txt refA.txt b.txt -m deepbleu,chrf --model fast -l en-de --mtme out")
    folder = Path("out/metric-scores/en-de")
    written = {path.name: path.read_text().splitlines() for path in folder.iterdir()}
    assert len(written) == 4 and len(written["DeepBLEU_fast-refA.seg.score"]) == 8
    # The reference is not scored against itself.
    scores = {"a": chrf(REF, A), "b": chrf(REF, B)}
    assert written["chrF-refA.sys.score"] == [f"{name}\t{score}" for name, score in scores.items()]
    assert written["chrF-refA.seg.score"] == [
        f"{name}\t{value}" for name, score in scores.items() for value in score.segments
    ]


def test_estimate_equals_the_librarys_whatever_the_chunks(capsys, monkeypatch):
    monkeypatch.setattr(streaming, "CHUNK_SEGMENTS", 6)
    sources = ["Das Tor ist heute offen.", "Im Café ist es spät.", "", "Wir gingen im Regen heim."]
    save("src.txt", sources)
    assert main(["estimate", "src.txt", "a.txt", "b.txt", "--model", "fast", "-s", "-f", "json"]) == 0
    found, scorer = json.loads(capsys.readouterr().out), deepbleu.DeepBLEU("fast")
    for index, hyps in enumerate([A, B]):
        expected = scorer.estimate(sources, hyps)
        assert found["systems"][index]["DeepBLEU"] == pytest.approx(expected, abs=0.01)
        segments = [row["DeepBLEU"] for row in found["segments"][index::2]]
        assert segments == pytest.approx(expected.segments, abs=0.01)
        assert found["signatures"] == {"DeepBLEU": expected.signature}
    assert "reference-free" in expected.signature


def test_estimate_takes_sources_from_a_test_set_and_writes_mt_metrics_eval_files(capsys, wmt22_cache):
    save("mine.txt", wmt22_cache)
    command = "estimate -t wmt22 -l en-de mine.txt --model fast -b --mtme out"
    assert main(command.split()) == 0
    sources = ["The gate is open today.", "It is very late."]
    expected = deepbleu.DeepBLEU("fast").estimate(sources, wmt22_cache)
    assert float(capsys.readouterr().out) == pytest.approx(expected, abs=0.011)
    system, value = Path("out/metric-scores/en-de/DeepBLEU_fast-src.sys.score").read_text().split()
    assert (system, float(value)) == ("mine", pytest.approx(expected, abs=0.01))


def test_estimate_checks_its_files_before_any_model_loads(fail, monkeypatch):
    monkeypatch.setattr(options, "load_scorer", lambda args: pytest.fail("the model was loaded"))
    save("short.txt", ["a"])
    assert "give the sources, then the translations" in fail("estimate a.txt", main)
    assert "short.txt has 1 line but a.txt has 4" in fail("estimate short.txt a.txt", main)


def test_memory_stays_flat_as_the_files_grow(run, monkeypatch):
    monkeypatch.setattr(streaming, "CHUNK_SEGMENTS", 20)

    def peak(lines):
        save("big.txt", ["word" * 500] * lines)
        tracemalloc.start()
        run("big.txt big.txt -m bleu,nist")
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(20)  # imports and caches
    # Holding either file would take 2 MB more.
    assert peak(1100) - peak(100) < 400_000
