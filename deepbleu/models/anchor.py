"""Plain overlap with the reference, added to the network's verdict with fixed weights.

The network fits the systems and domains that it learned from, and its errors elsewhere differ from
overlap's, so their sum agrees with people more than either does. Training leaves the anchor out, or the
network would learn to cancel it.
"""

from typing import NamedTuple

from torch import Tensor

from deepbleu.models.features import CHARACTER_COLUMNS, LEAST_OVERLAP, OVERLAP_SPREAD, UNMATCHED_DIGIT_COLUMNS

# An ordinary translation's. They are subtracted, so that its score stays where training put it.
_USUAL_SIMILARITY, _USUAL_CHARACTER_OVERLAP = 0.85, 0.62


class Anchor(NamedTuple):
    similarity: float
    characters: float
    digits: float

    def __call__(self, precision: Tensor, recall: Tensor, features: Tensor) -> Tensor:
        """What to add to each pair's logit, given the mean best similarity of each side's tokens."""
        character_overlap = (features[:, CHARACTER_COLUMNS].mean(1) - LEAST_OVERLAP) / OVERLAP_SPREAD
        return (
            self.similarity * ((precision + recall) / 2 - _USUAL_SIMILARITY)
            + self.characters * (character_overlap - _USUAL_CHARACTER_OVERLAP)
            - self.digits * features[:, UNMATCHED_DIGIT_COLUMNS].sum(1)
        )
