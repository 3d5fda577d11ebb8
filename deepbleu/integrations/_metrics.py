"""What the adapters share: the choice of a metric by name."""

from collections.abc import Iterable
from dataclasses import dataclass

from deepbleu.analysis.scoring import BASELINES, LearnedMetric, Model
from deepbleu.baselines import make_baseline
from deepbleu.baselines.base import Baseline
from deepbleu.inputs import References, Texts, checked_pairs
from deepbleu.result import Score
from deepbleu.scorer import DeepBLEU, shared_scorer

DEFAULT_METRICS = ("deepbleu", "bleu", "nist")


@dataclass
class NamedMetric:
    """A metric's settings. It is no torch module and holds a model's name, not its weights.

    So it adds nothing to the model, optimiser or checkpoint of whoever holds it.
    """

    name: str
    model: Model
    tokenize: str | None

    def __post_init__(self) -> None:
        self.name = self.name.lower()
        if self.name not in ("deepbleu", *BASELINES):
            raise ValueError(f"unknown metric {self.name!r}: choose from deepbleu, {', '.join(BASELINES)}")
        # A mistyped model or tokeniser shows now, and not after the first epoch.
        self.ready_for([])

    def ready_for(self, refs: list[list[str]], device: str = "cpu") -> Baseline:
        """The metric for these references. A model given as a scorer stays on its own device."""
        if self.name in BASELINES:
            return make_baseline(self.name, refs, tokenize=self.tokenize)
        if isinstance(self.model, DeepBLEU):
            return LearnedMetric(self.model)
        return LearnedMetric(shared_scorer(self.model, device))

    def score(self, refs: References, hyps: Texts) -> Score:
        references, hypotheses = checked_pairs(refs, hyps)
        return self.ready_for(references).score(references, hypotheses)


def named_metrics(names: str | Iterable[str], model: Model, tokenize: str | None) -> list[NamedMetric]:
    metrics = [NamedMetric(name, model, tokenize) for name in ([names] if isinstance(names, str) else names)]
    if not metrics:
        raise ValueError("metrics is empty: name at least one")
    return metrics


def batch_free_metric(name: str, model: Model, tokenize: str | None) -> NamedMetric:
    """A metric for a host that shows it one batch at a time."""
    if name.lower() == "nist":
        raise ValueError(
            "NIST takes its weights from all references at once, so it cannot go batch by batch:"
            " collect the texts and call deepbleu.nist"
        )
    return NamedMetric(name, model, tokenize)
