"""Every model of the two papers, by name."""

from dataclasses import dataclass, replace
from typing import Any

# DeepBLEU's Table 1, as options of `LstmNetwork`, whose defaults are the sizes of section 4.2.
LSTM_VARIANTS: dict[str, dict[str, Any]] = {
    "paper-vanilla": {"lstm_layers": 1},
    "paper-stacked2": {"lstm_layers": 2},
    "paper-mlp2": {"mlp_layers": 2},
    "paper-inter-mlp2": {"mlp_layers": 2, "attention": "inter"},
    "paper-self-mlp2": {"mlp_layers": 2, "attention": "self"},
    "paper-inter-mlp3": {"mlp_layers": 3, "attention": "inter"},
    "paper-self-mlp3": {"mlp_layers": 3, "attention": "self"},
}

# A source of vectors, and the size that they are reduced to, if any.
Vectors = tuple[str, int | None]

METRICS = ("bleu", "nist", "ter", "meteor")
COMPONENTS = ("bleu-components",)
SYNTAX: Vectors = ("syntax", 25)
SEMANTICS: Vectors = ("spacy", 25)  # In place of the poster's 25-dimensional GloVe vectors.
FILE: Vectors = ("file", None)


@dataclass(frozen=True)
class PairwiseVariant:
    lexical: tuple[str, ...]
    vectors: tuple[Vectors, ...] = ()
    hidden_size: int = 4
    costs: tuple[str, ...] = ("logistic",)

    @property
    def has_semantics(self) -> bool:
        return any(vectors != SYNTAX for vectors in self.vectors)

    def with_semantics(self, semantics: Vectors) -> "PairwiseVariant":
        syntax = tuple(vectors for vectors in self.vectors if vectors == SYNTAX)
        return replace(self, vectors=(*syntax, semantics))


FULL = PairwiseVariant(METRICS, (SYNTAX, SEMANTICS))
PAIRWISE_VARIANTS = {
    # All that a plain install can compute.
    "pairwise": PairwiseVariant(("bleu", "nist", "ter", "bleu-components"), (("table", None),)),
    "pairwise-lexical": PairwiseVariant(METRICS),
    "pairwise-syntax": PairwiseVariant(METRICS, (SYNTAX,)),
    "pairwise-semantics": PairwiseVariant(METRICS, (SEMANTICS,)),
    "pairwise-full": FULL,
    "pairwise-flat": replace(FULL, hidden_size=0),
    "pairwise-kendall": replace(FULL, costs=("kendall",)),
    "pairwise-logistic-kendall": replace(FULL, costs=("logistic", "kendall")),
    "pairwise-bleucomp": PairwiseVariant(COMPONENTS),
    "pairwise-bleucomp-syntax": PairwiseVariant(COMPONENTS, (SYNTAX,)),
    "pairwise-bleucomp-semantics": PairwiseVariant(COMPONENTS, (SEMANTICS,)),
    "pairwise-bleucomp-full": PairwiseVariant(COMPONENTS, (SYNTAX, SEMANTICS)),
    "pairwise-semantics-alone": PairwiseVariant((), (SEMANTICS,)),
}
