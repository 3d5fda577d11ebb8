"""Turns the network's verdict on each token into marked words."""

import numpy as np
import regex
from numpy.typing import NDArray

from deepbleu.inference.engine import Engine
from deepbleu.inference.segments import normalised
from deepbleu.result import Mark

# Judges rarely mark the same words, so even a word that is likely wrong seldom weighs a half.
# This is where the mean F1 of `default` and `fast` peaks on WMT21's spans.
WRONG_THRESHOLD = 0.25
# Only seeded omissions label the reference's words, and they weigh less: this marks about one in ten.
MISSING_THRESHOLD = 0.12

# The last class has Thai, Lao, Khmer, Burmese and their relatives.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}\p{Line_Break=Complex_Context}"
_LETTERS = rf"(?:(?![{_UNSPACED}])(?=\w)\X)+"
# A word, or else one visible character: in unspaced scripts, that is the unit.
_WORD = regex.compile(rf"{_LETTERS}(?:(?:['’-]|(?<=\d)[.,](?=\d)){_LETTERS})*|(?![\s\x1c-\x1f])\X")


def weighted_words(engine: Engine, ref: str, hyp: str) -> tuple[list[Mark], list[Mark]]:
    """Every word of the hypothesis with its chance of being wrong, and of the reference of being missing."""
    clean_ref, clean_hyp = normalised(ref), normalised(hyp)
    missing, wrong = np.ones(len(clean_ref)), np.ones(len(clean_hyp))
    for window in engine.parts(clean_ref, clean_hyp):
        ref_part, hyp_part = window.ref.strip(), window.hyp.strip()
        if not ref_part or not hyp_part:
            continue
        verdict = None if ref_part == hyp_part else engine.verdict(ref_part, hyp_part)
        for weights, start, text, logits in (
            (missing, window.ref_start, window.ref, verdict and verdict.missing),
            (wrong, window.hyp_start, window.hyp, verdict and verdict.wrong),
        ):
            weights[start : start + len(text)] = 0
            if logits is not None:
                start += len(text) - len(text.lstrip())
                offsets = engine.model.table.offsets(text.strip())
                for (first, last), chance in zip(offsets, logits[0].sigmoid().tolist(), strict=True):
                    weights[start + first : start + last] = chance
    return _words(hyp, wrong[_visible(clean_hyp)]), _words(ref, missing[_visible(clean_ref)])


def _visible(clean: str) -> NDArray[np.bool_]:
    return np.array([character != " " for character in clean], dtype=bool)


def _words(text: str, weights: NDArray[np.float64]) -> list[Mark]:
    """`weights` has a number for each character of the normalised text, its spaces aside."""
    words, start = [], 0
    for match in _WORD.finditer(text):
        end = start + len(normalised(match[0]).replace(" ", ""))
        words.append(Mark(match[0], match.start(), match.end(), float(weights[start:end].max(initial=0))))
        start = end
    return words
