"""Cuts a paragraph and its translation into sentences that correspond, and joins their scores.

The network learned from sentences. Given a whole paragraph it finds a match for a missing word in another
sentence, and overlooks the omission.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deepbleu.inference.punctuation import SURE_END
from deepbleu.inference.segments import ScorePairs
from deepbleu.inference.windows import Window, anchors, windows_at
from deepbleu.scale import MARGIN, TOP

# Shorter pieces, such as "Yes.", give the network too little to judge by.
_LEAST_BYTES = 20
# How far two sentence ends may be from corresponding exactly, as a share of either text.
_TOLERANCE = 0.15


def scores_by_sentence(
    score_pairs: ScorePairs, refs: Sequence[str], hyps: Sequence[str], *, by_source: bool
) -> NDArray[np.float64]:
    """Each pair's score, joined from its sentences'. `score_pairs` sees each distinct pair of those once."""
    parts = [sentence_pairs(ref, hyp) for ref, hyp in zip(refs, hyps, strict=True)]
    pairs = [(part.ref.strip(), part.hyp.strip()) for members in parts for part in members]
    # A sentence of the source may be a name or an address, which a translation rightly copies.
    asked = [(ref, hyp) for ref, hyp in dict.fromkeys(pairs) if by_source or ref != hyp]
    answers = score_pairs([ref for ref, _ in asked], [hyp for _, hyp in asked])
    judged = dict(zip(asked, answers, strict=True))
    return joined_scores(np.array([judged.get(pair, TOP) for pair in pairs]), list(map(len, parts)))


def sentence_pairs(ref: str, hyp: str) -> list[Window]:
    """Parts that join up to the two texts. Sentences that the other side merges or omits stay together."""
    if not (ref_ends := _ends(ref)) or not (hyp_ends := _ends(hyp)):
        return [Window(ref, hyp)]
    ref_path, hyp_path = zip((0, 0), *anchors(ref, hyp), (len(ref), len(hyp)), strict=True)
    # For each end in the reference and each in the hypothesis: how far apart they are, seen from each side.
    in_hyp = np.abs(np.interp(ref_ends, ref_path, hyp_path)[:, None] - hyp_ends) / len(hyp)
    in_ref = np.abs(np.interp(hyp_ends, hyp_path, ref_path) - np.array(ref_ends)[:, None]) / len(ref)
    apart = in_hyp + in_ref

    cuts = [(0, 0)]
    for row, column in enumerate(apart.argmin(1)):
        ref_cut, hyp_cut = ref_ends[row], hyp_ends[column]
        if (
            apart[:, column].argmin() == row
            and min(in_hyp[row, column], in_ref[row, column]) <= _TOLERANCE
            # Nothing that the texts surely share may lie before the cut in one and after it in the other.
            and bisect_left(ref_path, ref_cut) == bisect_left(hyp_path, hyp_cut)
            and _long_enough(ref[cuts[-1][0] : ref_cut], ref[ref_cut:])
            and _long_enough(hyp[cuts[-1][1] : hyp_cut], hyp[hyp_cut:])
        ):
            cuts.append((ref_cut, hyp_cut))
    return windows_at(ref, hyp, cuts)


def joined_scores(scores: NDArray[np.float64], counts: list[int]) -> NDArray[np.float64]:
    """One score for each run of `counts[i]` sentences: the product of theirs, to the power 1 / √count.

    Judges add up a paragraph's errors, so it scores below its average sentence, but a plain product
    would send every long paragraph to 0.
    """
    owners = np.repeat(np.arange(len(counts)), counts)
    logs = np.bincount(owners, np.log(np.maximum(scores, MARGIN) / TOP))
    joined: NDArray[np.float64] = TOP * np.exp(logs / np.sqrt(counts))
    return joined


def _ends(text: str) -> list[int]:
    return [match.end() for match in SURE_END.finditer(text) if match.end() < len(text)]


def _long_enough(*parts: str) -> bool:
    return all(len(part.encode()) >= _LEAST_BYTES for part in parts)
