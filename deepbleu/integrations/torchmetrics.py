"""A torchmetrics `Metric`, for Lightning and for plain distributed training."""

from typing import Any, Self

import numpy as np
import torch
from torchmetrics import Metric

from deepbleu.analysis.scoring import Model
from deepbleu.inputs import References, Texts, checked_pairs
from deepbleu.integrations._metrics import batch_free_metric

__all__ = ["DeepBLEUScore"]

# Sums are whole millionths, since `model.to(torch.bfloat16)` would cast a floating-point state too.
_UNITS = 1_000_000


class DeepBLEUScore(Metric):
    """The corpus score of all that `update` has seen, on every rank. Predictions come first.

    Args:
        model: A bundled name, a checkpoint folder or a Hugging Face repo id, which runs on this metric's
            device; or a `DeepBLEU` scorer, which stays on its own.
        metric: "deepbleu", or the baseline "bleu" or "chrf".
        tokenize: sacreBLEU's tokeniser for BLEU.
        kwargs: Those of `torchmetrics.Metric`.
    """

    higher_is_better = True
    is_differentiable = False
    full_state_update = False
    plot_lower_bound = 0.0
    plot_upper_bound = 100.0

    totals: torch.Tensor
    segments: torch.Tensor

    def __init__(
        self,
        *,
        model: Model = "default",
        metric: str = "deepbleu",
        tokenize: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._metric = batch_free_metric(metric, model, tokenize)
        width = self._metric.ready_for([]).statistics([[""]], [""]).shape[1]
        self.add_state("totals", torch.zeros(width, dtype=torch.int64), dist_reduce_fx="sum")
        self.add_state("segments", torch.zeros((), dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, preds: Texts, target: References) -> None:
        """Add a batch. `target[i]` is the reference, or the list of references, for `preds[i]`."""
        if all(isinstance(texts, list | tuple) and not texts for texts in (preds, target)):
            return
        refs, hyps = checked_pairs(target, preds, name="preds")
        device = str(self.device) if self.device.type in ("cuda", "mps") else "cpu"
        statistics = self._metric.ready_for(refs, device).statistics(refs, hyps)
        units = np.rint(statistics * _UNITS).astype(np.int64).sum(axis=0)
        self.totals += torch.from_numpy(units).to(self.device)
        self.segments += len(hyps)

    def compute(self) -> torch.Tensor:
        """The score from 0 to 100, or NaN if no rank has seen a segment. Every rank must call it."""
        totals = self.totals.cpu().numpy() / _UNITS
        value = self._metric.ready_for([]).corpus_score(totals) if self.segments else float("nan")
        return torch.tensor(value, dtype=torch.float32, device=self.device)

    def set_dtype(self, dst_type: str | torch.dtype) -> Self:
        """Does nothing: the sums are exact only as whole numbers."""
        return self
