"""Bootstrap intervals and paired significance tests over per-segment statistics that add up.

The draws are sacreBLEU's, number for number, but are made a few at a time to bound the memory.
"""

from collections.abc import Callable, Iterator, Sequence
from numbers import Integral
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
CorpusScore: TypeAlias = Callable[[Floats], float]

SEED = 12345
BOOTSTRAP_DRAWS = 1_000
RANDOMIZATION_DRAWS = 10_000

# NumPy makes booleans 32 at a time and drops the rest, so only such blocks continue one stream.
_SWAP_BLOCK = 32
# Sums taken in another order differ in their last digits; that must not break a tie.
_ROUNDING = 1e-9


def checked_count(value: object, name: str, *, least: int) -> int:
    """Return the option called `name` if it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)


def bootstrap_weights(segments: int, draws: int, seed: int | Sequence[int]) -> Iterator[Floats]:
    """Yield, for each resample, how often each segment is in it."""
    generator = np.random.default_rng(seed)
    for _ in range(draws):
        yield np.bincount(generator.integers(segments, size=segments), minlength=segments).astype(np.float64)


def interval(draws: Floats) -> tuple[float, float]:
    """The bounds of the middle 95% of `draws`."""
    ordered, tail = np.sort(draws), len(draws) // 40
    return float(ordered[tail]), float(ordered[-tail - 1])


def bootstrap_scores(systems: Sequence[Floats], score: CorpusScore, draws: int, seed: int) -> Floats:
    """A row for each system, with its corpus score on each resample. All systems share the resamples."""
    scores = np.empty((len(systems), draws))
    for draw, weights in enumerate(bootstrap_weights(len(systems[0]), draws, seed)):
        scores[:, draw] = [score(weights @ statistics) for statistics in systems]
    return scores


def bootstrap_p_value(baseline_draws: Floats, system_draws: Floats, difference: float) -> float:
    """The paired bootstrap test (Koehn, 2004), from two rows of `bootstrap_scores`."""
    gaps = np.abs(system_draws - baseline_draws)
    return _p_value(gaps - gaps.mean(), difference)


def randomization_p_value(
    baseline: Floats, system: Floats, score: CorpusScore, draws: int, seed: int
) -> float:
    """Approximate randomisation (Riezler and Maxwell, 2005): the systems swap a random half of segments."""
    generator = np.random.default_rng(seed)
    baseline_totals, system_totals, change = baseline.sum(axis=0), system.sum(axis=0), system - baseline
    gaps = np.empty(draws)
    for start in range(0, draws, _SWAP_BLOCK):
        swaps = generator.integers(2, size=(min(_SWAP_BLOCK, draws - start), len(change)), dtype=bool)
        for draw, moved in enumerate(swaps @ change, start):
            gaps[draw] = abs(score(baseline_totals + moved) - score(system_totals - moved))
    return _p_value(gaps, score(system_totals) - score(baseline_totals))


def _p_value(chance_gaps: Floats, difference: float) -> float:
    # A draw that equals the real gap counts. sacreBLEU leaves it out, and so finds a significant
    # difference between identical systems.
    as_large = int(np.count_nonzero(chance_gaps >= abs(difference) - _ROUNDING))
    return (as_large + 1) / (len(chance_gaps) + 1)
