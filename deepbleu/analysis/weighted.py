"""Correlations of a bootstrap resample, from how often each row is in it.

They equal SciPy's on the repeated rows. The rows are sorted once and not for every resample, which
is what makes a thousand resamples of a large file affordable.
"""

import math

import numpy as np

from deepbleu.analysis.agreement import Floats, Numbers, UndefinedMeasure


def weighted_pearson(x: Floats, y: Floats, weights: Floats) -> float:
    """Pearson's r with each row counted `weights` times."""
    total = weights.sum()
    x, y = x - weights @ x / total, y - weights @ y / total
    spread = math.sqrt((weights * x) @ x) * math.sqrt((weights * y) @ y)
    if not spread:
        raise UndefinedMeasure("the scores are all the same")
    return float(np.clip((weights * x) @ y / spread, -1, 1))


class Correlations:
    """Pearson's, Spearman's and Kendall's correlation of two columns, neither constant, under any weights."""

    def __init__(self, x: Floats, y: Floats) -> None:
        self._x, self._y = x, y
        self._ranks = [np.unique(column, return_inverse=True)[1] for column in (x, y)]
        self._low_rows, self._high_rows, self._bounds = _pair_blocks(*sorted(self._ranks, key=np.max))

    def pearson(self, weights: Floats) -> float:
        self._tie_sizes(weights)
        return weighted_pearson(self._x, self._y, weights)

    def spearman(self, weights: Floats) -> float:
        sizes = self._tie_sizes(weights)
        x, y = ((np.cumsum(tied) - tied / 2)[ranks] for tied, ranks in zip(sizes, self._ranks, strict=True))
        return weighted_pearson(x, y, weights)

    def kendall(self, weights: Floats) -> float:
        x_pairs, y_pairs = ((tied.sum() ** 2 - tied @ tied) / 2 for tied in self._tie_sizes(weights))
        before = np.concatenate([[0], np.cumsum(weights[self._low_rows])])
        start, equal, greater, end = before[self._bounds]
        concordant_less_discordant = weights[self._high_rows] @ ((equal - start) - (end - greater))
        return float(concordant_less_discordant / math.sqrt(x_pairs * y_pairs))

    def _tie_sizes(self, weights: Floats) -> list[Floats]:
        """For each column, the weight on each of its values. Raises if one value has it all."""
        sizes = [np.bincount(ranks, weights=weights).astype(np.float64) for ranks in self._ranks]
        if min(map(np.count_nonzero, sizes)) < 2:
            raise UndefinedMeasure("the scores are all the same")
        return sizes


def _pair_blocks(x: Numbers, y: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """Arrange rows with ranks x and y so that one cumulative sum counts all concordant pairs.

    Two different x first differ in one bit. Rows that agree above that bit form a block, in which those
    with the bit clear (low) have a smaller x than those with it set (high). Returns the low rows, sorted
    by block and y; the high rows; and for each high row four places among the low ones: where its block
    starts, where equal y start, where greater y start, and where the block ends.
    """
    size = int(max(x.max(), y.max())) + 1
    bits = np.arange(int(x.max()).bit_length())[:, None]
    block_starts = (bits * size + (x >> (bits + 1))) * size
    rows, high = np.broadcast_to(np.arange(len(x)), block_starts.shape), (x >> bits) % 2 == 1
    keys = block_starts + y
    lows, highs = np.argsort(keys[~high]), np.argsort(keys[high])
    starts, own = block_starts[high][highs], keys[high][highs]
    bounds = np.searchsorted(keys[~high][lows], [starts, own, own + 1, starts + size])
    return rows[~high][lows], rows[high][highs], bounds
