"""A Score is a float that also has segments and a signature."""

import copy
import json
import pickle

import numpy as np
import pytest

from deepbleu import Score

SCORE = Score(62.5, [50, 75], "nrefs:1")


def test_it_behaves_as_its_number():
    assert isinstance(SCORE, float) and 62 < SCORE == 62.5 and hash(SCORE) == hash(62.5)
    assert (json.dumps({"bleu": SCORE}), str(SCORE), f"{SCORE:.2f}") == ('{"bleu": 62.5}', "62.5", "62.50")
    assert type(SCORE + 1) is float and np.mean([SCORE, 0]) == 31.25
    assert repr(SCORE) == "Score(62.50, segments=2, signature='nrefs:1')"


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda score: pickle.loads(pickle.dumps(score))])
def test_a_copy_is_whole(clone):
    twin = clone(SCORE)
    assert (twin, twin.segments.tolist(), twin.signature) == (62.5, [50, 75], "nrefs:1")


def test_it_cannot_be_changed():
    segments = np.array([1.0, 2.0])
    score = Score(1.5, segments, "")
    segments[0] = 9
    assert score.segments[0] == 1
    with pytest.raises(ValueError, match="read-only"):
        score.segments[0] = 9
    with pytest.raises(AttributeError):
        score.signature = "other"
    with pytest.raises(AttributeError):
        del score.segments
