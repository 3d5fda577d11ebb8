"""A comparison as a table of text, Markdown or LaTeX. Names stay text in each."""

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from deepbleu.display import display_width, padded, printable

if TYPE_CHECKING:
    from deepbleu.analysis.comparison import Comparison, SystemResult

_TEST_NAMES = {"bootstrap": "paired bootstrap", "randomization": "approximate randomisation"}

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$@:#]")
_LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # These would form a ligature with a neighbour, or an argument to the line break before them.
        **{character: f"{{{character}}}" for character in "[]*-`'"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def as_text(comparison: "Comparison") -> str:
    rows = aligned(_cells(comparison, printable, "{} ± {}", "{}*", plain="{} "))
    signatures = [f"{metric}: {printable(text)}" for metric, text in comparison.signatures.items()]
    return "\n".join([*("  ".join(row).rstrip() for row in rows), "", *legend(comparison), *signatures])


def as_markdown(comparison: "Comparison") -> str:
    header, *rows = aligned(_cells(comparison, _markdown, "{} ± {}", r"{}\*"))
    rule = ["-" * len(header[0]), *("-" * (len(cell) - 1) + ":" for cell in header[1:])]
    table = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    signatures = [f"- {metric}: {_markdown(text)}" for metric, text in comparison.signatures.items()]
    return "\n".join([*table, "", *map(_markdown, legend(comparison)), "", *signatures])


def as_latex(comparison: "Comparison") -> str:
    cells = _cells(comparison, _latex, r"{} $\pm$ {}", r"{}\rlap{{$^*$}}")
    header, *rows = (" & ".join(row) + r" \\" for row in aligned(cells))
    signatures = [f"{metric}: {printable(text)}" for metric, text in comparison.signatures.items()]
    opening = rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}"
    comments = [f"% {line}" for line in (*legend(comparison), *signatures)]
    return "\n".join([*comments, opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"])


def legend(comparison: "Comparison") -> list[str]:
    """Plain sentences that say how to read the table."""
    return [
        "Each score is shown ± half the width of its 95% bootstrap interval.",
        f"p tests the difference from the baseline, {printable(comparison.baseline)}, by"
        f" {_TEST_NAMES[comparison.test]} ({comparison.resamples:,} draws, seed {comparison.seed});"
        " * marks p < 0.05.",
    ]


def numbers(result: "SystemResult") -> tuple[str, str, str]:
    """The score, half the width of its interval, and the p-value, as every table rounds them."""
    margin = (result.high - result.low) / 2
    if result.p_value is None:
        return f"{result.score:.2f}", f"{margin:.2f}", ""
    # Enough digits that the smallest p of a long test does not read as 0.
    digits = max(4, -math.floor(math.log10(result.p_value) + 0.01))
    return f"{result.score:.2f}", f"{margin:.2f}", f"{result.p_value:.{digits}f}"


def _cells(
    comparison: "Comparison", escape: Callable[[str], str], spread: str, starred: str, *, plain: str = "{}"
) -> list[list[str]]:
    rows = [["System", *(cell for metric in comparison.signatures for cell in (metric, plain.format("p")))]]
    for system, results in comparison.results.items():
        rows.append([escape(system)])
        for result in results.values():
            score, margin, p_value = numbers(result)
            rows[-1] += (
                spread.format(score, margin),
                (starred if result.significant else plain).format(p_value),
            )
    return rows


def aligned(rows: list[list[str]]) -> list[list[str]]:
    """Cells padded to their column: the first on the left, the others on the right."""
    widths = [max(3, *map(display_width, column)) for column in zip(*rows, strict=True)]
    return [[padded(cell, widths[i], right=i > 0) for i, cell in enumerate(row)] for row in rows]


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text))


def _latex(text: str) -> str:
    return printable(text).translate(_LATEX_ESCAPES)
