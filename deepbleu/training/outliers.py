"""Finds the places in an encoder's states whose numbers are too large to share a scale with the rest."""

from typing import Any

import torch
from torch import Tensor

from deepbleu.models.encoder import Encoder
from deepbleu.models.int8 import ProjectionOfStates
from deepbleu.models.table import TokenTable

# Both are multiples of the mean size. Setting outliers apart takes time, so it is done only for an encoder
# with a harmful one, as XLM-R has and the base of `default` has not. The smaller ones then cost nothing more.
_HARMFUL, _OUTLYING = 20, 5
# The same places stand out in any text, so one sentence finds them.
_PROBE = "The museum opens at 9, but tickets for the evening are sold out."


@torch.no_grad()
def outliers_of(sizes: dict[str, Any], weights: dict[str, Tensor], table: TokenTable) -> list[int]:
    """`sizes` are the arguments of `Encoder`, and `weights` its state."""
    # On the meta device it takes no memory, and draws none of the run's random numbers.
    with torch.device("meta"):
        encoder = Encoder(table.width, **sizes)
    encoder.load_state_dict(weights, assign=True)
    seen: list[Tensor] = []
    for part in encoder.modules():
        if isinstance(part, ProjectionOfStates):
            part.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].abs().mean(0)))
    (ids,) = table.tokenize([_PROBE])
    encoder(table(torch.tensor(ids)), [len(ids)])
    magnitudes = torch.stack(seen)
    ratios = (magnitudes / magnitudes.mean(1, keepdim=True)).amax(0)
    return (ratios > _OUTLYING).nonzero().flatten().tolist() if ratios.max() > _HARMFUL else []
