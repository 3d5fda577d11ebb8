"""The adapters' edges. test_examples.py runs each inside its host's trainer."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.significance import PairedTest
from torchmetrics import MetricCollection

from deepbleu import DeepBLEU, bleu, chrf, nist, score
from deepbleu.integrations.sacrebleu import DeepBLEUMetric
from deepbleu.integrations.torchmetrics import DeepBLEUScore
from deepbleu.integrations.transformers import ComputeMetrics
from deepbleu.integrations.trl import DeepBLEUReward

REFS, HYPS, HYPS2 = (
    (Path(__file__).parents[1] / "examples" / f"{name}.txt").read_text("utf-8").splitlines()
    for name in ("ref", "hyp", "hyp2")
)
LONG, SHORT = "The gate by the old mill is open today.", "The gate is open."


def near(value):
    return pytest.approx(value, abs=0.01)


def fast(refs, hyps):
    return score(refs, hyps, model="fast")


def test_each_adapter_follows_its_hosts_order():
    expected = float(fast(LONG, SHORT))
    assert expected != near(float(fast(SHORT, LONG)))
    assert DeepBLEUScore(model="fast")([SHORT], [LONG]).item() == near(expected)
    assert DeepBLEUMetric(model="fast").sentence_score(SHORT, [LONG]).score == near(expected)
    assert 100 * DeepBLEUReward(model="fast")([SHORT], reference=[LONG])[0] == near(expected)


@pytest.mark.parametrize("adapter", [DeepBLEUScore, DeepBLEUMetric, DeepBLEUReward])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "fsat"}, "not a bundled model"),
        ({"metric": "rouge"}, "unknown metric 'rouge'"),
        ({"metric": "bleu", "tokenize": "14b"}, "unknown tokeniser '14b'"),
    ],
)
def test_a_mistake_shows_before_training_starts(adapter, options, message):
    with pytest.raises(ValueError, match=message):
        adapter(**options)


@pytest.mark.parametrize("adapter", [DeepBLEUScore, DeepBLEUReward])
def test_nist_is_refused_where_it_would_depend_on_the_batch(adapter):
    with pytest.raises(ValueError, match="all references at once"):
        adapter(metric="NIST")


def test_compute_metrics_needs_labels():
    from transformers import EvalPrediction

    with pytest.raises(ValueError, match="column 'labels'"):
        ComputeMetrics(None, model="fast")(EvalPrediction(np.ones((1, 2), dtype=int), None))


@settings(max_examples=10)
@given(st.lists(st.integers(0, len(REFS)), max_size=4).map(sorted))
def test_torchmetrics_gives_the_corpus_score_however_batches_are_cut(cuts):
    metrics = MetricCollection(
        {
            "deepbleu": DeepBLEUScore(model="fast"),
            "bleu": DeepBLEUScore(metric="bleu", tokenize="char"),
            "chrf": DeepBLEUScore(metric="chrf"),
        }
    )
    for start, end in zip([0, *cuts], [*cuts, None], strict=True):
        metrics.update(HYPS[start:end], REFS[start:end])
    assert {name: value.item() for name, value in metrics.compute().items()} == {
        "deepbleu": near(float(fast(REFS, HYPS))),
        "bleu": near(float(bleu(REFS, HYPS, tokenize="char"))),
        "chrf": near(float(chrf(REFS, HYPS))),
    }


def test_torchmetrics_survives_casts_copies_and_resets():
    metric = DeepBLEUScore(model="fast").to(torch.bfloat16).set_dtype(torch.bfloat16)
    with torch.autocast("cpu"):
        for _ in range(3):
            metric(HYPS * 30, REFS * 30)
    saved = pickle.dumps(metric)
    assert len(saved) < 20_000
    for copy in (metric.clone(), pickle.loads(saved)):
        assert copy.compute().item() == near(float(fast(REFS, HYPS)))
    metric.reset()
    metric.update([], [])
    assert metric.compute().isnan()


def test_torchmetrics_keeps_a_given_scorer_out_of_the_users_model():
    metric = DeepBLEUScore(model=DeepBLEU("fast"))
    assert (list(metric.children()), list(metric.parameters()), metric.state_dict()) == ([], [], {})
    assert metric(HYPS, list(zip(REFS, HYPS, strict=True))).item() == 100


RANK = """
import json, sys, warnings
from datetime import timedelta
import torch
from deepbleu.integrations.torchmetrics import DeepBLEUScore

