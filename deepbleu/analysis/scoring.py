"""Learned metrics and baselines behind one interface, scoring each distinct segment once."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from deepbleu.analysis.resampling import Floats
from deepbleu.baselines.base import Baseline
from deepbleu.progress import progress_bar

if TYPE_CHECKING:
    from deepbleu.scorer import DeepBLEU

BASELINES = ("bleu", "chrf", "nist")

Model: TypeAlias = "str | os.PathLike[str] | DeepBLEU"

# Large enough for full batches, small enough for the progress bar to move.
_CHUNK = 2_048


class LearnedMetric(Baseline):
    """A scorer as statistics that add up: each segment's score, and 1 to count it."""

    name = "DeepBLEU"

    def __init__(self, model: Model) -> None:
        # Only here, so that baselines are compared without importing torch.
        from deepbleu.scorer import DeepBLEU, shared_scorer

        self.scorer = model if isinstance(model, DeepBLEU) else shared_scorer(os.fspath(model))

    def statistics(self, refs: Sequence[list[str]], hyps: Sequence[str]) -> Floats:
        return np.column_stack([self.scorer.score(refs, hyps).segments, np.ones(len(hyps))])

    def corpus_score(self, totals: Floats) -> float:
        return float(totals[0] / totals[1])

    def segment_scores(self, statistics: Floats) -> Floats:
        return statistics[:, 0]

    def signature(self, nrefs: int | str) -> str:
        return self.scorer.signature(nrefs)


class ReferenceFreeMetric(LearnedMetric):
    """The same for scores without a reference. Each segment's source stands in for its one reference."""

    def statistics(self, refs: Sequence[list[str]], hyps: Sequence[str]) -> Floats:
        estimate = self.scorer.estimate([source for (source,) in refs], hyps)
        return np.column_stack([estimate.segments, np.ones(len(hyps))])

    def signature(self, nrefs: int | str) -> str:
        return self.scorer.signature(0)


def distinct_statistics(
    metric: Baseline, refs: Sequence[list[str]], hyps: Sequence[str], *, show_progress: bool
) -> Floats:
    """The statistics of each segment. Equal segments get exactly equal ones, whatever their batch."""
    keys = [(tuple(references), hyp) for references, hyp in zip(refs, hyps, strict=True)]
    # Sorting brings a reference's translations together, so it is encoded once however long the file.
    distinct = sorted(set(keys))
    chunks = []
    with counter(len(distinct), metric.name, "segment", shown=show_progress) as advance:
        for start in range(0, len(distinct), _CHUNK):
            chunk = distinct[start : start + _CHUNK]
            chunks.append(metric.statistics([list(texts) for texts, _ in chunk], [hyp for _, hyp in chunk]))
            advance(len(chunk))
    rows = {key: row for row, key in enumerate(distinct)}
    return np.concatenate(chunks)[[rows[key] for key in keys]]


@contextmanager
def counter(total: int, description: str, unit: str, *, shown: bool) -> Iterator[Callable[[int], object]]:
    """A function that advances a progress bar or, unless `shown`, does nothing."""
    if not shown:
        yield lambda _: None
        return
    with progress_bar(total, description, unit) as bar:
        yield bar.update
