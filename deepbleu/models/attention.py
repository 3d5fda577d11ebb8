"""Attention within each of many texts that are packed end to end."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, groupby

import torch
from torch import Tensor
from torch.nn import functional

# From queries, keys and values as [tokens, 3, heads, head width], to [tokens, width].
Attend = Callable[[Tensor], Tensor]


def attention_within(lengths: Sequence[int], device: torch.device) -> Attend:
    by_length = partial(_by_length, [(len(list(run)), length) for length, run in groupby(lengths)])
    if not _has_flash_attention(device):
        return by_length
    starts = torch.tensor([0, *accumulate(lengths)], dtype=torch.int32).to(device, non_blocking=True)
    at_once = partial(_at_once, starts, max(lengths))
    return lambda projected: (at_once if _suits_flash_attention(projected) else by_length)(projected)


def _by_length(runs: list[tuple[int, int]], projected: Tensor) -> Tensor:
    """Texts of one length go through together and unpadded, so a text's result is the same to the
    last bit in any batch. Rounding to 8 bits would magnify the slightest difference.
    """
    blocks = projected.float().split([count * length for count, length in runs])
    attended = []
    with torch.autocast("cpu", enabled=False):
        for block, (count, length) in zip(blocks, runs, strict=True):
            query, key, value = block.unflatten(0, (count, length)).permute(2, 0, 3, 1, 4)
            heads = functional.scaled_dot_product_attention(query, key, value)
            attended.append(heads.transpose(1, 2).reshape(count * length, -1))
    return torch.cat(attended)


def _at_once(starts: Tensor, longest: int, projected: Tensor) -> Tensor:
    """One kernel for every length. With one for each, a GPU mostly waits for the next."""
    # Imported late, since it is slow to import and of no use on a CPU.
    from torch.nn.attention.varlen import varlen_attn

    query, key, value = projected.unbind(1)
    heads = varlen_attn(query, key, value, starts, starts, longest, longest)
    assert isinstance(heads, Tensor)
    return heads.flatten(1)


def _has_flash_attention(device: torch.device) -> bool:
    return (
        device.type == "cuda"
        and torch.version.hip is None
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(device) >= (8, 0)
    )


def _suits_flash_attention(projected: Tensor) -> bool:
    return projected.dtype != torch.float32 and projected.shape[-1] in (32, 64)
