"""Progress bars for commands and training."""

from typing import Any

from tqdm import tqdm


def progress_bar(total: int | None, description: str, unit: str = "it", *, shown: bool = True) -> "tqdm[Any]":
    """A bar on stderr that shows only on a terminal, so that logs and pipes stay clean."""
    hidden = None if shown else True
    return tqdm(total=total, desc=description, unit=unit, disable=hidden, leave=False, dynamic_ncols=True)
