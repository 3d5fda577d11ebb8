"""Score machine translation as human judges do, at BLEU's cost.

References come first everywhere, the reverse of sacreBLEU: ``score(refs, hyps)``.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["DeepBLEU", "Score", "bleu", "chrf", "nist", "score"]

# Each name is imported on first use, so that `import deepbleu` and `--help` cost nothing.
_HOMES = {
    "DeepBLEU": "scorer",
    "Score": "result",
    "bleu": "baselines",
    "chrf": "baselines",
    "nist": "baselines",
    "score": "scorer",
}

if TYPE_CHECKING:
    from deepbleu.baselines import bleu, chrf, nist
    from deepbleu.result import Score
    from deepbleu.scorer import DeepBLEU, score
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
