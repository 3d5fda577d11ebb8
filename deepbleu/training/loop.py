"""The training loop: seeded, checked on dev rows, resumable, and data-parallel under `torchrun`."""

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random

import torch
from torch import nn

from deepbleu.inference.precision import has_fast_int8, set_precision
from deepbleu.models.aligned import AlignedModel
from deepbleu.models.checkpoint import save_checkpoint
from deepbleu.models.joint import JointModel
from deepbleu.models.usage import Usage
from deepbleu.progress import progress_bar
from deepbleu.training.ahead import ahead, workers_for
from deepbleu.training.batches import Draw
from deepbleu.training.checks import Agreement, Targeted, measure
from deepbleu.training.examples import Examples, examples_of
from deepbleu.training.loss import Objective
from deepbleu.training.recipe import Schedule
from deepbleu.training.state import Progress, StateFile
from deepbleu.training.team import Team

SECONDS_BETWEEN_SAVES = 60
_WARMUP = 0.04


def fit(
    model: AlignedModel | JointModel,
    batches: list[list[Draw]],
    dev: Sequence[Targeted],
    schedule: Schedule,
    output: Path,
    *,
    origin: str,
    team: Team,
    card: Callable[[Agreement], str],
    report: Callable[[str], None],
    overwrite: bool,
    check_start: bool,
    by_source: bool = False,
    prepare: Callable[[], None] | None = None,
) -> None:
    """Train, and keep in `output` the weights that did best on `dev`.

    `origin` names where the starting weights came from, so that a run never resumes another's.
    With `check_start`, the starting weights compete too, so that the output is never worse on `dev`.
    With `by_source`, only the head that needs no reference learns, and it is the one measured.
    `prepare` finishes the starting weights. It is slow work, which a resumed run is spared.
    """
    steps = math.ceil(len(batches) / team.size)
    state = StateFile(output)
    state.check_places(overwrite=overwrite)
    run = _fingerprint((origin, model.config, schedule, team.size), batches)
    progress = state.progress()
    if progress is not None and progress.run != run and not overwrite:
        raise FileExistsError(
            f"{state.path} belongs to an unfinished run with other data or settings; "
            "choose another folder, or ask to overwrite it"
        )
    scale_count = 1 + max(draw.scale for draws in batches for draw in draws)
    objective = Objective(model, scale_count, schedule, by_source).to(team.device)
    if by_source:
        _freeze_all_but_source_head(model, team.device)
    else:
        _freeze_lower_layers(model, schedule.frozen_layers, team.device)
        for vectors in _usage_vectors(model):
            vectors.requires_grad_(schedule.usage_rate > 0)
    optimizer = _optimizer(objective, schedule)
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    if progress is not None and progress.run == run:
        state.restore(objective, optimizer)
        report(f"resuming at step {progress.step} of {steps}")
    else:
        progress = Progress(run)
        if prepare is not None:
            prepare()
    parallel = team.parallel(objective)

    def check() -> float:
        agreement = measure(model, dev, by_source=by_source)
        merit = agreement.merit or 0.0
        # A few dev rows are soon all in order. Of weights that tie there, the later have learned more.
        best = merit >= max(progress.merits, default=-1)
        report(
            f"step {progress.step} of {steps}: {str(agreement) or 'no dev rows'}{' (kept)' if best else ''}"
        )
        if best:
            save_checkpoint(model, output, card(agreement), overwrite=True)
        return merit

    def save_state() -> float:
        if team.leads:
            state.save(progress, objective, optimizer)
        return time.monotonic()

    # Saved first, so that a run killed at any later moment knows the output to be its own.
    saved_at = save_state()
    if check_start and not progress.merits:
        progress.merits.append(team.from_leader(check))
    check_steps = {math.ceil(steps * count / schedule.checks) for count in range(1, schedule.checks + 1)}
    indices = [(step * team.size + team.rank) % len(batches) for step in range(progress.step, steps)]
    prepared = ahead(partial(_prepared, model, batches, schedule), indices, workers_for(team.device))
    with progress_bar(steps, "training", "step", shown=team.leads) as bar:
        bar.update(progress.step)
        while progress.step < steps and not _stalled(progress.merits, schedule.patience):
            seed, examples = next(prepared)
            torch.manual_seed(seed)
            for group, rate in zip(optimizer.param_groups, peak_rates, strict=True):
                group["lr"] = rate * min((progress.step + 1) / (_WARMUP * steps), 1 - progress.step / steps)
            parallel.train()
            optimizer.zero_grad()
            parallel(examples).backward()
            nn.utils.clip_grad_norm_(objective.parameters(), 1.0, error_if_nonfinite=True, foreach=True)
            optimizer.step()
            progress.step += 1
            bar.update()
            if progress.step in check_steps:
                progress.merits.append(team.from_leader(check))
            if progress.step in check_steps or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                saved_at = save_state()
    if team.leads:
        if progress.step < steps:
            report(f"stopped early: no gain on the dev rows in {schedule.patience} checks")
        state.remove()


