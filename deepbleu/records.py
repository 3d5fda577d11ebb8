"""The rows of a CSV, TSV or JSON Lines file, each with its line number and its columns' names."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

from deepbleu.textfiles import FilePath, display_name, read_lines, uncompressed_name

Record: TypeAlias = tuple[int, tuple[str, ...], Sequence[Any]]

_SEPARATORS = "\t,;|"
_MOST_TITLE_LINES = 50
_JSON_LINES = "JSON Lines has one whole object on each line"
_QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n])"[^"]*(?:""[^"]*)*"(?![^\t\n])')


def read_records(path: FilePath, is_known: Callable[[str], object]) -> Iterator[Record]:
    """Yield each row's line number, names and values.

    A table's header is the line near its top that has the most names for which `is_known` holds.
    """
    name, suffix = display_name(path), uncompressed_name(path).suffix.lower()
    lines, top = read_lines(path), []
    for text in lines:
        top.append(text)
        if text.strip():
            break
    else:
        raise ValueError(f"{name} is empty")
    # The content decides where the name does not, as for a pipe.
    if suffix in (".jsonl", ".ndjson", ".json") or top[-1].lstrip().startswith('{"'):
        return _json_records(chain(top, lines), name)
    return _table_records(list(io.StringIO("".join(chain(top, lines)), newline=None)), name, is_known)


def _json_records(lines: Iterable[str], name: str) -> Iterator[Record]:
    for line, text in enumerate(lines, 1):
        if text.isspace():
            continue
        try:
            row = json.loads(text)
        except (ValueError, RecursionError) as error:
            cause = (
                f"{error.msg}, column {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
            )
            raise ValueError(f"{name}, line {line} is not JSON ({cause}): {_JSON_LINES}") from None
        if not isinstance(row, dict):
            raise ValueError(f"{name}, line {line} is not a JSON object: {_JSON_LINES}")
        yield line, tuple(row), list(row.values())


def _table_records(lines: list[str], name: str, is_known: Callable[[str], object]) -> Iterator[Record]:
    start, separator = _find_header(lines, name, is_known)
    rows = _rows(lines, start, separator, name)
    _, header = next(rows)
    names = tuple(header)
    needed = 1 + max((index for index, column in enumerate(names) if is_known(column)), default=0)
    for line, cells in rows:
        # A header comes again where files were joined.
        if not any(cells) or cells == header:
            continue
        if len(cells) < needed or any(cells[len(names) :]):
            raise ValueError(
                f"{name}, line {line} has {len(cells)} cells but the header has {len(names)}:"
                f" a text that holds {separator!r} or a line break must stand in double quotes"
            )
        yield line, names, cells


def _find_header(lines: list[str], name: str, is_known: Callable[[str], object]) -> tuple[int, str]:
    known = {
        (index, separator): sum(bool(is_known(cell)) for cell in line.split(separator))
        for index, line in enumerate(lines[:_MOST_TITLE_LINES])
        for separator in _SEPARATORS
    }
    best = max(known, key=known.__getitem__)
    if not known[best]:
        raise ValueError(f"{name} has no header line that names its columns, such as ref,hyp,score")
    return best


def _rows(lines: list[str], start: int, separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    table = lines[start:]
    plain = separator == "\t" and _quotes_are_text(table)
    reader = csv.reader(
        table,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line = start + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        cause = "a cell is too long or " if "limit" in str(error) else ""
        raise ValueError(f"{name}, line {line}: {cause}a cell's double quotes do not pair up") from None


def _quotes_are_text(table: list[str]) -> bool:
    """Spreadsheets quote the cells of a TSV file. Scripts mostly join texts with tabs, quotes and all."""
    if '"' in table[0]:
        return False
    text = "".join(table)
    if '"' in _QUOTED_TSV_CELL.sub("", text):
        return True
    # A quotation that opens in one whole row and closes in another is not one cell.
    all_whole = len({line.count("\t") for line in table if line.strip()}) == 1
    return all_whole and any("\n" in cell or "\t" in cell for cell in _QUOTED_TSV_CELL.findall(text))
