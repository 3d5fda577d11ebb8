"""How well metrics agree with a file of human ratings or rankings."""

import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from deepbleu.analysis import resampling
from deepbleu.analysis.agreement import Floats, UndefinedMeasure
from deepbleu.analysis.contenders import Metric, NotCovered, contenders
from deepbleu.analysis.panel import MEASURES, Measure, Panel
from deepbleu.analysis.resampling import bootstrap_weights, checked_count
from deepbleu.analysis.scoring import counter
from deepbleu.analysis.tables import aligned
from deepbleu.display import printable
from deepbleu.judgments import Judgment, read_judgments

MEAN = "mean"
_NO_PAIR = "all"
# With more resamples undefined than this share, the rest would give a misleading interval.
_MOST_UNDEFINED = 0.05


@dataclass(frozen=True)
class Estimate:
    """A measure's value, and the bounds of its 95% bootstrap interval where there is one."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found.

    Attributes:
        results: `results[metric][language_pair][measure]` is an Estimate. The pair "mean" is the mean
            over pairs, and rows without a pair come under "all". A measure with no value is absent.
        rows: The number of judgments used, for each language pair.
        signatures: `signatures[metric][language_pair]`, for the metrics that were computed here.
        notes: Why a measure or an interval is absent.
    """

    results: dict[str, dict[str, dict[str, Estimate]]]
    rows: dict[str, int]
    signatures: dict[str, dict[str, str]]
    notes: list[str]
    resamples: int
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """The results as plain values, ready for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        titles = {pair: f"{pair} ({count:,} rows)" for pair, count in self.rows.items()}
        if len(self.rows) > 1:
            titles[MEAN] = MEAN
        lines = self._table(titles)
        if self.resamples:
            lines.append(
                f"Under each value is its 95% interval, from {self.resamples:,} resamples"
                f" of source segments (seed {self.seed})."
            )
        lines += self.notes
        for metric, by_pair in self.signatures.items():
            for signature in dict.fromkeys(by_pair.values()):
                pairs = [pair for pair in by_pair if by_pair[pair] == signature]
                where = "" if len(pairs) == len(self.rows) else f" on {', '.join(pairs)}"
                lines.append(f"{metric}{where}: {signature}")
        return "\n".join(map(printable, lines)).rstrip()

    def _table(self, titles: dict[str, str]) -> list[str]:
        present = {name for by_pair in self.results.values() for found in by_pair.values() for name in found}
        measures = [name for name in MEASURES if name in present]
        rows = []
        for pair, title in titles.items():
            rows.append([printable(title), *measures])
            for metric, by_pair in self.results.items():
                found = [by_pair[pair].get(name) for name in measures]
                rows.append([printable(metric), *(f"{e.value:.3f}" if e else "-" for e in found)])
                bounds = [f"{e.low:.3f}..{e.high:.3f}" if e and e.low is not None else "" for e in found]
                if any(bounds):
                    rows.append(["", *bounds])
            rows.append([""] * (1 + len(measures)))
        return ["  ".join(row).rstrip() for row in aligned(rows)]


def evaluate(
    judgments: str | os.PathLike[str] | Iterable[Judgment],
    metrics: str | Iterable[str] | Mapping[str, Metric] = "default",
    *,
    peers: bool = False,
    include_human: bool = False,
    reference_free: bool = False,
    tokenize: str | None = None,
    resamples: int = resampling.BOOTSTRAP_DRAWS,
    seed: int = resampling.SEED,
    show_progress: bool = False,
) -> Evaluation:
    """Measure each metric's agreement with human judges, for each language pair and on average.

    Args:
        judgments: A file of ratings or rankings, or rows from `read_judgments`.
        metrics: Names: a DeepBLEU model, "bleu", "chrf", "nist", or "peer:NAME" for scores published in
            the file. Or a mapping from a label to such a name, a scorer, or one score for each judgment.
        peers: Add every metric whose scores are published in the file.
        include_human: Keep the rows that judge a human translation.
        reference_free: DeepBLEU models score from the source, not from the reference.
        tokenize: sacreBLEU's tokeniser for BLEU and NIST. By default it suits each target language.
        resamples: The number of bootstrap draws; 0 gives no intervals.
        seed: Of the draws.
        show_progress: Draw progress bars on stderr, if that is a terminal.

    Raises:
        ValueError: If the judgments allow no measure at all, as with one row or one score throughout.
    """
    resamples, seed = checked_count(resamples, "resamples", least=0), checked_count(seed, "seed", least=0)
    if isinstance(judgments, str | os.PathLike):
        judgments = read_judgments(judgments, reference_free=reference_free)
    rows = list(judgments)
    members = _language_pairs(rows, include_human)
    panels = {pair: Panel([rows[i] for i in indices]) for pair, indices in members.items()}
    notes = _Notes(len(panels))
    possible = _possible_measures(panels, notes)
    chosen = contenders(metrics, rows, peers=peers, reference_free=reference_free, tokenize=tokenize)

    results: dict[str, dict[str, dict[str, Estimate]]] = {}
    signatures: dict[str, dict[str, str]] = defaultdict(dict)
    for label, contender in chosen.items():
        samples: dict[str, dict[str, Floats]] = {pair: {} for pair in panels}
        for pair, panel in panels.items():
            try:
                scores, signature = contender(members[pair], show_progress)
            except NotCovered as gap:
                notes.add(label, pair, "scores", str(gap))
                continue
            if signature:
                signatures[label][pair] = signature
            values = _values(possible[pair], panel, scores, partial(notes.add, label, pair))
            # Seeded by its name, a pair keeps its intervals whichever other pairs are measured.
            draws = bootstrap_weights(panel.segments, resamples, [seed, zlib.crc32(ascii(pair).encode())])
            with counter(resamples, printable(f"{label} {pair}"), "draw", shown=show_progress) as advance:
                samples[pair] = _sampled(values, panel.resampled(values, scores), draws, advance)
        samples[MEAN] = _means(samples, possible)
        results[label] = {}
        for pair, found in samples.items():
            results[label][pair] = {name: _estimate(sample) for name, sample in found.items()}
            if resamples and pair != MEAN and any(e.low is None for e in results[label][pair].values()):
                notes.add("", pair, "interval for some values", "too few source segments bear on them")
    counts = {pair: len(indices) for pair, indices in members.items()}
    return Evaluation(results, counts, dict(signatures), notes.sentences(), resamples, seed)


class _Notes:
    """Reasons for absent values, with those of one cause joined into one sentence."""

    def __init__(self, pair_count: int) -> None:
        self._pair_count = pair_count
        self._absent: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def add(self, metric: str, pair: str, what: str, reason: str) -> None:
        absent = self._absent[metric, reason][pair]
        if what not in absent:
            absent.append(what)

    def sentences(self) -> list[str]:
        sentences = []
        for (metric, reason), by_pair in self._absent.items():
            for absent in dict.fromkeys(map(tuple, by_pair.values())):
                pairs = [pair for pair in by_pair if tuple(by_pair[pair]) == absent]
                whose = f" for {metric}" if metric else ""
                where = "" if len(pairs) == self._pair_count else f" on {', '.join(pairs)}"
                sentences.append(f"No {', '.join(absent)}{whose}{where}: {reason}.")
        return sentences


def _language_pairs(rows: Sequence[Judgment], include_human: bool) -> dict[str, list[int]]:
    members = defaultdict(list)
    for index, row in enumerate(rows):
        if not isinstance(row, Judgment):
            raise TypeError(f"judgments[{index}] must be a Judgment, not {type(row).__name__}")
        if include_human or not row.human:
            members[row.lp or _NO_PAIR].append(index)
    if not members:
        raise ValueError("every row judges a human translation" if rows else "there are no judgments")
    if MEAN in members:
        raise ValueError(f"line {rows[members[MEAN][0]].line}: {MEAN!r} is not a language pair")
    return dict(sorted(members.items()))


def _possible_measures(panels: dict[str, Panel], notes: _Notes) -> dict[str, list[str]]:
    """The measures that each pair's judgments allow: those that a perfect metric would get."""
    possible = {
        pair: list(_values(MEASURES, panel, panel.human, partial(notes.add, "", pair)))
        for pair, panel in panels.items()
    }
    if not any(possible.values()):
        raise ValueError(f"agreement with these judgments cannot be measured. {notes.sentences()[0]}")
    return possible


