"""The network of `default` and `fast`: encode each text alone, then align and compare."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from deepbleu.models.anchor import Anchor
from deepbleu.models.base import Model
from deepbleu.models.encoder import Encoder
from deepbleu.models.features import features_of_pairs
from deepbleu.models.head import Head, Side, Verdict
from deepbleu.models.table import TokenTable
from deepbleu.models.usage import Usage


class Encoded(NamedTuple):
    """Texts as the head needs them. `states[rows[i]]` has a key and a value for each token of text `i`."""

    texts: Sequence[str]
    ids: list[NDArray[np.int64]]
    rows: list[NDArray[np.int64]]
    states: Tensor


def normalised(centred: Tensor) -> Tensor:
    """The table's centred vectors, as the keys and values read them."""
    return functional.layer_norm(centred, centred.shape[-1:], eps=1e-12)


class AlignedModel(Model):
    """Config: `encoder` (the arguments of `Encoder`, or None for the table alone), `key_width`,
    `value_width`, `head_width`, `dropout`, `estimates` (whether a second head judges by the source), and
    optionally `anchor` (the arguments of `Anchor`), `usage` (those of `Usage`, in place of an encoder),
    `by_sentence` (whether paragraphs are cut up), `language_cost` (the weight of `foreignness`) and
    `wrong_offset` (added to each token's logit of being wrong; unlike the layer's own bias, it calibrates
    explanations without moving the score).
    """

    kind = "aligned"

    def __init__(self, config: dict[str, Any], assets: dict[str, bytes]) -> None:
        super().__init__(config, assets)
        self.table = TokenTable(assets)
        width = self.table.width
        self.encoder = Encoder(width, **config["encoder"]) if config["encoder"] else None
        self.usage = Usage(**config["usage"]) if "usage" in config else None
        if self.usage is not None:
            width += config["usage"]["width"]
        self.widths = [config["key_width"], config["value_width"]]
        self.to_keys = nn.Linear(width, config["key_width"])
        self.to_values = nn.Linear(2 * width if self.encoder else width, config["value_width"])
        head_sizes = config["value_width"], config["head_width"], config["dropout"]
        self.head = Head(*head_sizes, Anchor(**config["anchor"]) if "anchor" in config else None)
        self.source_head = Head(*head_sizes) if config["estimates"] else None

    def stored_as_int8(self, tensor_name: str) -> bool:
        if self.encoder is not None and tensor_name.startswith("encoder.layers."):
            return self.encoder.stored_as_int8
        return tensor_name.startswith("usage.")

    def encode(self, texts: Sequence[str], token_ids: Sequence[Sequence[int]]) -> Encoded:
        """Encode texts, given with their ids from `table.tokenize`."""
        order = sorted(range(len(texts)), key=lambda index: len(token_ids[index]))
        lengths = [len(token_ids[index]) for index in order]
        ids = np.fromiter(chain.from_iterable(token_ids[index] for index in order), dtype=np.int64)
        pieces, rows = np.unique(ids, return_inverse=True)
        centred = self.table.centred(self._tensor(pieces))
        alone = normalised(centred)
        if self.usage is not None:
            alone = torch.cat([alone, self.usage(self._tensor(pieces))], dim=-1)
        if self.encoder is None:
            keys, values = self.to_keys(alone), self.to_values(alone)
        else:
            occurrences = self._tensor(rows)
            in_context = self.encoder((centred + self.table.mean).index_select(0, occurrences), lengths)
            keys = self.to_keys(in_context)
            values = self.to_values(torch.cat([in_context, alone.index_select(0, occurrences)], dim=-1))
            rows = np.arange(len(ids))
        states = torch.cat([functional.normalize(keys.float(), dim=-1), values.float()], dim=-1)

        ends = np.cumsum(lengths).tolist()
        spans = [slice(ends[place] - lengths[place], ends[place]) for place in np.argsort(order).tolist()]
        return Encoded(texts, [ids[span] for span in spans], [rows[span] for span in spans], states)

    def judge(
        self,
        encoded: Encoded,
        refs: Sequence[int],
        hyps: Sequence[int],
        features: NDArray[np.float32] | None = None,
        *,
        by_source: bool = False,
    ) -> Verdict:
        """Judge pairs of encoded texts, given by index. With `by_source`, `refs` are the sources."""
        head = self.source_head if by_source else self.head
        if head is None:
            raise ValueError("this model was not trained to judge without a reference; use 'default'")
        if features is None:
            features = features_of_pairs(encoded.texts, encoded.ids, refs, hyps)
        verdict: Verdict = head(self._side(encoded, refs), self._side(encoded, hyps), self._tensor(features))
        if offset := self.config.get("wrong_offset"):
            return verdict._replace(wrong=verdict.wrong + offset)
        return verdict

    def _side(self, encoded: Encoded, members: Sequence[int]) -> Side:
        lengths = np.array([len(encoded.ids[index]) for index in members])
        real = np.arange(lengths.max()) < lengths[:, None]
        ids, rows = np.full(real.shape, -1, dtype=np.float32), np.zeros(real.shape, dtype=np.int64)
        ids[real] = np.concatenate([encoded.ids[index] for index in members])
        rows[real] = np.concatenate([encoded.rows[index] for index in members])
        mask = self._tensor(real.astype(np.float32))
        keys, values = functional.embedding(self._tensor(rows), encoded.states).split(self.widths, dim=-1)
        return Side(self._tensor(ids), keys * mask.unsqueeze(-1), values, mask)

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.table.mean.device, non_blocking=True)
