"""Prepares a GPU's work in other processes, since one core cannot keep it busy."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

import torch
from torch.utils.data import DataLoader, Dataset

Item = TypeVar("Item")
Prepared = TypeVar("Prepared")

_GPU_WORKERS = 4


def workers_for(device: torch.device) -> int:
    return min(_GPU_WORKERS, torch.get_num_threads() - 1) if device.type == "cuda" else 0


def ahead(prepare: Callable[[Item], Prepared], items: Sequence[Item], workers: int) -> Iterator[Prepared]:
    """Each item, prepared, in order. With no workers, this process prepares each when it is needed."""
    loader: Iterable[Prepared] = DataLoader(
        _Preparing(prepare, items), batch_size=None, num_workers=workers, collate_fn=_unchanged
    )
    yield from loader


class _Preparing(Dataset[Prepared], Generic[Item, Prepared]):
    def __init__(self, prepare: Callable[[Item], Prepared], items: Sequence[Item]) -> None:
        self.prepare, self.items = prepare, items

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Prepared:
        return self.prepare(self.items[index])


def _unchanged(prepared: Prepared) -> Prepared:
    return prepared