rank, store, (refs, hyps) = int(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3])
torch.distributed.init_process_group("gloo", store, timedelta(seconds=300), world_size=2, rank=rank)
warnings.filterwarnings("ignore", ".*before the ``update``")
model = torch.nn.Linear(1, 1)
model.metric = DeepBLEUScore(model="fast")
ddp = torch.nn.parallel.DistributedDataParallel(model)
values = []
for cut in (7, 0):
    ddp(torch.ones(1)).sum().backward()
    for line in range(cut, len(refs)) if rank else range(cut):
        model.metric.update([hyps[line]], [refs[line]])
    values.append(model.metric.compute().item())
    model.metric.reset()
torch.distributed.destroy_process_group()
print(json.dumps(values))
"""


def test_two_ddp_processes_with_uneven_or_empty_shards_give_the_one_process_value(tmp_path):
    arguments = [(tmp_path / "store").as_uri(), json.dumps([REFS, HYPS])]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    ranks = [
        subprocess.Popen([sys.executable, "-c", RANK, rank, *arguments], stdout=subprocess.PIPE, env=loopback)
        for rank in "01"
    ]
    try:
        outputs = [rank.communicate(timeout=400)[0] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    for output in outputs:
        assert json.loads(output.splitlines()[-1]) == near([float(fast(REFS, HYPS))] * 2)


def said(content, role="assistant"):
    return {"role": role, "content": content}


@pytest.mark.parametrize("metric", ["deepbleu", "bleu", "chrf"])
@pytest.mark.parametrize(
    ("completion", "reference", "expected"),
    [
        (LONG, LONG, 1),
        (LONG, [SHORT, None, LONG], 1),
        ([said(LONG)], [said("Translate.", "user"), said(LONG)], 1),
        ([said("Let me see."), said("Tor: gate", "tool"), said(LONG), said("ok", "tool")], LONG, 1),
        ([said([{"type": "image"}, {"type": "text", "text": LONG}])], LONG, 1),
        ("", LONG, 0),
        (" \n", ["", LONG], 0),
        ([], LONG, 0),
        ([said(None)], LONG, 0),
        pytest.param("gate " * 10_001, LONG, 0, id="runaway"),
        (LONG, None, None),
        ("", " ", None),
        (LONG, [], None),
    ],
)
def test_rewards(metric, completion, reference, expected):
    reward = DeepBLEUReward(model="fast", metric=metric)
    assert reward(prompts=["?"], completions=[completion], reference=[reference]) == [expected]


def test_rewards_keep_their_rows_beside_missing_references():
    reward = pickle.loads(pickle.dumps(DeepBLEUReward(model="fast", column="english")))
    first, missing, last = reward(HYPS[:3], english=[REFS[0], None, REFS[2]])
    assert missing is None
    assert [100 * first, 100 * last] == near(fast(REFS, HYPS).segments[[0, 2]])


def test_the_reward_names_a_column_that_it_cannot_read():
    with pytest.raises(ValueError, match="no column 'reference'"):
        DeepBLEUReward(model="fast")(HYPS, target=REFS)
    with pytest.raises(ValueError, match="reference has 2 rows but completions has 10"):
        DeepBLEUReward(model="fast")(HYPS, reference=REFS[:2])
    with pytest.raises(ValueError, match="does not pass the column 'completion'"):
        DeepBLEUReward(model="fast", column="completion")


def test_sacrebleu_takes_streams_with_gaps():
    second = [None, *HYPS2[1:]]
    metric = DeepBLEUMetric(model="fast", references=[REFS, second])
    result = metric.corpus_score(HYPS, None, n_bootstrap=50)
    assert result.score == near(float(fast(zip(REFS, second, strict=True), HYPS)))
    assert "#:var" in metric.get_signature().format(short=True)
    document = json.loads(result.format(signature=str(metric.get_signature()), is_json=True))
    assert (document["name"], document["model"], document["bs"]) == ("DeepBLEU-fast", "fast", "50")


@pytest.mark.parametrize("references", [REFS, [REFS[:-1]], [REFS, REFS * 2], [[ref] for ref in REFS]])
def test_sacrebleu_drops_no_line_silently(references):
    with pytest.raises(ValueError, match=r"references\[\d\] must be a list of 10 strings"):
        DeepBLEUMetric(model="fast").corpus_score(HYPS, references)


def test_two_models_and_nist_share_one_randomisation_test():
    metrics = [DeepBLEUMetric(), DeepBLEUMetric(model="fast"), DeepBLEUMetric(metric="nist")]
    systems = [("words", [ref.split()[0] for ref in REFS]), ("copy", REFS)]
    _, results = PairedTest(systems, dict(enumerate(metrics)), [REFS], test_type="ar", n_samples=500)()
    assert list(results) == ["System", "DeepBLEU", "DeepBLEU-fast", "NIST"]
    assert [results[name][1].score for name in list(results)[1:]] == near([100, 100, nist(REFS, REFS)])
    assert all(results[name][1].p_value < 0.02 for name in list(results)[1:])
