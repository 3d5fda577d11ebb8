"""BLEU and chrF, computed by sacreBLEU.

Its public calls give either a corpus score or one segment's, and drop the statistics. The underscored
methods used here are those that every sacreBLEU metric has to define, and give both in one pass.
"""

from collections.abc import Iterable, Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from deepbleu.baselines.base import Baseline
from deepbleu.baselines.tokenizers import load_tokenizer, tokenizer_name


class _SacreBaseline(Baseline):
    _metric: Metric

    def statistics(self, refs: Sequence[list[str]], hyps: Sequence[str]) -> NDArray[np.float64]:
        metric, prepare = self._metric, self._metric._preprocess_segment
        rows = []
        for references, hyp in zip(refs, hyps, strict=True):
            ngrams = metric._extract_reference_info([prepare(ref) for ref in references])
            rows.append(metric._compute_segment_statistics(prepare(hyp), ngrams))
        return np.array(rows, dtype=np.float64)

    def corpus_score(self, totals: NDArray[np.float64]) -> float:
        return float(self._metric._compute_score_from_stats(totals.tolist()).score)

    def signature(self, nrefs: int | str) -> str:
        settings = {**vars(self._metric), "num_refs": nrefs}
        return str(self._metric._SIGNATURE_TYPE(settings))


class Bleu(_SacreBaseline):
    name = "BLEU"

    def __init__(
        self, refs: Iterable[list[str]], *, tokenize: str | None = None, lowercase: bool = False
    ) -> None:
        metric = BLEU(lowercase=lowercase)
        metric.tokenizer = load_tokenizer(tokenizer_name(tokenize, refs))
        metric.tokenizer_signature = metric.tokenizer.signature()
        self._metric = metric
        # As in sacrebleu.sentence_bleu: otherwise every segment under four tokens would score 0.
        self._sentence_metric = copy(metric)
        self._sentence_metric.effective_order = True

    def segment_scores(self, statistics: NDArray[np.float64]) -> NDArray[np.float64]:
        from_statistics = self._sentence_metric._compute_score_from_stats
        return np.array([from_statistics(row).score for row in statistics.tolist()])


class Chrf(_SacreBaseline):
    name = "chrF"

    def __init__(self, *, lowercase: bool = False) -> None:
        self._metric = CHRF(lowercase=lowercase)
