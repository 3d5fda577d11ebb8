"""Notices a translation that is in another language than its reference.

The encoder was made to give a sentence the same states in every language, so the network passes French for
Spanish. But in the table, the pieces of one language lie a little nearer to each other than to another's.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from deepbleu.models.table import TokenTable

# Shared pieces make the gap negative. In the right language it is hardly ever above the first number plus
# the second over the shorter text's pieces: a short paraphrase may share none.
_LARGEST_SOUND_GAP, _LEEWAY = -0.4, 3
_PAIRS_AT_ONCE = 1024


def foreignness(
    table: TokenTable, ids: Sequence[NDArray[np.int64]], refs: Sequence[int], hyps: Sequence[int]
) -> NDArray[np.float64]:
    """For each pair of the texts: 0 if they are in one language, and about 1 if they are clearly not.

    The gap is the mean cosine of two pieces of one text, less that of a piece of each (the statistic of
    Gretton et al.'s two-sample test). It is multiplied by the number of distinct pieces.
    """
    means, counts = _mean_directions(table, ids)
    within = (counts * np.linalg.norm(means, axis=1) ** 2 - 1) / (counts - 1).clip(1)
    blocks = [slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(refs), _PAIRS_AT_ONCE)]
    across = np.concatenate([(means[refs[block]] * means[hyps[block]]).sum(1) for block in blocks])
    gaps = (within[refs] + within[hyps] - 2 * across) * 2 / (1 / counts[refs] + 1 / counts[hyps])
    allowed = _LARGEST_SOUND_GAP + _LEEWAY / np.minimum(counts[refs], counts[hyps])
    excess: NDArray[np.float64] = np.maximum(gaps - allowed, 0)
    return excess


def _mean_directions(
    table: TokenTable, ids: Sequence[NDArray[np.int64]]
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """For each text, the mean unit vector of its distinct pieces, and their number."""
    inner = [tokens[1:-1] for tokens in ids]
    size = len(table.codes)
    # One sort of all (text, piece) is several times faster than a set for each text.
    keys = np.sort(np.repeat(np.arange(len(ids)) * size, list(map(len, inner))) + np.concatenate(inner))
    owners, pieces = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
    counts = np.bincount(owners, minlength=len(ids))
    distinct, rows = map(torch.from_numpy, np.unique(pieces, return_inverse=True))
    vectors = table.centred(distinct.to(table.mean.device))
    vectors = functional.normalize(vectors, out=vectors).cpu()
    means = functional.embedding_bag(rows, vectors, torch.from_numpy(counts.cumsum() - counts), mode="mean")
    # A text of invisible characters has no pieces.
    return means.numpy(), counts.clip(1)
