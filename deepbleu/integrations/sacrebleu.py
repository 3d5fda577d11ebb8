"""A sacreBLEU `Metric`, for `corpus_score`, `sentence_score` and `PairedTest`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics.base import Metric, Score, Signature

from deepbleu.analysis.scoring import LearnedMetric, Model
from deepbleu.inputs import checked_pairs, reference_count
from deepbleu.integrations._metrics import NamedMetric

__all__ = ["DeepBLEUMetric"]


class _Signature(Signature):
    def __init__(self, args: dict[str, Any]) -> None:
        super().__init__(args)
        # Its version is that of the package that computes the score.
        for key, _, value in (field.partition(":") for field in args["_settings"].split("|")):
            self._abbr.setdefault(key, key)
            self.info[key] = value


class DeepBLEUMetric(Metric):
    """As everywhere in sacreBLEU, hypotheses come first, and references are streams: K lists of N strings.

    Args:
        model: A bundled name, a checkpoint folder, a Hugging Face repo id, or a `DeepBLEU` scorer.
        metric: "deepbleu", or a baseline, such as "nist", which sacreBLEU lacks.
        tokenize: sacreBLEU's tokeniser for BLEU and NIST.
        references: Streams to use whenever a call gives none.
    """

    _SIGNATURE_TYPE = _Signature

    def __init__(
        self,
        *,
        model: Model = "default",
        metric: str = "deepbleu",
        tokenize: str | None = None,
        references: Sequence[Sequence[str | None]] | None = None,
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._named = NamedMetric(metric, model, tokenize)
        self._references = references
        self._metric = self._named.ready_for([])
        self._name = self._metric.name
        # PairedTest keeps its results by name, so two models in one test need two names.
        if isinstance(self._metric, LearnedMetric) and self._metric.scorer.name != "default":
            self._name += f"-{self._metric.scorer.name}"

    def _extract_corpus_statistics(
        self, hypotheses: Sequence[str], references: Sequence[Sequence[str | None]] | None
    ) -> Any:
        """One batched call, where the base class goes segment by segment."""
        streams = references or self._references
        if not streams:
            raise ValueError("there are no references: give them to this call, or to DeepBLEUMetric")
        for index, stream in enumerate(streams):
            if isinstance(stream, str) or len(stream) != len(hypotheses):
                raise ValueError(
                    f"references[{index}] must be a list of {len(hypotheses)} strings, one for each"
                    " hypothesis: sacreBLEU takes one list per reference set, as in [refs]"
                )
        refs, hyps = checked_pairs(zip(*streams, strict=True), hypotheses, name="hypotheses")
        count = reference_count(refs)
        self._metric = self._named.ready_for(refs)
        self.num_refs, self._settings = count if isinstance(count, int) else -1, self._metric.signature(count)
        return self._metric.statistics(refs, hyps).tolist()

    def _aggregate_and_compute(self, stats: list[list[Any]]) -> Score:
        return self._compute_score_from_stats(np.sum(stats, axis=0))

    def _compute_score_from_stats(self, stats: Any) -> Score:
        return Score(self._name, self._metric.corpus_score(np.asarray(stats, dtype=np.float64)))

    # The base class demands these three steps of its own way, one segment at a time.

    def _preprocess_segment(self, sent: str) -> str:
        return sent

    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        return {"streams": [[ref] for ref in refs]}

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> Any:
        return self._extract_corpus_statistics([hypothesis], ref_kwargs["streams"])[0]
