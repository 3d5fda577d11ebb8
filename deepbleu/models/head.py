"""Aligns a hypothesis with its reference, compares them token by token, and judges the whole."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from deepbleu.models.anchor import Anchor
from deepbleu.models.features import FEATURE_COUNT

_CLUE_COUNT = 8
_NEVER = -1e4


class Side(NamedTuple):
    """One text of each pair, padded to [pairs, tokens]. Padding is zero in `keys` and `mask`."""

    ids: Tensor  # as floats
    keys: Tensor  # unit vectors: what a token is aligned by
    values: Tensor  # what it is compared by
    mask: Tensor


class Verdict(NamedTuple):
    """Logits: of the score, of each hypothesis token being wrong, of each reference token being missing."""

    quality: Tensor
    wrong: Tensor
    missing: Tensor


class Comparison(nn.Module):
    """Reads one side, each token beside what it was aligned to."""

    def __init__(self, value_width: int, width: int) -> None:
        super().__init__()
        self.from_values = nn.Linear(3 * value_width, width)
        self.from_clues = nn.Linear(_CLUE_COUNT, width, bias=False)
        self.convolution = nn.Linear(3 * width, width)
        self.fault = nn.Linear(width, 1)

    def forward(self, side: Side, aligned: Tensor, clues: Tensor) -> tuple[Tensor, Tensor]:
        """The side pooled into one vector, and each token's logit of being at fault."""
        mask = side.mask.unsqueeze(-1)
        compared = torch.cat([side.values, aligned, side.values * aligned], dim=-1)
        tokens = self.from_values(compared).add_(self.from_clues(clues)).mul_(mask).relu_()
        padded = functional.pad(tokens, (0, 0, 1, 1))
        neighbours = torch.cat([padded[:, :-2], tokens, padded[:, 2:]], dim=-1)
        tokens = self.convolution(neighbours).add_(tokens).mul_(mask).relu_()
        faults = self.fault(tokens)

        total = torch.cat([tokens.sum(1), (faults.sigmoid() * mask).sum(1)], dim=-1)
        pooled = torch.cat([total / mask.sum(1), tokens.amax(1), (total / 8).log1p()], dim=-1)
        return pooled, faults.squeeze(-1)


class Head(nn.Module):
    def __init__(self, value_width: int, width: int, dropout: float, anchor: Anchor | None = None) -> None:
        super().__init__()
        self.anchor = anchor
        # How much an alignment heeds similarity, the neighbours' similarity, and distance.
        self.log_alignment_weights = nn.Parameter(torch.tensor([15.0, 2.0, 3.0]).log())
        self.hypothesis = Comparison(value_width, width)
        self.reference = Comparison(value_width, width)
        self.dropout = nn.Dropout(dropout)
        self.from_tokens = nn.Linear(2 * (3 * width + 2), 2 * width)
        self.from_features = nn.Linear(FEATURE_COUNT, 2 * width, bias=False)
        self.output = nn.Sequential(nn.GELU(), nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, 1))

    def forward(self, ref: Side, hyp: Side, features: Tensor) -> Verdict:
        similarity = hyp.keys @ ref.keys.mT
        padded = functional.pad(similarity, (1, 1, 1, 1))
        context = padded[:, :-2, :-2] + padded[:, 2:, 2:]
        distance = (_progress(hyp).unsqueeze(2) - _progress(ref).unsqueeze(1)).abs()
        by_similarity, by_context, by_distance = self.log_alignment_weights.exp()
        affinity = by_similarity * similarity + by_context * context - by_distance * distance
        to_ref = _attention(affinity, hyp, ref)
        to_hyp = _attention(affinity.mT, ref, hyp)

        same = _same(hyp, ref)
        # Padding's similarity is 0, so the clamp keeps it from changing any maximum.
        hyp_best, ref_best = similarity.amax(2).relu(), similarity.amax(1).relu()
        hyp_clues = _clues(hyp, hyp_best, to_ref, to_hyp, similarity, context, same)
        ref_clues = _clues(ref, ref_best, to_hyp, to_ref, similarity.mT, context.mT, same.mT)
        hyp_pooled, wrong = self.hypothesis(hyp, to_ref @ ref.values, hyp_clues)
        ref_pooled, missing = self.reference(ref, to_hyp @ hyp.values, ref_clues)

        pooled = self.dropout(torch.cat([hyp_pooled, ref_pooled], dim=-1))
        quality = self.output(self.from_tokens(pooled) + self.from_features(features)).squeeze(-1)
        if self.anchor is not None and not self.training:
            precision, recall = hyp_best.sum(1) / hyp.mask.sum(1), ref_best.sum(1) / ref.mask.sum(1)
            quality = quality + self.anchor(precision, recall, features)
        return Verdict(quality, wrong, missing)


def _progress(side: Side) -> Tensor:
    """How far through its text each token is, in 0..1."""
    return side.mask.cumsum(1) / side.mask.sum(1, keepdim=True)


def _attention(affinity: Tensor, side: Side, other: Side) -> Tensor:
    return (affinity + _NEVER * (1 - other.mask).unsqueeze(1)).softmax(-1) * side.mask.unsqueeze(-1)


def _same(side: Side, other: Side) -> Tensor:
    """1 where two tokens are the same piece. Padding has the id -1, so it equals no real token."""
    # With floats in and out, the comparison is vectorised.
    return torch.eq(side.ids.unsqueeze(2), other.ids.unsqueeze(1), out=side.ids.new_empty(0))


def _clues(
    side: Side,
    best: Tensor,
    attention: Tensor,
    attention_back: Tensor,
    similarity: Tensor,
    context: Tensor,
    same: Tensor,
) -> Tensor:
    """Numbers for each token that mean the same in any language."""
    occurrences_there = same.sum(-1)
    bigram_matches = (same[:, 1:, 1:] * same[:, :-1, :-1]).sum(-1)
    positions = torch.arange(attention.shape[-1], device=attention.device, dtype=attention.dtype)
    jumps = (attention * positions).sum(-1).diff() - 1
    clues = [
        2 * best,
        2 * (attention * similarity).sum(-1),
        (attention * context).sum(-1),
        attention_back.sum(1).clamp(max=2),
        occurrences_there.clamp(max=1),
        (_same(side, side).sum(-1) - occurrences_there).clamp(-2, 3) / 2,
        functional.pad(bigram_matches.clamp(max=1), (1, 0)),
        functional.pad((jumps.abs() / 4).tanh(), (1, 0)),
    ]
    return 2 * torch.stack(clues, dim=-1) - 1
