"""Every example runs, and each adapter gives the library's own number in its real host."""

import ast
import os
import runpy
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest
import torch

from deepbleu import bleu, nist, score
from deepbleu.analysis import compare

EXAMPLES = Path(__file__).parents[1] / "examples"
REFS, HYPS, HYPS2 = (
    (EXAMPLES / f"{name}.txt").read_text("utf-8").splitlines() for name in ("ref", "hyp", "hyp2")
)


def fast(refs, hyps):
    return pytest.approx(float(score(refs, hyps, model="fast")), abs=0.01)


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Runs an example in this process, which spares each the hosts' imports, and returns its variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    # The trainers set environment variables and seeds.
    with patch.dict(os.environ, HF_HUB_OFFLINE="1"), torch.random.fork_rng():
        yield lambda name: runpy.run_path(str(EXAMPLES / name), run_name="__main__")


def test_no_example_is_left_untested():
    tests = [Path(__file__), Path(__file__).with_name("test_ray.py")]
    nodes = [node for path in tests for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    named = {node.value for node in nodes if isinstance(node, ast.Constant)}
    assert {path.name for path in EXAMPLES.glob("*.py")} - named - {"toy.py"} == set()


def test_scoring(example, capsys):
    example("score.py")
    assert f"hyp.txt: DeepBLEU {score(REFS, HYPS):.1f}, BLEU 30.0, NIST 4.37" in capsys.readouterr().out


def test_a_plain_loop_saves_its_best_epoch(example, capsys):
    run = example("pytorch_loop.py")
    printed = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    run["model"].load_state_dict(torch.load("best.pt", weights_only=True))
    assert run["best"] == fast(REFS, run["model"].translate())
    assert round(run["best"], 1) == max(printed) > printed[0]


def test_seq2seq_trainer_picks_its_best_checkpoint_in_every_mode_of_evaluation(example):
    run = example("transformers_trainer.py")
    trainer, tokenizer = run["trainer"], run["tokenizer"]
    logged = {row["step"]: row["eval_deepbleu"] for row in trainer.state.log_history if "eval_loss" in row}
    assert len(set(logged.values())) > 1
    assert trainer.state.best_model_checkpoint.endswith(f"checkpoint-{max(logged, key=logged.get)}")

    inputs = tokenizer(run["SOURCES"], padding=True, return_tensors="pt").to(trainer.model.device)
    generated = trainer.model.eval().generate(**inputs, max_length=32)
    hyps = tokenizer.batch_decode(generated, skip_special_tokens=True)
    assert trainer.state.best_metric == fast(REFS, hyps) != fast(hyps, REFS)

    usual = trainer.args
    for mode in (
        {"batch_eval_metrics": True},
        {"batch_eval_metrics": True, "per_device_eval_batch_size": 3},
        {"eval_do_concat_batches": False},
        {"include_for_metrics": ["inputs", "loss"]},
    ):
        result = another_trainer(trainer, replace(usual, **mode)).evaluate()
        assert result["eval_deepbleu"] == fast(REFS, hyps), mode
        assert (result["eval_bleu"], result["eval_nist"]) == (bleu(REFS, hyps), nist(REFS, hyps)), mode
    with pytest.raises(ValueError, match="predict_with_generate=True"):
        another_trainer(trainer, replace(usual, predict_with_generate=False)).evaluate()


def another_trainer(trainer, args):
    shared = {name: getattr(trainer, name) for name in ("data_collator", "eval_dataset", "compute_metrics")}
    return type(trainer)(trainer.model, args, **shared)


@pytest.mark.filterwarnings("ignore:.*does not have many workers")
def test_lightning_logs_the_corpus_score_and_saves_none_of_the_metric(example):
    run = example("lightning_module.py")
    module, checkpoint = run["Translator"](), torch.load(run["best"].best_model_path, weights_only=True)
    assert set(checkpoint["state_dict"]) == {"model.logits", "model.labels"}
    assert [name for name, _ in module.named_parameters()] == ["model.logits"]
    module.load_state_dict(checkpoint["state_dict"])
    assert run["best"].best_model_score.item() == fast(REFS, module.model.translate())

    halved = run["lightning"].Trainer(precision="bf16-true", accelerator="cpu", logger=False)
    [logged] = halved.validate(module, run["batches"], verbose=False)
    assert logged["deepbleu"] == fast(REFS, module.model.translate())


@pytest.mark.parametrize("chat", [False, True])
def test_grpo_trainer_logs_the_scores_of_its_completions(example, monkeypatch, chat):
    import trl

    seen = []

    def witness(completions, reference, **_):
        seen.append((reference, [text[0]["content"] if chat else text for text in completions]))
        return [0.0] * len(completions)

    def watched(model, reward_funcs, train_dataset, processing_class, **rest):
        if chat:
            processing_class.chat_template = "{% for m in messages %}{{ m.content }} {% endfor %}"
            train_dataset = train_dataset.map(
                lambda row: {"prompt": [{"role": "user", "content": row["prompt"]}]}
            )
        rest |= {"train_dataset": train_dataset, "processing_class": processing_class}
        return real(model, [reward_funcs, witness], **rest)

    real = trl.GRPOTrainer
    monkeypatch.setattr(trl, "GRPOTrainer", watched)
    rewards = example("trl_grpo.py")["rewards"]
    assert len(rewards) == 3
    assert [100 * reward for reward in rewards] == [fast(refs, hyps) for refs, hyps in seen]


def test_evaluate_loads_the_module(example, monkeypatch, tmp_path):
    import evaluate

    monkeypatch.setattr(evaluate.config, "HF_METRICS_CACHE", tmp_path / "metrics")
    monkeypatch.setattr(evaluate.loading.init_dynamic_modules, "__defaults__", ("evaluate_modules", tmp_path))
    run = example("evaluate_module.py")
    metric, result, expected = run["metric"], run["result"], score(REFS, HYPS, model="fast")
    assert metric.name == "deepbleu"
    assert result["deepbleu"] == fast(REFS, HYPS) != fast(HYPS, REFS)
    assert (result["bleu"], result["nist"]) == (bleu(REFS, HYPS), nist(REFS, HYPS))
    assert result["segments"]["deepbleu"] == pytest.approx(expected.segments, abs=0.01)
    assert result["signatures"]["deepbleu"] == expected.signature

    several = [
        [ref, other][: 1 + line % 2] for line, (ref, other) in enumerate(zip(REFS, HYPS2, strict=True))
    ]
    metric.add(prediction=HYPS[0], reference=REFS[0])
    metric.add_batch(predictions=HYPS[1:], references=several[1:])
    result = metric.compute(model="fast", metrics=["DeepBLEU", "bleu"], tokenize="char")
    assert (result["deepbleu"], result["bleu"]) == (fast(several, HYPS), bleu(several, HYPS, tokenize="char"))

    # A table of strings would take the list for the text "['b c']".
    for mixed in (["a b", ["b c"]], [["a b"], "b c"]):
        assert metric.compute(predictions=["a b", "b c"], references=mixed, model="fast")["deepbleu"] == 100


def test_sacrebleus_paired_test_agrees_with_compare(example):
    run = example("sacrebleu_paired_test.py")
    ours = compare(REFS, {"hyp": HYPS, "hyp2": HYPS2}, metrics=["deepbleu"], model="fast").results["hyp2"]
    baseline, other = run["results"]["DeepBLEU-fast"]
    assert (baseline.score, other.score) == (fast(REFS, HYPS), fast(REFS, HYPS2))
    assert other.p_value == pytest.approx(ours["DeepBLEU"].p_value, abs=0.002)
    fields = set(str(run["signatures"]["DeepBLEU-fast"]).split("|"))
    assert fields == {"bs:1000", "seed:12345", *ours["DeepBLEU"].score.signature.split("|")}
