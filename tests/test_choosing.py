"""mbr, rerank and combine, from Python and as commands, and their benchmark."""

import csv
import io
import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from deepbleu import DeepBLEU
from deepbleu.analysis import choosing, combine, mbr, rerank
from deepbleu.cli import choices, options
from deepbleu.cli.main import main
from deepbleu.scorer import shared_scorer

ROOT = Path(__file__).parents[1]
SOURCES, *SYSTEMS = (
    (ROOT / "examples" / f"{name}.txt").read_text("utf-8").splitlines()
    for name in ("src", "hyp2", "ref", "hyp")
)
GROUPS = [list(texts) for texts in zip(*SYSTEMS, strict=True)]


def agreements(texts):
    """The definition, one pair at a time."""
    scorer = shared_scorer("fast")
    others = [texts[:i] + texts[i + 1 :] for i in range(len(texts))]
    return np.array(
        [np.mean([scorer.score(ref, hyp) for ref in refs]) for hyp, refs in zip(texts, others, strict=True)]
    )


def estimates(source, texts):
    return np.array([shared_scorer("fast").estimate(source, text) for text in texts])


def assert_is_best(choice, texts, scores):
    assert choice.position == texts.index(choice.text)
    assert [choice.score, scores[choice.position]] == pytest.approx([scores.max()] * 2, abs=0.01)


@settings(max_examples=15)
@given(st.lists(st.sampled_from(GROUPS[0] + GROUPS[1]), min_size=2, max_size=5), st.sampled_from([1, 8, 100]))
def test_mbr_is_its_definition_in_blocks_of_any_size(texts, most_pairs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choosing, "_MOST_PAIRS", most_pairs)
        [choice] = mbr([texts], model="fast")
    assert_is_best(choice, texts, agreements(texts))


def test_rerank_and_combine_are_their_definitions():
    reranked = rerank(SOURCES, GROUPS, model="fast")
    combined = combine(dict(zip("abc", SYSTEMS, strict=True)), sources=SOURCES, model="fast")
    for source, texts, first, second in zip(SOURCES, GROUPS, reranked, combined, strict=True):
        assert_is_best(first, texts, estimates(source, texts))
        assert_is_best(second, texts, (estimates(source, texts) + agreements(texts)) / 2)
    assert combine(SYSTEMS, model="fast") == mbr(GROUPS, model="fast")


def test_blank_candidates_win_only_if_there_is_no_other():
    groups = [["", "", "", " ", "A gate.", "Two doors."], ["", "Alone."], ["", " "]]
    first, *rest = mbr(groups, model="fast")
    assert first.position >= 4
    assert rest == [("Alone.", 1, 100), ("", 0, 0)]


def test_a_copy_of_the_source_is_not_chosen():
    assert rerank(SOURCES[0], [[SOURCES[0], "", GROUPS[0][0]]], model="fast")[0].position == 2


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: mbr(["a", "b"]), TypeError, r"candidates\[0\] must be a list"),
        (lambda: mbr([["a"], []]), ValueError, r"candidates\[1\] holds no translation"),
        (lambda: mbr([["a", None]]), TypeError, r"candidates\[0\]\[1\] must be a string"),
        (lambda: mbr([]), ValueError, "candidates is empty"),
        (lambda: rerank(["a", "b"], [["c"]]), ValueError, "sources has 2 segments but .* 1"),
        (lambda: combine([["a"], ["b"]]), ValueError, "three systems, or two and the sources"),
        (lambda: combine([["a"], ["b"], ["c", "d"]]), ValueError, r"systems\[2\] has 2 segments"),
    ],
)
def test_wrong_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


def save(name, lines):
    Path(name).write_bytes("".join(f"{line}\n" for line in lines).encode())


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(choices, "CHUNK_CANDIDATES", 10)
    monkeypatch.setattr(options, "load_scorer", lambda args: shared_scorer(args.model))
    for name, lines in zip(("src", "a", "b", "c"), (SOURCES, *SYSTEMS), strict=True):
        save(name, lines)
    save("samples", [text for texts in GROUPS for text in texts])
    save("nbest", [f"{i} ||| {text} ||| F0= -1 ||| -1" for i, texts in enumerate(GROUPS) for text in texts])

    def printed(command, status=0):
        assert main([*command.split(), "--model", "fast"]) == status
        out, err = capsys.readouterr()
        assert (out if status else err) == ""
        return err if status else out

    return printed


def texts_of(chosen):
    return "".join(f"{choice.text}\n" for choice in chosen)


def test_the_commands_print_what_python_chooses(run):
    for command in ("mbr samples -n 3", "mbr -s src samples --num_samples 3", "mbr nbest", "combine a b c"):
        assert run(command) == texts_of(mbr(GROUPS, model="fast")), command
    for command in ("rerank src samples", "rerank src nbest"):
        assert run(command) == texts_of(rerank(SOURCES, GROUPS, model="fast")), command
    assert run("combine a c -s src") == texts_of(combine(SYSTEMS[::2], sources=SOURCES, model="fast"))


