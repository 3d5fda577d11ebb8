"""The metrics that `evaluate` can measure: models, baselines, published scores and the caller's own."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from deepbleu.analysis.resampling import Floats
from deepbleu.analysis.scoring import (
    BASELINES,
    LearnedMetric,
    Model,
    ReferenceFreeMetric,
    distinct_statistics,
)
from deepbleu.baselines import make_baseline
from deepbleu.baselines.tokenizers import tokenizer_for
from deepbleu.judgments import Judgment

PEER_PREFIX = "peer:"

Metric: TypeAlias = "Model | ArrayLike"
# Takes the indices of one language pair's rows, and whether to show progress.
# Returns their scores and the signature, which is "" for scores computed elsewhere.
Contender: TypeAlias = Callable[[list[int], bool], tuple[Floats, str]]


class NotCovered(Exception):
    """A peer has no published score for some of a language pair's rows."""


def contenders(
    metrics: str | Iterable[str] | Mapping[str, Metric],
    rows: Sequence[Judgment],
    *,
    peers: bool,
    reference_free: bool,
    tokenize: str | None,
) -> dict[str, Contender]:
    """Each metric by its label. Models load here, so that a wrong name fails before any scoring."""
    labelled = _labelled(metrics)
    published = sorted({name for row in rows for name in row.peers})
    if peers:
        if not published:
            raise ValueError("the judgments hold no published scores of other metrics")
        labelled |= {PEER_PREFIX + name: PEER_PREFIX + name for name in published}
    if not labelled:
        raise ValueError("metrics is empty")

    chosen: dict[str, Contender] = {}
    for label, metric in labelled.items():
        if isinstance(metric, str) and metric.lower() in BASELINES:
            _require(rows, "ref", f"{label} needs references")
            chosen[label] = partial(_baseline_scores, metric, tokenize, rows)
        elif isinstance(metric, str) and metric.startswith(PEER_PREFIX):
            if (name := metric.removeprefix(PEER_PREFIX)) not in published:
                raise ValueError(
                    f"the judgments have no peer {name!r}; they have {', '.join(published) or 'none'}"
                )
            chosen[label] = partial(_peer_scores, name, rows)
        elif not _is_model(metric):
            chosen[label] = partial(_given_scores, _checked_scores(metric, label, len(rows)))
        elif reference_free:
            _require(rows, "src", "scoring without references needs sources")
            chosen[label] = partial(_learned_scores, ReferenceFreeMetric(metric), "src", rows)
        else:
            _require(rows, "ref", f"{label} needs references")
            chosen[label] = partial(_learned_scores, LearnedMetric(metric), "ref", rows)
    return chosen


def _require(rows: Sequence[Judgment], text: str, need: str) -> None:
    if not any(getattr(row, text) for row in rows):
        raise ValueError(f"{need}, and the judgments have none")


def _is_model(metric: Metric) -> "TypeGuard[Model]":
    # Not isinstance: baselines and published scores are measured without importing torch.
    return isinstance(metric, str | os.PathLike) or hasattr(metric, "estimate")


def _labelled(metrics: str | Iterable[str] | Mapping[str, Metric]) -> dict[str, Metric]:
    if isinstance(metrics, Mapping):
        return dict(metrics)
    names = list(metrics) if isinstance(metrics, Iterable) and not isinstance(metrics, str) else [metrics]
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise TypeError('metrics takes names; give a scorer or scores with a label, as in {"mine": scorer}')
    return {str(name): name for name in names}


def _checked_scores(scores: object, label: str, count: int) -> Floats:
    try:
        column = np.asarray(getattr(scores, "segments", scores), dtype=np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"metrics[{label!r}] must be a name, a scorer or a list of numbers") from None
    if column.shape != (count,):
        raise ValueError(f"metrics[{label!r}] has shape {column.shape}, but there are {count} judgments")
    if not np.isfinite(column).all():
        raise ValueError(f"metrics[{label!r}][{np.argmin(np.isfinite(column))}] is not a finite number")
    return column


def _given_scores(scores: Floats, indices: list[int], _: bool) -> tuple[Floats, str]:
    return scores[indices], ""


def _peer_scores(name: str, rows: Sequence[Judgment], indices: list[int], _: bool) -> tuple[Floats, str]:
    scores = [rows[i].peers[name] for i in indices if name in rows[i].peers]
    # Measured on fewer rows than the other metrics, it could not be compared with them.
    if len(scores) < len(indices):
        raise NotCovered("it is not published for every row")
    return np.array(scores, dtype=np.float64), ""


def _baseline_scores(
    name: str, tokenize: str | None, rows: Sequence[Judgment], indices: list[int], show_progress: bool
) -> tuple[Floats, str]:
    refs, hyps = [[rows[i].ref] for i in indices], [rows[i].hyp for i in indices]
    # NIST weighs n-grams by the test set, in which a reference stands once however often it was judged.
    test_set = [[ref] for ref in dict.fromkeys(rows[i].ref for i in indices)]
    baseline = make_baseline(name, test_set, tokenize=tokenize or tokenizer_for(rows[indices[0]].lp))
    statistics = distinct_statistics(baseline, refs, hyps, show_progress=show_progress)
    # Sentence BLEU uses the effective n-gram order, which the corpus score's signature denies.
    return baseline.segment_scores(statistics), baseline.signature(1).replace("eff:no", "eff:yes")


def _learned_scores(
    metric: LearnedMetric, against: str, rows: Sequence[Judgment], indices: list[int], show_progress: bool
) -> tuple[Floats, str]:
    refs, hyps = [[getattr(rows[i], against)] for i in indices], [rows[i].hyp for i in indices]
    statistics = distinct_statistics(metric, refs, hyps, show_progress=show_progress)
    return metric.segment_scores(statistics), metric.signature(1)
