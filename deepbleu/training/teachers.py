"""Labels rows with a trained model's scores, so that a smaller model can learn from it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from deepbleu.judgments import Judgment
from deepbleu.scale import quality_of
from deepbleu.scorer import DeepBLEU, shared_scorer
from deepbleu.training.team import Team

MODEL_PREFIX = "deepbleu:"
# Copies score 100 by rule. As logits they would outweigh every other row.
_MARGIN = 2.0


def with_opinions(rows: list[Judgment], teachers: Sequence[str], team: Team) -> list[Judgment]:
    """The rows, with the opinion of each teacher that is named `deepbleu:MODEL` among their peers."""
    for name in teachers:
        if name.startswith(MODEL_PREFIX) and rows:
            scorer = shared_scorer(name.removeprefix(MODEL_PREFIX), team.device)
            opinions = team.shared_out(partial(_opinions, scorer), rows)
            rows = [
                replace(row, peers=row.peers | {name: opinion})
                for row, opinion in zip(rows, opinions, strict=True)
            ]
    return rows


def _opinions(scorer: DeepBLEU, rows: Sequence[Judgment]) -> list[float]:
    scores = scorer.score([row.ref for row in rows], [row.hyp for row in rows]).segments
    opinions: list[float] = quality_of(scores, _MARGIN).tolist()
    return opinions
