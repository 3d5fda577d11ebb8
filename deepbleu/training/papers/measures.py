"""The papers' measures of agreement: times 100, and averaged over language pairs."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deepbleu.analysis.agreement import pearson, wmt12_tau
from deepbleu.judgments import Judgment
from deepbleu.training.papers.datasets import by_language_pair

Correlation = Callable[[ArrayLike, ArrayLike], float]


def mean_correlation(
    rows: Sequence[Judgment], scores: NDArray[np.float64], measure: Correlation = pearson
) -> float:
    """DeepBLEU's measure on WMT-14. `scores` has a metric's score for each row."""
    human = np.array([row.score for row in rows])
    return 100 * fmean(measure(human[at], scores[at]) for at in by_language_pair(rows))


def mean_tau(rows: Sequence[Judgment], scores: NDArray[np.float64]) -> float:
    """The poster's measure on WMT12."""
    human, groups = np.array([row.score for row in rows]), np.array([row.group for row in rows])
    return 100 * fmean(wmt12_tau(human[at], scores[at], groups[at]) for at in by_language_pair(rows))
