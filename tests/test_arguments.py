"""Empty text and the shapes of arguments: every metric treats them alike."""

from functools import partial

import numpy as np
import pytest

import deepbleu

BLANKS = ["", " ", "\t \n", "\u00a0\u3000"]
REFS = ["The gate is open today.", "It is late at night."]
HYPS = ["The gate stands open today.", "It is late at dusk."]


@pytest.fixture(params=["score", "bleu", "chrf", "nist"])
def metric(request):
    function = getattr(deepbleu, request.param)
    return partial(function, model="fast") if request.param == "score" else function


def assert_same(first, second):
    assert first == pytest.approx(second, abs=0.01)
    assert first.segments == pytest.approx(second.segments, abs=0.01)


@pytest.mark.parametrize("blank", BLANKS)
def test_an_empty_hypothesis_gets_0_and_counts(metric, blank):
    result = metric(REFS, [blank, REFS[1]])
    assert len(result.segments) == 2
    assert result.segments[0] == 0 < result < result.segments[1]


@pytest.mark.parametrize("blank", BLANKS)
def test_an_empty_reference_keeps_the_segments_aligned(metric, blank):
    texts = ["Come in, please.", blank, "Sit down here."]
    same, filled = metric(texts, texts), metric(texts, [texts[0], "Hello.", texts[2]])
    assert np.isfinite([same, *same.segments]).all() and same.segments[[0, 2]].all()
    assert same.segments[1] == (100 if isinstance(metric, partial) else 0)
    assert filled.segments == pytest.approx([same.segments[0], 0, same.segments[2]])


def test_a_corpus_of_empty_texts_has_a_number(metric):
    assert metric(["", ""], ["a", "b"]) == metric(["a", "b"], ["", ""]) == 0
    assert np.isfinite(metric("", ""))


def test_two_bare_strings_are_one_segment(metric):
    assert_same(metric("a red door", "a red room"), metric(["a red door"], ["a red room"]))
    assert len(metric("a red door", ["a red room"]).segments) == 1


@pytest.mark.parametrize("container", [tuple, iter, np.array, lambda texts: dict(enumerate(texts)).values()])
def test_any_iterable_will_do(metric, container):
    expected = metric(REFS, HYPS)
    assert_same(metric(container(REFS), container(HYPS)), expected)
    assert_same(metric([container([ref]) for ref in REFS], HYPS), expected)


def test_a_missing_reference_is_ignored(metric):
    ragged = metric([["Hello.", "Hi."], ["Bye."]], ["Hi.", "Bye."])
    for second in ["Bye.", None], [None, "Bye."], "Bye.":
        result = metric([["Hello.", "Hi."], second], ["Hi.", "Bye."])
        assert_same(result, ragged)
        assert result.signature == ragged.signature and "nrefs:var" in result.signature


def test_references_are_grouped_by_segment(metric):
    hyps = ["a red door", "two old cups", "the last train"]
    by_set = [["x y", "x z", "y z"], hyps]
    result = metric(list(zip(*by_set, strict=True)), hyps)
    assert result.segments.all() and "nrefs:2" in result.signature
    with pytest.raises(ValueError, match=r"refs\[i\] is .* Expected shape 3 x 2, got 2 x 3"):
        metric(by_set, hyps)


@pytest.mark.parametrize(
    ("refs", "hyps", "error", "message"),
    [
        (["One cup.", "Two cups."], ["One cup."], ValueError, "refs has 2 segments but hyps has 1"),
        (["One cup."], ["One cup.", "Two cups."], ValueError, "refs has 1 segments? but hyps has 2"),
        ("ab", ["a", "b"], ValueError, "refs has 1 segments? but hyps has 2"),
        ([], [], ValueError, "nothing to score"),
        (["a", "b"], ["a", None], TypeError, r"hyps\[1\] must be a string, not None"),
        (["a"], [float("nan")], TypeError, r"hyps\[0\] must be a string, not float"),
        (["a b"], [["a", "b"]], TypeError, r"hyps\[0\] must be a string, not list"),
        (["a", None], ["a", "b"], TypeError, r"refs\[1\] must be .* not None"),
        ([[1, 2]], ["a"], TypeError, r"refs\[0\]\[0\] must be a string, not int"),
        (["a", [None]], ["a", "b"], ValueError, r"refs\[1\] holds no reference"),
        ([[]], ["a"], ValueError, r"refs\[0\] holds no reference"),
        (b"a", "a", TypeError, "refs must be .* not bytes"),
        (["a"], {"a"}, TypeError, "hyps must be .* not set"),
        ({"ref": "a"}, ["a"], TypeError, "refs must be .* not dict"),
        (["a"], None, TypeError, "hyps must be .* not None"),
        (["a"], ["a\udc80"], ValueError, r"hyps\[0\] is not valid Unicode"),
        ([["a", "b" * 50_001]], ["a"], ValueError, r"refs\[0\]\[1\] has 50,001 characters"),
    ],
)
def test_a_wrong_argument_is_named(metric, refs, hyps, error, message):
    with pytest.raises(error, match=message):
        metric(refs, hyps)


def test_options_are_keywords_and_a_misspelt_one_is_refused(metric):
    with pytest.raises(TypeError):
        metric(REFS, HYPS, "zh")
    with pytest.raises(TypeError, match="tokenise"):
        metric(REFS, HYPS, tokenise="zh")
