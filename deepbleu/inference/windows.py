"""Cuts a long pair into windows that say the same thing on both sides, so that no text is dropped."""

import math
from bisect import bisect_left
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from deepbleu.inference.punctuation import POSSIBLE_END

# Bytes of UTF-8 follow the number of tokens across scripts far better than characters do.
WINDOW_BYTES = 1200
_ANCHOR_LENGTH = 8
_SPACE = regex.compile(r"\s+")


class Window(NamedTuple):
    """A part of each text, and where it starts."""

    ref: str
    hyp: str
    ref_start: int = 0
    hyp_start: int = 0


def fits_one_window(ref: str, hyp: str) -> bool:
    return len(ref.encode()) <= WINDOW_BYTES and len(hyp.encode()) <= WINDOW_BYTES


def windows(ref: str, hyp: str) -> list[Window]:
    """Windows that join up to the two texts. One side of a window is empty where text was left out."""
    if fits_one_window(ref, hyp):
        return [Window(ref, hyp)]
    ref_path, hyp_path = np.array([(0, 0), *anchors(ref, hyp), (len(ref), len(hyp))]).T
    ref_offsets, hyp_offsets = _byte_offsets(ref), _byte_offsets(hyp)
    ref_bytes, hyp_bytes = ref_offsets[ref_path], hyp_offsets[hyp_path]
    # Along the path of anchors, the side that moves further counts, so neither overfills a window.
    travelled = np.cumsum([0, *np.maximum(np.diff(ref_bytes), np.diff(hyp_bytes))])
    count = math.ceil(travelled[-1] / (0.75 * WINDOW_BYTES))
    reach = min(len(ref), len(hyp)) // count // 6

    cuts = [(0, 0)]
    for stop in np.linspace(0, travelled[-1], count + 1)[1:-1]:
        ref_aim = int(ref_offsets.searchsorted(int(np.interp(stop, travelled, ref_bytes))))
        hyp_aim = int(hyp_offsets.searchsorted(int(np.interp(stop, travelled, hyp_bytes))))
        ref_cut = _boundary_near(ref, ref_aim, reach)
        hyp_cut = _boundary_near(hyp, hyp_aim + ref_cut - ref_aim, reach // 2)
        cuts.append((max(ref_cut, cuts[-1][0]), max(hyp_cut, cuts[-1][1])))
    return windows_at(ref, hyp, cuts)


def windows_at(ref: str, hyp: str, starts: list[tuple[int, int]]) -> list[Window]:
    """A window from each pair of offsets to the next, the last one to the texts' ends."""
    bounds = pairwise([*starts, (len(ref), len(hyp))])
    return [Window(ref[r:ref_end], hyp[h:hyp_end], r, h) for (r, h), (ref_end, hyp_end) in bounds]


def _byte_offsets(text: str) -> NDArray[np.intp]:
    """Where each character starts in UTF-8, and where the last one ends."""
    encoded = np.frombuffer(text.encode() + b" ", dtype=np.uint8)
    return np.flatnonzero(encoded & 0xC0 != 0x80)


def _boundary_near(text: str, aim: int, reach: int) -> int:
    """The nearest end of a sentence within reach, or else of a word, or else the aim itself."""
    aim = min(max(aim, 0), len(text))
    for boundary in (POSSIBLE_END, _SPACE):
        if ends := [match.end() for match in boundary.finditer(text, max(aim - reach, 0), aim + reach)]:
            return int(min(ends, key=lambda end: abs(end - aim)))
    return aim


def anchors(ref: str, hyp: str) -> list[tuple[int, int]]:
    """Where the texts surely correspond: the longest rising chain of strings that each has just once."""
    in_ref, in_hyp = _unique_strings(ref), _unique_strings(hyp)
    shared = [(start, in_hyp[string]) for string, start in in_ref.items() if string in in_hyp]
    # Patience sorting: `ends[n]` is the lowest hypothesis offset that ends a chain of n + 1 anchors.
    ends: list[int] = []
    depths = []
    for _, hyp_start in shared:
        depth = bisect_left(ends, hyp_start)
        ends[depth : depth + 1] = [hyp_start]
        depths.append(depth)
    chain: list[tuple[int, int]] = []
    for anchor, depth in zip(reversed(shared), reversed(depths), strict=True):
        if depth == len(ends) - len(chain) - 1:
            chain.append(anchor)
    return chain[::-1]


def _unique_strings(text: str) -> dict[str, int]:
    strings = [text[start : start + _ANCHOR_LENGTH] for start in range(len(text) - _ANCHOR_LENGTH + 1)]
    counts = Counter(strings)
    return {string: start for start, string in enumerate(strings) if counts[string] == 1}
