"""Human judgments of translations, read from a file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from deepbleu import columns
from deepbleu.columns import label, shown
from deepbleu.inputs import checked_text
from deepbleu.records import read_records
from deepbleu.textfiles import FilePath, display_name

__all__ = ["Judgment", "read_judgments"]

_Row: TypeAlias = dict[str, Any]
_SUMMARY = re.compile(r"\s*((grand |sub)?totals?|sum|average|avg|mean|median|overall)\W*", re.IGNORECASE)


@dataclass(slots=True)
class Judgment:
    """One rated or ranked translation.

    Attributes:
        score: Higher is better: the rating on the file's own scale, or minus the rank.
        group: Shared by the translations of one source segment or, if `ranked`, of one ranking.
        ranked: The score compares only within its group.
        human: The translation is a person's.
        spans: The errors in `hyp` as (start, end, severity), or None if they were not marked.
        peers: Other metrics' scores.
        line: Where the row starts in its file.
        phenomenon: What a challenge set tests with this row.
    """

    ref: str
    hyp: str
    score: float
    src: str = ""
    lp: str = ""
    system: str = ""
    group: str = ""
    ranked: bool = False
    human: bool = False
    split: str = ""
    spans: list[tuple[int, int, str]] | None = None
    peers: dict[str, float] = field(default_factory=dict)
    line: int = 0
    phenomenon: str = ""


def read_judgments(path: FilePath, *, reference_free: bool = False) -> list[Judgment]:
    """Read ratings or rankings: one Judgment per translation, in the order of the file.

    Args:
        path: CSV, TSV or JSON Lines, plain or compressed; "-" is stdin.
        reference_free: Every row must have a source, and need not have a reference.

    Raises:
        ValueError: For a malformed or ambiguous file, naming it and the line.
    """
    name, reader = display_name(path), _RowReader("src" if reference_free else "ref")
    judgments = []
    for line, names, values in read_records(path, columns.field_of):
        try:
            judgments += reader.read(line, names, values)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name}, line {line}: {error}") from None
    if doubt := reader.numbers.doubt():
        raise ValueError(
            f"{name}, line {doubt[0]}: the comma in {doubt[1]!r} may mark decimals or thousands:"
            " use a decimal point, and no separator for thousands"
        )
    if not judgments:
        raise ValueError(f"{name} has a header but no judgments")
    if not any(judgment.hyp for judgment in judgments):
        raise ValueError(f"{name}: every translation is empty")
    last = judgments[-1]
    if not last.hyp and _SUMMARY.fullmatch(heading := last.ref or last.src):
        raise ValueError(
            f"{name}, line {last.line}: {heading!r} with no translation looks like a row of totals:"
            " delete it or, if it is a judgment, move it up"
        )
    return judgments


class _RowReader:
    """Turns one file's rows into judgments."""

    def __init__(self, required_text: str) -> None:
        self.numbers = columns.NumberReader()
        self._required_text = required_text
        self._layouts: dict[tuple[str, ...], dict[str, int]] = {}
        self._texts: dict[str, str] = {}
        self._segment_texts: dict[str, str] = {}
        self._ranked_lines: dict[tuple[str, str], int] = {}

    def read(self, line: int, names: tuple[str, ...], values: Sequence[Any]) -> list[Judgment]:
        if (layout := self._layouts.get(names)) is None:
            layout = self._layouts[names] = _checked_layout(names, self._required_text)
        row = {key: values[index] for key, index in layout.items()}
        # Merged cells leave all rows but the first empty.
        if not row[self._required_text]:
            raise ValueError(f"{self._required_text} is missing: every row needs its own")
        ref, src = self._shared_text(row, "ref"), self._shared_text(row, "src")
        lp = label(row["lp"], "lp").lower() if "lp" in row else ""
        if "hyp" in row and ("score" in row or "rank" in row):
            judgments = [self._single(row, ref, src, lp, line)]
        else:
            group, number = f"{lp}:#{line}", self.numbers.read
            judgments = [
                Judgment(
                    ref,
                    checked_text(hyp, "hyp"),
                    -number(rank, "rank", line),
                    src,
                    lp,
                    label(system, "system"),
                    group,
                    ranked=True,
                    line=line,
                )
                for hyp, rank, system in _ranking(row)
            ]
        if "split" in row or "phenomenon" in row:
            for judgment in judgments:
                judgment.split = label(row.get("split"), "split").lower()
                judgment.phenomenon = label(row.get("phenomenon"), "phenomenon")
        return judgments

    def _single(self, row: _Row, ref: str, src: str, lp: str, line: int) -> Judgment:
        """A row with one translation, and its rating or its rank."""
        hyp, system = checked_text(row["hyp"], "hyp"), label(row.get("system"), "system")
        group = self._segment(lp, label(row.get("seg"), "seg"), src or ref)
        if ranked := "score" not in row:
            score = -self.numbers.read(row["rank"], "rank", line)
            group += f":{label(row.get('judge'), 'judge')}:{label(row.get('ranking'), 'ranking')}"
            # Without their names, two systems may well have given one text.
            if system and (first := self._ranked_lines.setdefault((group, system), line)) != line:
                raise ValueError(
                    f"{system} was ranked for this segment on line {first} already:"
                    " add a column judge or ranking that tells the rankings apart"
                )
        else:
            score = self.numbers.read(row["score"], "score", line)
        judgment = Judgment(ref, hyp, score, src, lp, system, group, ranked, line=line)
        if "human" in row:
            judgment.human = columns.flag(row["human"], "human")
        if row.get("spans") not in (None, ""):
            judgment.spans = _spans(row["spans"], len(hyp))
        if row.get("peers"):
            judgment.peers = _peers(row["peers"])
        return judgment

    def _segment(self, lp: str, seg: str, text: str) -> str:
        group = f"{lp}:{seg or text}"
        # Ids that start again in each document must not join different segments.
        if seg and self._segment_texts.setdefault(group, text) != text:
            return f"{group}:{text}"
        return group

    def _shared_text(self, row: _Row, key: str) -> str:
        """A source or reference, checked and held once however many translations it has."""
        if (value := row.get(key)) is None:
            return ""
        if isinstance(value, str) and (known := self._texts.get(value)):
            return known
        text = checked_text(value, key)
        return self._texts.setdefault(text, text)


