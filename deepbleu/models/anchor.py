"""Plain overlap with the reference, added to the network's verdict with fixed weights.

The network fits the systems and domains that it learned from, and its errors elsewhere differ from
overlap's, so their sum agrees with people more than either does. Training leaves the anchor out, or the
network would learn to cancel it.
"""

from typing import NamedTuple

from torch import Tensor

from deepbleu.models.features import (
    CHARACTER_COLUMNS,
    LEAST_OVERLAP,
    LENGTH_COLUMNS,
    OVERLAP_SPREAD,
    UNMATCHED_DIGIT_COLUMNS,
    USUAL_LOG_LENGTH,
)

# An ordinary translation's. They are subtracted, so that its score stays where training put it.
_USUAL_SIMILARITY, _USUAL_CHARACTER_OVERLAP, _USUAL_MISMATCH = 0.85, 0.62, 4
# In tokens. Without it, the logarithm would make much of the slight differences between near copies.
_SLIGHT_MISMATCH = 3


class Anchor(NamedTuple):
    similarity: float
    characters: float
    digits: float
    mismatch: float = 0.0

    def __call__(self, precision: Tensor, recall: Tensor, features: Tensor) -> Tensor:
        """What to add to each pair's logit, given the mean best similarity of each side's tokens."""
        character_overlap = (features[:, CHARACTER_COLUMNS].mean(1) - LEAST_OVERLAP) / OVERLAP_SPREAD
        # Judges count errors, so this is the amount of text without a match rather than its share.
        ref_length, hyp_length = (features[:, LENGTH_COLUMNS] + USUAL_LOG_LENGTH).exp().unbind(1)
        mismatch = (hyp_length * (1 - precision) + ref_length * (1 - recall)) / 2
        return (
            self.similarity * ((precision + recall) / 2 - _USUAL_SIMILARITY)
            + self.characters * (character_overlap - _USUAL_CHARACTER_OVERLAP)
            - self.digits * features[:, UNMATCHED_DIGIT_COLUMNS].sum(1)
            - self.mismatch * ((mismatch + _SLIGHT_MISMATCH) / (_USUAL_MISMATCH + _SLIGHT_MISMATCH)).log()
        )
