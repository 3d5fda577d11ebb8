"""A joint model learns from people, and then labels real and spliced translations for a small one."""

import json
import math
from dataclasses import replace
from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from deepbleu import DeepBLEU
from deepbleu.models.checkpoint import load_checkpoint
from deepbleu.scale import quality_of
from deepbleu.training.ahead import ahead
from deepbleu.training.build import build
from deepbleu.training.data import (
    AVERAGE_QUALITY,
    QUALITY_PER_DEVIATION,
    WORST_TARGET,
    Candidate,
    Group,
    target_of,
)
from deepbleu.training.distillation import Labeller, unlabelled, with_labels
from deepbleu.training.recipe import Continuation, Data, Network, Recipe, Schedule, load_recipe
from deepbleu.training.splices import spliced
from deepbleu.training.team import Team

REF = "The driver cleaned a small boat on Monday."
LIKED, LOATHED = REF[:-1] + ", indeed, you see.", REF[:-1] + " really."
SCHEDULE = Schedule(batch_tokens=500, head_rate=1e-2, encoder_rate=3e-3, synthetic=0, checks=1)
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")),
]


def group_of(*texts, ranked=False):
    return Group(REF, "Satz", "de-en", ranked, [Candidate(text, -rank) for rank, text in enumerate(texts)])


@pytest.fixture(scope="module", params=DEVICES)
def device(request):
    return request.param


@pytest.fixture(scope="module")
def teacher(tmp_path_factory, tiny_base, house_style, device):
    folder = tmp_path_factory.mktemp("joint")
    # With 8 passes, whether the toy has learned anything depends on the seed.
    data = [Data(house_style.name, passes=24)]
    recipe = Recipe("joint", "", Network(str(tiny_base), layers=2, joint=True), SCHEDULE, data)
    build(recipe, house_style.parent, folder, device=device)
    return folder


def test_a_joint_model_learns_and_scores_like_any_other(teacher):
    liked, loathed, copy = DeepBLEU(teacher).score([REF] * 3, [LIKED, LOATHED, REF]).segments
    assert copy == 100 and liked > loathed + 10
    assert DeepBLEU(teacher).score(REF, LOATHED) == pytest.approx(loathed, abs=0.01)


def test_each_text_gets_its_own_score_and_a_label_for_each_token(teacher, device, sentences, tmp_path):
    model = load_checkpoint(teacher).model
    groups = [group_of(LIKED, *sentences[:3]), replace(group_of(LOATHED, "A gate."), ref=sentences[9])]
    labeller = Labeller(str(teacher), model, Team(torch.device(device)), tmp_path)
    labelled = labeller.relabelled(groups, splices=2, mocks=1)
    assert len(labelled) == 4 and labeller.relabelled(groups, splices=2, mocks=1) == labelled
    for group in labelled:
        texts = [candidate.text for candidate in group.candidates]
        scores = DeepBLEU(teacher, precision="float32").score([group.ref] * len(texts), texts).segments
        expected = target_of(quality_of(scores))
        assert [candidate.target for candidate in group.candidates] == pytest.approx(expected, abs=0.1)
        assert [len(one.faults) for one in group.candidates] == list(map(len, model.table.tokenize(texts)))


def test_a_student_learns_from_its_teacher_and_not_the_ratings(
    teacher, device, tiny_base, house_style, tmp_path
):
    backwards = house_style.read_text().replace(",5\n", ",0\n").replace(",1\n", ",9\n")
    (tmp_path / "backwards.csv").write_text(backwards)
    network = Network(str(tiny_base), layers=1, key_width=16, value_width=8, head_width=8, estimates=True)
    leads = {}
    for name, use in (("rated", {}), ("taught", {"labelled_by": str(teacher), "splices": 1})):
        recipe = Recipe(name, "", network, SCHEDULE, [Data("backwards.csv", **use)])
        build(recipe, tmp_path, tmp_path / name, device=device)
        leads[name] = DeepBLEU(tmp_path / name).prefer(REF, LIKED, LOATHED)[0]
    assert leads["rated"] < 0.3 and leads["taught"] > 0.7
    assert "model-labelled" in (tmp_path / "taught" / "README.md").read_text()


def test_a_later_student_learns_from_the_labels_that_an_earlier_one_left(
    teacher, tiny_base, house_style, tmp_path
):
    network = Network(str(tiny_base), layers=1, key_width=16, value_width=8, head_width=8)

    def lead_after_training(name, seed):
        data = [Data(house_style.name, labelled_by=str(teacher), splices=1, mock_references=1)]
        recipe = Recipe(name, "", network, replace(SCHEDULE, seed=seed), data)
        build(recipe, house_style.parent, tmp_path / name)
        return DeepBLEU(tmp_path / name).prefer(REF, LIKED, LOATHED)[0]

    assert lead_after_training("first", seed=1) > 0.7
    # Turned upside down, they show whether the teacher is asked again.
    [kept] = (tmp_path / f"{teacher.name}.labels").iterdir()
    kept.write_text(json.dumps([(-quality, faults) for quality, faults in json.loads(kept.read_text())]))
    assert lead_after_training("second", seed=2) < 0.3


