"""N-gram counts for a test set of any size."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Ngram = tuple[int, ...]

_SMALLEST_MERGE = 1 << 20


class NgramCounts:
    """How often each n-gram of token ids occurs, in 16 bytes for each distinct one.

    A Counter takes ten times that, which is gigabytes for a million lines. Here an n-gram is known by its
    64-bit hash, which for a tuple of ints is the same in every process.
    """

    def __init__(self, segments: Iterable[Iterable[Ngram]]) -> None:
        # The largest possible key closes the sorted array, so that every search lands inside it.
        self._keys = np.array([np.iinfo(np.int64).max])
        self._counts = np.zeros(1, dtype=np.int64)
        pending = array("q")
        for ngrams in segments:
            pending.extend(map(hash, ngrams))
            # A merge copies the table, so merges get rarer as it grows, and the total time stays linear.
            if len(pending) > max(_SMALLEST_MERGE, len(self._keys) // 8):
                self._merge(pending)
                pending = array("q")
        self._merge(pending)

    def of(self, ngrams: Sequence[Ngram]) -> NDArray[np.int64]:
        """The count of each n-gram."""
        keys = np.fromiter(map(hash, ngrams), dtype=np.int64, count=len(ngrams))
        places = np.searchsorted(self._keys, keys)
        return np.where(self._keys[places] == keys, self._counts[places], 0)

    def _merge(self, hashes: Sequence[int]) -> None:
        keys, counts = np.unique(np.asarray(hashes, dtype=np.int64), return_counts=True)
        places = np.searchsorted(self._keys, keys)
        new = self._keys[places] != keys
        self._counts[places[~new]] += counts[~new]
        self._keys = np.insert(self._keys, places[new], keys[new])
        self._counts = np.insert(self._counts, places[new], counts[new])
