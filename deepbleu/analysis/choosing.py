"""Choosing the best of several translations of each segment, without a reference."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from deepbleu.analysis.resampling import Floats
from deepbleu.analysis.scoring import LearnedMetric, Model
from deepbleu.inputs import Texts, checked_texts
from deepbleu.scale import BOTTOM, TOP

if TYPE_CHECKING:
    from deepbleu.scorer import DeepBLEU

# Comparisons in one call, which bounds the memory that a long list of candidates takes.
_MOST_PAIRS = 50_000


class Choice(NamedTuple):
    """The chosen translation of one segment.

    Attributes:
        position: Its place among the candidates or systems, from 0. Of equals, the first is chosen.
        score: What it won by, from 0 to 100.
    """

    text: str
    position: int
    score: float


def mbr(candidates: Iterable[Iterable[str]], *, model: Model = "default") -> list[Choice]:
    """Minimum Bayes risk decoding: the candidate with the best mean score against the others as references.

    Args:
        candidates: For each segment, a list of translations. A repeated one counts as often as it stands.
        model: A bundled name, a checkpoint folder, a Hugging Face repo id, or a `DeepBLEU` scorer.
    """
    groups = _checked_groups(candidates)
    scorer = LearnedMetric(model).scorer
    return _choices(groups, [consensus(texts, scorer.score_matrix) for texts in groups])


def rerank(sources: Texts, candidates: Iterable[Iterable[str]], *, model: Model = "default") -> list[Choice]:
    """The candidate with the best reference-free score against its source. Arguments as for `mbr`."""
    groups = _checked_groups(candidates)
    originals = _checked_sources(sources, len(groups))
    return _choices(groups, _estimates(LearnedMetric(model).scorer, originals, groups))


def combine(
    systems: Iterable[Iterable[str]] | Mapping[str, Iterable[str]],
    *,
    sources: Texts | None = None,
    model: Model = "default",
) -> list[Choice]:
    """For each segment, the best of several systems' translations.

    Args:
        systems: For each system, the list of its translations.
        sources: With them, a translation's score is the mean of those of `mbr` and `rerank`. Without them
            it is that of `mbr`, and three systems are needed, since of two neither has a majority.
        model: As for `mbr`.
    """
    outputs = _checked_lists(systems.values() if isinstance(systems, Mapping) else systems, "systems")
    check_system_count(len(outputs), with_sources=sources is not None)
    for index, texts in enumerate(outputs):
        if len(texts) != len(outputs[0]):
            raise ValueError(
                f"systems[{index}] has {len(texts)} segments but systems[0] has {len(outputs[0])}"
            )
    groups = [list(texts) for texts in zip(*outputs, strict=True)]
    if sources is None:
        return mbr(groups, model=model)
    originals = _checked_sources(sources, len(groups))
    scorer = LearnedMetric(model).scorer
    estimates = _estimates(scorer, originals, groups)
    agreements = [consensus(texts, scorer.score_matrix) for texts in groups]
    return _choices(groups, list(np.mean([estimates, agreements], axis=0)))


def check_system_count(count: int, *, with_sources: bool) -> None:
    if count < (2 if with_sources else 3):
        raise ValueError(f"combining needs three systems, or two and the sources, but got {count}")


def consensus(texts: list[str], score_matrix: Callable[[list[str], list[str]], Floats]) -> Floats:
    """Each text's mean score against the others. `score_matrix(refs, hyps)` is indexed [hyp, ref]."""
    # Blank texts neither vote nor win, or a few failed samples would elect each other.
    counts = Counter(text for text in texts if text.strip())
    distinct, votes = list(counts), np.array(list(counts.values()))
    means = dict.fromkeys(distinct, TOP)
    if len(distinct) > 1:
        step = max(1, _MOST_PAIRS // len(distinct))
        for start in range(0, len(distinct), step):
            hyps = distinct[start : start + step]
            scores = score_matrix(distinct, hyps)
            own = scores.diagonal(start)
            means.update(zip(hyps, (scores @ votes - own) / (votes.sum() - 1), strict=True))
    return np.array([means.get(text, BOTTOM) for text in texts])


def _estimates(scorer: "DeepBLEU", sources: list[str], groups: list[list[str]]) -> list[Floats]:
    pairs = [[(source, text) for text in texts] for source, texts in zip(sources, groups, strict=True)]
    # Equal pairs get exactly equal scores, so that the first of them wins.
    distinct = list(dict.fromkeys(pair for group in pairs for pair in group))
    scores = dict(zip(distinct, scorer.estimate(*zip(*distinct, strict=True)).segments, strict=True))
    return [np.array([scores[pair] for pair in group]) for group in pairs]


def _choices(groups: list[list[str]], scores: list[Floats]) -> list[Choice]:
    winners = [int(values.argmax()) for values in scores]
    return [
        Choice(texts[i], i, float(values[i]))
        for texts, values, i in zip(groups, scores, winners, strict=True)
    ]


def _checked_groups(candidates: Iterable[Iterable[str]]) -> list[list[str]]:
    groups = _checked_lists(candidates, "candidates")
    if not groups:
        raise ValueError("nothing to choose from: candidates is empty")
    return groups


def _checked_lists(lists: Iterable[Iterable[str]], name: str) -> list[list[str]]:
    checked = []
    for index, texts in enumerate(lists):
        if isinstance(texts, str):
            raise TypeError(f"{name}[{index}] must be a list of translations, not a string")
        checked.append(checked_texts(texts, f"{name}[{index}]"))
        if not checked[-1]:
            raise ValueError(f"{name}[{index}] holds no translation")
    return checked


def _checked_sources(sources: Texts, count: int) -> list[str]:
    originals = checked_texts(sources, "sources")
    if len(originals) != count:
        raise ValueError(f"sources has {len(originals)} segments but there are translations of {count}")
    return originals
