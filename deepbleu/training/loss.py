"""The loss: regression on ratings, preferences within a source, and errors marked on tokens."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from deepbleu.inference.precision import has_fast_bfloat16
from deepbleu.models.aligned import AlignedModel
from deepbleu.models.head import Verdict
from deepbleu.models.joint import JointModel, JointVerdict, joined
from deepbleu.scale import PREFERENCE_SLOPE
from deepbleu.training.data import target_of
from deepbleu.training.examples import UNLABELLED, Examples, Given
from deepbleu.training.recipe import Schedule

_SOURCE_HEAD_WEIGHT = 0.5


class Objective(nn.Module):
    """A network, and its loss on a batch.

    Each file and language pair is standardised alone, though some hold better translations than
    others. A learned offset for each absorbs that, so the network has no reason to tell them apart.

    With `by_source`, every row has a source, and only the verdict by it counts.
    """

    def __init__(
        self, model: AlignedModel | JointModel, scale_count: int, schedule: Schedule, by_source: bool
    ) -> None:
        super().__init__()
        self.model, self.schedule, self.by_source = model, schedule, by_source
        self.offsets = nn.Parameter(torch.zeros(scale_count))

    def forward(self, batch: Examples) -> Tensor:
        if isinstance(self.model, JointModel):
            loss = self._joint_loss(self.model, batch)
        else:
            loss = self._aligned_loss(self.model, batch)
        # The offsets are kept small, or the whole scale could drift with them.
        return loss + 0.05 * self.offsets[self._tensor(batch.scales)].square().mean()

    def _joint_loss(self, model: JointModel, batch: Examples) -> Tensor:
        pairs = joined([batch.ids[i] for i in batch.refs.indices], [batch.ids[i] for i in batch.hyps])
        with self._autocast():
            verdict: JointVerdict = model(pairs)
        quality = verdict.counted.where(self._tensor(batch.penalties), verdict.rated)
        loss = self._row_loss(quality, batch.refs, batch) + self._token_loss(verdict.wrong, batch.wrong)
        # So that an output whose kind of judge is not in the data follows the other.
        return loss + 0.05 * (verdict.counted - verdict.rated).square().mean()

    def _aligned_loss(self, model: AlignedModel, batch: Examples) -> Tensor:
        with self._autocast():
            encoded = model.encode(batch.texts, batch.ids)

        def judged(given: Given, by_source: bool) -> tuple[Verdict, Tensor]:
            verdict = model.judge(encoded, given.indices, batch.hyps, given.features, by_source=by_source)
            return verdict, self._row_loss(verdict.quality, given, batch)

        if self.by_source:
            assert batch.sources is not None
            verdict, loss = judged(batch.sources, by_source=True)
            return loss + self._token_loss(verdict.wrong, batch.wrong)
        verdict, loss = judged(batch.refs, by_source=False)
        loss = loss + self._token_loss(verdict.wrong, batch.wrong)
        loss = loss + self._token_loss(verdict.missing, batch.missing)
        if batch.sources is not None:
            verdict, source_loss = judged(batch.sources, by_source=True)
            labels = np.where(np.array(batch.sources.indices)[:, None] >= 0, batch.wrong, UNLABELLED)
            loss = loss + _SOURCE_HEAD_WEIGHT * (source_loss + self._token_loss(verdict.wrong, labels))
        return loss

    def _row_loss(self, quality: Tensor, given: Given, batch: Examples) -> Tensor:
        counted, targets = self._tensor(np.array(given.indices) >= 0), self._tensor(batch.targets)
        predicted = target_of(quality) + self.offsets[self._tensor(batch.scales)]
        errors = functional.smooth_l1_loss(predicted, targets.nan_to_num(), reduction="none")
        first, second, probability, weight = self._tensor(batch.comparisons).T
        lead = PREFERENCE_SLOPE * (quality[first.long()] - quality[second.long()])
        misordered = functional.binary_cross_entropy_with_logits(
            lead, probability, weight * counted[first.long()], reduction="sum"
        )
        total = (errors * counted * targets.isfinite()).sum() + self.schedule.pair_weight * misordered
        return total / len(quality)

    def _token_loss(self, logits: Tensor, labels: NDArray[np.float32]) -> Tensor:
        padded = self._tensor(labels)
        labelled = (padded != UNLABELLED).float()
        loss = functional.binary_cross_entropy_with_logits(logits, padded * labelled, labelled)
        return 4 * self.schedule.token_weight * loss

    def _autocast(self) -> torch.autocast:
        device = self.offsets.device
        return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.offsets.device, non_blocking=True)
