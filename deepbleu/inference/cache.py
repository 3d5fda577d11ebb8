"""Remembers encoded texts, so that a reference is encoded once however many systems or epochs meet it."""

import threading
from collections import OrderedDict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

# About 4,000 sentences under the default model: a large test set.
CACHE_BYTES = 100 * 2**20
# Python's and torch's bookkeeping for one entry, generously.
_OVERHEAD_BYTES = 1024


class Encoding(NamedTuple):
    ids: NDArray[np.int64]
    states: Tensor


class EncodingCache:
    """Drops the least recently used texts when it is full. Threads may share it."""

    def __init__(self, capacity: int = CACHE_BYTES) -> None:
        self.capacity = capacity
        self.size = 0
        self._entries: OrderedDict[str, Encoding] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, text: str) -> Encoding | None:
        with self._lock:
            if text in self._entries:
                self._entries.move_to_end(text)
            return self._entries.get(text)

    def put(self, text: str, encoding: Encoding) -> None:
        with self._lock:
            if text in self._entries:
                return
            # Copies, since a view would keep its whole batch alive.
            self._entries[text] = Encoding(encoding.ids.copy(), encoding.states.clone())
            self.size += _size(text, encoding)
            while self.size > self.capacity:
                self.size -= _size(*self._entries.popitem(last=False))


def _size(text: str, encoding: Encoding) -> int:
    return 4 * len(text) + encoding.ids.nbytes + encoding.states.nbytes + _OVERHEAD_BYTES
