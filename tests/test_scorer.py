"""The rules of the scale, and that a score depends on its own segment alone."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from deepbleu import DeepBLEU, __version__, score

REFS = [
    "Close the door.",
    "Open the gate.",
    "Die Straße bleibt bis Freitag gesperrt.",
    "他每天早上骑车去学校。",
    " ".join(["The committee met again and put off the vote on the harbour until the spring."] * 4),
]
HYPS = [
    "Shut the door.",
    "Open a window.",
    "Die Straße ist bis Montag zu.",
    "他每天坐车去学校。",
    " ".join(["The board met once more and delayed its vote about the port to next spring."] * 4),
]
texts = st.text(st.characters(exclude_categories=["Cs"]), max_size=60)
pairs = st.lists(st.tuples(texts, texts), min_size=1, max_size=6)


def same(one, other, tolerance=0.01):
    np.testing.assert_allclose(one, other, rtol=0, atol=tolerance)


@given(pairs)
def test_any_text_scores_in_range_and_alone_as_in_company(bundled, pairs):
    together = bundled.score(*zip(*pairs, strict=True)).segments
    assert ((together >= 0) & (together <= 100)).all()
    same(together, [bundled.score(ref, hyp) for ref, hyp in pairs])


@given(texts.filter(str.strip))
def test_a_copy_gets_exactly_the_top_and_nothing_else_does(bundled, text):
    copy, longer, empty = bundled.score([text] * 3, [text, text + "!", ""]).segments
    assert (copy, empty) == (100, 0)
    assert 0 < longer < 100


def test_invisible_differences_do_not_count(bundled):
    assert bundled.score("caf\u00e9 au lait", " cafe\u0301  au\tlait ") == 100


def test_the_corpus_score_is_the_mean_and_the_best_reference_counts(bundled):
    result = bundled.score([[ref, REFS[0]] for ref in REFS], HYPS)
    each = bundled.score(REFS, HYPS).segments, bundled.score([REFS[0]] * 5, HYPS).segments
    same(result.segments, np.maximum(*each))
    assert result == pytest.approx(result.segments.mean())


@pytest.mark.parametrize("name", ["default", "fast"])
def test_order_neighbours_and_batch_size_change_nothing(name):
    # A new scorer each time, so that no cache can hide a difference.
    plain = DeepBLEU(name).score(REFS, HYPS).segments
    same(DeepBLEU(name).score(REFS[::-1], HYPS[::-1]).segments[::-1], plain)
    same(DeepBLEU(name).score([*REFS, "Stop the car."], [*HYPS, "Rain is due."]).segments[:5], plain)
    for size in (1, 2):
        same(DeepBLEU(name, batch_size=size).score(REFS, HYPS).segments, plain)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_autocast_changes_nothing(bundled, dtype):
    hyps = [f"{hyp} {dtype}" for hyp in HYPS]
    with torch.autocast("cpu", dtype):
        inside = bundled.score(REFS, hyps).segments
        assert torch.is_autocast_enabled("cpu")
    same(inside, bundled.score(REFS, hyps).segments)


@pytest.mark.parametrize(("precision", "tolerance"), [("auto", 3), ("float16", 0.3)])
def test_faster_arithmetic_stays_near_float32(precision, tolerance):
    exact, quick = DeepBLEU(precision="float32"), DeepBLEU(precision=precision)
    same(quick.score(REFS, HYPS).segments, exact.score(REFS, HYPS).segments, tolerance)
    assert f"precision:{quick.precision}" in quick.signature()


def test_prefer_follows_the_scores_and_swapping_gives_the_complement(bundled):
    others = HYPS[1:] + HYPS[:1]
    forward = bundled.prefer(REFS, HYPS, others)
    assert (forward > 0.5).all()
    same(bundled.prefer(REFS, others, HYPS), 1 - forward, 1e-4)
    same(bundled.prefer(REFS, HYPS, HYPS), 0.5, 1e-9)


def test_the_matrix_holds_every_pair(bundled):
    matrix = bundled.score_matrix(REFS[:2], HYPS)
    same(matrix, [[bundled.score(ref, hyp) for ref in REFS[:2]] for hyp in HYPS])


def test_the_signature_names_what_moves_the_score():
    default, fast = score(REFS, HYPS).signature, score([["a", "b"]], ["c"], model="fast").signature
    fields = [dict(field.split(":") for field in signature.split("|")) for signature in (default, fast)]
    assert [(each["model"], each["nrefs"]) for each in fields] == [("default", "1"), ("fast", "2")]
    assert fields[0]["weights"] != fields[1]["weights"]
    assert fields[0]["version"] == __version__


def test_threads_share_a_scorer(sentences):
    jobs = [(sentences[:20], sentences[start : start + 20]) for start in range(1, 9)]
    shared, alone = DeepBLEU(), DeepBLEU()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda job: shared.score(*job).segments, jobs))
    same(results, [alone.score(*job).segments for job in jobs])


def test_a_pickled_scorer_needs_no_folder(bundled, tmp_path):
    bundled.save(tmp_path / "model")
    pickled = pickle.dumps(DeepBLEU(tmp_path / "model"))
    (tmp_path / "model").rename(tmp_path / "gone")
    same(pickle.loads(pickled).score(REFS, HYPS).segments, bundled.score(REFS, HYPS).segments)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loader_worker_scores(start):
    scorer = DeepBLEU()
    expected = scorer.score_matrix(REFS, HYPS)
    loader = torch.utils.data.DataLoader(
        HYPS,
        batch_size=5,
        num_workers=1,
        collate_fn=partial(scorer.score_matrix, REFS),
        multiprocessing_context=start,
        timeout=120,
    )
    same(next(iter(loader)), expected)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"device": "tpu"}, "'tpu' is not cpu"),
        ({"device": "cuda:99"}, "not available"),
        ({"precision": "int4"}, "'int4' is not one of"),
        ({"batch_size": 0}, "batch_size"),
        ({"model": "fastest"}, "not a bundled model"),
        ({"model": "fast", "revision": "main"}, "revision"),
    ],
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        DeepBLEU(**settings)


GPUS = [
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")),
    pytest.param("mps", marks=pytest.mark.skipif(not torch.backends.mps.is_available(), reason="needs MPS")),
]


@pytest.mark.parametrize("device", GPUS)
@pytest.mark.parametrize("name", ["default", "fast"])
def test_a_gpu_scores_as_the_cpu_does(name, device):
    expected = DeepBLEU(name, precision="float32").score(REFS, HYPS).segments
    same(DeepBLEU(name, device=device, precision="float32").score(REFS, HYPS).segments, expected, 0.05)
    same(DeepBLEU(name, device=device).score(REFS, HYPS).segments, expected, 0.3)


def test_sources_take_a_share_and_keep_the_rules(bundled):
    ref, source, hyp = "The gate is open.", "Das Tor ist offen.", "The goal is frank."
    both = bundled.score([ref] * 4, [hyp, ref, "", hyp], sources=iter([source, source, source, " "]))
    alone = bundled.score(ref, hyp)
    mixed = 0.85 * alone + 0.15 * bundled.estimate(source, hyp)
    assert both.segments == pytest.approx([mixed, 100, 0, alone], abs=0.01)
    assert both.signature == f"{alone.signature}|with-sources"


def test_progress_with_sources_keeps_step_with_the_work(monkeypatch):
    monkeypatch.setattr("deepbleu.scorer._STRIDE", 2)
    scorer, reports = DeepBLEU(), []
    sources = [f"Das ist Satz {number}." for number in range(len(REFS))]

    def note(count):
        reports.append((count, sum(scorer._engine.cache.get(source) is not None for source in sources)))

    both = scorer.score(REFS, HYPS, sources=sources, progress=note)
    assert reports == [(2, 2), (2, 4), (1, 5)]
    singly = zip(REFS, HYPS, sources, strict=True)
    same(both.segments, [scorer.score(ref, hyp, sources=source) for ref, hyp, source in singly], 0.01)


def test_score_refuses_sources_of_another_length():
    with pytest.raises(ValueError, match="sources has 1 segments but hyps has 2"):
        score(["a", "b"], ["a", "c"], sources=["x"], model="fast")