def _prepared(
    model: AlignedModel | JointModel, batches: list[list[Draw]], schedule: Schedule, index: int
) -> tuple[int, Examples]:
    """A seed for dropout, and a batch. Both depend on the seed and the index alone, for a resumed run."""
    rng = Random(f"{schedule.seed}:{index}")
    seed = rng.getrandbits(63)
    aligned = isinstance(model, AlignedModel)
    with_sources = aligned and model.source_head is not None
    return seed, examples_of(
        batches[index], rng, model.table, schedule, with_sources=with_sources, with_features=aligned
    )


def _freeze_lower_layers(model: AlignedModel | JointModel, count: int, device: torch.device) -> None:
    """A frozen layer needs no gradients and can run in int8, so it costs a fifth of one that learns."""
    if model.encoder is not None and count:
        model.encoder.requires_grad_(False)
        model.encoder.layers[count:].requires_grad_(True)
        if has_fast_int8(device):
            set_precision(model.encoder.layers[:count], "int8", device)


def _freeze_all_but_source_head(model: nn.Module, device: torch.device) -> None:
    for name, parameter in model.named_parameters():
        parameter.requires_grad_(name.startswith("source_head."))
    if has_fast_int8(device):
        set_precision(model, "int8", device)


def _usage_vectors(model: nn.Module) -> set[nn.Parameter]:
    return {module.vectors for module in model.modules() if isinstance(module, Usage)}


def _optimizer(objective: Objective, schedule: Schedule) -> torch.optim.Optimizer:
    encoder = objective.model.encoder
    pretrained = set(encoder.parameters()) if encoder is not None else set()
    usage = _usage_vectors(objective)
    trained = [parameter for parameter in objective.parameters() if parameter.requires_grad]
    groups = [
        {"params": [p for p in trained if p not in pretrained and p not in usage], "lr": schedule.head_rate},
        {"params": [p for p in trained if p in pretrained], "lr": schedule.encoder_rate},
        # Decay would wipe out the vectors of the pieces that few batches hold.
        {"params": [p for p in trained if p in usage], "lr": schedule.usage_rate, "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=schedule.weight_decay, fused=True)


def _stalled(merits: list[float], patience: int) -> bool:
    if not any(merits):
        # No dev rows give a measure, so nothing shows that the gains have ended.
        return False
    return len(merits) > patience > 0 and max(merits[-patience:]) <= max(merits[:-patience])


def _fingerprint(settings: object, batches: list[list[Draw]]) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for draws in batches:
        for draw in draws:
            # Rounded, since another processor may standardise the targets differently in the last bit.
            candidates = [(candidate.text, round(candidate.target, 3)) for candidate in draw.group.candidates]
            digest.update(repr((draw.group.ref, candidates)).encode())
    return digest.hexdigest()
