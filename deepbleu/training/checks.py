"""How well a network in training agrees with judgments that it does not learn from."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray

from deepbleu.analysis.agreement import UndefinedMeasure, kendall, pair_accuracy
from deepbleu.inference.engine import Engine
from deepbleu.inference.segments import ScorePairs, segment_scores
from deepbleu.judgments import Judgment
from deepbleu.models.aligned import AlignedModel
from deepbleu.models.joint import JointModel
from deepbleu.training.data import grouped

Targeted = Sequence[tuple[Judgment, float]]
ScoreSegments = Callable[[list[list[str]], list[str]], NDArray[np.float64]]


@dataclass(frozen=True)
class Agreement:
    """Means over files and language pairs; None where the rows cannot give the measure.

    `pair` and `tau` are agreement with the judges. `merit` decides which weights are kept: it is the
    mean of both, as accuracies, against the training targets, which teachers make less noisy.
    """

    pair: float | None
    tau: float | None
    merit: float | None

    def __str__(self) -> str:
        measures = {"pairwise accuracy": self.pair, "Kendall's tau": self.tau}
        return ", ".join(f"{name} {value:.3f}" for name, value in measures.items() if value is not None)


def measure(
    model: AlignedModel | JointModel, files: Sequence[Targeted], *, by_source: bool = False
) -> Agreement:
    model.eval()
    score_pairs: ScorePairs = model.score_pairs
    if isinstance(model, AlignedModel):
        score_pairs = partial(Engine(model).score_pairs, by_source=by_source)
    with torch.inference_mode():
        return agreement(
            partial(segment_scores, score_pairs, by_source=by_source), files, by_source=by_source
        )


def agreement(score: ScoreSegments, files: Sequence[Targeted], *, by_source: bool = False) -> Agreement:
    pairs: list[float] = []
    taus: list[float] = []
    merits: list[float] = []
    for members in (part for file in files for part in grouped(file, lambda member: member[0].lp)):
        rows, targets = [row for row, _ in members], [target for _, target in members]
        scores = score([[row.src if by_source else row.ref] for row in rows], [row.hyp for row in rows])
        human, groups = [row.score for row in rows], [row.group for row in rows]
        with suppress(UndefinedMeasure):
            pairs.append(pair_accuracy(human, scores, groups))
            merits.append(pair_accuracy(targets, scores, groups))
        if not rows[0].ranked:
            with suppress(UndefinedMeasure):
                taus.append(kendall(human, scores))
                merits.append((1 + kendall(targets, scores)) / 2)
    return Agreement(*(float(np.mean(values)) if values else None for values in (pairs, taus, merits)))
