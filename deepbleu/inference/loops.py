"""Marks down a translation that is stuck in a loop.

The network looks for each token's match, and a repeated token has one every time. It never saw more than
a phrase repeated, so it hardly tells two copies of a right sentence from twenty.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_RUN = 4
# Human translations all but never have less new text than this, relative to their sources.
_LEAST_SOUND_RATIO = 0.8

Ids = NDArray[np.int64]


def loop_factors(ids: Sequence[Ids], refs: Sequence[int], hyps: Sequence[int]) -> NDArray[np.float64]:
    """What to multiply each pair's score by: 1, unless the hypothesis repeats itself far more."""
    new = np.ones(len(ids))
    for place in set(hyps):
        new[place] = _new_share(ids[place])
    # The other references would change nothing.
    for place in np.unique(np.compress(new[hyps] < _LEAST_SOUND_RATIO, refs)):
        new[place] = _new_share(ids[place])
    factors: NDArray[np.float64] = np.minimum(1, new[hyps] / new[refs] / _LEAST_SOUND_RATIO)
    return factors


def repeated(ids: Ids) -> list[int]:
    """The places of the tokens that lie in a run which the text has had before."""
    firsts: dict[tuple[int, ...], int] = {}
    starts = [start for start, run in enumerate(_runs(ids)) if firsts.setdefault(run, start) != start]
    return sorted({start + step for start in starts for step in range(_RUN)})


def _new_share(ids: Ids) -> float:
    runs = _runs(ids)
    return 1 - (len(runs) - len(set(runs))) / len(ids)


def _runs(ids: Ids) -> list[tuple[int, ...]]:
    tokens = ids.tolist()
    return list(zip(*(tokens[start:] for start in range(_RUN)), strict=False))
