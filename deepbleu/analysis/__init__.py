"""Compare translation systems, and measure a metric against human judges."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["compare", "evaluate"]

if TYPE_CHECKING:
    from deepbleu.analysis.comparison import compare
    from deepbleu.analysis.evaluation import evaluate
else:

    def __getattr__(name: str) -> Any:
        # Imported on first use: only `evaluate` needs SciPy.
        home = {"compare": "comparison", "evaluate": "evaluation"}.get(name)
        if home is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{home}"), name)
