"""What the baselines share: per-segment statistics that add up."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deepbleu.inputs import reference_count
from deepbleu.result import Score


class Baseline(ABC):
    """A metric that is a function of summed statistics.

    One path therefore serves a segment, a corpus, a stream of chunks and a resample.
    The methods take what `checked_pairs` returns.
    """

    name: str

    @abstractmethod
    def statistics(self, refs: Sequence[list[str]], hyps: Sequence[str]) -> NDArray[np.float64]:
        """One row of numbers per segment."""

    @abstractmethod
    def corpus_score(self, totals: NDArray[np.float64]) -> float:
        """The score of the segments whose rows of statistics add up to `totals`."""

    @abstractmethod
    def signature(self, nrefs: int | str) -> str:
        """Every setting that moves the score, for `nrefs` references a segment (or "var")."""

    def segment_scores(self, statistics: NDArray[np.float64]) -> NDArray[np.float64]:
        """The score of each segment by itself."""
        return np.array([self.corpus_score(row) for row in statistics])

    def score(self, refs: Sequence[list[str]], hyps: Sequence[str]) -> Score:
        statistics = self.statistics(refs, hyps)
        value = self.corpus_score(statistics.sum(axis=0))
        return Score(value, self.segment_scores(statistics), self.signature(reference_count(refs)))
