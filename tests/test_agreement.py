"""The measures of agreement, against cases worked by hand, brute force and SciPy."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

from deepbleu.analysis.agreement import UndefinedMeasure, kendall, pair_accuracy, pearson, spearman, wmt12_tau
from deepbleu.analysis.weighted import Correlations

quick = settings(max_examples=60, derandomize=True, deadline=None)
# Few distinct values, so that ties are common.
triples = st.lists(
    st.tuples(st.integers(-4, 9), st.integers(-3, 20), st.integers(0, 3)), min_size=2, max_size=30
)


def test_correlations_of_a_case_worked_by_hand():
    human, metric = [1, 2, 3, 4], [10, 30, 20, 100]
    assert pearson(human, metric) == pytest.approx(130 / (5 * 5000) ** 0.5)
    assert spearman(human, metric) == pytest.approx(0.8)
    assert kendall(human, metric) == pytest.approx(4 / 6)
    assert kendall([1, 1, 2], [1, 2, 3]) == pytest.approx(2 / (2 * 3) ** 0.5)


def test_a_metric_tie_is_half_right_for_accuracy_and_wrong_for_wmt12():
    # Group a has two concordant pairs and a metric tie, b a discordant pair, and c only a human tie.
    human, metric, groups = [3, 1, 2, 2, 1, 5, 5], [9, 7, 4, 1, 4, 0, 8], list("abab" + "acc")
    assert pair_accuracy(human, metric, groups) == pytest.approx(2.5 / 4)
    assert wmt12_tau(human, metric, groups) == 0


@quick
@given(triples)
def test_pair_measures_equal_a_count_of_every_pair(rows):
    margins = np.array([a[1] - b[1] for a, b in permutations(rows, 2) if a[2] == b[2] and a[0] > b[0]])
    assume(len(margins))
    columns = list(zip(*rows, strict=True))
    assert pair_accuracy(*columns) == pytest.approx(np.mean(margins > 0) + np.mean(margins == 0) / 2)
    assert wmt12_tau(*columns) == pytest.approx(np.mean(margins > 0) - np.mean(margins <= 0))


@quick
@given(triples)
def test_weighted_correlations_equal_scipy_on_repeated_rows(rows):
    x, y, counts = np.array(rows).T
    assume(np.ptp(x) and np.ptp(y))
    correlations = Correlations(x / 7, y / 3)
    drawn = np.repeat(x, counts), np.repeat(y, counts)
    for ours, theirs in [
        (correlations.pearson, stats.pearsonr),
        (correlations.spearman, stats.spearmanr),
        (correlations.kendall, stats.kendalltau),
    ]:
        if all(len(set(column)) > 1 for column in drawn):
            assert ours(counts.astype(float)) == pytest.approx(theirs(*drawn).statistic, abs=1e-12)
        else:
            with pytest.raises(UndefinedMeasure):
                ours(counts.astype(float))


@pytest.mark.parametrize("measure", [pearson, spearman, kendall])
@pytest.mark.parametrize(
    ("human", "metric", "message"),
    [
        ([1], [2], "at least two scores"),
        ([3, 3], [1, 2], "human scores are all the same"),
        ([1, 2], [0.1, 0.1], "metric's scores are all the same"),
        ([1, 2], [1, 2, 3], "human has 2 scores but metric has 3"),
        ([1, 2], [1, float("nan")], r"metric\[1\] is not a finite number"),
        ([[1, 2]], [1, 2], "flat list"),
    ],
)
def test_a_correlation_without_a_value_says_why(measure, human, metric, message):
    with pytest.raises(ValueError, match=message):
        measure(human, metric)


@pytest.mark.parametrize("measure", [pair_accuracy, wmt12_tau])
def test_a_pair_measure_without_pairs_says_why(measure):
    for columns in ([1, 2], [1, 2], "ab"), ([1, 1], [1, 2], "aa"), ([], [], []):
        with pytest.raises(UndefinedMeasure, match="no two translations"):
            measure(*columns)
    with pytest.raises(ValueError, match="groups has 1 labels"):
        measure([1, 2], [1, 2], ["a"])
