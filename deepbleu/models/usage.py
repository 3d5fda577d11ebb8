"""How the commonest pieces are used in sentences, for a model that has no encoder to see that itself."""

import torch
from torch import Tensor, nn


class Usage(nn.Module):
    """A short vector for each piece in `ids`, which is sorted. Every other piece has zeros."""

    ids: Tensor

    def __init__(self, pieces: int, width: int) -> None:
        super().__init__()
        self.register_buffer("ids", torch.zeros(pieces, dtype=torch.int32))
        # They stay fixed in training, unless the recipe has a `usage_rate`.
        self.vectors = nn.Parameter(torch.zeros(pieces, width), requires_grad=False)

    def forward(self, ids: Tensor) -> Tensor:
        places = torch.searchsorted(self.ids, ids.int()).clamp(max=len(self.ids) - 1)
        return self.vectors.index_select(0, places).mul_((self.ids[places] == ids).unsqueeze(-1))
