"""A larger model that reads each batch first, so that the one in training can learn from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from deepbleu.inference.precision import has_fast_int8, set_precision
from deepbleu.models.aligned import AlignedModel, Encoded
from deepbleu.models.checkpoint import load_checkpoint
from deepbleu.models.table import TOKENIZER_FILE
from deepbleu.training.batches import Draw
from deepbleu.training.loss import AVERAGE_QUALITY, QUALITY_PER_DEVIATION


class Mentor:
    def __init__(self, name: str, pupil: AlignedModel, device: torch.device) -> None:
        model = load_checkpoint(name).model
        if (
            not isinstance(model, AlignedModel)
            or model.assets[TOKENIZER_FILE] != pupil.assets[TOKENIZER_FILE]
        ):
            raise ValueError(
                f"the mentor {name} does not cut text into the same pieces as the model in training"
            )
        # The pupil adds its own anchor after training.
        model.head.anchor = None
        self.model = model.requires_grad_(False).to(device)
        if has_fast_int8(device):
            set_precision(model, "int8", device)

    @torch.no_grad()
    def read(self, draws: list[Draw]) -> tuple[list[Draw], Encoded | None]:
        """The draws, their targets moved towards the mentor's verdicts, and its states of their texts."""
        pairs = [
            (draw.group.ref, one.text) for draw in draws if draw.mentored for one in draw.group.candidates
        ]
        if not pairs:
            return draws, None
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        encoded = self.model.encode(texts, self.model.table.tokenize(texts))
        refs, hyps = ([texts.index(text) for text in side] for side in zip(*pairs, strict=True))
        qualities = self.model.judge(encoded, refs, hyps).quality
        opinions = dict(
            zip(pairs, ((qualities - AVERAGE_QUALITY) / QUALITY_PER_DEVIATION).tolist(), strict=True)
        )
        return [_retargeted(draw, opinions) if draw.mentored else draw for draw in draws], encoded


class Imitation(nn.Module):
    """How badly a linear map of the pupil's token states predicts the mentor's.

    A verdict is one number for a segment; the states are hundreds for each token.
    """

    def __init__(self, pupil_widths: list[int], mentor_widths: list[int]) -> None:
        super().__init__()
        self.pupil_widths, self.mentor_widths = pupil_widths, mentor_widths
        self.map = nn.Linear(sum(pupil_widths), sum(mentor_widths))
        # From zero, so that the pupil is not pulled anywhere until the map means something.
        nn.init.zeros_(self.map.weight)

    def forward(self, pupil: Encoded, mentor: Encoded) -> Tensor:
        predicted = self.map(_tokens(pupil, mentor.texts, self.pupil_widths))
        return functional.mse_loss(predicted, _tokens(mentor, mentor.texts, self.mentor_widths))


def _tokens(encoded: Encoded, texts: Sequence[str], widths: list[int]) -> Tensor:
    """The states of the texts' tokens in a row, keys and values each scaled to a variance of 1."""
    rows = np.concatenate([encoded.rows[encoded.texts.index(text)] for text in texts])
    states = encoded.states.index_select(0, torch.from_numpy(rows).to(encoded.states.device))
    return torch.cat([functional.layer_norm(part, part.shape[-1:]) for part in states.split(widths, -1)], -1)


def _retargeted(draw: Draw, opinions: dict[tuple[str, str], float]) -> Draw:
    group = draw.group
    candidates = [
        replace(one, target=one.target + draw.mentored * (opinions[group.ref, one.text] - one.target))
        for one in group.candidates
    ]
    return draw._replace(group=replace(group, candidates=candidates))
