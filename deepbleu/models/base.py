"""What the scorer and the checkpoint format need from a network."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from torch import nn


class Model(nn.Module):
    """A network that a JSON `config` and a few files, its `assets`, describe completely."""

    kind: ClassVar[str]

    def __init__(self, config: dict[str, Any], assets: dict[str, bytes]) -> None:
        super().__init__()
        self.config = config
        self.assets = assets

    def score_pairs(self, refs: Sequence[str], hyps: Sequence[str]) -> NDArray[np.float64]:
        """A score in 0..100 for each hypothesis against its one reference. No text is empty."""
        raise NotImplementedError

    def prefer_pairs(
        self, refs: Sequence[str], firsts: Sequence[str], seconds: Sequence[str]
    ) -> NDArray[np.float64] | None:
        """The probability that each first translation is better, or None to derive it from scores."""
        return None

    def stored_as_int8(self, tensor_name: str) -> bool:
        """Whether a checkpoint keeps this matrix at 8 bits."""
        return False
