"""How well a metric's scores agree with human scores. Higher is better on both sides."""

from collections.abc import Hashable, Iterable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

__all__ = ["UndefinedMeasure", "kendall", "pair_accuracy", "pearson", "spearman", "wmt12_tau"]

Floats: TypeAlias = NDArray[np.float64]
Numbers: TypeAlias = NDArray[np.intp]


class UndefinedMeasure(ValueError):
    """The scores are valid but too few or too uniform for this measure to have a value."""


def pearson(human: ArrayLike, metric: ArrayLike) -> float:
    """Pearson's r."""
    return float(stats.pearsonr(*_varying(human, metric)).statistic)


def spearman(human: ArrayLike, metric: ArrayLike) -> float:
    """Spearman's rho."""
    return float(stats.spearmanr(*_varying(human, metric)).statistic)


def kendall(human: ArrayLike, metric: ArrayLike) -> float:
    """Kendall's tau-b."""
    return float(stats.kendalltau(*_varying(human, metric)).statistic)


def pair_accuracy(human: ArrayLike, metric: ArrayLike, groups: Iterable[Hashable]) -> float:
    """Of two rows of one group that the judges told apart, how often the metric prefers the same one.

    `groups` has one label per row. A tie of the metric counts half.
    """
    return accuracy_of(pair_counts(human, metric, groups).sum(axis=0))


def wmt12_tau(human: ArrayLike, metric: ArrayLike, groups: Iterable[Hashable]) -> float:
    """WMT12's tau, over the same pairs as `pair_accuracy`. A tie of the metric is discordant."""
    return wmt12_tau_of(pair_counts(human, metric, groups).sum(axis=0))


def accuracy_of(counts: Floats) -> float:
    """Pairwise accuracy from the numbers of concordant, tied and discordant pairs."""
    concordant, tied, _ = _shares(counts)
    return float(concordant + tied / 2)


def wmt12_tau_of(counts: Floats) -> float:
    """WMT12's tau from the numbers of concordant, tied and discordant pairs."""
    concordant, tied, discordant = _shares(counts)
    return float(concordant - tied - discordant)


def pair_counts(human: ArrayLike, metric: ArrayLike, groups: Iterable[Hashable]) -> Floats:
    """A row per group, in order of appearance: its concordant, metric-tied and discordant pairs."""
    human, metric = _columns(human, metric)
    labels = numbered(groups)
    if len(labels) != len(human):
        raise ValueError(f"human has {len(human)} scores but groups has {len(labels)} labels")
    outcomes = np.zeros((len(labels), 3))
    for first, second in pairs_within(labels):
        judged = np.sign(human[first] - human[second])
        agreed = judged * np.sign(metric[first] - metric[second])
        outcomes[first, 1 - agreed.astype(int)] += judged != 0
    return np.column_stack([np.bincount(labels, weights=column) for column in outcomes.T])


def pairs_within(labels: Numbers) -> Iterator[tuple[Numbers, Numbers]]:
    """Yield every pair of rows that share a label, in batches with no row twice on the same side.

    Each row meets the next of its group, then the one after, so a large group takes little memory.
    """
    order = np.argsort(labels, kind="stable")
    sizes = np.bincount(labels)
    rows_after = np.cumsum(sizes)[labels[order]] - np.arange(len(labels)) - 1
    places = np.arange(len(labels))
    for distance in range(1, sizes.max(initial=0)):
        places = places[rows_after[places] >= distance]
        yield order[places], order[places + distance]


def numbered(labels: Iterable[Hashable]) -> Numbers:
    """Each label as a number from 0, in order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.intp)


def _shares(counts: Floats) -> Floats:
    if not counts.any():
        raise UndefinedMeasure("the judges tell no two translations of one segment apart")
    return counts / float(counts.sum())


def _columns(human: ArrayLike, metric: ArrayLike) -> tuple[Floats, Floats]:
    human, metric = np.asarray(human, dtype=np.float64), np.asarray(metric, dtype=np.float64)
    for name, column in (("human", human), ("metric", metric)):
        if column.ndim != 1:
            raise ValueError(f"{name} must be a flat list of scores, not an array of shape {column.shape}")
        if not np.isfinite(column).all():
            raise ValueError(f"{name}[{np.argmin(np.isfinite(column))}] is not a finite number")
    if len(human) != len(metric):
        raise ValueError(f"human has {len(human)} scores but metric has {len(metric)}")
    return human, metric


def _varying(human: ArrayLike, metric: ArrayLike) -> tuple[Floats, Floats]:
    human, metric = _columns(human, metric)
    if len(human) < 2:
        raise UndefinedMeasure(f"a correlation needs at least two scores, not {len(human)}")
    for name, column in (("human", human), ("metric's", metric)):
        if column.min() == column.max():
            raise UndefinedMeasure(f"the {name} scores are all the same")
    return human, metric
