from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from deepbleu import DeepBLEU
from deepbleu.models.checkpoint import load_checkpoint, save_checkpoint
from deepbleu.models.usage import Usage
from deepbleu.training.build import build
from deepbleu.training.pretrained import from_pretrained
from deepbleu.training.recipe import Continuation, Data, Estimator, Network, Recipe, Schedule
from deepbleu.training.team import Team
from deepbleu.training.usage import learn_usage, usage_teacher


@pytest.fixture(scope="module")
def network(tiny_base, tmp_path_factory):
    """A network without an encoder, whose usage comes from one with two layers."""
    teacher = tmp_path_factory.mktemp("teacher")
    sizes = Network(str(tiny_base), layers=2, key_width=8, value_width=8, head_width=8)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        save_checkpoint(from_pretrained(sizes), teacher, "")
    return replace(sizes, layers=0, usage_from=str(teacher), usage_width=16)


@given(st.sets(st.integers(0, 20), min_size=1))
def test_a_piece_gets_its_own_vector_or_zeros(known):
    usage = Usage(len(known), 1)
    usage.ids.copy_(torch.tensor(sorted(known)))
    usage.vectors.copy_(usage.ids.unsqueeze(1) + 0.5)
    assert usage(torch.arange(22)).flatten().tolist() == [(n + 0.5) * (n in known) for n in range(22)]


def test_the_commonest_pieces_are_kept_and_their_keys_start_as_the_teachers(network, sentences):
    student = from_pretrained(replace(network, usage_pieces=40))
    teacher = usage_teacher(network, student)
    ids = teacher.table.tokenize(sentences)
    encoded = teacher.encode(sentences, ids)
    pieces = torch.tensor([piece for text in ids for piece in text])
    states = torch.cat([encoded.states[rows] for rows in encoded.rows])

    learn_usage(student, teacher, sentences, Team(torch.device("cpu")))
    kept = student.usage.ids.long()
    counts = pieces.bincount()
    assert counts[kept].sum() == counts.topk(40).values.sum()
    means = torch.stack([states[pieces == piece, :8].mean(0) for piece in kept])
    means = torch.nn.functional.normalize(means)
    keys = student.encode([""], [kept.tolist()]).states[:, :8]
    torch.testing.assert_close(keys @ keys.T, means @ means.T, atol=0.1, rtol=0)


@pytest.mark.parametrize("usage_rate", [0, 0.05])
def test_a_resumed_run_keeps_the_usage_and_the_checkpoint_needs_no_teacher(
    usage_rate, network, house_style, tmp_path
):
    def interrupt(line):
        raise KeyboardInterrupt

    teacher = tmp_path / "teacher"
    DeepBLEU(network.usage_from).save(teacher)
    schedule = Schedule(batch_tokens=300, head_rate=1e-2, checks=2, usage_rate=usage_rate)
    data = Data(house_style.name, passes=4, dev_one_in=7)
    recipe = Recipe("tiny", "", replace(network, usage_from=str(teacher)), schedule, [data])
    build(recipe, house_style.parent, tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        build(recipe, house_style.parent, tmp_path / "killed", report=interrupt)
    build(recipe, house_style.parent, tmp_path / "killed")
    teacher.rename(tmp_path / "elsewhere")

    unbroken, killed = (load_checkpoint(tmp_path / name) for name in ("unbroken", "killed"))
    assert killed.digest == unbroken.digest
    assert killed.model.usage.vectors.abs().mean() > 0.1
    scorer, ref = DeepBLEU(tmp_path / "killed"), "The driver sold a small boat"
    assert (
        scorer.score(f"{ref}.", f"{ref}, indeed, you see.") > scorer.score(f"{ref}.", f"{ref} really.") + 10
    )


@pytest.mark.parametrize("usage_rate", [0, 0.1])
def test_only_a_usage_rate_moves_the_vectors_and_only_of_pieces_in_the_data(
    usage_rate, house_style, tmp_path
):
    schedule = Schedule(batch_tokens=300, weight_decay=1, synthetic=0, checks=1, usage_rate=usage_rate)
    recipe = Recipe("more", "", Continuation("fast"), schedule, [Data(house_style.name)])
    build(recipe, house_style.parent, tmp_path / "more")
    before, after = (load_checkpoint(name).model for name in ("fast", tmp_path / "more"))
    for word, moves in (("boat", usage_rate > 0), ("Regierung", False)):
        # Without the marks of start and end, which every text has.
        ids = torch.tensor(before.table.tokenize([word])[0][1:-1])
        assert before.usage(ids).any()
        assert ((after.usage(ids) - before.usage(ids)).abs().max() > 0.01) == moves


@pytest.mark.parametrize("start", [Continuation("default"), Estimator("fast")])
def test_a_usage_rate_that_would_do_nothing_is_refused(start, house_style, tmp_path):
    recipe = Recipe("more", "", start, Schedule(usage_rate=0.1), [Data(house_style.name)])
    with pytest.raises(ValueError, match="usage_rate needs"):
        build(recipe, house_style.parent, tmp_path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"layers": 1}, "needs layers = 0"),
        ({"usage_pieces": 0}, "above 0"),
        ({"usage_width": 17}, "too narrow"),
        ({"key_width": 9}, "too narrow"),
        ({"usage_from": "fast"}, "has no encoder"),
        ({"usage_from": "default"}, "vocabulary"),
    ],
)
def test_a_teacher_that_does_not_fit_is_refused(network, changes, cause):
    network = replace(network, **changes)
    with pytest.raises(ValueError, match=cause):
        usage_teacher(network, from_pretrained(network))
