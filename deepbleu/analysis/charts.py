"""The report's two charts, as inline SVG. A system's colour comes from its class, s0 to s7."""

from collections.abc import Sequence

import numpy as np

from deepbleu.analysis.resampling import Floats

_COLOURS = 8
_DASHES = ("none", "6 3", "2 3")
_WIDTH, _HEIGHT = 520, 280
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 500, 12, 232
_SCORE_BINS = 20
_LENGTH_BINS = 6


def swatch(system: int) -> str:
    """A sample of the line that stands for this system."""
    return (
        f'<svg class="swatch" viewBox="0 0 24 12" aria-hidden="true">{_line(system, [(0, 6), (24, 6)])}</svg>'
    )


def distribution_chart(scores: Sequence[Floats], metric: str) -> str:
    """For each system, the share of its segments at each score."""
    ticks = _ticks(0, max(map(np.max, scores)))
    edges = np.linspace(ticks[0], ticks[-1], _SCORE_BINS + 1)
    # A perfect BLEU exceeds 100 in its last digit, and would fall off the last bin.
    shares = [100 * np.histogram(np.minimum(s, edges[-1]), edges)[0] / len(s) for s in scores]
    positions = (np.arange(_SCORE_BINS) + 0.5) / _SCORE_BINS
    labels = [(tick / ticks[-1], f"{tick:g}") for tick in ticks]
    heights = _ticks(0, max(map(np.max, shares)))
    return _chart(positions, shares, labels, heights, f"Segment {metric}", "% of segments")


def length_chart(scores: Sequence[Floats], lengths: Sequence[int], metric: str) -> str:
    """For each system, its mean score in each of a few equally full ranges of length."""
    sizes = np.array(lengths)
    limits = np.unique(np.quantile(sizes, np.arange(1, _LENGTH_BINS + 1) / _LENGTH_BINS, method="lower"))
    bins = np.searchsorted(limits, sizes)
    means = [np.bincount(bins, weights=s) / np.bincount(bins) for s in scores]
    positions = (np.arange(len(limits)) + 0.5) / len(limits)
    starts = [sizes[bins == index].min() for index in range(len(limits))]
    ranges = [
        f"{start}–{end}" if start < end else f"{end}" for start, end in zip(starts, limits, strict=True)
    ]
    labels = list(zip(positions.tolist(), ranges, strict=True))
    heights = _ticks(min(map(np.min, means)), max(map(np.max, means)))
    return _chart(
        positions, means, labels, heights, "Reference length in characters", f"Mean segment {metric}"
    )


def _ticks(low: float, high: float) -> Floats:
    """Round numbers, evenly spaced, that cover low..high."""
    low, high = round(low, 6), round(high, 6)
    if high - low < 0.01:
        high = low + 1
    rough = (high - low) / 5
    power = 10 ** np.floor(np.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    ticks: Floats = np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step
    return ticks


def _chart(
    positions: Floats,
    series: Sequence[Floats],
    labels: Sequence[tuple[float, str]],
    heights: Floats,
    x_title: str,
    y_title: str,
) -> str:
    """A line for each series. `positions` and the places of `labels` run from 0 at the left to 1."""

    def x(position: float) -> float:
        return round(_LEFT + position * (_RIGHT - _LEFT), 1)

    def y(value: float) -> float:
        return round(float(np.interp(value, (heights[0], heights[-1]), (_BOTTOM, _TOP))), 1)

    parts = [
        f'<svg class="chart" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{y_title} by {x_title}">'
    ]
    for height in heights:
        parts.append(f'<path class="grid" d="M{_LEFT} {y(height)}H{_RIGHT}"/>')
        parts.append(f'<text class="y" x="{_LEFT - 6}" y="{y(height)}" dy="4">{height:g}</text>')
    parts += [f'<text x="{x(position)}" y="{_BOTTOM + 18}">{label}</text>' for position, label in labels]
    parts.append(f'<text x="{x(0.5)}" y="{_HEIGHT - 8}">{x_title}</text>')
    parts.append(f'<text transform="translate(14 {(_TOP + _BOTTOM) / 2}) rotate(-90)">{y_title}</text>')
    for system, values in enumerate(series):
        points = [(x(position), y(value)) for position, value in zip(positions, values, strict=True)]
        parts.append(_line(system, points))
        parts += [f'<circle class="s{system % _COLOURS}" cx="{px}" cy="{py}" r="2.5"/>' for px, py in points]
    return "".join([*parts, "</svg>"])


def _line(system: int, points: Sequence[tuple[float, float]]) -> str:
    dashes = _DASHES[system // _COLOURS % len(_DASHES)]
    path = " ".join(f"{x},{y}" for x, y in points)
    return f'<polyline class="s{system % _COLOURS}" stroke-dasharray="{dashes}" points="{path}"/>'
