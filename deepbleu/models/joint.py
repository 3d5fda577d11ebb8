"""A network that reads a hypothesis and its reference as one text: too slow to ship, but a good teacher."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from deepbleu.models.base import Model
from deepbleu.models.capitals import as_read
from deepbleu.models.encoder import Encoder
from deepbleu.models.table import TokenTable
from deepbleu.scale import score_of

_PAIRS_AT_ONCE = 32


class Joined(NamedTuple):
    """Pairs end to end, each the hypothesis's tokens and then the reference's."""

    ids: NDArray[np.int64]
    lengths: NDArray[np.int64]
    hyp_lengths: NDArray[np.int64]


class JointVerdict(NamedTuple):
    """Logits: of the score by those who rate, by those who count errors, and of each token being wrong.

    The two kinds of judge differ, above all on long texts, and they judged different languages. With one
    output for both, a network would learn to tell by the language which kind to imitate.
    """

    rated: Tensor
    counted: Tensor
    wrong: Tensor

    @property
    def quality(self) -> Tensor:
        return (self.rated + self.counted) / 2


def joined(ref_ids: Sequence[list[int]], hyp_ids: Sequence[list[int]]) -> Joined:
    # As in XLM-R's own training, an end token takes the place of the second text's start token.
    pairs = [hyp + ref[-1:] + ref[1:] for ref, hyp in zip(ref_ids, hyp_ids, strict=True)]
    return Joined(
        np.fromiter(chain.from_iterable(pairs), dtype=np.int64),
        np.array([len(pair) for pair in pairs]),
        np.array([len(hyp) for hyp in hyp_ids]),
    )


class JointModel(Model):
    """Config: `encoder`, the arguments of `Encoder`."""

    kind = "joint"

    def __init__(self, config: dict[str, Any], assets: dict[str, bytes]) -> None:
        super().__init__(config, assets)
        self.table = TokenTable(assets)
        width = self.table.width
        self.encoder = Encoder(width, **config["encoder"])
        self.output = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, 2))
        self.fault = nn.Linear(width, 1)

    def stored_as_int8(self, tensor_name: str) -> bool:
        return tensor_name.startswith("encoder.layers.") and self.encoder.stored_as_int8

    def forward(self, pairs: Joined) -> JointVerdict:
        places = np.arange(pairs.hyp_lengths.max())
        real = places < pairs.hyp_lengths[:, None]
        hyp_rows = (np.cumsum(pairs.lengths) - pairs.lengths)[:, None] + places * real
        ids, rows, mask = (
            torch.from_numpy(array).to(self.table.mean.device, non_blocking=True)
            for array in (pairs.ids, hyp_rows, real[..., None])
        )
        states = self.encoder(self.table(ids), pairs.lengths.tolist())
        hyps = states.index_select(0, rows.flatten()).unflatten(0, rows.shape)
        with torch.autocast(hyps.device.type, enabled=False):
            pooled = torch.cat([hyps[:, 0], (hyps * mask).sum(1) / mask.sum(1)], dim=-1)
            rated, counted = self.output(pooled).unbind(1)
            return JointVerdict(rated, counted, self.fault(hyps).squeeze(-1))

    def score_pairs(self, refs: Sequence[str], hyps: Sequence[str]) -> NDArray[np.float64]:
        pairs = [as_read(ref, hyp, self.table.tokenizer) for ref, hyp in zip(refs, hyps, strict=True)]
        qualities = []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            sides = map(self.table.tokenize, zip(*pairs[start : start + _PAIRS_AT_ONCE], strict=True))
            qualities.append(self(joined(*sides)).quality)
        return score_of(torch.cat(qualities).cpu().double().numpy())
