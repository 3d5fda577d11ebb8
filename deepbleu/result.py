"""What the metrics return."""

from typing import NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Score(float):
    """A corpus score: a float that also carries its segment scores and its signature.

    It compares, formats and goes into JSON as the plain number does, and cannot be changed.

    Attributes:
        segments: One score per hypothesis, in input order, as a read-only array.
        signature: Every setting that moves the number. Scores compare only if theirs are equal.
    """

    __slots__ = ("segments", "signature")

    segments: NDArray[np.float64]
    signature: str

    def __new__(cls, value: float, segments: ArrayLike, signature: str) -> Self:
        score = super().__new__(cls, value)
        frozen = np.array(segments, dtype=np.float64)
        frozen.flags.writeable = False
        object.__setattr__(score, "segments", frozen)
        object.__setattr__(score, "signature", signature)
        return score

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Score cannot be changed")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Score cannot be changed")

    def __reduce__(self) -> tuple[type[Self], tuple[float, NDArray[np.float64], str]]:
        return type(self), (float(self), self.segments, self.signature)

    def __repr__(self) -> str:
        return f"Score({float(self):.2f}, segments={len(self.segments)}, signature={self.signature!r})"

    def __str__(self) -> str:
        return str(float(self))


class Mark(NamedTuple):
    """A word that costs points: `text` is `segment[start:end]`, and `weight` in 0..1 is how surely."""

    text: str
    start: int
    end: int
    weight: float


class Explanation(NamedTuple):
    """A segment's score, the hypothesis's words that seem wrong, and the reference's that seem missing."""

    score: float
    wrong: list[Mark]
    missing: list[Mark]
