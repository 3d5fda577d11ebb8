"""Scoring files of any size, one chunk of lines at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deepbleu.baselines.base import Baseline
from deepbleu.textfiles import SegmentFile, aligned_chunks

# Enough text to sort into full batches, and little enough that output and memory stay prompt and flat.
CHUNK_SEGMENTS = 2000


@dataclass
class ReferenceFiles:
    """Each segment's references, read from the files anew on every pass."""

    files: Sequence[SegmentFile]

    def __iter__(self) -> Iterator[list[str]]:
        return map(list, zip(*self.files, strict=True))


def score_files(
    references: Sequence[SegmentFile],
    systems: Sequence[SegmentFile],
    metrics: Sequence[Baseline],
    *,
    on_segments: Callable[[NDArray[np.float64]], None] | None,
    on_progress: Callable[[int], object],
) -> list[list[float]]:
    """Return the corpus scores, indexed by system and metric.

    After each chunk, `on_segments` gets its scores, indexed by line, system and metric, and
    `on_progress` the number of its lines.
    """
    totals: list[NDArray[np.float64]] = [np.zeros(())] * len(metrics)
    for chunk in aligned_chunks([*references, *systems], max(1, CHUNK_SEGMENTS // len(systems))):
        lines = len(chunk[0])
        # All systems go into one call, in which a reference is encoded only once.
        refs = [list(texts) for texts in zip(*chunk[: len(references)], strict=True)] * len(systems)
        hyps = [hyp for system in chunk[len(references) :] for hyp in system]
        statistics = [metric.statistics(refs, hyps) for metric in metrics]
        for index, rows in enumerate(statistics):
            totals[index] = totals[index] + rows.reshape(len(systems), lines, -1).sum(axis=1)
        if on_segments:
            scores = [metric.segment_scores(rows) for metric, rows in zip(metrics, statistics, strict=True)]
            on_segments(np.reshape(scores, (len(metrics), len(systems), lines)).T)
        on_progress(lines)
    return [
        [metric.corpus_score(total[system]) for metric, total in zip(metrics, totals, strict=True)]
        for system in range(len(systems))
    ]