@pytest.mark.parametrize("name", ["long-student", "finish", "fast-student", "fast-finish"])
def test_the_later_bundled_students_ask_for_the_pairs_that_the_first_had_labelled(name):
    def pairs_asked_for(recipe):
        labelled = [data for data in recipe.data if data.labelled_by]
        return recipe.schedule.left_out, [replace(data, passes=1, paragraphs=0) for data in labelled]

    assert pairs_asked_for(load_recipe(name)) == pairs_asked_for(load_recipe("student"))


@given(st.integers(1, 2000), st.floats(0, 1))
def test_a_length_cost_lowers_longer_references_and_keeps_the_order_within_one(length, cost):
    def targets(ref):
        labels = [(AVERAGE_QUALITY, ""), (AVERAGE_QUALITY - QUALITY_PER_DEVIATION, "")]
        [group] = with_labels([replace(group_of(LIKED, LOATHED), ref=ref)], labels, cost)
        return [candidate.target for candidate in group.candidates]

    short, long = targets("a" * length), targets("a" * 2 * length)
    assert long[0] <= short[0] and long[1] <= long[0]
    assert targets("a" * 122) == pytest.approx([0, -1], abs=0.01)
    if length >= 20:
        assert short[0] - long[0] == pytest.approx(cost * math.log(2), abs=1e-9)


@pytest.mark.parametrize("length_cost", [0, 1])
def test_a_teachers_targets_have_the_same_floor_as_peoples(length_cost):
    [group] = with_labels([group_of(LIKED, LOATHED)], [(-20, "00"), (20, "ff")], length_cost)
    ruined, best = group.candidates
    assert ruined.target == WORST_TARGET and best.target > 0


def test_a_length_cost_makes_a_student_kinder_to_short_texts(teacher, tiny_base, house_style, tmp_path):
    network = Network(str(tiny_base), layers=1, key_width=16, value_width=8, head_width=8)
    data, scores = [Data(house_style.name, labelled_by=str(teacher))], []
    for cost in (0, 1):
        recipe = Recipe("student", "", network, replace(SCHEDULE, length_cost=cost), data)
        build(recipe, house_style.parent, tmp_path / str(cost))
        scores.append(DeepBLEU(tmp_path / str(cost)).score(REF, LOATHED))
    assert scores[1] > scores[0] + 3


def test_a_teacher_that_cannot_label_this_student_is_refused(teacher, house_style, tmp_path):
    for name, cause in ((str(teacher), "vocabulary"), ("default", "joint = true")):
        recipe = Recipe(
            "mine", "", Continuation("fast"), SCHEDULE, [Data(house_style.name, labelled_by=name)]
        )
        with pytest.raises(ValueError, match=cause):
            build(recipe, house_style.parent, tmp_path)


def test_rankings_of_one_source_become_one_group_without_copies():
    [group] = unlabelled([group_of(LIKED, REF, ranked=True), group_of(LOATHED, LIKED, ranked=True)], 0)
    assert not group.ranked and [candidate.text for candidate in group.candidates] == [LIKED, LOATHED]


def test_splices_mix_the_translations_and_repeat_none():
    texts = "The driver washed a small ship on Monday.", "The chauffeur cleaned a tiny boat on Monday."
    [group] = unlabelled([group_of(*texts)], 3)
    made = [candidate.text for candidate in group.candidates]
    assert len(set(made)) == len(made) > 2 and REF not in made
    assert set(" ".join(made).split()) <= set(" ".join([*texts, REF]).split())
    assert {len(text.split()) for text in made} == {8}


@pytest.mark.parametrize("most", [1, 3, 1000])
def test_a_limit_keeps_the_same_few_texts_in_every_run(most, sentences):
    groups = [group_of(REF, *sentences[:6])]
    [whole], [limited] = unlabelled(groups, 1), unlabelled(groups, 1, most)
    assert len(set(limited.candidates)) == min(most, len(whole.candidates))
    assert set(limited.candidates) <= set(whole.candidates) and unlabelled(groups, 1, most) == [limited]


@pytest.mark.parametrize("mocks", [1, 2, 9])
def test_a_mock_reference_changes_places_with_the_real_one(mocks):
    texts = {REF, LIKED, LOATHED, "A gate."}
    real, *mocked = unlabelled([group_of(*sorted(texts))], 0, mocks=mocks)
    assert [real] == unlabelled([group_of(*sorted(texts))], 0)
    assert len({group.ref for group in mocked} - {REF}) == len(mocked) == min(mocks, 3)
    for group in mocked:
        assert sorted(one.text for one in group.candidates) == sorted(texts - {group.ref})
        assert not group.src


WORDS = st.lists(st.sampled_from(["a ", "b ", "c ", "d ", "e ", "猫が"]), min_size=1, max_size=9)


@given(WORDS, WORDS, st.integers(0, 99))
def test_a_splice_is_the_host_around_one_passage_of_the_donor(host, donor, seed):
    def cuts(words):
        return [(start, end) for end in range(len(words) + 1) for start in range(end + 1)]

    possible = {
        "".join(host[:a] + donor[c:d] + host[b:]).strip() for a, b in cuts(host) for c, d in cuts(donor)
    }
    assert spliced(host, donor, Random(seed)) in possible


def test_workers_prepare_items_in_order():
    assert list(ahead(str, range(20), workers=2)) == [str(number) for number in range(20)]