def test_an_nbest_list_may_be_ragged_piped_and_saved_on_windows(run, monkeypatch):
    lines = "\ufeff0 ||| a | b ||| 1\r\n1 |||  ||| 1\r\n1 ||| c\r\n\r\n2 ||| ||| 1\r\n3 |||\r\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    assert run("mbr -") == "a | b\nc\n\n\n"


def test_jsonl_and_tsv_number_the_choices_and_keep_text_text(run):
    save("many", ["other", "=SUM(A1)", "=SUM(A1)"] * 9)
    records = [json.loads(line) for line in run("mbr many -n 3 -f jsonl").splitlines()]
    assert [(r["line"], r["choice"], r["text"]) for r in records] == [
        (i, 2, "=SUM(A1)") for i in range(1, 10)
    ]
    rows = list(csv.DictReader(io.StringIO(run("mbr many -n 3 -f tsv")), dialect="excel-tab"))
    assert [(int(r["line"]), r["text"]) for r in rows] == [(i, "'=SUM(A1)") for i in range(1, 10)]
    assert float(rows[0]["score"]) == records[0]["score"]


@pytest.mark.parametrize(
    ("command", "lines", "message"),
    [
        ("mbr samples", [], "give -n N, or the sources"),
        ("mbr samples -n 4", [], "samples has 30 lines, which is not 4 for each segment"),
        ("mbr samples -n 5 -s src", [], "samples has candidates for 6 segments but src has 10"),
        ("mbr bad -n 5", [*SOURCES, ""], "it ends in blank lines"),
        ("rerank bad samples", [*SOURCES, ""], "bad ends in blank lines"),
        ("rerank bad samples", [*SOURCES, *[""] * 5], "bad ends in blank lines"),
        ("rerank samples src", [], "src has 10 lines, which is not equally many for each of the 30"),
        ("rerank - -", [], "stdin is given twice"),
        ("mbr nbest -n 2", [], "nbest, line 1: segment 0 has 3 candidates, not 2"),
        ("mbr bad", ["0 ||| a", "2 ||| b"], "bad, line 2 starts segment 2, but 1 is next"),
        ("mbr bad", ["0 ||| a", "b"], "bad, line 2 is not of the form"),
        ("mbr bad -n 2", ["Title", "0 ||| a"], "bad, line 1 is not of the form"),
        ("rerank bad samples", ["\r".join(SOURCES)], "bad has CR line ends"),
        ("combine a b", [], "three systems, or two and the sources"),
        ("combine a b samples", [], "must match line for line"),
    ],
)
def test_wrong_files_are_named_before_a_model_loads(run, monkeypatch, command, lines, message):
    monkeypatch.delattr(options, "load_scorer")
    save("bad", lines)
    [line] = run(command, status=1).splitlines()
    assert message in line


def test_mbr_encodes_each_distinct_candidate_once(monkeypatch, sentences):
    scorer, encoded = DeepBLEU("default"), []
    model = scorer._engine.model
    encode = model.encode
    monkeypatch.setattr(model, "encode", lambda texts, ids: encoded.extend(texts) or encode(texts, ids))
    mbr([sentences[:20] * 2], model=scorer)
    assert sorted(encoded) == sorted(sentences[:20])


def test_the_benchmark_on_a_case_worked_by_hand(tmp_path, capsys):
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "choosing.py"))
    expected = [[sacrebleu.sentence_chrf(hyp, [ref]).score for ref in GROUPS[1]] for hyp in GROUPS[1][:2]]
    assert benchmark["chrf_matrix"](GROUPS[1], GROUPS[1][:2]).tolist() == expected

    rated = [("a", "The gate is open.", -1), ("b", "The gate is open.", -3), ("c", "", -20)]
    rows = [
        {"lp": "de-en", "seg": seg, "system": system, "src": "Das Tor ist offen.", "hyp": hyp, "score": score}
        for seg in range(3)
        for system, hyp, score in rated
    ][:-1]
    rows.append(rows[0] | {"system": "person", "human": True, "score": 0})
    save(tmp_path / "ratings.jsonl", map(json.dumps, rows))
    benchmark["main"]([str(tmp_path / "ratings.jsonl"), "--model", "fast"])
    printed = capsys.readouterr().out
    assert "| average system | -8.00 | -8.00 |  | -6.00 ± 0.00 |" in printed
    assert "| best system, known in hindsight | -1.00 |" in printed
    assert "| `mbr`, `fast` | -2.00 | -2.00 | +6.00 ± 0.00 | +0.00 ± 0.00 |" in printed
    assert "de-en 2 × 3" in printed