def _checked_layout(names: Sequence[str], required_text: str) -> dict[str, int]:
    layout = columns.positions(names)
    kinds = [("hyp", "score"), ("hyp", "rank"), ("hyps", "ranks"), ("hyp1", "rank1"), ("good", "bad")]
    closest = max(kinds, key=lambda kind: sum(key in layout for key in kind))
    if missing := [key for key in (required_text, *closest) if key not in layout]:
        present = ", ".join(shown(name) for name in names[:20] if name) or "none"
        raise ValueError(f"no column is called {' or '.join(missing)}; the columns are {present}")
    return layout


def _ranking(row: _Row) -> list[tuple[Any, Any, Any]]:
    """The translations, ranks and systems of a row that holds a whole ranking."""
    if "hyps" in row and "ranks" in row:
        lists = [row["hyps"], row["ranks"], *([] if row.get("systems") is None else [row["systems"]])]
        if not all(isinstance(each, list) and len(each) == len(lists[0]) > 0 for each in lists):
            raise ValueError("hyps, ranks and systems must be JSON lists of one length")
        return list(zip(lists[0], lists[1], row.get("systems") or [None] * len(lists[0]), strict=True))
    if "good" in row and "bad" in row:
        return [(row["good"], 1.0, None), (row["bad"], 2.0, None)]
    numbers = dict.fromkeys(
        key[len(stem) :] for key in row for stem in ("hyp", "rank") if key.startswith(stem)
    )
    entries = [
        (row.get(f"hyp{n}"), row.get(f"rank{n}"), row.get(f"system{n}")) for n in numbers if n.isdecimal()
    ]
    # A ranking of three leaves the fourth and fifth columns empty.
    if not (entries := [entry for entry in entries if any(entry[:2])]):
        raise ValueError("the row ranks no translation")
    return entries


def _spans(value: Any, length: int) -> list[tuple[int, int, str]]:
    spans = []
    for span in value if isinstance(value, list) else [value]:
        match span:
            case [int(start), int(end), str(severity)] if 0 <= start <= end <= length:
                spans.append((start, end, severity))
            case _:
                raise ValueError(f"spans must be JSON lists [start, end, severity] within hyp: {shown(span)}")
    return spans


def _peers(value: Any) -> dict[str, float]:
    try:
        peers: dict[str, float] = value
        if None in peers.values():
            peers = {name: score for name, score in peers.items() if score is not None}
        if math.isfinite(sum(peers.values())):
            return peers
    except (AttributeError, TypeError, OverflowError):
        pass
    raise ValueError(f"peers must be a JSON object of metrics' names and numbers, not {shown(value)}")
