"""The rules that hold for every model: copies, empty text, several references, long segments."""

import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import regex
from numpy.typing import NDArray

from deepbleu.inference.windows import fits_one_window, windows
from deepbleu.scale import BOTTOM, MARGIN, TOP, preference

ScorePairs = Callable[[Sequence[str], Sequence[str]], NDArray[np.float64]]
PreferPairs = Callable[[Sequence[str], Sequence[str], Sequence[str]], NDArray[np.float64] | None]

# On the dev rows a larger share costs `default` pairwise accuracy.
SOURCE_SHARE = 0.15
_SPACES_AND_SIGNS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def normalised(text: str) -> str:
    """The text without the differences that a reader cannot see: in Unicode's form, and in white space."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def segment_scores(
    score_pairs: ScorePairs, refs: Sequence[Sequence[str]], hyps: Sequence[str], *, by_source: bool = False
) -> NDArray[np.float64]:
    """Each hypothesis's score against its best reference. `score_pairs` sees each distinct window once."""
    owners = np.repeat(np.arange(len(hyps)), [len(texts) for texts in refs])
    pairs = [(ref, hyp) for texts, hyp in zip(refs, hyps, strict=True) for ref in texts]
    scores = np.full(len(hyps), BOTTOM)
    np.maximum.at(scores, owners, pair_scores(score_pairs, pairs, by_source=by_source))
    return scores


def pair_scores(
    score_pairs: ScorePairs, pairs: Sequence[tuple[str, str]], *, by_source: bool = False
) -> NDArray[np.float64]:
    """The score of each (reference, hypothesis): the mean of its windows, weighted by their length."""
    clean = {text: normalised(text) for text in {text for pair in pairs for text in pair}}
    scores = np.full(len(pairs), BOTTOM)
    distinct: dict[tuple[str, str], int] = {}
    owners, places, weights = [], [], []
    for index, (ref, hyp) in enumerate(pairs):
        ref, hyp = clean[ref], clean[hyp]
        if ref == hyp or (by_source and _is_untranslated(ref, hyp)):
            scores[index] = _copy_score(ref, by_source)
        elif ref and hyp:
            for window in windows(ref, hyp):
                owners.append(index)
                places.append(distinct.setdefault((window.ref.strip(), window.hyp.strip()), len(distinct)))
                weights.append(max(len(window.ref), len(window.hyp)))
    if owners:
        window_scores = _window_scores(score_pairs, list(distinct), by_source)[places]
        judged, members = np.unique(owners, return_inverse=True)
        means = np.bincount(members, window_scores * weights) / np.bincount(members, weights)
        scores[judged] = means.clip(BOTTOM + MARGIN, TOP - MARGIN)
    return scores


def with_estimates(
    scores: NDArray[np.float64],
    estimates: NDArray[np.float64],
    sources: Sequence[str],
    share: float = SOURCE_SHARE,
) -> NDArray[np.float64]:
    """Both opinions mixed, except for copies, empty text and segments whose source is blank."""
    mixable = (scores > BOTTOM) & (scores < TOP) & [bool(source.strip()) for source in sources]
    return np.where(mixable, scores + share * (estimates - scores), scores)


def preferences(
    score_pairs: ScorePairs,
    prefer_pairs: PreferPairs,
    refs: Sequence[Sequence[str]],
    firsts: Sequence[str],
    seconds: Sequence[str],
) -> NDArray[np.float64]:
    """The probability that each first translation is better.

    It follows from the two scores, unless the model compares translations itself and the case is plain:
    one reference, and three distinct texts that are neither empty nor longer than a window.
    """
    scores = segment_scores(score_pairs, [*refs, *refs], [*firsts, *seconds])
    probabilities = preference(scores[: len(refs)], scores[len(refs) :])
    plain = {}
    for index, (texts, *hyps) in enumerate(zip(refs, firsts, seconds, strict=True)):
        triple = [normalised(text) for text in (*texts, *hyps)]
        if len(triple) == len(set(triple)) == 3 and all(
            text and fits_one_window(text, "") for text in triple
        ):
            plain[index] = triple
    if plain and (compared := prefer_pairs(*zip(*plain.values(), strict=True))) is not None:
        probabilities[list(plain)] = compared
    return probabilities


def _is_untranslated(source: str, hyp: str) -> bool:
    """The network spots a copy by its tokens, which other case or spacing changes.

    Trained to see through that, it also marks down sound translations between close languages.
    """
    return any(map(str.isalpha, source)) and _letters(source) == _letters(hyp)


def _letters(text: str) -> str:
    return str(_SPACES_AND_SIGNS.sub("", text)).upper()


def _copy_score(text: str, by_source: bool) -> float:
    """A copy of a reference is perfect. A copy of the source is no translation, unless it has no words."""
    return BOTTOM if by_source and any(map(str.isalpha, text)) else TOP


def _window_scores(
    score_pairs: ScorePairs, pairs: list[tuple[str, str]], by_source: bool
) -> NDArray[np.float64]:
    scores = np.array([_copy_score(ref, by_source) if ref == hyp else BOTTOM for ref, hyp in pairs])
    if asked := [index for index, (ref, hyp) in enumerate(pairs) if ref and hyp and ref != hyp]:
        scores[asked] = score_pairs([pairs[i][0] for i in asked], [pairs[i][1] for i in asked])
    return scores
