"""A comparison as one self-contained HTML page.

Every piece of a user's text passes through `_text`. The page's policy allows no request, and no script
or style but its own.
"""

import base64
import hashlib
import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import islice
from string import Template
from typing import TYPE_CHECKING

import numpy as np

from deepbleu.analysis import charts, tables
from deepbleu.analysis.resampling import Floats
from deepbleu.display import printable

if TYPE_CHECKING:
    from deepbleu.analysis.comparison import Comparison
    from deepbleu.result import Mark
    from deepbleu.scorer import DeepBLEU


@dataclass(frozen=True)
class Texts:
    """The texts behind a comparison."""

    refs: list[list[str]]
    hyps: dict[str, list[str]]
    sources: list[str] | None


def page(comparison: "Comparison", texts: Texts, scorer: "DeepBLEU | None", limit: int) -> str:
    """The page, with up to `limit` segments for each system. Without a scorer, no words are marked."""
    metric = "DeepBLEU" if scorer else next(iter(comparison.signatures))
    scores = {system: results[metric].score.segments for system, results in comparison.results.items()}
    lengths = [round(sum(map(len, refs)) / len(refs)) for refs in texts.refs]
    style, script = _template("report.css"), _template("report.js")
    signatures = [f"{name}: {signature}" for name, signature in comparison.signatures.items()]
    return Template(_template("report.html")).substitute(
        style=style,
        script=script,
        style_hash=_digest(style),
        script_hash=_digest(script),
        baseline=_text(comparison.baseline),
        segment_count=f"{len(lengths):,}",
        metric=metric,
        limit=f"{limit:,}",
        summary_header="".join(_heading(name) + _heading("p") for name in comparison.signatures),
        summary_rows="\n".join(_summary_rows(comparison)),
        legend=" ".join(map(_text, tables.legend(comparison))),
        signatures="".join(f"<li>{_text(line)}</li>" for line in signatures),
        key="".join(f"<li>{charts.swatch(i)}<bdi>{_text(name)}</bdi></li>" for i, name in enumerate(scores)),
        distribution_chart=charts.distribution_chart(list(scores.values()), metric),
        length_chart=charts.length_chart(list(scores.values()), lengths, metric),
        marks_hidden="" if scorer else "hidden",
        segment_rows="\n".join(_segment_rows(scores, texts, scorer, limit)),
    )


def _summary_rows(comparison: "Comparison") -> Iterator[str]:
    for system, results in comparison.results.items():
        cells = [f"<td><bdi>{_text(system)}</bdi></td>"]
        for result in results.values():
            score, margin, p_value = tables.numbers(result)
            bounds = f"95% interval: {result.low:.2f} to {result.high:.2f}"
            cells.append(_number(result.score, f'{score} <small title="{bounds}">± {margin}</small>'))
            cells.append(
                _number(result.p_value or 1, f"<b>{p_value}*</b>" if result.significant else p_value)
            )
        yield f"<tr>{''.join(cells)}</tr>"


def _segment_rows(
    scores: dict[str, Floats], texts: Texts, scorer: "DeepBLEU | None", limit: int
) -> Iterator[str]:
    baseline, *others = scores
    listed = []
    for system in others:
        gaps = np.abs(scores[system] - scores[baseline])
        differing = (
            i for i in np.argsort(-gaps, kind="stable") if texts.hyps[system][i] != texts.hyps[baseline][i]
        )
        listed += [(gaps[index], int(index), system) for index in islice(differing, limit)]

    @cache
    def translation(index: int, hyp: str) -> str:
        source = texts.sources[index] if texts.sources else None
        return _translation(hyp, texts.refs[index], source, scorer)

    for _, index, system in sorted(listed, key=lambda entry: -entry[0]):
        before, after = scores[baseline][index], scores[system][index]
        cells = [
            _number(index + 1, str(index + 1)),
            f'<td class="name"><bdi>{_text(system)}</bdi></td>',
            _number(
                after - before,
                f'<b class="{"gain" if after >= before else "loss"}">{after - before:+.2f}</b>',
            ),
            _number(before, f"{before:.2f}"),
            translation(index, texts.hyps[baseline][index]),
            _number(after, f"{after:.2f}"),
            translation(index, texts.hyps[system][index]),
        ]
        yield f"<tr>{''.join(cells)}</tr>"


def _translation(hyp: str, refs: list[str], source: str | None, scorer: "DeepBLEU | None") -> str:
    """A cell with the translation and, under it, the reference that gave it its score."""
    refs = [ref for ref in refs if ref.strip()] or refs[:1]
    if scorer:
        ref, explanation = max(((ref, scorer.explain(ref, hyp)) for ref in refs), key=lambda e: e[1].score)
        lines = [("hyp", _marked(hyp, explanation.wrong)), ("ref", _marked(ref, explanation.missing))]
    else:
        lines = [("hyp", _text(hyp)), *(("ref", _text(ref)) for ref in refs)]
    if source is not None:
        lines.append(("src", _text(source)))
    return f"""<td>{"".join(f'<p class="{kind}"><bdi>{line}</bdi></p>' for kind, line in lines)}</td>"""


def _marked(text: str, marks: Iterable["Mark"]) -> str:
    parts: list[str] = []
    done = 0
    for mark in sorted(marks, key=lambda mark: mark.start):
        start = max(mark.start, done)
        if mark.end > start:
            word = _text(text[start : mark.end])
            parts += _text(text[done:start]), f'<mark title="weight {mark.weight:.2f}">{word}</mark>'
            done = mark.end
    return "".join([*parts, _text(text[done:])])


def _heading(name: str) -> str:
    return f'<th class="number"><button>{name}</button></th>'


def _number(value: float, content: str) -> str:
    return f'<td class="number" data-value="{float(value)}">{content}</td>'


def _text(text: str) -> str:
    return html.escape(printable(text))


def _template(name: str) -> str:
    return (files("deepbleu.analysis") / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
