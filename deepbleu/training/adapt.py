"""Adapts a trained model to a user's own judgments."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from deepbleu.judgments import Judgment
from deepbleu.models.aligned import AlignedModel
from deepbleu.models.checkpoint import load_checkpoint
from deepbleu.scorer import DeepBLEU
from deepbleu.training.batches import plan
from deepbleu.training.card import adapted_card
from deepbleu.training.checks import Agreement, agreement
from deepbleu.training.data import DEV_ONE_IN, in_ordinary_case, is_dev, training_groups, with_targets
from deepbleu.training.loop import fit
from deepbleu.training.recipe import Data, Schedule
from deepbleu.training.team import joined_team

# These rows take no part in training or in choosing the weights, so the report on them is fair.
HELD_OUT_ONE_IN = 5
_LEARNING_LAYERS = 2
# Unless told otherwise, a run sees about this many rows: a few minutes' work for one core.
_ROWS_SEEN, _MOST_PASSES = 12_000, 4


class Outcome(NamedTuple):
    held_out: int
    before: Agreement
    after: Agreement


def adapt(
    start: str,
    rows: list[Judgment],
    output: Path,
    *,
    revision: str | None = None,
    passes: float | None = None,
    seed: int = 0,
    device: str = "cpu",
    overwrite: bool = False,
    report: Callable[[str], None] = print,
) -> Outcome | None:
    """Write `start`, adapted to `rows`, to `output`. Under `torchrun`, later processes return None."""
    if passes is not None and not 0 < passes <= 1000:
        raise ValueError(f"passes must lie above 0 and at most at 1000, not {passes}")
    if len({row.score for row in rows}) < 2:
        raise ValueError("every row has the same score, so there is nothing to learn")
    held_out: list[tuple[Judgment, float]] = []
    dev: list[tuple[Judgment, float]] = []
    learned: list[tuple[Judgment, float]] = []
    for row, target in with_targets(rows, Data("")):
        if is_dev(row, HELD_OUT_ONE_IN):
            held_out.append((row, target))
        else:
            (dev if is_dev(row, DEV_ONE_IN) else learned).append((row, target))
    groups = training_groups(learned)
    if not groups or min(len(held_out), len(dev)) < 2:
        raise ValueError(
            f"{len(rows)} rows are too few: they leave {len(learned)} to learn from, {len(dev)} to stop "
            f"on and {len(held_out)} to report on. Give judgments on 50 different segments or more"
        )

    model = _aligned_model(start, revision)
    groups = [in_ordinary_case(group, model.table.tokenizer) for group in groups]
    original = DeepBLEU(start, revision=revision)
    layers = len(model.encoder.layers) if model.encoder is not None else 0
    schedule = Schedule(
        seed=seed,
        batch_tokens=1000,
        head_rate=4e-4,
        frozen_layers=max(0, layers - _LEARNING_LAYERS),
        synthetic=0.2,
        checks=4,
    )
    data = Data("", passes=passes or min(_MOST_PASSES, max(1, _ROWS_SEEN / len(learned))))
    with joined_team(device) as team:
        fit(
            model,
            plan([(data, groups)], schedule),
            [dev],
            schedule,
            output,
            origin=f"{original.name}@{revision}",
            team=team,
            card=partial(adapted_card, original.name, original.signature(), len(learned)),
            report=report,
            overwrite=overwrite,
            check_start=True,
        )
    if not team.leads:
        return None
    adapted = DeepBLEU(output)
    before = agreement(lambda refs, hyps: original.score(refs, hyps).segments, [held_out])
    after = agreement(lambda refs, hyps: adapted.score(refs, hyps).segments, [held_out])
    return Outcome(len(held_out), before, after)


def _aligned_model(name: str, revision: str | None) -> AlignedModel:
    model = load_checkpoint(name, revision=revision).model
    if not isinstance(model, AlignedModel):
        raise ValueError(
            f"{name} is one of the papers' models or a joint one; start from default, fast or their kind"
        )
    return model
