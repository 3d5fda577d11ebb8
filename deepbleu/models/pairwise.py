"""The pairwise network as a model: from text to its scaled inputs, and on to a preference or a score."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from deepbleu.models.base import Model
from deepbleu.models.pairwise_lexical import FEATURES, Feature
from deepbleu.models.pairwise_network import MinMax, PairwiseNetwork, Translations
from deepbleu.models.pairwise_vectors import SOURCES, sentence_vectors

# Given the name of a slow measurement and the way to make it, gives its result, perhaps from a store.
Remember: TypeAlias = Callable[[str, Callable[[], NDArray[Any]]], NDArray[Any]]

CHUNK = 2048


def forgetful(name: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    return compute()


class Inputs(NamedTuple):
    """A row per translation: its vector, its lexical features and its reference's vector."""

    x: Tensor
    psi: Tensor
    x_r: Tensor

    def pairs(self, firsts: Tensor, seconds: Tensor) -> tuple[Translations, Translations, Tensor]:
        """The network's arguments for pairs of rows that share a reference."""
        t1, t2 = (Translations(self.x[rows], self.psi[rows]) for rows in (firsts, seconds))
        return t1, t2, self.x_r[firsts]


class Reduction(nn.Module):
    """Projects vectors onto their first `size` principal axes."""

    axes: Tensor

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.register_buffer("axes", torch.zeros(width, size))

    def fit(self, rows: Tensor) -> None:
        self.axes = torch.linalg.eigh(rows.T.double().cov()).eigenvectors[:, -self.axes.shape[1] :].float()

    def forward(self, rows: Tensor) -> Tensor:
        return rows @ self.axes


class PairwiseModel(Model):
    """The config has three fields.

    `lexical` lists names in `FEATURES`. `vectors` lists pairs of a name in `SOURCES` and the size to
    reduce it to, or None. `hidden_size` is 0 for the flat variant.
    """

    kind = "pairwise"
    average_x: Tensor
    average_psi: Tensor

    def __init__(self, config: dict[str, Any], assets: dict[str, bytes]) -> None:
        super().__init__(config, assets)
        self.features = {name: FEATURES[name] for name in config["lexical"]}
        self.sources = {name: SOURCES[name](assets) for name, _ in config["vectors"]}
        self.reductions = nn.ModuleList(
            Reduction(self.sources[name].width, size) if size else nn.Identity()
            for name, size in config["vectors"]
        )
        vector_size = sum(size or self.sources[name].width for name, size in config["vectors"])
        lexical_size = sum(feature.size for feature in self.features.values())
        self.scale_x, self.scale_psi = MinMax(vector_size), MinMax(lexical_size)
        self.network = PairwiseNetwork(vector_size, lexical_size, hidden_size=config["hidden_size"])
        # t0, the average translation.
        self.register_buffer("average_x", torch.zeros(vector_size))
        self.register_buffer("average_psi", torch.zeros(lexical_size))

    def measure(self, refs: Sequence[str], hyps: Sequence[str], remember: Remember = forgetful) -> Inputs:
        """Vectors and features, neither reduced nor scaled. What is repeated is measured once."""
        pairs = list(zip(refs, hyps, strict=True))
        pair_rows = {pair: row for row, pair in enumerate(dict.fromkeys(pairs))}
        text_rows = {text: row for row, text in enumerate(dict.fromkeys([*refs, *hyps]))}
        lexical = [
            remember(name, partial(_lexical, feature, list(pair_rows)))
            for name, feature in self.features.items()
        ]
        vectors = [
            remember(name, partial(sentence_vectors, source, list(text_rows)))
            for name, source in self.sources.items()
        ]
        psi, x = self._side_by_side(lexical, len(pair_rows)), self._side_by_side(vectors, len(text_rows))
        hyp_rows, ref_rows = ([text_rows[text] for text in texts] for texts in (hyps, refs))
        return Inputs(x[hyp_rows], psi[[pair_rows[pair] for pair in pairs]], x[ref_rows])

    def calibrate(self, measured: Inputs) -> None:
        """Take the principal axes, the min-max ranges and the average translation from training data."""
        vectors = torch.cat([measured.x, measured.x_r])
        for reduction, part in zip(self.reductions, self._by_source(vectors), strict=True):
            if isinstance(reduction, Reduction):
                reduction.fit(part)
        self.scale_x.fit(self._reduced(vectors))
        self.scale_psi.fit(measured.psi)
        inputs = self.scaled(measured)
        self.average_x, self.average_psi = inputs.x.mean(dim=0), inputs.psi.mean(dim=0)

    def scaled(self, measured: Inputs) -> Inputs:
        x, x_r = (self.scale_x(self._reduced(vectors)) for vectors in (measured.x, measured.x_r))
        return Inputs(x, self.scale_psi(measured.psi), x_r)

    def absolute_scores(self, inputs: Inputs) -> Tensor:
        """f(t, t0, r) - f(t0, t, r), mapped from -1..1 to 0..100."""
        t0 = Translations(self.average_x.expand_as(inputs.x), self.average_psi.expand_as(inputs.psi))
        return 50 + 50 * self.network.delta(Translations(inputs.x, inputs.psi), t0, inputs.x_r)

    def score_pairs(self, refs: Sequence[str], hyps: Sequence[str]) -> NDArray[np.float64]:
        scores = np.empty(len(refs))
        for chunk in _chunks(len(refs)):
            inputs = self.scaled(self.measure(refs[chunk], hyps[chunk]))
            scores[chunk] = self.absolute_scores(inputs).cpu().numpy()
        return scores

    def prefer_pairs(
        self, refs: Sequence[str], firsts: Sequence[str], seconds: Sequence[str]
    ) -> NDArray[np.float64]:
        """The mean of f(t1, t2, r) and 1 - f(t2, t1, r), so that a swap gives one minus it."""
        deltas = np.empty(len(refs))
        for chunk in _chunks(len(refs)):
            first, second = (
                self.scaled(self.measure(refs[chunk], hyps[chunk])) for hyps in (firsts, seconds)
            )
            t1, t2 = Translations(first.x, first.psi), Translations(second.x, second.psi)
            deltas[chunk] = self.network.delta(t1, t2, first.x_r).cpu().numpy()
        return (1 + deltas) / 2

    def _side_by_side(self, arrays: list[NDArray[Any]], rows: int) -> Tensor:
        return torch.from_numpy(np.hstack([np.empty((rows, 0), np.float32), *arrays])).to(self.average_x)

    def _by_source(self, vectors: Tensor) -> Sequence[Tensor]:
        return torch.split(vectors, [source.width for source in self.sources.values()], dim=1)

    def _reduced(self, vectors: Tensor) -> Tensor:
        parts = zip(self.reductions, self._by_source(vectors), strict=True)
        return torch.cat([reduction(part) for reduction, part in parts], dim=1) if self.sources else vectors


def _lexical(feature: Feature, pairs: list[tuple[str, str]]) -> NDArray[np.float32]:
    return np.array([feature.of(ref, hyp) for ref, hyp in pairs], dtype=np.float32)


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, count, CHUNK)]
