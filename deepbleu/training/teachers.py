"""Labels rows with a trained model's scores, so that a smaller model can learn from it."""

from collections.abc import Sequence
from dataclasses import replace

from deepbleu.judgments import Judgment
from deepbleu.scale import quality_of
from deepbleu.scorer import shared_scorer

MODEL_PREFIX = "deepbleu:"
# Copies score 100 by rule. As logits they would outweigh every other row.
_MARGIN = 2.0


def with_opinions(rows: list[Judgment], teachers: Sequence[str], device: str) -> list[Judgment]:
    """The rows, with the opinion of each teacher that is named `deepbleu:MODEL` among their peers."""
    for name in teachers:
        if name.startswith(MODEL_PREFIX) and rows:
            scorer = shared_scorer(name.removeprefix(MODEL_PREFIX), device)
            scores = scorer.score([row.ref for row in rows], [row.hyp for row in rows]).segments
            rows = [
                replace(row, peers=row.peers | {name: opinion})
                for row, opinion in zip(rows, quality_of(scores, _MARGIN).tolist(), strict=True)
            ]
    return rows
