"""The loss: regression on ratings, preferences within a source, and errors marked on tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from deepbleu.models.aligned import AlignedModel, Encoded
from deepbleu.scale import PREFERENCE_SLOPE
from deepbleu.training.batches import Batch
from deepbleu.training.recipe import Schedule

# This sets the scale. The score is 100 * sigmoid(quality), so an average translation gets about 77.
AVERAGE_QUALITY, QUALITY_PER_DEVIATION = 1.2, 0.8
_SOURCE_HEAD_WEIGHT = 0.5
_UNLABELLED = -1.0


class Loss(nn.Module):
    """Each file and language pair is standardised alone, though some hold better translations than
    others. A learned offset for each absorbs that, so the network has no reason to tell them apart.

    With `by_source`, every row has a source, and only the verdict by it counts.
    """

    def __init__(self, scale_count: int, schedule: Schedule, by_source: bool) -> None:
        super().__init__()
        self.offsets = nn.Parameter(torch.zeros(scale_count))
        self.schedule, self.by_source = schedule, by_source

    def forward(self, model: AlignedModel, encoded: Encoded, batch: Batch) -> Tensor:
        given = batch.sources if self.by_source else batch.refs
        verdict = model.judge(encoded, given, batch.hyps, by_source=self.by_source)
        token_loss = _token_loss(verdict.wrong, batch.wrong)
        if not self.by_source:
            token_loss = token_loss + _token_loss(verdict.missing, batch.missing)
        everywhere = torch.ones_like(verdict.quality)
        loss = self._row_loss(verdict.quality, everywhere, batch) + self.schedule.token_weight * token_loss
        if not self.by_source and max(batch.sources) >= 0:
            has_source = verdict.quality.new_tensor(batch.sources) >= 0
            estimate = model.judge(encoded, batch.sources, batch.hyps, by_source=True).quality
            loss = loss + _SOURCE_HEAD_WEIGHT * self._row_loss(estimate, has_source.float(), batch)
        # The offsets are kept small, or the whole scale could drift with them.
        return loss + 0.05 * self.offsets[batch.scales].square().mean()

    def _row_loss(self, quality: Tensor, counted: Tensor, batch: Batch) -> Tensor:
        targets = quality.new_tensor(batch.targets)
        predicted = (quality - AVERAGE_QUALITY) / QUALITY_PER_DEVIATION + self.offsets[batch.scales]
        errors = functional.smooth_l1_loss(predicted, targets.nan_to_num(), reduction="none")
        total = (errors * counted * targets.isfinite()).sum()
        if batch.comparisons:
            first, second, probability, weight = quality.new_tensor(batch.comparisons).T
            lead = PREFERENCE_SLOPE * (quality[first.long()] - quality[second.long()])
            total = total + self.schedule.pair_weight * functional.binary_cross_entropy_with_logits(
                lead, probability, weight * counted[first.long()], reduction="sum"
            )
        return total / len(quality)


def _token_loss(logits: Tensor, labels: list[list[float]]) -> Tensor:
    width = logits.shape[1]
    padded = logits.new_tensor([row + [_UNLABELLED] * (width - len(row)) for row in labels])
    labelled = (padded != _UNLABELLED).float()
    return functional.binary_cross_entropy_with_logits(logits, padded * labelled, labelled) * 4
