"""BLEU, chrF and NIST, with the arguments and the result type of `deepbleu.score`."""

from collections.abc import Iterable

from deepbleu.baselines.base import Baseline
from deepbleu.baselines.mteval import Nist
from deepbleu.baselines.sacre import Bleu, Chrf
from deepbleu.inputs import References, Texts, checked_pairs
from deepbleu.result import Score

__all__ = ["bleu", "chrf", "nist"]


def bleu(refs: References, hyps: Texts, *, tokenize: str | None = None, lowercase: bool = False) -> Score:
    """Corpus BLEU in 0..100, equal to sacreBLEU's. The segments are its sentence BLEU.

    Args:
        refs: For each hypothesis, its reference or a list of them. References come first and are
            grouped by segment; both are the reverse of sacreBLEU.
        hyps: The translations to score.
        tokenize: One of sacreBLEU's tokenisers, such as "zh", "intl" or "char". The default is "13a",
            with a warning if the references are written without spaces.
        lowercase: Ignore letter case.

    Example:
        >>> round(bleu(["The cat sat on the mat."], ["The cat sat on a mat."]), 1)
        48.9
    """
    references, hypotheses = checked_pairs(refs, hyps)
    return Bleu(references, tokenize=tokenize, lowercase=lowercase).score(references, hypotheses)


def chrf(refs: References, hyps: Texts, *, lowercase: bool = False) -> Score:
    """Corpus chrF in 0..100, equal to sacreBLEU's. Arguments as for `bleu`; it needs no tokeniser."""
    references, hypotheses = checked_pairs(refs, hyps)
    return Chrf(lowercase=lowercase).score(references, hypotheses)


def nist(refs: References, hyps: Texts, *, tokenize: str | None = None, lowercase: bool = True) -> Score:
    """Corpus NIST, equal to that of mteval-v13a.pl. Arguments as for `bleu`.

    Like the script, it lowercases by default, and only A to Z. N-grams are weighted by their rarity in
    all of `refs`, so the score has no fixed maximum and compares only on the same references.
    """
    references, hypotheses = checked_pairs(refs, hyps)
    return Nist(references, tokenize=tokenize, lowercase=lowercase).score(references, hypotheses)


def make_baseline(name: str, refs: Iterable[list[str]], *, tokenize: str | None = None) -> Baseline:
    """The baseline called `name`, set up for the test set whose references are `refs`.

    `refs` is read more than once, but never held in memory.
    """
    match name.lower():
        case "bleu":
            return Bleu(refs, tokenize=tokenize)
        case "chrf":
            return Chrf()
        case "nist":
            return Nist(refs, tokenize=tokenize)
    raise ValueError(f"unknown baseline {name!r}: choose from bleu, chrf, nist")
