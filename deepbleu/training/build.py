"""Builds a model from a recipe and a folder of judgments."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from deepbleu.judgments import Judgment, read_judgments
from deepbleu.models.aligned import AlignedModel
from deepbleu.models.checkpoint import CARD_FILE, load_checkpoint
from deepbleu.models.joint import JointModel
from deepbleu.training.batches import plan
from deepbleu.training.card import continuation_card, estimator_card, recipe_card
from deepbleu.training.checks import Agreement
from deepbleu.training.cipher import SCRIPTS, pieces_by_script
from deepbleu.training.data import (
    dev_rows,
    in_ordinary_case,
    training_groups,
    training_rows,
    usable_source,
    with_targets,
)
from deepbleu.training.distillation import Labeller
from deepbleu.training.loop import fit
from deepbleu.training.pretrained import from_pretrained
from deepbleu.training.recipe import Continuation, Data, Estimator, Network, Recipe
from deepbleu.training.state import StateFile
from deepbleu.training.teachers import check_teachers, with_opinions
from deepbleu.training.team import Team, joined_team
from deepbleu.training.usage import learn_usage, sample_texts, usage_teacher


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
    StateFile(output).check_places(overwrite=overwrite)
    _check_left_out(recipe, folder)
    by_source = isinstance(recipe.network, Estimator)
    with joined_team(device) as team:
        torch.manual_seed(recipe.schedule.seed)
        # Before the teachers' long work, so that a wrong name shows at once.
        model, card = _start(recipe)
        _check_settings_apply(recipe, model, by_source)
        prepare = _usage_learner(recipe, model, team)
        labellers = {
            name: Labeller(name, model, team, _labels_folder(name, output))
            for name in dict.fromkeys(data.labelled_by for data in recipe.data)
            if name
        }
        files, dev = [], []
        for data in recipe.data:
            rows = read_judgments(folder / data.file)
            check_teachers(rows, data.teachers, data.file)
            if by_source:
                rows = _with_sources(rows, data)
            learned = _targeted(training_rows(rows, data, recipe.schedule.left_out), data, team, output)
            groups = [in_ordinary_case(group, model.table.tokenizer) for group in training_groups(learned)]
            if data.labelled_by:
                groups = labellers[data.labelled_by].relabelled(
                    groups,
                    data.splices,
                    data.most_labelled,
                    data.mock_references,
                    recipe.schedule.length_cost,
                )
            files.append((data, groups))
            if data.dev_one_in and data.checked:
                dev.append(_targeted(dev_rows(rows, data.dev_one_in), data, team, output))
        labellers.clear()
        batches = plan(files, recipe.schedule)
        if not batches:
            raise ValueError(f"recipe {recipe.name} leaves no rows to train on")
        texts = sample_texts(group for _, groups in files for group in groups)
        fit(
            model,
            batches,
            dev,
            recipe.schedule,
            output,
            origin=repr(recipe.network),
            team=team,
            card=card,
            report=report,
            overwrite=overwrite,
            check_start=not isinstance(recipe.network, Network),
            by_source=by_source,
            prepare=prepare and partial(prepare, texts),
        )


def _labels_folder(teacher: str, output: Path) -> Path:
    """It outlasts the run, since a large teacher's labels are costly and serve its next student too."""
    return output.resolve().with_name(f"{Path(teacher).resolve().name}.labels")


def _usage_learner(
    recipe: Recipe, model: AlignedModel | JointModel, team: Team
) -> Callable[[list[str]], None] | None:
    if not isinstance(recipe.network, Network) or not isinstance(model, AlignedModel):
        return None
    teacher = usage_teacher(recipe.network, model)
    return teacher and partial(learn_usage, model, teacher, team=team)


def _check_settings_apply(recipe: Recipe, model: AlignedModel | JointModel, by_source: bool) -> None:
    """A setting that this model cannot follow would otherwise pass for one that did not help."""
    if recipe.schedule.usage_rate and (by_source or "usage" not in model.config):
        raise ValueError(
            f"recipe {recipe.name}: usage_rate needs a model that was built with usage_from, "
            "as fast was, and no [estimator]"
        )
    if recipe.schedule.enciphered and (by_source or not pieces_by_script(model.table)):
        raise ValueError(
            f"recipe {recipe.name}: enciphered needs a vocabulary with one of the scripts "
            f"{', '.join(SCRIPTS)}, and no [estimator]"
        )


def _check_left_out(recipe: Recipe, folder: Path) -> None:
    """A misspelt pair would be trained on, and then pass for unseen."""
    wanted, found = set(recipe.schedule.left_out), set[str]()
    for data in recipe.data:
        # Reading is slow, and the first file mostly has them all.
        if wanted - found:
            found.update(row.lp for row in read_judgments(folder / data.file))
    if unknown := wanted - found:
        raise ValueError(
            f"recipe {recipe.name}: left_out has {min(unknown)!r}, which is in no file "
            f"(their language pairs: {', '.join(sorted(filter(None, found))) or 'none'})"
        )


def _start(recipe: Recipe) -> tuple[AlignedModel | JointModel, Callable[[Agreement], str]]:
    """The model to train, and what writes its card."""
    if isinstance(recipe.network, Network):
        return from_pretrained(recipe.network), partial(recipe_card, recipe, recipe.network)
    checkpoint = load_checkpoint(recipe.network.start)
    model, card = checkpoint.model, checkpoint.files.get(CARD_FILE, b"").decode()
    if isinstance(recipe.network, Continuation):
        if not isinstance(model, AlignedModel | JointModel):
            raise ValueError(f"recipe {recipe.name}: {recipe.network.start} is one of the papers' models")
        return model, partial(continuation_card, recipe, card)
    if not isinstance(model, AlignedModel) or model.source_head is None:
        raise ValueError(f"recipe {recipe.name}: {recipe.network.start} cannot judge without a reference")
    return model, partial(estimator_card, recipe, card)


def _with_sources(rows: list[Judgment], data: Data) -> list[Judgment]:
    if not (kept := [row for row in rows if usable_source(row).strip()]):
        raise ValueError(f"{data.file} has no sources, which an [estimator] learns from")
    return kept


def _targeted(rows: list[Judgment], data: Data, team: Team, output: Path) -> list[tuple[Judgment, float]]:
    return with_targets(with_opinions(rows, data.teachers, team, StateFile(output).opinions_folder), data)
