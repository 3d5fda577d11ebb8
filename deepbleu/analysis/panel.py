"""One language pair's judgments, and every measure of agreement with them on any resample."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np

from deepbleu.analysis import agreement
from deepbleu.analysis.agreement import Floats, UndefinedMeasure, numbered
from deepbleu.analysis.weighted import Correlations, weighted_pearson
from deepbleu.judgments import Judgment

_CORRELATIONS = {"pearson": agreement.pearson, "spearman": agreement.spearman, "kendall": agreement.kendall}
MEASURES = (*_CORRELATIONS, "wmt12_tau", "pair_accuracy", "system_accuracy", "system_pearson")

# Takes how often each source segment counts: all ones, or a bootstrap resample.
Measure: TypeAlias = Callable[[Floats], float]


class Panel:
    """The judges' side of the measures, worked out once for all metrics."""

    def __init__(self, rows: Sequence[Judgment]) -> None:
        self.human = np.array([row.score for row in rows], dtype=np.float64)
        self._ranked = rows[0].ranked
        if odd := next((row for row in rows if row.ranked != self._ranked), None):
            raise ValueError(f"line {odd.line}: ratings and rankings of one language pair cannot be mixed")
        self._groups = numbered(row.group or row.src or row.ref for row in rows)
        # Several rankings may concern one source segment. They are not independent, so are drawn together.
        _, first_rows = np.unique(self._groups, return_index=True)
        self._group_segments = numbered(rows[i].src or rows[i].ref for i in first_rows)
        self._row_segments = self._group_segments[self._groups]
        self.segments = int(self._group_segments.max()) + 1

        entries = _system_entries(rows)
        self._system_rows = np.array([index for index, _ in entries], dtype=np.intp)
        self._systems = numbered(name for _, name in entries)
        # A system's human score is its mean rating, or the share of its untied comparisons that it won.
        self._points, self._chances = self._contests() if self._ranked else (self.human, np.ones(len(rows)))

    def value(self, name: str, metric: Floats) -> float:
        """One of MEASURES for the metric that gave these scores. Raises UndefinedMeasure if it has none."""
        everything = np.ones(self.segments)
        if name in _CORRELATIONS:
            if self._ranked:
                raise UndefinedMeasure("ranks compare only within one ranking")
            return _CORRELATIONS[name](self.human, metric)
        if name == "system_pearson":
            return agreement.pearson(*self._system_scores(metric, everything))
        return self.resampled([name], metric)[name](everything)

    def resampled(self, names: Collection[str], metric: Floats) -> dict[str, Measure]:
        """The named measures as functions of a resample. A correlation among them must have a `value`."""
        counts = cache(lambda: agreement.pair_counts(self.human, metric, self._groups))
        correlations = cache(lambda: Correlations(self.human, metric))
        rows, groups = self._row_segments, self._group_segments

        def system_accuracy(weights: Floats) -> float:
            human, scores = self._system_scores(metric, weights)
            margins = (scores[:, None] - scores)[human[:, None] > human]
            return float(np.mean(np.sign(margins) + 1) / 2)

        def system_pearson(weights: Floats) -> float:
            human, scores = self._system_scores(metric, weights)
            return weighted_pearson(human, scores, np.ones(len(human)))

        measures: dict[str, Measure] = {
            "pearson": lambda weights: correlations().pearson(weights[rows]),
            "spearman": lambda weights: correlations().spearman(weights[rows]),
            "kendall": lambda weights: correlations().kendall(weights[rows]),
            "wmt12_tau": lambda weights: agreement.wmt12_tau_of(weights[groups] @ counts()),
            "pair_accuracy": lambda weights: agreement.accuracy_of(weights[groups] @ counts()),
            "system_accuracy": system_accuracy,
            "system_pearson": system_pearson,
        }
        return {name: measures[name] for name in names}

    def _contests(self) -> tuple[Floats, Floats]:
        wins, losses = np.zeros((2, len(self.human)))
        for first, second in agreement.pairs_within(self._groups):
            for own, other in ((first, second), (second, first)):
                wins[own] += self.human[own] > self.human[other]
                losses[own] += self.human[own] < self.human[other]
        return wins, wins + losses

    def _system_scores(self, metric: Floats, weights: Floats) -> tuple[Floats, Floats]:
        rows = self._system_rows
        counted = weights[self._row_segments[rows]]
        points, chances, totals, sizes = (
            np.bincount(self._systems, weights=counted * values)
            for values in (self._points[rows], self._chances[rows], metric[rows], 1)
        )
        judged = chances > 0
        if judged.sum() < 2:
            raise UndefinedMeasure("fewer than two systems are named and judged")
        # Means of equal scores can differ in their last digits, which would pass for a preference.
        human = _rounded(points[judged] / chances[judged])
        if human.min() == human.max():
            raise UndefinedMeasure("the judges tell no two systems apart")
        return human, _rounded(totals[judged] / sizes[judged])


def _rounded(means: Floats) -> Floats:
    scale = float(np.abs(means).max()) or 1.0
    rounded: Floats = (means / scale).round(10)
    return rounded


def _system_entries(rows: Sequence[Judgment]) -> list[tuple[int, str]]:
    """Each row that names its system, with that name.

    WMT's rankings list an output that systems a and b share once, as "a+b". It counts for both.
    """
    names = {row.system for row in rows}
    entries = []
    for index, row in enumerate(rows):
        parts = row.system.split("+")
        shared = row.ranked and names.issuperset(parts)
        entries += [(index, name) for name in (parts if shared else [row.system]) if name]
    return entries