def _values(
    names: Iterable[str], panel: Panel, scores: Floats, note: Callable[[str, str], None]
) -> dict[str, float]:
    values = {}
    for name in names:
        try:
            values[name] = panel.value(name, scores)
        except UndefinedMeasure as reason:
            note(name, str(reason))
    return values


def _sampled(
    values: dict[str, float],
    measures: dict[str, Measure],
    draws: Iterable[Floats],
    advance: Callable[[int], object],
) -> dict[str, Floats]:
    """For each measure, its value and then its value on each resample, NaN where that has none."""
    samples = {name: [value] for name, value in values.items()}
    for weights in draws:
        for name, measure in measures.items():
            try:
                # Every resample of one segment is that segment, and would claim a false certainty.
                samples[name].append(measure(weights) if len(weights) > 1 else np.nan)
            except UndefinedMeasure:
                samples[name].append(np.nan)
        advance(1)
    return {name: np.array(sample) for name, sample in samples.items()}


def _means(samples: dict[str, dict[str, Floats]], possible: dict[str, list[str]]) -> dict[str, Floats]:
    """Every metric's mean covers the same pairs, so a metric that lacks one of them has no mean."""
    means = {}
    for name in MEASURES:
        pairs = [pair for pair in possible if name in possible[pair]]
        if pairs and all(name in samples[pair] for pair in pairs):
            means[name] = np.mean([samples[pair][name] for pair in pairs], axis=0)
    return means


def _estimate(sample: Floats) -> Estimate:
    value, draws = float(sample[0]), sample[1:]
    undefined = np.isnan(draws)
    if not len(draws) or undefined.mean() > _MOST_UNDEFINED:
        return Estimate(value)
    return Estimate(value, *resampling.interval(draws[~undefined]))
