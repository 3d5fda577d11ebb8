"""Averages the weights of models that were trained on from one start."""

from collections.abc import Sequence
from pathlib import Path

import torch

from deepbleu.models.aligned import AlignedModel
from deepbleu.models.checkpoint import CARD_FILE, check_destination, load_checkpoint, save_checkpoint
from deepbleu.training.card import average_card

# Heads from one start stay near 1. Those that were initialised apart are near 0, and their mean is noise.
_LEAST_COSINE = 0.5


def average(names: Sequence[str], output: Path, *, overwrite: bool = False) -> None:
    """Write a checkpoint with the mean of the models' weights. A model that is named twice counts twice."""
    if len(names) < 2:
        raise ValueError(f"averaging needs two models or more, not {len(names)}")
    check_destination(output, overwrite=overwrite)
    first, card = _loaded(names[0])
    cards = [card]
    totals = {key: tensor.double() for key, tensor in first.state_dict().items()}
    for name in names[1:]:
        model, card = _loaded(name)
        if model.config != first.config or model.assets != first.assets:
            raise ValueError(f"{name} differs from {names[0]} in its sizes, settings or vocabulary")
        first_head, head = (one.head.from_tokens.weight.flatten() for one in (first, model))
        if torch.cosine_similarity(first_head, head, dim=0) < _LEAST_COSINE:
            raise ValueError(f"{name} and {names[0]} were not trained from one start")
        cards.append(card)
        for key, tensor in model.state_dict().items():
            totals[key] += tensor
    first.load_state_dict({key: total / len(names) for key, total in totals.items()})
    save_checkpoint(first, output, average_card(names, cards), overwrite=overwrite)


def _loaded(name: str) -> tuple[AlignedModel, str]:
    checkpoint = load_checkpoint(name)
    if not isinstance(checkpoint.model, AlignedModel):
        raise ValueError(f"{name} is one of the papers' models or a joint one, which cannot be averaged")
    return checkpoint.model, checkpoint.files.get(CARD_FILE, b"").decode()
