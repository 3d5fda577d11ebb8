"""The 0..100 scale, and what a difference on it means."""

import numpy as np
from numpy.typing import NDArray

TOP, BOTTOM = 100.0, 0.0
# Training makes sigmoid(slope * difference of two scores' logits) the chance that judges prefer the first.
PREFERENCE_SLOPE = 2.5
# A learned score stays this far from the ends, which belong to exact copies and to empty text.
MARGIN = 0.01


def score_of(qualities: NDArray[np.float64]) -> NDArray[np.float64]:
    """The network's logits as scores."""
    return TOP * _sigmoid(qualities)


def quality_of(scores: NDArray[np.float64], margin: float = MARGIN / 2) -> NDArray[np.float64]:
    """Scores as logits. Those within `margin` of an end count as that far from it."""
    inside = np.clip(scores, BOTTOM + margin, TOP - margin)
    qualities: NDArray[np.float64] = np.log(inside / (TOP - inside))
    return qualities


def preference(firsts: NDArray[np.float64], seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """The probability that a translation with the first score is better than one with the second."""
    return _sigmoid(PREFERENCE_SLOPE * (quality_of(firsts) - quality_of(seconds)))


def _sigmoid(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    probabilities: NDArray[np.float64] = (1 + np.tanh(logits / 2)) / 2
    return probabilities
