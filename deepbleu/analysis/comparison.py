"""Compare systems with a baseline: scores, 95% intervals and paired significance tests."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from deepbleu.analysis import report, resampling, tables
from deepbleu.analysis.resampling import Floats, checked_count
from deepbleu.analysis.scoring import BASELINES, LearnedMetric, Model, distinct_statistics
from deepbleu.baselines import make_baseline
from deepbleu.baselines.base import Baseline
from deepbleu.inputs import References, Texts, checked_pairs, reference_count
from deepbleu.result import Score

if TYPE_CHECKING:
    from deepbleu.scorer import DeepBLEU

METRICS = ("deepbleu", *BASELINES)
SIGNIFICANCE_LEVEL = 0.05

_DRAWS = {"bootstrap": resampling.BOOTSTRAP_DRAWS, "randomization": resampling.RANDOMIZATION_DRAWS}


@dataclass(frozen=True)
class SystemResult:
    """One system under one metric.

    Attributes:
        score: The corpus score, with its segments and signature.
        low, high: The bounds of its 95% bootstrap interval.
        p_value: Of the difference from the baseline, two-sided. None for the baseline itself.
    """

    score: Score
    low: float
    high: float
    p_value: float | None

    @property
    def significant(self) -> bool:
        """Whether the system differs from the baseline, in either direction, with p < 0.05."""
        return self.p_value is not None and self.p_value < SIGNIFICANCE_LEVEL


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. `results[system][metric]` is a SystemResult; the baseline comes first."""

    results: dict[str, dict[str, SystemResult]]
    test: str
    resamples: int
    seed: int
    # For the report, which shows and explains segments.
    _refs: list[list[str]] = field(repr=False)
    _hyps: dict[str, list[str]] = field(repr=False)
    _scorer: "DeepBLEU | None" = field(repr=False, compare=False)

    @property
    def baseline(self) -> str:
        """The name of the system that the others are tested against."""
        return next(iter(self.results))

    @property
    def signatures(self) -> dict[str, str]:
        """Each metric's signature."""
        return {metric: result.score.signature for metric, result in self.results[self.baseline].items()}

    def to_dict(self) -> dict[str, Any]:
        """The results as plain values, ready for JSON."""
        return {
            "baseline": self.baseline,
            "segments": len(self._refs),
            "test": self.test,
            "resamples": self.resamples,
            "seed": self.seed,
            "signatures": self.signatures,
            "results": {
                system: {
                    metric: {"score": float(r.score), "low": r.low, "high": r.high, "p_value": r.p_value}
                    for metric, r in results.items()
                }
                for system, results in self.results.items()
            },
        }

    def __str__(self) -> str:
        return tables.as_text(self)

    def to_markdown(self) -> str:
        """The table in GitHub's Markdown."""
        return tables.as_markdown(self)

    def to_latex(self) -> str:
        """The table as a LaTeX `tabular` that needs no package."""
        return tables.as_latex(self)

    def to_html(self, *, sources: Texts | None = None, segments: int = 50) -> str:
        """A self-contained page: the table, charts, and where each system differs most from the baseline.

        Args:
            sources: The source texts, to show beside the translations.
            segments: How many segments to list for each system.
        """
        if sources is not None:
            _, sources = checked_pairs(self._refs, sources, name="sources")
        texts = report.Texts(self._refs, self._hyps, sources)
        return report.page(self, texts, self._scorer, checked_count(segments, "segments", least=1))


