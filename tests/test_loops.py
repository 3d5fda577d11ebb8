"""A translation that is stuck in a loop scores low, and one that rightly repeats itself does not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepbleu.inference.loops import loop_factors, repeated

SOURCE, REF = "Das Museum öffnet im März wieder.", "The museum opens again in March."
TIMES = (2, 5, 20, 200)
TOKENS = st.lists(st.integers(0, 5), min_size=1, max_size=40).map(np.array)


@pytest.mark.parametrize(
    "looping",
    [lambda times: " ".join([REF] * times), lambda times: REF[:-1] + " in March" * 2 * times],
    ids=["sentence", "phrase"],
)
@pytest.mark.parametrize(("method", "given_text"), [("score", REF), ("estimate", SOURCE)])
def test_the_longer_the_loop_the_lower_the_score(bundled, looping, method, given_text):
    twice, *scores = getattr(bundled, method)([given_text] * len(TIMES), map(looping, TIMES)).segments
    assert twice > scores[0] > scores[1]
    assert twice < 70 and scores[0] < 40 and max(scores[1:]) < 15


def test_a_refrain_that_the_reference_has_too_costs_nothing(bundled):
    refrain = "row the boat gently down the stream, "
    hyp = "Row the boat softly down the stream, " + "row the boat softly down the stream, " * 3 + "merrily."
    assert bundled.score("Row the boat gently down the stream, " + refrain * 3 + "merrily.", hyp) > 75


def test_an_explanation_marks_the_repeats_and_spares_the_first_copy(bundled):
    wrong = bundled.explain(REF, " ".join([REF] * 3)).wrong
    assert "".join(mark.text for mark in wrong) == REF.replace(" ", "") * 2
    assert wrong[0].start == len(REF) + 1


@given(TOKENS, TOKENS)
def test_at_most_one_of_two_texts_is_a_loop_beside_the_other(one, other):
    there, back, itself = loop_factors([one, other], [0, 1, 0], [1, 0, 0])
    assert 0 < min(there, back) <= max(there, back) == itself == 1


@given(st.integers(4, 30), st.integers(1, 5))
def test_every_copy_but_the_first_is_repeated(length, copies):
    assert repeated(np.tile(np.arange(length), copies)) == list(range(length, length * copies))
