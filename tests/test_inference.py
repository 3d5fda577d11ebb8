"""Windows, batches, the cache, and the n-gram features."""

from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from deepbleu import DeepBLEU
from deepbleu.inference.batching import batches
from deepbleu.inference.cache import EncodingCache
from deepbleu.inference.engine import Engine
from deepbleu.inference.windows import WINDOW_BYTES, windows
from deepbleu.models.checkpoint import load_checkpoint
from deepbleu.models.features import CHARACTER_ORDERS, pair_features

words = st.sampled_from(["the ", "harbour ", "vote. ", "学校", "Straße ", "x" * 700, "😀" * 90, " "])
long_texts = st.lists(st.tuples(words, st.integers(1, 40)), min_size=1, max_size=8).map(
    lambda runs: "".join(word * count for word, count in runs)
)


@pytest.fixture(scope="module")
def model():
    with torch.inference_mode():
        yield load_checkpoint("default").model


@given(long_texts, long_texts)
def test_windows_are_short_and_lose_no_text(ref, hyp):
    parts = windows(ref, hyp)
    assert "".join(part.ref for part in parts) == ref
    assert "".join(part.hyp for part in parts) == hyp
    for part in parts:
        assert ref[part.ref_start :].startswith(part.ref)
        assert hyp[part.hyp_start :].startswith(part.hyp)
        assert max(len(part.ref.encode()), len(part.hyp.encode())) <= 2 * WINDOW_BYTES


def test_windows_stay_aligned_after_an_omission():
    lines = [f"Entry {number:04} was filed under {number * 7919 % 10007}." for number in range(300)]
    last = windows(" ".join(lines), " ".join(lines[:20] + lines[120:]))[-1]
    assert last.ref == last.hyp


@given(st.lists(st.integers(1, 50)), st.integers(1, 200), st.none() | st.integers(1, 5))
def test_batches_hold_each_item_once_within_their_limits(lengths, budget, most):
    made = list(batches(lengths, budget, most))
    assert sorted(index for batch in made for index in batch) == list(range(len(lengths)))
    for batch in made:
        assert len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= budget
        assert most is None or len(batch) <= most


@given(
    st.lists(st.tuples(st.text("ab学", max_size=12), st.text("ab学", max_size=12)), min_size=1, max_size=5)
)
def test_character_overlaps_equal_a_plain_count(pairs):
    texts = [text for pair in pairs for text in pair]
    features = pair_features(texts, [np.array([1, 2])] * len(texts))
    for row, pair in zip(features, pairs, strict=True):
        expected = []
        for n in CHARACTER_ORDERS:
            ref, hyp = (Counter(text[i : i + n] for i in range(len(text) - n + 1)) for text in pair)
            expected += [4 * (ref & hyp).total() / max(side.total(), 1) - 2 for side in (ref, hyp)]
        assert row[: len(expected)] == pytest.approx(expected, abs=1e-6)


def encoded_tokens(model, job):
    counts = []
    with model.encoder.register_forward_pre_hook(lambda _, inputs: counts.append(len(inputs[0]))):
        job()
    return sum(counts)


def test_a_text_is_encoded_once_and_a_reference_is_remembered(model, sentences):
    engine, (ref, first, second) = Engine(model), sentences[:3]
    ref_size, first_size, second_size = map(len, model.table.tokenize([ref, first, second]))
    assert encoded_tokens(model, lambda: engine.score_pairs([ref] * 9, [first] * 9)) == ref_size + first_size
    assert encoded_tokens(model, lambda: engine.score_pairs([ref], [second])) == second_size


def test_scoring_with_sources_encodes_a_hypothesis_once_and_keeps_none(sentences):
    scorer = DeepBLEU()
    model, texts = scorer._engine.model, [sentences[0], sentences[1], "Der Fahrer putzte ein Boot."]
    ref, hyp, source = texts
    sizes = [len(ids) for ids in model.table.tokenize(texts)]
    assert encoded_tokens(model, lambda: scorer.score(ref, hyp, sources=source)) == sum(sizes)
    assert encoded_tokens(model, lambda: scorer.score(ref, hyp, sources=source)) == sizes[1]


def test_a_full_cache_levels_off_and_changes_no_score(model, sentences):
    engine = Engine(model)
    engine.cache = EncodingCache(capacity=50_000)
    first = engine.score_pairs(sentences[:20], sentences[20:40])
    assert 0 < engine.cache.size <= 50_000
    assert 0 < sum(engine.cache.get(text) is not None for text in sentences[:20]) < 20
    assert engine.score_pairs(sentences[:20], sentences[20:40]) == pytest.approx(first, abs=1e-3)


def test_running_out_of_memory_halves_the_batch(model, sentences):
    def small_device(_, inputs):
        if len(inputs[0]) > 50:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    expected = Engine(model).score_pairs(sentences[:10], sentences[10:20])
    with model.encoder.register_forward_pre_hook(small_device):
        assert Engine(model).score_pairs(sentences[:10], sentences[10:20]) == pytest.approx(
            expected, abs=0.01
        )
        with pytest.raises(torch.OutOfMemoryError):
            Engine(model).score_pairs([" ".join(sentences[:10])], ["One text cannot be halved."])
