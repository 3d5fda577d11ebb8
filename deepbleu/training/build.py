"""Builds a model from a recipe and a folder of judgments."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from deepbleu.judgments import read_judgments
from deepbleu.training.batches import plan
from deepbleu.training.card import recipe_card
from deepbleu.training.data import dev_rows, training_groups, training_rows, with_targets
from deepbleu.training.loop import fit
from deepbleu.training.pretrained import from_pretrained
from deepbleu.training.recipe import Recipe
from deepbleu.training.teachers import with_opinions
from deepbleu.training.team import joined_team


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
    files, dev = [], []
    for data in recipe.data:
        rows = read_judgments(folder / data.file)
        learned = with_opinions(training_rows(rows, data, recipe.schedule.left_out), data.teachers, device)
        files.append((data, training_groups(with_targets(learned, data))))
        if data.dev_one_in and data.checked:
            dev.append(with_targets(dev_rows(rows, data.dev_one_in), data))
    batches = plan(files, recipe.schedule)
    if not batches:
        raise ValueError(f"recipe {recipe.name} leaves no rows to train on")

    torch.manual_seed(recipe.schedule.seed)
    model = from_pretrained(recipe.network)
    with joined_team(device) as team:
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
