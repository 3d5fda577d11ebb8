"""The device that a network runs on."""

import torch


def checked_device(name: str | torch.device) -> torch.device:
    """The device of that name, if this machine has it. Asking for the CPU never touches CUDA."""
    try:
        device = torch.device(name)
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda", "mps"):
        raise ValueError(f"device {str(name)!r} is not cpu, cuda, cuda:N or mps")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ValueError(
            f"device {device} is not available: torch finds {torch.cuda.device_count()} CUDA GPUs"
        )
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise ValueError("device mps is not available: it needs a Mac with a GPU that torch supports")
    return device
