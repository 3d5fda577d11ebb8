"""The vocabulary and its frozen embedding table, at 4 bits a number."""

from collections.abc import Sequence

import safetensors.torch
import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor, nn

from deepbleu.models.respelling import Respeller

TOKENIZER_FILE = "tokenizer.model"
TABLE_FILE = "table.safetensors"


class TokenTable(nn.Module):
    """Turns text into token ids, and ids into vectors.

    The table stays compressed in memory. Row `i` is `mean + scales[i] * levels[codes[i]]`,
    where each byte of `codes` holds two 4-bit codes, the low one first.
    """

    codes: Tensor
    scales: Tensor
    mean: Tensor
    level_pairs: Tensor

    def __init__(self, assets: dict[str, bytes]) -> None:
        super().__init__()
        self.tokenizer = SentencePieceProcessor(model_proto=assets[TOKENIZER_FILE])
        self._respeller = Respeller(self.tokenizer)
        tensors = safetensors.torch.load(assets[TABLE_FILE])
        levels = tensors.pop("levels")
        tensors["level_pairs"] = torch.stack([levels.repeat(16), levels.repeat_interleave(16)], dim=1)
        for name in ("codes", "scales", "mean", "level_pairs"):
            self.register_buffer(name, tensors[name], persistent=False)
        self.width = len(self.mean)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of each text, between a start and an end token, so that no list is empty."""
        # One at a time: given a list, SentencePiece starts threads.
        encoded = [self.tokenizer.encode(text, add_bos=True, add_eos=True) for text in texts]
        for text, ids in zip(texts, encoded, strict=True):
            if self._respeller.changes(text, ids):
                ids[1:-1] = [token.id for token in self._respeller.tokens(text)]
        return encoded

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """The characters that each token of `tokenize` covers; the start and end tokens cover none."""
        split = self.tokenizer.encode_as_offset_mapping(text)
        covered = split["offsets"]
        if self._respeller.changes(text, split["ids"]):
            covered = [(token.start, token.end) for token in self._respeller.tokens(text)]
        return [(0, 0), *covered, (len(text), len(text))]

    def forward(self, ids: Tensor) -> Tensor:
        return self.centred(ids).add_(self.mean)

    def centred(self, ids: Tensor) -> Tensor:
        """The vectors, less the table's mean."""
        rows = ids.flatten()
        codes = self.codes.index_select(0, rows).flatten().int()
        # Seen as one 8-byte number, a pair of levels is fetched several times faster than as a row.
        pairs = self.level_pairs.view(torch.int64).flatten().index_select(0, codes)
        levels = pairs.view(torch.float32).view(*ids.shape, self.width)
        return levels.mul_(self.scales[ids].unsqueeze(-1))
