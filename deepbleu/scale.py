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


def preference(firsts: NDArray[np.float64], seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """The probability that a translation with the first score is better than one with the second."""
    scores = np.clip([firsts, seconds], BOTTOM + MARGIN / 2, TOP - MARGIN / 2)
    first_logits, second_logits = np.log(scores / (TOP - scores))
    return _sigmoid(PREFERENCE_SLOPE * (first_logits - second_logits))


def _sigmoid(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    probabilities: NDArray[np.float64] = (1 + np.tanh(logits / 2)) / 2
    return probabilities
