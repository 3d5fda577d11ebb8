"""Labels rows with a trained model's scores, so that a smaller model can learn from it."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from deepbleu.judgments import Judgment
from deepbleu.scale import quality_of
from deepbleu.scorer import DeepBLEU, shared_scorer
from deepbleu.training.team import Team

MODEL_PREFIX = "deepbleu:"
# Copies score 100 by rule. As logits they would outweigh every other row.
_MARGIN = 2.0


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
    """The rows, with the opinion of each teacher that is named `deepbleu:MODEL` among their peers.

    Opinions can take as long as the training, so they stay in the folder `kept` for a resumed run.
    """
    for name in teachers:
        if name.startswith(MODEL_PREFIX) and rows:
            scorer = shared_scorer(name.removeprefix(MODEL_PREFIX), team.device)
            opinions = _kept_opinions(scorer, rows, team, kept)
            rows = [
                replace(row, peers=row.peers | {name: opinion})
                for row, opinion in zip(rows, opinions, strict=True)
            ]
    return rows


def _kept_opinions(scorer: DeepBLEU, rows: list[Judgment], team: Team, folder: Path) -> list[float]:
    digest = hashlib.sha256(scorer.signature().encode())
    for row in rows:
        digest.update(repr((row.ref, row.hyp)).encode())
    path = folder / f"{digest.hexdigest()}.npy"
    opinions: list[float] = team.from_leader(lambda: np.load(path).tolist() if path.exists() else [])
    if not opinions:
        opinions = team.shared_out(partial(_opinions, scorer), rows)
        if team.leads:
            folder.mkdir(parents=True, exist_ok=True)
            np.save(unfinished := folder / "partial.npy", opinions)
            unfinished.replace(path)
    return opinions


def _opinions(scorer: DeepBLEU, rows: Sequence[Judgment]) -> list[float]:
    scores = scorer.score([row.ref for row in rows], [row.hyp for row in rows]).segments
    opinions: list[float] = quality_of(scores, _MARGIN).tolist()
    return opinions
