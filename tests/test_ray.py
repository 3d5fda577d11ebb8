"""Scoring a corpus on a real local Ray. A job takes seconds to start, so each tries several things."""

import gzip
import json
import os
import runpy
import signal
import subprocess
import sys
from datetime import date
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray
from hypothesis import given
from hypothesis import strategies as st

from deepbleu.cli.main import main
from deepbleu.inference.ray import job, score_corpus
from deepbleu.inference.ray.cluster import connected
from deepbleu.inference.ray.corpus import Corpus, find_corpus, new_output
from deepbleu.inference.ray.formats import JsonLines
from deepbleu.inference.ray.workers import ChunkScorer, read_chunks
from deepbleu.scorer import shared_scorer

EXAMPLES = Path(__file__).parents[1] / "examples"
ROW = {"id": 1, "ref": "The gate is open.", "hyp": "The gate stands open."}


def as_lines(rows):
    return b"".join(
        row + b"\n" if isinstance(row, bytes) else json.dumps(row).encode() + b"\n" for row in rows
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    Path("in.jsonl").write_bytes(as_lines([ROW]))


def test_the_example_starts_a_ray_of_its_own_and_ends_it(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    environment, on_sigterm = dict(os.environ), signal.getsignal(signal.SIGTERM)
    run = runpy.run_path(str(EXAMPLES / "ray_filter.py"))
    scores = shared_scorer("fast").estimate(run["SOURCES"], run["HYPS"]).segments
    assert run["kept"] == [line for line, score in enumerate(scores) if score >= 30]
    assert run["summary"].scored == 11
    assert not ray.is_initialized()
    assert os.environ == environment
    assert signal.getsignal(signal.SIGTERM) is on_sigterm


class TestOnOneCluster:
    @pytest.fixture(scope="class", autouse=True)
    @staticmethod
    def cluster():
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("RAY_ADDRESS", raising=False)
            with connected(None, 2):
                yield

    def test_a_local_ray_is_on_loopback_and_has_no_dashboard(self):
        assert [node["NodeManagerAddress"] for node in ray.nodes()] in (["127.0.0.1"], ["::1"])
        commands = [
            " ".join(child.cmdline()) for child in psutil.Process().children() if child.status() != "zombie"
        ]
        assert any("raylet" in command for command in commands)
        assert not any("dashboard.py" in command for command in commands)
        with pytest.raises(ValueError, match="has no GPU"):
            score_corpus("in.jsonl", "out.jsonl", model="fast", device="cuda")

    def test_a_killed_actor_and_bad_rows_cost_no_other_row(self, tmp_path, monkeypatch, sentences):
        class Mortal(ChunkScorer):
            def __call__(self, chunk):
                result = super().__call__(chunk)
                if chunk["first"] == 101 and not (tmp_path / "killed").exists():
                    (tmp_path / "killed").touch()
                    os.kill(os.getpid(), signal.SIGKILL)
                return result

        monkeypatch.setattr(job, "ChunkScorer", Mortal)
        monkeypatch.setattr(job, "CHUNK_ROWS", 50)
        good = [{"id": i, "ref": sentences[i], "hyp": sentences[i + 1]} for i in range(400)]
        rows = [*good[:120], {"id": "x7", "ref": "No translation."}, b'{"id": 8, "ref": "Cut', *good[120:]]
        Path("in.jsonl.gz").write_bytes(gzip.compress(as_lines(rows)))
        Path("out.jsonl.gz").write_text("old")
        bad = []
        summary = score_corpus(
            "in.jsonl.gz", "out.jsonl.gz", model="fast", actors=2, overwrite=True, on_bad_row=bad.append
        )

        assert (tmp_path / "killed").exists()
        expected = shared_scorer("fast").score(sentences[:400], sentences[1:401])
        written = [
            json.loads(line) for line in gzip.decompress(Path("out.jsonl.gz").read_bytes()).splitlines()
        ]
        assert [row.pop("deepbleu") for row in written] == pytest.approx(expected.segments, abs=0.01)
        assert written == good
        assert summary == (400, 400, 2, pytest.approx(expected, abs=0.01), [expected.signature])
        assert bad[0].endswith("in.jsonl.gz, line 121, id 'x7': hyp is missing")
        assert "in.jsonl.gz, line 122: not JSON" in bad[1]

    def test_the_command_joins_by_address_and_filters_a_folder_of_parquet(self, sentences):
        sources, hyps = [f"Satz Nummer {i}." for i in range(60)], sentences[:60]
        scores = shared_scorer("fast").estimate(sources, hyps).segments
        ordered = sorted(scores)
        least = (
            sum(max(zip(ordered[10:50], ordered[11:51], strict=True), key=lambda two: two[1] - two[0])) / 2
        )
        table = pa.table(
            {
                "ID": pa.array(range(61), pa.int16()),
                "Source": [*sources, "Nichts."],
                "en": [*hyps, None],
                "seen": [[date(2020, 1, 1)]] * 61,
            }
        )
        Path("parts").mkdir()
        Path("parts/_SUCCESS").touch()
        for name, part in {"a": table[:25], "b": table[:0], "c": table[25:]}.items():
            pq.write_table(part, f"parts/{name}.parquet")

        arguments = (
            f"parts out.parquet --reference-free --column hyp=en --min-score {least} -f json --actors 1"
        )
        address = ray.get_runtime_context().gcs_address
        done = subprocess.run(
            [
                sys.executable,
                "-m",
                "deepbleu",
                "ray",
                *arguments.split(),
                "--model",
                "fast",
                "--address",
                address,
            ],
            env=os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"},  # the cluster is on loopback only
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, done.stderr
        assert "c.parquet, row 36, ID 60: en is missing" in done.stderr
        kept, written = (scores >= least).nonzero()[0], pq.read_table("out.parquet")
        assert written["deepbleu"].to_pylist() == pytest.approx(scores[kept], abs=0.01)
        assert written.drop_columns("deepbleu").equals(table.take(kept))
        summary = json.loads(done.stdout)
        assert (summary["scored"], summary["kept"], summary["bad"]) == (60, len(kept), 1)
        assert "reference-free" in summary["signatures"][0]

    def test_a_file_that_breaks_off_ends_the_job_and_leaves_the_old_output(self, capsys):
        Path("cut.jsonl.gz").write_bytes(gzip.compress(as_lines([ROW] * 1500))[:-10])
        arguments = "ray cut.jsonl.gz in.jsonl --overwrite --model fast --actors 1"
        assert main(arguments.split()) == 1
        assert "cut.jsonl.gz cannot be read" in capsys.readouterr().err.splitlines()[-1]
        assert Path("in.jsonl").read_bytes() == as_lines([ROW])
        assert sorted(os.listdir()) == ["cut.jsonl.gz", "in.jsonl"]


@pytest.fixture(scope="module")
def actor():
    """An actor's work on one chunk of JSON Lines, without Ray."""
    scorer = ChunkScorer(Corpus([], JsonLines(), "ref", "hyp", "id", False), {"model": "fast"}, 0)

    def work(rows):
        result = scorer({"path": "f", "first": 1, "rows": as_lines(rows)})
        return [json.loads(line) for line in result["rows"].splitlines()], json.loads(result["report"])["bad"]

    return work


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (ROW | {"hyp": 5}, "f, line 2, id 1: hyp must be a string, not int"),
        (ROW | {"ref": [None]}, "f, line 2, id 1: ref holds no reference"),
        (ROW | {"ref": ["a", {}]}, "f, line 2, id 1: ref must be a string, not dict"),
        (ROW | {"hyp": "a" * 50_001}, "f, line 2, id 1: hyp has 50,001 characters"),
        (ROW | {"hyp": "\ud800"}, "f, line 2, id 1: hyp is not valid Unicode"),
        ({}, "f, line 2: ref is missing"),
        ([1], "f, line 2: not a JSON object"),
        (b'{"ref": "caf\xe9"}', "f, line 2: not UTF-8 text"),
        pytest.param(b"[" * 100_000, "f, line 2: not JSON", id="deep"),
    ],
)
def test_a_bad_row_is_named_and_its_neighbours_are_scored(actor, row, message):
    written, [bad] = actor([ROW, row, ROW | {"id": 3}])
    assert [row["id"] for row in written] == [1, 3]
    assert bad.startswith(message)


SCALARS = st.none() | st.integers() | st.floats(allow_nan=False) | st.text() | st.just("\ud800\u2028")


@given(SCALARS | st.lists(SCALARS), st.sampled_from([b"", b"\xef\xbb\xbf"]), st.sampled_from([b"", b"\r"]))
def test_other_columns_pass_unchanged_however_the_file_was_saved(actor, value, start, end):
    row = {"ref": ["No.", None, "Yes."], "hyp": "Yes.", "deepbleu": 3, "other": value}
    assert actor([start + json.dumps(row).encode() + end, end]) == ([row | {"deepbleu": 100}], [])


def test_parquet_with_a_damaged_text_an_old_score_and_no_row_to_keep():
    hyps = pa.array([b"caf\xe9", b"Gate."]).cast(pa.string(), safe=False)
    pq.write_table(pa.table({"id": [7, 8], "deepbleu": [1, 2], "ref": ["a", "b"], "mt": hyps}), "in.parquet")
    corpus = find_corpus("in.parquet", {}, False)
    [chunk] = read_chunks({"path": "in.parquet"}, corpus.format, 10)
    result = ChunkScorer(corpus, {"model": "fast"}, 100)(chunk)
    assert json.loads(result["report"])["bad"] == ["in.parquet, row 1, id 7: not UTF-8 text"]
    with corpus.format.writer(Path("out.parquet")) as write:
        write(result["rows"])
    assert pq.read_table("out.parquet").to_pydict() == {"id": [], "ref": [], "mt": [], "deepbleu": []}


def test_a_malformed_address_is_named(capsys):
    assert main(["ray", "in.jsonl", "out.jsonl", "--model", "fast", "--address", "no-port"]) == 1
    assert "cannot join Ray at no-port: Invalid address format" in capsys.readouterr().err


def test_an_output_that_appears_meanwhile_is_kept_and_so_are_the_scores():
    with pytest.raises(FileExistsError, match="appeared while the job ran"):  # noqa: SIM117
        with new_output("out.jsonl", find_corpus("in.jsonl", {}, False), overwrite=False) as draft:
            draft.write_text("ours")
            Path("out.jsonl").write_text("theirs")
    assert {path.read_text() for path in Path().glob("*out.jsonl")} == {"ours", "theirs"}
    assert Path("out.jsonl").read_text() == "theirs"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.jsonl two.jsonl", "two.jsonl exists"),
        ("in.jsonl in.jsonl --overwrite", "is part of the corpus"),
        ("in.jsonl out.parquet", "the output is JSON Lines"),
        ("in.jsonl no/out.jsonl", "there is no folder"),
        ("gone.jsonl out.jsonl", "gone.jsonl: No such file"),
        (". out.jsonl", "a folder with files of one such kind"),
        ("parts out.parquet", "b.parquet has other columns"),
        ("file:///in.jsonl out.jsonl", "an address, not a path"),
        ("text.parquet out.parquet", "text.parquet cannot be read"),
        ("text.jsonl out.jsonl", "text.jsonl is not JSON Lines"),
        ("in.jsonl out.jsonl --reference-free", "no column of sources, only 'id', 'ref', 'hyp'"),
        ("two.jsonl out.jsonl", "--reference-free"),
        ("two.jsonl out.jsonl --reference-free", "'mt' and 'hyp' could both hold the translations"),
        ("in.jsonl out.jsonl --column hyp=en", "has no column 'en'"),
        ("in.jsonl out.jsonl --column text=en", "but not for 'text'"),
        ("in.jsonl out.jsonl --min-score nan", "must lie in 0..100"),
        ("in.jsonl out.jsonl --device cuda:1", "must be cpu or cuda"),
        ("in.jsonl out.jsonl --model fsat", "not a bundled model"),
    ],
)
def test_a_mistake_gets_one_line_before_ray_starts(monkeypatch, capsys, arguments, message):
    monkeypatch.delattr(job, "connected")
    Path("two.jsonl").write_bytes(as_lines([{"src": "a", "mt": "b", "hyp": "c"}]))
    Path("parts").mkdir()
    for name in "ab":
        pq.write_table(pa.table({name: [1]}), f"parts/{name}.parquet")
    for name in ("text.parquet", "text.jsonl"):
        Path(name).write_text("The gate is open.\n")
    before = sorted(os.listdir())
    assert main(["ray", *arguments.split()]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert sorted(os.listdir()) == before


def test_a_tilde_before_no_users_name_is_part_of_a_files_name():
    Path("in.jsonl").rename("~in.jsonl")
    with new_output("~out.jsonl", find_corpus("~in.jsonl", {}, False), overwrite=False) as draft:
        draft.write_bytes(b"scored")
    assert Path("~out.jsonl").read_bytes() == b"scored"
