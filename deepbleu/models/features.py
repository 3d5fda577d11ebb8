"""N-gram and length features of text pairs, computed for a whole batch at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

CHARACTER_ORDERS = (1, 2, 4, 6)
TOKEN_ORDERS = (1, 2, 4)
_OVERLAP_COUNT = 2 * (len(CHARACTER_ORDERS) + len(TOKEN_ORDERS))
FEATURE_COUNT = _OVERLAP_COUNT + 6
CHARACTER_COLUMNS = slice(0, 2 * len(CHARACTER_ORDERS))
UNMATCHED_DIGIT_COLUMNS = slice(_OVERLAP_COUNT, _OVERLAP_COUNT + 2)
LENGTH_COLUMNS = slice(_OVERLAP_COUNT + 2, _OVERLAP_COUNT + 4)
USUAL_LOG_LENGTH = 3
# Recall and precision are spread over -2..2.
LEAST_OVERLAP, OVERLAP_SPREAD = -2, 4

_HASH_BITS = 40
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Integers = NDArray[np.int64]


def features_of_pairs(
    texts: Sequence[str], ids: Sequence[Integers], refs: Sequence[int], hyps: Sequence[int]
) -> NDArray[np.float32]:
    """One row for each pair of the texts, given by index."""
    alternating = [index for pair in zip(refs, hyps, strict=True) for index in pair]
    return pair_features([texts[i] for i in alternating], [ids[i] for i in alternating])


def pair_features(texts: Sequence[str], ids: Sequence[Integers]) -> NDArray[np.float32]:
    """One row per pair. `texts` and their token `ids` alternate: reference, hypothesis, reference, …"""
    squeezed = ["".join(text.lower().split()) for text in texts]
    characters = np.frombuffer("".join(squeezed).encode("utf-32-le"), dtype=np.uint32)
    character_counts = np.array([len(text) for text in squeezed])
    token_counts = np.array([len(tokens) for tokens in ids])

    is_digit = (characters >= ord("0")) & (characters <= ord("9"))
    owners = np.repeat(np.arange(len(texts)), character_counts)
    digit_counts = np.bincount(owners[is_digit], minlength=len(texts))
    shared_digits = _matches(characters[is_digit], digit_counts, (1,))[0]

    log_characters = np.log1p(character_counts).reshape(-1, 2)
    log_tokens = np.log(token_counts).reshape(-1, 2)
    columns = [
        *_overlaps(characters, character_counts, CHARACTER_ORDERS),
        *_overlaps(np.concatenate(ids), token_counts, TOKEN_ORDERS),
        np.log1p(digit_counts.reshape(-1, 2) - shared_digits),
        log_tokens - USUAL_LOG_LENGTH,
        3 * np.tanh(np.diff(log_characters)),
        3 * np.tanh(np.diff(log_tokens)),
    ]
    return np.hstack(columns, dtype=np.float32)


def _overlaps(
    symbols: NDArray[np.integer], counts: Integers, orders: Sequence[int]
) -> list[NDArray[np.float64]]:
    """Recall and precision for each order."""
    return [
        OVERLAP_SPREAD * matches / np.maximum(counts.reshape(-1, 2) - order + 1, 1) + LEAST_OVERLAP
        for order, matches in zip(orders, _matches(symbols, counts, orders), strict=True)
    ]


def _matches(
    symbols: NDArray[np.integer], counts: Integers, orders: Sequence[int]
) -> list[NDArray[np.float64]]:
    """For each order, a column of the clipped n-gram matches of each pair.

    An n-gram becomes the number (pair, hash, side), so one sort puts its occurrences in a reference
    right before those in the hypothesis.
    """
    owners = np.arange(len(counts), dtype=np.uint64)
    pair_and_side = np.repeat((owners >> 1 << (_HASH_BITS + 1)) | (owners & 1), counts)
    left_in_text = np.repeat(np.cumsum(counts), counts) - np.arange(len(symbols))
    wide = symbols.astype(np.uint64) + 1
    hashes = np.zeros(len(symbols), dtype=np.uint64)
    columns = []
    for order in range(1, max(orders) + 1):
        last_symbols = wide[order - 1 :]
        hashes[: len(last_symbols)] += last_symbols
        hashes *= _MULTIPLIER
        if order not in orders:
            continue
        keys = (hashes >> (64 - _HASH_BITS) << 1 | pair_and_side)[left_in_text >= order]
        distinct, occurrences = np.unique(keys, return_counts=True)
        shared = np.flatnonzero(distinct[:-1] ^ distinct[1:] == 1)
        pairs = (distinct[shared] >> (_HASH_BITS + 1)).astype(np.int64)
        clipped = np.minimum(occurrences[shared], occurrences[shared + 1])
        columns.append(np.bincount(pairs, clipped, minlength=len(counts) // 2).astype(float)[:, None])
    return columns
