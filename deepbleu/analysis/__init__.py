"""Compare translation systems, choose among translations, and measure a metric against human judges."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["combine", "compare", "evaluate", "mbr", "rerank"]

_HOMES = {
    "combine": "choosing",
    "compare": "comparison",
    "evaluate": "evaluation",
    "mbr": "choosing",
    "rerank": "choosing",
}

if TYPE_CHECKING:
    from deepbleu.analysis.choosing import combine, mbr, rerank
    from deepbleu.analysis.comparison import compare
    from deepbleu.analysis.evaluation import evaluate
else:

    def __getattr__(name: str) -> Any:
        # Imported on first use: only `evaluate` needs SciPy.
        home = _HOMES.get(name)
        if home is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{home}"), name)
