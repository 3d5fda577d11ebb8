"""Scoring inside someone else's training process. Each test runs a real one."""

import gc
import subprocess
import sys
import textwrap
import weakref

import pytest
import torch

from deepbleu import DeepBLEU, score
from deepbleu.scorer import shared_scorer


def run(code, tmp_path, *launcher):
    script = tmp_path / "script.py"
    script.write_text(textwrap.dedent(code))
    done = subprocess.run([sys.executable, *launcher, script], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done


def test_no_global_state_changes_nothing_is_printed_and_no_socket_or_process_opens(tmp_path):
    done = run(
        """
        import logging, os, random, sys, threading, warnings
        import numpy, torch

        def state():
            return (
                logging.root.level, logging.root.handlers[:], logging.root.manager.disable,
                random.getstate(), numpy.random.get_state()[1].tolist(), torch.get_rng_state().tolist(),
                torch.is_grad_enabled(), torch.is_inference_mode_enabled(), torch.get_default_dtype(),
                torch.get_num_threads(), torch.get_float32_matmul_precision(), torch.cuda.is_initialized(),
                torch.backends.quantized.engine, dict(os.environ), threading.active_count(),
            )

        events = []
        watched = ("socket.", "subprocess.", "os.fork", "os.posix_spawn", "os.system")
        sys.addaudithook(lambda event, _: event.startswith(watched) and events.append(event))
        warnings.simplefilter("error")
        before = state()
        from deepbleu import DeepBLEU, score
        score(["a b"], ["a c"]), score(["a b"], ["a c"], model="fast")
        DeepBLEU().explain("a b", "a c"), DeepBLEU().estimate("a b", "a c")
        assert state() == before
        assert not events, events
        """,
        tmp_path,
    )
    assert (done.stdout, done.stderr) == ("", "")


def test_the_callers_defaults_change_no_score(tmp_path):
    done = run(
        """
        import torch
        from deepbleu import DeepBLEU

        for dtype in (torch.float64, torch.bfloat16):
            torch.set_default_dtype(dtype)
            for name in ("default", "fast"):
                print(float(DeepBLEU(name).score("The gate is open.", "The door is open.")))
        """,
        tmp_path,
    )
    expected = [score("The gate is open.", "The door is open.", model=name) for name in ("default", "fast")]
    assert [float(line) for line in done.stdout.split()] == pytest.approx(expected * 2, abs=0.01)


def test_one_rank_scores_while_the_other_does_not(tmp_path):
    done = run(
        """
        from torch import distributed
        from deepbleu import score

        distributed.init_process_group("gloo")
        if distributed.get_rank() == 0:
            print(score("a b", "a b", model="fast"), score("a b", "a c", model="fast") < 100)
        distributed.barrier()
        distributed.destroy_process_group()
        """,
        tmp_path,
        *("-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"),
    )
    assert "100.0 True" in done.stdout


def test_the_weights_load_once():
    opened = []
    score(["a b"], ["a c"])
    sys.addaudithook(lambda event, arguments: event == "open" and listening and opened.append(arguments[0]))
    listening = True
    for _ in range(100):
        score(["a b"], ["a c"])
    listening = False
    assert opened == []


def test_a_deleted_scorer_frees_its_weights_at_once():
    gc.disable()
    try:
        scorer = DeepBLEU()
        scorer.score("a b", "a c")
        held = [weakref.ref(scorer._engine.cache), *map(weakref.ref, scorer._engine.model.parameters())]
        del scorer
        assert not any(reference() is not None for reference in held)
    finally:
        gc.enable()


def test_a_scorer_adds_nothing_to_a_module_that_holds_it():
    network = torch.nn.Linear(2, 2)
    network.metric = shared_scorer("fast")
    assert list(network.state_dict()) == ["weight", "bias"]
