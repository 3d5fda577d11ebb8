"""Labels rows with a trained model's scores, so that a smaller model can learn from it."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from deepbleu.drafts import draft_of
from deepbleu.judgments import Judgment
from deepbleu.scale import quality_of
from deepbleu.scorer import DeepBLEU, shared_scorer
from deepbleu.training.team import Team

MODEL_PREFIX = "deepbleu:"
# Copies score 100 by rule. As logits they would outweigh every other row.
_MARGIN = 2.0

Pair = tuple[str, str]
Value = TypeVar("Value")


def check_teachers(rows: Sequence[Judgment], teachers: Sequence[str], file: str) -> None:
    """Rows without a teacher's score keep their ratings, so a misspelt name would pass unnoticed."""
    peers = {name for row in rows for name in row.peers}
    for name in teachers:
        if name not in peers and not name.startswith(MODEL_PREFIX):
            raise ValueError(
                f"{file} has no scores of the teacher {name!r} (its peers: "
                f"{', '.join(sorted(peers)) or 'none'}); a model is named {MODEL_PREFIX}MODEL"
            )


def with_opinions(rows: list[Judgment], teachers: Sequence[str], team: Team, kept: Path) -> list[Judgment]:
    """The rows, with the opinion of each teacher that is named `deepbleu:MODEL` among their peers."""
    for name in teachers:
        if name.startswith(MODEL_PREFIX) and rows:
            scorer = shared_scorer(name.removeprefix(MODEL_PREFIX), team.device)
            pairs = [(row.ref, row.hyp) for row in rows]
            opinions = kept_labels(scorer.signature(), pairs, partial(_opinions, scorer), team, kept)
            rows = [
                replace(row, peers=row.peers | {name: opinion})
                for row, opinion in zip(rows, opinions, strict=True)
            ]
    return rows


def kept_labels(
    teacher: str,
    pairs: Sequence[Pair],
    label: Callable[[Sequence[Pair]], list[Value]],
    team: Team,
    folder: Path,
) -> list[Value]:
    """A label for each pair. Labelling is slow, so a resumed or later run finds the labels in `folder`."""
    digest = hashlib.sha256(teacher.encode())
    for pair in pairs:
        digest.update(repr(pair).encode())
    path = folder / f"{digest.hexdigest()}.json"
    labels: list[Value] = team.from_leader(lambda: json.loads(path.read_bytes()) if path.exists() else [])
    if not labels:
        labels = team.shared_out(label, pairs)
        if team.leads:
            folder.mkdir(parents=True, exist_ok=True)
            # Students of one teacher may run side by side.
            with draft_of(path, writer=uuid4().hex) as draft:
                draft.write_text(json.dumps(labels), encoding="utf-8")
    return labels


def _opinions(scorer: DeepBLEU, pairs: Sequence[Pair]) -> list[float]:
    refs, hyps = zip(*pairs, strict=True)
    opinions: list[float] = quality_of(scorer.score(refs, hyps).segments, _MARGIN).tolist()
    return opinions
