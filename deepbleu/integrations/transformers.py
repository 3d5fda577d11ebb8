"""A `compute_metrics` for the `Seq2SeqTrainer` of Hugging Face transformers."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import torch

from deepbleu.analysis.scoring import Model
from deepbleu.integrations._metrics import DEFAULT_METRICS, named_metrics

if TYPE_CHECKING:
    from transformers import EvalPrediction, PreTrainedTokenizerBase

__all__ = ["ComputeMetrics"]

# What the trainer pads labels with, and predictions too when it joins batches and ranks.
_PADDING = -100


class ComputeMetrics:
    """Pass as `compute_metrics=ComputeMetrics(tokenizer)`, with `predict_with_generate=True`.

    Args:
        tokenizer: Decodes the predictions and the labels.
        model: A bundled name, a checkpoint folder, a Hugging Face repo id, or a `DeepBLEU` scorer.
        metrics: Any of "deepbleu", "bleu", "chrf" and "nist". These are the keys of the result.
        tokenize: sacreBLEU's tokeniser for BLEU and NIST.
    """

    def __init__(
        self,
        tokenizer: "PreTrainedTokenizerBase",
        *,
        model: Model = "default",
        metrics: str | Iterable[str] = DEFAULT_METRICS,
        tokenize: str | None = None,
    ) -> None:
        self._tokenizer = tokenizer
        self._metrics = named_metrics(metrics, model, tokenize)
        self._refs: list[str] = []
        self._hyps: list[str] = []

    def __call__(self, prediction: "EvalPrediction", compute_result: bool = True) -> dict[str, float]:
        """Under `batch_eval_metrics`, texts are kept until `compute_result` comes with the last batch."""
        if prediction.label_ids is None:
            raise ValueError("there are no references: the evaluation set needs a column 'labels'")
        refs, hyps = self._decoded(prediction.label_ids), self._decoded(prediction.predictions)
        self._refs += refs
        self._hyps += hyps
        if not compute_result:
            return {}
        refs, hyps, self._refs, self._hyps = self._refs, self._hyps, [], []
        return {metric.name: float(metric.score(refs, hyps)) for metric in self._metrics}

    def _decoded(self, ids: Any) -> list[str]:
        if isinstance(ids, tuple):
            return self._decoded(ids[0])
        if isinstance(ids, list):  # one array a batch, under eval_do_concat_batches=False
            return [text for batch in ids for text in self._decoded(batch)]
        ids = torch.as_tensor(ids)
        if ids.ndim != 2 or ids.is_floating_point():
            raise ValueError(
                f"expected token ids, but got {ids.dtype} of shape {tuple(ids.shape)}, which look like"
                " logits: set predict_with_generate=True in Seq2SeqTrainingArguments"
            )
        rows = [[token for token in row if token != _PADDING] for row in ids.tolist()]
        return self._tokenizer.batch_decode(rows, skip_special_tokens=True)
