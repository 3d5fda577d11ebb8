"""The network of Narcomey, Narcomey and Ahmad's *DeepBLEU*. Equation numbers are the paper's.

A batch of sequences is a tensor [batch, time, features], padded at the end, with a mask [batch, time]
that is true on real tokens.
"""

from copy import deepcopy
from typing import NamedTuple

import torch
from torch import Tensor, nn

RATINGS = 5  # K
PADDING = 0


class Sequences(NamedTuple):
    states: Tensor
    mask: Tensor


class BidirectionalLstm(nn.Module):
    """A stacked bidirectional LSTM whose states do not depend on padding.

    Packed sequences would do the same, but miss the fused CPU kernels. Here the backward direction
    is a forward LSTM over each row reversed within its own length, so padding always comes last.
    """

    def __init__(self, input_size: int, hidden_size: int, layers: int, dropout: float) -> None:
        super().__init__()
        sizes = [input_size] + [2 * hidden_size] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, hidden_size, batch_first=True) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, hidden_size, batch_first=True) for size in sizes)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Sequences:
        rows = torch.arange(len(mask), device=mask.device)[:, None]
        time = torch.arange(mask.shape[1], device=mask.device)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - time, time)
        for layer, (forwards, backwards) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            if layer:
                states = self.dropout(states)
            backward_states = backwards(states[rows, mirrored])[0][rows, mirrored]
            states = torch.cat([forwards(states)[0], backward_states], dim=-1)
        return Sequences(states, mask)


def final_state(h: Sequences) -> Tensor:
    """Where each direction ends: at the last token going forwards, at the first going backwards."""
    forwards, backwards = h.states.chunk(2, dim=-1)
    rows = torch.arange(len(h.mask), device=h.mask.device)
    return torch.cat([forwards[rows, h.mask.sum(1) - 1], backwards[:, 0]], dim=-1)


def attend(h: Sequences, over: Sequences) -> Sequences:
    """For each token of `h`, a weighted mean of the states of `over`."""
    e = h.states @ over.states.mT  # (5), (8), (9)
    weights = e.masked_fill(~over.mask[:, None, :], -torch.inf).softmax(dim=-1)
    return Sequences(weights @ over.states, h.mask)  # (6), (7), (10), (11)


def pool(*parts: Sequences) -> Tensor:
    """The maximum and the mean over time of the parts, laid end to end."""
    states = torch.cat([part.states for part in parts], dim=1)
    mask = torch.cat([part.mask for part in parts], dim=1)[..., None]
    maximum = states.masked_fill(~mask, -torch.inf).max(dim=1).values  # (12)
    mean = (states * mask).sum(dim=1) / mask.sum(dim=1)  # (13)
    return torch.cat([maximum, mean], dim=-1)


class AngleDistanceHead(nn.Module):
    """The head of Vanilla and Stacked2 (section 3.1.2), which compares the two final states."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.angle = nn.Linear(2 * hidden_size, 2 * hidden_size, bias=False)
        self.distance = nn.Linear(2 * hidden_size, 2 * hidden_size)
        self.output = nn.Linear(2 * hidden_size, RATINGS)

    def forward(self, ref: Sequences, tran: Sequences) -> Tensor:
        h_ref, h_tran = final_state(ref), final_state(tran)
        h_s = torch.sigmoid(self.angle(h_ref * h_tran) + self.distance((h_ref - h_tran).abs()))  # (1)
        logits: Tensor = self.output(h_s)
        return logits


class MlpHead(nn.Module):
    """The head of the other five models (sections 3.1.3 to 3.1.5): attention, pooling, an MLP."""

    def __init__(
        self, hidden_size: int, layers: int, attention: str | None, dropout: float, batch_norm: bool
    ) -> None:
        super().__init__()
        self.attention = attention
        self.mlp = nn.Sequential()
        size = 4 * hidden_size
        for _ in range(layers - 1):  # The paper counts the output layer.
            self.mlp.extend([nn.Linear(size, hidden_size), nn.Tanh(), nn.Dropout(dropout)])
            if batch_norm:
                self.mlp.append(nn.BatchNorm1d(hidden_size))
            size = hidden_size
        self.mlp.append(nn.Linear(size, RATINGS))

    def forward(self, ref: Sequences, tran: Sequences) -> Tensor:
        parts = [tran, ref]
        if self.attention == "inter":
            parts += [attend(tran, ref), attend(ref, tran)]
        elif self.attention == "self":
            parts += [attend(tran, tran), attend(ref, ref)]
        logits: Tensor = self.mlp(pool(*parts))
        return logits


class LstmNetwork(nn.Module):
    """All seven models of Table 1. `mlp_layers=0` selects the angle and distance head."""

    def __init__(
        self,
        vocabulary_size: int,
        *,
        embedding_size: int = 256,
        hidden_size: int = 256,
        lstm_layers: int = 1,
        mlp_layers: int = 0,
        attention: str | None = None,
        dropout: float = 0.3,
        batch_norm: bool = False,
    ) -> None:
        super().__init__()
        if attention not in (None, "inter", "self"):
            raise ValueError(f"attention must be None, 'inter' or 'self', not {attention!r}")
        if not mlp_layers and (attention or batch_norm):
            raise ValueError("attention and batch_norm belong to the MLP head: set mlp_layers")
        self.embedding = nn.Embedding(vocabulary_size, embedding_size)
        nn.init.normal_(self.embedding.weight, std=0.5)
        self.ref_encoder = BidirectionalLstm(embedding_size, hidden_size, lstm_layers, dropout)
        # The two encoders start equal, so that like texts have like states from the first step.
        self.tran_encoder = deepcopy(self.ref_encoder)
        self.head = (
            MlpHead(hidden_size, mlp_layers, attention, dropout, batch_norm)
            if mlp_layers
            else AngleDistanceHead(hidden_size)
        )

    def forward(self, ref_ids: Tensor, tran_ids: Tensor, ref_rows: Tensor) -> Tensor:
        """log p, [translations, K]. Translation i is compared with reference `ref_rows[i]`."""
        ref = self.ref_encoder(self.embedding(ref_ids), ref_ids != PADDING)
        tran = self.tran_encoder(self.embedding(tran_ids), tran_ids != PADDING)
        logits: Tensor = self.head(Sequences(ref.states[ref_rows], ref.mask[ref_rows]), tran)
        return logits.float().log_softmax(dim=-1)  # (2), (4)


def expected_rating(log_p: Tensor) -> Tensor:
    return (log_p.exp() * torch.arange(1, RATINGS + 1).to(log_p)).sum(dim=-1)  # (3)


def rating_loss(log_p: Tensor, ratings: Tensor) -> Tensor:
    """ReVal's loss: the KL divergence to the distribution on two adjacent ratings with the human mean."""
    target = (1 - (ratings[:, None] - torch.arange(1, RATINGS + 1).to(ratings)).abs()).clamp(min=0)
    return nn.functional.kl_div(log_p, target, reduction="batchmean")
