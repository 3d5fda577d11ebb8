"""Builds a model from a recipe and a folder of judgments."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from deepbleu.judgments import Judgment, read_judgments
from deepbleu.training.batches import plan
from deepbleu.training.card import recipe_card
from deepbleu.training.data import dev_rows, training_groups, training_rows, with_targets
from deepbleu.training.loop import fit
from deepbleu.training.pretrained import from_pretrained
from deepbleu.training.recipe import Data, Recipe
from deepbleu.training.teachers import with_opinions
from deepbleu.training.team import Team, joined_team


def build(
    recipe: Recipe,
    folder: Path,
    output: Path,
    *,
    device: str = "cpu",
    overwrite: bool = False,
    report: Callable[[str], None] = print,
) -> None:
    if missing := [data.file for data in recipe.data if not (folder / data.file).is_file()]:
        raise FileNotFoundError(f"recipe {recipe.name} needs files that {folder} lacks: {', '.join(missing)}")
    with joined_team(device) as team:
        files, dev = [], []
        for data in recipe.data:
            rows = read_judgments(folder / data.file)
            learned = _targeted(training_rows(rows, data, recipe.schedule.left_out), data, team)
            files.append((data, training_groups(learned)))
            if data.dev_one_in and data.checked:
                dev.append(_targeted(dev_rows(rows, data.dev_one_in), data, team))
        batches = plan(files, recipe.schedule)
        if not batches:
            raise ValueError(f"recipe {recipe.name} leaves no rows to train on")

        torch.manual_seed(recipe.schedule.seed)
        model = from_pretrained(recipe.network)
        fit(
            model,
            batches,
            dev,
            recipe.schedule,
            output,
            team=team,
            card=partial(recipe_card, recipe),
            report=report,
            overwrite=overwrite,
            check_start=False,
        )


def _targeted(rows: list[Judgment], data: Data, team: Team) -> list[tuple[Judgment, float]]:
    return with_targets(with_opinions(rows, data.teachers, team), data)
