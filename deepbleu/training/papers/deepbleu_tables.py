"""Tables 2 to 5 of the DeepBLEU paper."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from deepbleu.analysis.agreement import UndefinedMeasure, pearson, spearman
from deepbleu.baselines import bleu, nist
from deepbleu.judgments import Judgment
from deepbleu.models.checkpoint import load_checkpoint
from deepbleu.scorer import DeepBLEU
from deepbleu.training.papers import datasets, markdown, published
from deepbleu.training.papers.datasets import WMT_TERMS, Splits, texts_of
from deepbleu.training.papers.lstm_training import train_lstm
from deepbleu.training.papers.measures import mean_correlation
from deepbleu.training.papers.run_folder import RunFolder, rows_fingerprint
from deepbleu.training.papers.variants import LSTM_VARIANTS

TRAIN_SAMPLE = 1000
MEASURES = {"Pearson": pearson, "Spearman": spearman}
BASE_DATA = f"WMT-BASE: the most often ranked translations into English of WMT13. {WMT_TERMS}"
LARGE_DATA = f"WMT-LARGE: WMT13's most often ranked translations into English, and WMT15's. {WMT_TERMS}"
SICK_DATA = "Also SICK (Marelli et al.), whose licence, CC BY-NC-SA 3.0, is non-commercial."

Scoring = Callable[[Sequence[Judgment]], NDArray[np.float64]]


class Experiment(NamedTuple):
    title: str
    published: Sequence[Sequence[float]]
    data: str
    epochs: int  # A cap that lets all 28 runs finish in about an hour on one core.


EXPERIMENTS = {
    "wmt-base": Experiment("Table 2: WMT-BASE, split at random", published.TABLE_2, BASE_DATA, 3),
    "wmt-base-disjoint": Experiment(
        "Table 2, with no reference in two splits", published.TABLE_2, BASE_DATA, 2
    ),
    "wmt-sick": Experiment("Table 3: WMT+SICK", published.TABLE_3, f"{BASE_DATA} {SICK_DATA}", 2),
    "wmt-large": Experiment("Table 4: WMT-LARGE", published.TABLE_4, LARGE_DATA, 1),
}


def deepbleu_tables(
    data: Path, run: RunFolder, scorers: dict[str, DeepBLEU], *, epochs: int | None, seed: int
) -> Iterator[str]:
    """Yield each table as it is finished. `scorers` stand beside the paper's systems, as they are."""
    sets, wmt14 = datasets.deepbleu_sets(data), datasets.wmt14_rows(data)
    others: dict[str, Scoring] = {name: partial(run.scores, scorer) for name, scorer in scorers.items()}
    systems = {}
    for data_set, experiment in EXPERIMENTS.items():
        splits, cap = sets[data_set], epochs or experiment.epochs
        systems[data_set] = _baselines() | {
            name: partial(_network_scores, run, trained(run, name, data_set, splits, cap, seed))
            for name in LSTM_VARIANTS
        }
        sample = random.Random(0).sample(splits.train, min(TRAIN_SAMPLE, len(splits.train)))
        parts = {"Train": sample, "Dev": splits.dev, "Test": splits.test}
        sizes = " / ".join(f"{len(rows):,}" for rows in splits)
        note = f"{sizes} rows. Epochs: at most {cap}."
        lookup: dict[str, Scoring] = {"Reference's mean rating": partial(reference_means, splits.train)}
        yield _table(experiment.title, note, parts, systems[data_set], lookup | others, experiment.published)
    yield _table(
        "Table 5: the WMT-LARGE models on WMT-14",
        f"{len(wmt14):,} rows. The mean over language pairs.",
        {"Test": wmt14},
        systems["wmt-large"],
        others,
        published.TABLE_5,
        per_language_pair=True,
    )


def trained(run: RunFolder, name: str, data_set: str, splits: Splits, epochs: int, seed: int) -> Path:
    options = LSTM_VARIANTS[name]
    inputs = [options, rows_fingerprint(splits.train), rows_fingerprint(splits.dev), epochs, seed]
    train = partial(train_lstm, options, splits.train, splits.dev, epochs=epochs, seed=seed)
    return run.checkpoint(f"{name}-{data_set}", inputs, train, data=EXPERIMENTS[data_set].data)


def reference_means(train: Sequence[Judgment], rows: Sequence[Judgment]) -> NDArray[np.float64]:
    """What remembering references is worth: each one's mean rating in training, whatever the translation."""
    groups = datasets.grouped(train, lambda row: row.ref)
    means = {same[0].ref: fmean(row.score for row in same) for same in groups}
    overall = fmean(row.score for row in train)
    return np.array([means.get(row.ref, overall) for row in rows])


def _baselines() -> dict[str, Scoring]:
    return {
        "nist": lambda rows: nist(*texts_of(rows)).segments,
        "bleu": lambda rows: bleu(*texts_of(rows)).segments,
    }


def _network_scores(run: RunFolder, folder: Path, rows: Sequence[Judgment]) -> NDArray[np.float64]:
    """The network alone, as in the paper: the scorer would give a copy of the reference 100."""

    @torch.inference_mode()
    def compute() -> NDArray[np.float64]:
        return load_checkpoint(folder).model.score_pairs(*texts_of(rows))

    return run.array(folder.name, rows_fingerprint(rows), compute)


def _table(
    title: str,
    note: str,
    parts: dict[str, list[Judgment]],
    systems: dict[str, Scoring],
    others: dict[str, Scoring],
    figures: Sequence[Sequence[float]],
    *,
    per_language_pair: bool = False,
) -> str:
    def measured(scoring: Scoring, skip: str = "") -> Iterator[float | None]:
        for part, rows in parts.items():
            if part == skip:
                yield from [None] * len(MEASURES)
            else:
                yield from _correlations(rows, scoring(rows), per_language_pair)

    lines = [
        [label, *map(markdown.beside, measured(systems[name]), (line[column] for line in figures))]
        for column, (name, label) in enumerate(published.SYSTEMS.items())
    ]
    lines += [
        [name, *map(markdown.figure, measured(scoring, skip="Train"))] for name, scoring in others.items()
    ]
    header = ["ours (paper)", *(f"{part} {measure}" for part in parts for measure in MEASURES)]
    return markdown.table(title, note, header, lines)


def _correlations(
    rows: Sequence[Judgment], scores: NDArray[np.float64], per_language_pair: bool
) -> Iterator[float | None]:
    human = [row.score for row in rows]
    for measure in MEASURES.values():
        try:
            yield (
                mean_correlation(rows, scores, measure) if per_language_pair else 100 * measure(human, scores)
            )
        except UndefinedMeasure:
            yield None
