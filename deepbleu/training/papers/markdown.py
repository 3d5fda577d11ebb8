"""Markdown tables, and the part of a page that holds them."""

import re
from collections.abc import Sequence
from pathlib import Path

from deepbleu.drafts import draft_of

MISSING = "–"


def figure(value: float | None) -> str:
    return MISSING if value is None else f"{value:.2f}"


def beside(ours: float | None, published: float | None) -> str:
    return figure(ours) if published is None else f"{figure(ours)} ({figure(published)})"


def table(title: str, note: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A section whose columns line up in a terminal too. The first column holds the labels."""
    cells = [[_escaped(cell) for cell in row] for row in (header, *rows)]
    label_width, *widths = (max(4, *map(len, column)) for column in zip(*cells, strict=True))
    lines = [[label.ljust(label_width), *map(str.rjust, figures, widths)] for label, *figures in cells]
    lines.insert(1, ["-" * label_width, *("-" * (width - 1) + ":" for width in widths)])
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join(filter(None, [f"### {title}", note, body]))


def around_tables(page: Path, paper: str) -> tuple[str, str]:
    """The page up to the marker that opens the paper's tables, and from the one that closes them."""
    opening, closing = f"<!-- {paper} tables -->", f"<!-- end of {paper} tables -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(opening)
    _, found, after = rest.partition(closing)
    if not found:
        raise ValueError(f"{page} must mark where the tables go, with the lines {opening} and {closing}")
    return before + opening, closing + after


def rewrite_tables(page: Path, paper: str, tables: str) -> None:
    before, after = around_tables(page, paper)
    with draft_of(page) as draft:
        draft.write_text(f"{before}\n\n{tables}\n\n{after}", encoding="utf-8")


def _escaped(text: str) -> str:
    """Labels can be users' file names."""
    return re.sub(r"[\\|<>\[\]*`&]", r"\\\g<0>", " ".join(text.split()))
