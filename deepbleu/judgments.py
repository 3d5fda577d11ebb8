"""Human judgments of translations, read from a file."""

import bz2
import gzip
import json
import lzma
import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(slots=True)
class Judgment:
    """One rated or ranked translation."""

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


def read_judgments(path: str | os.PathLike[str]) -> list[Judgment]:
    """Read ratings or rankings: one Judgment per translation, in the order of the file."""
    opener = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}.get(Path(path).suffix, open)
    judgments = []
    shared: dict[str, str] = {}
    with opener(path, "rt", encoding="utf-8-sig", newline="\n") as lines:
        for line, text in enumerate(lines, 1):
            if not text.strip():
                continue
            row = json.loads(text)
            ref, src, lp = (shared.setdefault(t, t) for t in (row.get(k, "") for k in ("ref", "src", "lp")))
            common = {"src": src, "lp": lp, "split": row.get("split", ""), "line": line}
            if "score" in row:
                spans = row.get("spans")
                judgments.append(
                    Judgment(
                        ref,
                        row["hyp"],
                        float(row["score"]),
                        system=row.get("system", ""),
                        group=f"{lp}:{row.get('seg', src or ref)}",
                        human=bool(row.get("human")),
                        spans=None if spans is None else [tuple(span) for span in spans],
                        peers=row.get("peers", {}),
                        **common,
                    )
                )
                continue
            hyps = row["hyps"] if "hyps" in row else [row["good"], row["bad"]]
            systems = row.get("systems", [""] * len(hyps))
            for hyp, rank, system in zip(hyps, row.get("ranks", [1, 2]), systems, strict=True):
                judgments.append(
                    Judgment(
                        ref, hyp, -float(rank), system=system, group=f"{lp}:#{line}", ranked=True, **common
                    )
                )
    return judgments
