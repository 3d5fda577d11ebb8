"""Tables, TSV and JSON, in which users' text stays text."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from deepbleu.display import display_width, padded, printable

Cell: TypeAlias = str | int | float

_FORMULA_STARTS = ("=", "+", "-", "@")


def text_table(rows: Sequence[Sequence[Cell]], *, digits: int = 2) -> str:
    """Aligned columns, the header being the first row. Columns with numbers align right."""
    columns = []
    for cells in zip(*rows, strict=True):
        texts = [text_cell(cell, digits) for cell in cells]
        width = max(map(display_width, texts))
        right = any(not isinstance(cell, str) for cell in cells)
        columns.append([padded(text, width, right=right) for text in texts])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def text_cell(cell: Cell, digits: int) -> str:
    return f"{cell:.{digits}f}" if isinstance(cell, float) else printable(str(cell))


def tsv_table(rows: Iterable[Sequence[Cell]]) -> str:
    """One line of tab-separated values for each row, with numbers at full precision.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    table = io.StringIO()
    csv.writer(table, "excel-tab", lineterminator="\n").writerows(map(_tsv_cell, row) for row in rows)
    return table.getvalue().removesuffix("\n")


def json_text(value: object, *, indent: int | None = 2) -> str:
    """Strict JSON: NaN, which many parsers refuse, is an error."""
    return json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False)


def _tsv_cell(cell: Cell) -> str:
    if not isinstance(cell, str):
        return str(cell)
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