def compare(
    refs: References,
    systems: Mapping[str, Texts],
    *,
    metrics: str | Iterable[str] = METRICS,
    model: Model = "default",
    tokenize: str | None = None,
    test: str = "bootstrap",
    resamples: int | None = None,
    seed: int = resampling.SEED,
    show_progress: bool = False,
) -> Comparison:
    """Score each system, and test it against the first.

    Args:
        refs: For each segment, its reference or a list of them.
        systems: Each system's name and translations. The first is the baseline.
        metrics: Any of "deepbleu", "bleu", "chrf" and "nist".
        model: The DeepBLEU model: a name, a folder or a scorer.
        tokenize: sacreBLEU's tokeniser for BLEU and NIST.
        test: "bootstrap" (paired) or "randomization" (approximate).
        resamples: The number of draws in the test; by default 1,000 and 10,000 respectively.
        seed: Of the draws. The default is sacreBLEU's.
        show_progress: Draw progress bars on stderr, if that is a terminal.

    Example:
        >>> refs = ["The gate is open.", "It is late."]
        >>> systems = {"old": ["Gate open.", "It late."], "new": refs}
        >>> round(compare(refs, systems, metrics="chrf").results["new"]["chrF"].score)
        100
    """
    if test not in _DRAWS:
        raise ValueError(f"unknown test {test!r}: choose from {', '.join(_DRAWS)}")
    draws = _DRAWS[test] if resamples is None else checked_count(resamples, "resamples", least=1)
    seed = checked_count(seed, "seed", least=0)
    names = _checked_metrics(metrics)
    references, hyps = _checked_systems(refs, systems)

    learned = LearnedMetric(model) if "deepbleu" in names else None
    chosen = [
        learned if learned and name == "deepbleu" else make_baseline(name, references, tokenize=tokenize)
        for name in names
    ]
    results: dict[str, dict[str, SystemResult]] = {system: {} for system in hyps}
    all_refs, all_hyps = references * len(hyps), [hyp for texts in hyps.values() for hyp in texts]
    for metric in chosen:
        statistics = distinct_statistics(metric, all_refs, all_hyps, show_progress=show_progress)
        signature = metric.signature(reference_count(references))
        tested = _tested(metric, signature, np.split(statistics, len(hyps)), test, draws, seed)
        for system, result in zip(hyps, tested, strict=True):
            results[system][metric.name] = result
    return Comparison(results, test, draws, seed, references, hyps, learned.scorer if learned else None)


def _tested(
    metric: Baseline, signature: str, systems: Sequence[Floats], test: str, draws: int, seed: int
) -> list[SystemResult]:
    score = metric.corpus_score
    values = [score(statistics.sum(axis=0)) for statistics in systems]
    resampled = resampling.bootstrap_scores(
        systems, score, draws if test == "bootstrap" else resampling.BOOTSTRAP_DRAWS, seed
    )
    results = []
    for index, statistics in enumerate(systems):
        if index == 0:
            p_value = None
        elif test == "bootstrap":
            p_value = resampling.bootstrap_p_value(resampled[0], resampled[index], values[index] - values[0])
        else:
            p_value = resampling.randomization_p_value(systems[0], statistics, score, draws, seed)
        whole = Score(values[index], metric.segment_scores(statistics), signature)
        results.append(SystemResult(whole, *resampling.interval(resampled[index]), p_value))
    return results


def _checked_metrics(metrics: str | Iterable[str]) -> list[str]:
    names = [str(name).lower() for name in ([metrics] if isinstance(metrics, str) else metrics)]
    for name in names or [""]:
        if name not in METRICS:
            raise ValueError(f"unknown metric {name!r}: choose from {', '.join(METRICS)}")
    return list(dict.fromkeys(names))


def _checked_systems(
    refs: References, systems: Mapping[str, Texts]
) -> tuple[list[list[str]], dict[str, list[str]]]:
    if not isinstance(systems, Mapping) or not all(isinstance(name, str) for name in systems):
        raise TypeError('systems must map names to translations, as in {"baseline": hyps, "new": other_hyps}')
    if not systems:
        raise ValueError("systems is empty")
    hyps = {}
    for name, texts in systems.items():
        # The checked references replace the argument, which may be an iterator.
        references, hyps[name] = checked_pairs(refs, texts, name=f"systems[{name!r}]")
        refs = references
    if len(references) < 2:
        raise ValueError("intervals and significance tests need at least two segments")
    return references, hyps
