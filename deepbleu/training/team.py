"""The processes that train together under `torchrun`. Without it, the team is this process alone."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import signature
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from deepbleu.inference.devices import checked_device

Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def parallel(self, module: nn.Module) -> nn.Module:
        """The module, with its gradients averaged over the team."""
        if self.size == 1:
            return module
        # The only buffers are frozen. The setting that spares sending them has a new name since torch 2.13.
        renamed = "forward_sync_buffers" in signature(DistributedDataParallel).parameters
        unsent: dict[str, Any] = {"forward_sync_buffers" if renamed else "broadcast_buffers": False}
        # A batch without sources leaves a head unused.
        return DistributedDataParallel(module, find_unused_parameters=True, **unsent)

    def from_leader(self, compute: Callable[[], Value]) -> Value:
        """What the first process computes, in every process."""
        values: list[Any] = [compute() if self.leads else None]
        if self.size > 1:
            distributed.broadcast_object_list(values)
        value: Value = values[0]
        return value

    def summed(self, tensor: Tensor) -> Tensor:
        """The tensor, to which those of the other processes are added."""
        if self.size > 1:
            distributed.all_reduce(tensor)
        return tensor

    def shared_out(
        self, compute: Callable[[Sequence[Item]], list[Value]], items: Sequence[Item]
    ) -> list[Value]:
        """A value for each item, in every process, though each computes only its share."""
        if self.size == 1 or len(items) < self.size:
            return compute(items)
        shares: list[Any] = [None] * self.size
        # Dealt like cards, so that no process waits long for another, even if the items are sorted.
        distributed.all_gather_object(shares, compute(items[self.rank :: self.size]))
        return [shares[index % self.size][index // self.size] for index in range(len(items))]


@contextmanager
def joined_team(device_name: str) -> Iterator[Team]:
    device = checked_device(device_name)
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield Team(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
