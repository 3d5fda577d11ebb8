"""A batch as the arrays that a network and its loss read. Making them needs no device."""

from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deepbleu.models.features import features_of_pairs
from deepbleu.models.table import TokenTable
from deepbleu.training.batches import BatchBuilder, Draw
from deepbleu.training.recipe import Schedule

UNLABELLED = -1.0

Floats = NDArray[np.float32]


class Given(NamedTuple):
    """What each row's hypothesis is judged by: an index of a text, and the pair's features if needed."""

    indices: list[int]
    features: Floats | None


class Examples(NamedTuple):
    """The fields of a `Batch`, with token labels padded. `sources` is None if no row has one."""

    texts: list[str]
    ids: list[list[int]]
    hyps: list[int]
    refs: Given
    sources: Given | None
    targets: Floats
    scales: NDArray[np.int64]
    penalties: NDArray[np.bool_]
    wrong: Floats
    missing: Floats
    comparisons: Floats


def examples_of(
    draws: list[Draw],
    rng: Random,
    table: TokenTable,
    schedule: Schedule,
    *,
    with_sources: bool,
    with_features: bool,
) -> Examples:
    builder = BatchBuilder(table, rng, with_sources=with_sources)
    for draw in draws:
        builder.add(draw, schedule)
    batch = builder.batch
    texts, ids = list(batch.texts), [np.array(tokens) for tokens in batch.ids]

    def given(indices: list[int]) -> Given:
        return Given(indices, features_of_pairs(texts, ids, indices, batch.hyps) if with_features else None)

    def padded(labels: list[list[float]], members: list[int]) -> Floats:
        rows = np.full((len(labels), max(len(ids[index]) for index in members)), UNLABELLED, np.float32)
        for row, values in zip(rows, labels, strict=True):
            row[: len(values)] = values
        return rows

    return Examples(
        texts,
        batch.ids,
        batch.hyps,
        given(batch.refs),
        given(batch.sources) if max(batch.sources) >= 0 else None,
        np.array(batch.targets, np.float32),
        np.array(batch.scales),
        np.array(batch.penalties),
        padded(batch.wrong, batch.hyps),
        padded(batch.missing, batch.refs),
        np.array(batch.comparisons, np.float32).reshape(-1, 4),
    )
