"""What shows only in a real process: imports, locales, pipes, signals and terminals."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from deepbleu import bleu

SCORE = [sys.executable, "-m", "deepbleu", "score"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ref.txt").write_text("The café is open today.\n", "utf-8")
    # Its segment scores fill any pipe, so the command cannot finish before its reader lets it.
    (tmp_path / "big.txt").write_text("It is late.\n" * 50_000)


def test_importing_baselines_and_help_do_not_import_torch():
    code = """
import contextlib, pkgutil, sys
import deepbleu
assert "numpy" not in sys.modules
from deepbleu.cli import commands
from deepbleu.cli.main import main, score_main
for metric in deepbleu.bleu, deepbleu.chrf, deepbleu.nist:
    metric("a red door", "a red room")
for command in [[], *([module.name] for module in pkgutil.iter_modules(commands.__path__))]:
    with contextlib.suppress(SystemExit):
        main([*command, "--help"])
assert score_main(["ref.txt", "ref.txt", "-m", "bleu,chrf,nist"]) == 0
assert score_main(["ref.txt", "big.txt"]) == 1
assert "torch" not in sys.modules
"""
    run = subprocess.run([sys.executable, "-c", code], text=True, **PIPES)
    assert run.returncode == 0, run.stderr
    assert "usage: deepbleu score" in run.stdout and run.stderr.count("\n") == 1


def test_a_pipe_is_utf8_whatever_the_locale():
    hyp = "The café is open now."
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}
    command = [*SCORE, "ref.txt", "-", "-m", "bleu", "-b"]
    run = subprocess.run(command, input=hyp.encode(), env=os.environ | locale, **PIPES)
    assert (float(run.stdout), run.stderr) == (round(bleu("The café is open today.", hyp), 2), b"")


@posix
@pytest.mark.parametrize(
    ("stop", "status"),
    [
        (lambda process: process.stdout.close(), 141),
        (lambda process: process.send_signal(signal.SIGINT), 130),
    ],
    ids=["closed-pipe", "ctrl-c"],
)
def test_segments_stream_and_the_command_stops_quietly(stop, status):
    command = [*SCORE, "big.txt", "big.txt", "-m", "bleu", "-s"]
    # A shell starts background jobs with Ctrl-C ignored, and their children inherit that.
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **PIPES
    ) as process:
        assert process.stdout.readline().split() == [b"line", b"system", b"BLEU"]
        stop(process)
        rest, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (status, b"")
    assert (rest or b"").count(b"\n") < 25_000


@posix
def test_a_progress_bar_shows_on_a_terminal_only():
    import termios

    command = [*SCORE, "ref.txt", "ref.txt", "-m", "bleu"]
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        with suppress(OSError):  # how Linux says that the other side has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        results = process.stdout.read()
    assert b"Scoring" in shown and b"BLEU" not in shown
    piped = subprocess.run(command, **PIPES)
    assert (piped.stdout, piped.stderr) == (results, b"")
