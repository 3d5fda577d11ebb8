"""Chooses the arithmetic that the processor is really fast at. The wrong one can be ten times slower."""

import torch
from torch import nn

from deepbleu.models.int8 import Projection

PRECISIONS = ("auto", "float32", "float16", "int8")


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def has_fast_int8(device: torch.device) -> bool:
    return (
        device.type == "cpu"
        and torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    )


def set_precision(module: nn.Module, precision: str, device: torch.device) -> str:
    """Set the arithmetic of the encoder's matrix products, and return its name. All else stays float32."""
    if precision not in PRECISIONS:
        raise ValueError(f"precision {precision!r} is not one of {', '.join(PRECISIONS)}")
    if precision == "auto":
        precision = "int8" if has_fast_int8(device) else "float32" if device.type == "cpu" else "float16"
    if precision == "int8" and not has_fast_int8(device):
        raise ValueError("precision 'int8' needs the device 'cpu', and an x86 processor with AVX2")
    projections = [part for part in module.modules() if isinstance(part, Projection)]
    for projection in projections:
        if precision == "int8":
            projection.use_int8()
        elif precision == "float16":
            projection.half()
    return precision if projections else "float32"
