"""Fills a model's `Usage` from the mean state that a teacher's encoder gives each piece in sentences."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from deepbleu.inference.engine import Engine
from deepbleu.inference.precision import set_precision
from deepbleu.models.aligned import AlignedModel, normalised
from deepbleu.models.checkpoint import load_checkpoint
from deepbleu.models.table import TOKENIZER_FILE
from deepbleu.progress import progress_bar
from deepbleu.training.data import Group
from deepbleu.training.recipe import Network
from deepbleu.training.team import Team

_TEXTS_AT_ONCE = 500
# The mean of this many occurrences is half trusted. Beyond the second count, a piece weighs no more in a fit.
_HALF_TRUSTED, _WELL_KNOWN = 3, 100
# Beside the table's numbers, whose root mean square is 1.
_ROOT_MEAN_SQUARE = 1.5
_RIDGE = 0.01


def usage_teacher(network: Network, student: AlignedModel) -> AlignedModel | None:
    """The model that `usage_from` names, checked to fit the student."""
    if not (name := network.usage_from):
        return None
    if not (network.usage_pieces and network.usage_width):
        raise ValueError("usage_from needs usage_pieces and usage_width above 0")
    if network.layers:
        raise ValueError("usage_from stands in for an encoder, so it needs layers = 0")
    teacher = load_checkpoint(name).model
    if not isinstance(teacher, AlignedModel) or teacher.encoder is None:
        raise ValueError(f"usage_from names {name}, which has no encoder")
    if teacher.assets[TOKENIZER_FILE] != student.assets[TOKENIZER_FILE]:
        raise ValueError(f"usage_from names {name}, whose vocabulary is not that of this base and pieces")
    if network.key_width > teacher.widths[0] or network.usage_width > sum(teacher.widths):
        raise ValueError(f"usage_from names {name}, whose states are too narrow for key_width or usage_width")
    return teacher


def sample_texts(groups: Iterable[Group]) -> list[str]:
    """References and sources. The many translations would add time, and hardly any words."""
    return list(dict.fromkeys(text for group in groups for text in (group.ref, group.src) if text))


@torch.no_grad()
def learn_usage(student: AlignedModel, teacher: AlignedModel, texts: Sequence[str], team: Team) -> None:
    """Fill the student's usage, and start its keys where the teacher's are on average."""
    assert student.usage is not None
    sums, counts = map(team.summed, _state_sums(teacher, texts[team.rank :: team.size], team))
    ids = counts.argsort(descending=True, stable=True)[: len(student.usage.ids)].sort().values
    counts = counts[ids].unsqueeze(1)
    means = sums[ids] / counts.clamp(min=1)
    alone = normalised(student.table.centred(ids))
    weights = counts.clamp(max=_WELL_KNOWN).sqrt()

    # Only what the table cannot tell is kept. So the zeros that rarer pieces get are the best guess.
    news = means - _with_ones(alone) @ _regression(alone, means, weights)
    news *= counts / (counts + _HALF_TRUSTED)
    balanced = torch.cat([_unit_sized(part) for part in news.split(teacher.widths, dim=1)], dim=1)
    vectors = _ROOT_MEAN_SQUARE * _components(balanced, student.usage.vectors.shape[1], weights)
    student.usage.ids.copy_(ids)
    # Another kind of processor may find the components with other signs.
    student.usage.vectors.copy_(team.from_leader(vectors.cpu))

    keys = _components(means[:, : teacher.widths[0]], student.widths[0], weights)
    solution = _regression(torch.cat([alone, vectors], dim=1), keys, weights)
    student.to_keys.weight.copy_(solution[:-1].T)
    student.to_keys.bias.copy_(solution[-1])


def _state_sums(teacher: AlignedModel, texts: Sequence[str], team: Team) -> tuple[Tensor, Tensor]:
    """For every piece of the vocabulary, the sum of its states in the texts, and their count."""
    set_precision(teacher.to(team.device), "auto", team.device)
    engine = Engine(teacher)
    sums = torch.zeros(len(teacher.table.scales), sum(teacher.widths), device=team.device)
    counts = sums.new_zeros(len(sums))
    by_length = sorted(texts, key=len)
    with progress_bar(len(texts), "reading for usage", "text", shown=team.leads) as bar:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            encoded = engine.encode(by_length[start : start + _TEXTS_AT_ONCE])
            ids = torch.from_numpy(np.concatenate(encoded.ids)).to(team.device)
            sums.index_add_(0, ids, encoded.states)
            counts += ids.bincount(minlength=len(counts))
            bar.update(len(encoded.texts))
    return sums, counts


def _regression(inputs: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """The weighted ridge regression's coefficients; the last row is the intercept."""
    inputs = _with_ones(inputs)
    weighted = (inputs * weights / weights.sum()).T
    ridge = _RIDGE * torch.eye(inputs.shape[1], device=inputs.device)
    solution: Tensor = torch.linalg.solve(weighted @ inputs + ridge, weighted @ targets)
    return solution


def _components(rows: Tensor, count: int, weights: Tensor) -> Tensor:
    """The rows along the `count` directions that keep the most of their dot products."""
    directions = torch.linalg.eigh((rows * weights).T @ rows).eigenvectors
    return _unit_sized(rows @ directions[:, -count:])


def _with_ones(rows: Tensor) -> Tensor:
    return functional.pad(rows, (0, 1), value=1.0)


def _unit_sized(rows: Tensor) -> Tensor:
    return rows / rows.square().mean().sqrt()
