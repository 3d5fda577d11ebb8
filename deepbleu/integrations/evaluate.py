"""A module for Hugging Face evaluate: `evaluate.load(deepbleu.integrations.evaluate.PATH)`."""

from collections.abc import Iterable
from typing import Any

import datasets

# The loader takes the first metric class that it finds here, so `Metric` must not be imported by name.
import evaluate

from deepbleu.analysis.scoring import Model
from deepbleu.inputs import References, Texts, checked_pairs
from deepbleu.integrations._metrics import DEFAULT_METRICS, named_metrics

__all__ = ["PATH"]

PATH = __file__

_INPUTS = """
Args:
    predictions: The translations.
    references: For each translation a string, or a list of strings.
    model: A bundled name, a checkpoint folder, a Hugging Face repo id, or a DeepBLEU scorer.
    metrics: Any of "deepbleu", "bleu", "chrf" and "nist".
    tokenize: sacreBLEU's tokeniser for BLEU and NIST.
Returns:
    Each metric's corpus score under its name, and by metric the "segments" and the "signatures".
"""


# evaluate turns the class's name into the module's, and would make "deep_bleu" of DeepBLEU.
class Deepbleu(evaluate.Metric):  # type: ignore[misc]
    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description="DeepBLEU scores machine translation from 0 to 100 as human judges do.",
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": text, "references": datasets.Sequence(text)}),
        )

    # Every row becomes a list. Left to itself, evaluate casts all rows to the kind of the first, and so
    # takes a later list for the text "['…']", or a later string for a list of letters.

    def add_batch(self, *, predictions: Texts, references: References) -> None:
        """Add translations, and for each its reference or a list of them."""
        refs, hyps = checked_pairs(references, predictions, name="predictions")
        super().add_batch(predictions=hyps, references=refs)

    def add(self, *, prediction: str, reference: Texts) -> None:
        """Add one translation, and its reference or a list of them."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _compute(
        self,
        predictions: list[str],
        references: list[list[str]],
        model: Model = "default",
        metrics: str | Iterable[str] = DEFAULT_METRICS,
        tokenize: str | None = None,
    ) -> dict[str, Any]:
        chosen = named_metrics(metrics, model, tokenize)
        scores = {metric.name: metric.score(references, predictions) for metric in chosen}
        return {
            **{name: float(score) for name, score in scores.items()},
            "segments": {name: score.segments.tolist() for name, score in scores.items()},
            "signatures": {name: score.signature for name, score in scores.items()},
        }
