"""The tables of the pairwise network's poster."""

import hashlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import cast

import numpy as np
import torch

from deepbleu.judgments import Judgment
from deepbleu.models.checkpoint import load_checkpoint
from deepbleu.models.pairwise import Inputs, PairwiseModel, Remember
from deepbleu.scorer import DeepBLEU
from deepbleu.training.papers import datasets, markdown, published
from deepbleu.training.papers.datasets import WMT_TERMS, Splits, texts_of
from deepbleu.training.papers.markdown import beside, figure
from deepbleu.training.papers.measures import mean_tau
from deepbleu.training.papers.pairwise_training import (
    Preferences,
    pairwise_tau,
    preferred_rows,
    train_pairwise,
)
from deepbleu.training.papers.run_folder import RunFolder, rows_fingerprint
from deepbleu.training.papers.variants import (
    FILE,
    FULL,
    PAIRWISE_VARIANTS,
    SEMANTICS,
    PairwiseVariant,
    Vectors,
)
from deepbleu.training.papers.word_vectors import assets_for

EPOCHS = 40  # A cap that lets all runs finish within a few minutes.
DATA = f"WMT08 to WMT11 rankings into English, and some of WMT13's for early stopping. {WMT_TERMS}"
HEADER = ["", "Ours", "Poster"]

# A user's word vectors, as `file_assets` reads them.
Assets = dict[str, bytes]


class Experiments:
    """Trains variants, and measures them on the test set.

    A tau is None where an optional package is missing, so that the other rows still get theirs.
    """

    def __init__(self, splits: Splits, run: RunFolder, epochs: int | None, seed: int) -> None:
        self.splits, self.run, self.epochs, self.seed = splits, run, epochs or EPOCHS, seed
        self.data = [(rows_fingerprint(rows), datasets.preferences(rows)) for rows in splits[:2]]

    def trained(self, name: str, variant: PairwiseVariant, vectors: Assets | None = None) -> Path:
        train, dev, _ = self.splits
        assets = vectors or assets_for(variant)
        inputs = [asdict(variant), _digests(assets), self.data, self.epochs, self.seed]
        training = partial(train_pairwise, variant, assets, train, dev, epochs=self.epochs, seed=self.seed)
        store = partial(self._store, assets)
        return self.run.checkpoint(name, inputs, partial(training, store=store), data=DATA)

    def tau_of(self, name: str) -> float | None:
        """Of a named variant's decisions, or of a lexical feature alone."""
        if name in PAIRWISE_VARIANTS:
            return self.tau_of_variant(name, PAIRWISE_VARIANTS[name])
        return _if_installed(lambda: self._tau_of_feature(name))

    def tau_of_variant(
        self, name: str, variant: PairwiseVariant, vectors: Assets | None = None, *, absolute: bool = False
    ) -> float | None:
        measure = self._tau_of_absolute_scores if absolute else self._tau_of_decisions
        return _if_installed(
            lambda: measure(cast(PairwiseModel, load_checkpoint(self.trained(name, variant, vectors)).model))
        )

    def _tau_of_decisions(self, model: PairwiseModel) -> float:
        inputs, taus = model.scaled(self._measured(model)), []
        for places in datasets.by_language_pair(self.splits.test):
            better, worse = preferred_rows([self.splits.test[place] for place in places], "test")
            rows = torch.tensor(places)
            taus.append(pairwise_tau(model.network, Preferences(inputs, rows[better], rows[worse])))
        return 100 * fmean(taus)

    @torch.no_grad()
    def _tau_of_absolute_scores(self, model: PairwiseModel) -> float:
        # Equal translations must tie, whatever their place in the batch does to the last bit.
        scores = model.absolute_scores(model.scaled(self._measured(model))).numpy()
        pairs = list(zip(*texts_of(self.splits.test), strict=True))
        score_of = dict(zip(pairs, scores, strict=True))
        return mean_tau(self.splits.test, np.array([score_of[pair] for pair in pairs]))

    def _tau_of_feature(self, name: str) -> float:
        values = self._measured(PairwiseModel(asdict(PairwiseVariant((name,))), {})).psi[:, 0].numpy()
        return mean_tau(self.splits.test, -values if name == "ter" else values)

    def _measured(self, model: PairwiseModel) -> Inputs:
        return model.measure(*texts_of(self.splits.test), self._store(model.assets, self.splits.test))

    def _store(self, assets: Assets, rows: Sequence[Judgment]) -> Remember:
        texts, files = rows_fingerprint(rows), _digests(assets)
        return lambda name, compute: self.run.array(
            name, [texts, files] if name in ("table", "file") else texts, compute
        )


def pairwise_tables(
    data: Path,
    run: RunFolder,
    scorers: dict[str, DeepBLEU],
    *,
    epochs: int | None,
    seed: int,
    vector_files: dict[str, Assets],
) -> Iterator[str]:
    """Yield each table as it is finished. A file of vectors with a poster's label gets its figures."""
    splits = datasets.pairwise_sets(data)
    experiments = Experiments(splits, run, epochs, seed)
    sizes = " / ".join(f"{len(datasets.preferences(rows)):,}" for rows in splits)
    note = f"{sizes} pairs for training, stopping and testing. Epochs: at most {experiments.epochs} a cost."
    for title, lines in published.POSTER_TABLES.items():
        rows = [[label, figure(experiments.tau_of(name)), figure(tau)] for label, name, tau in lines]
        yield markdown.table(title, note, HEADER, rows)
        note = ""
    yield _vectors_table(experiments, vector_files)
    yield _metrics_table(experiments, scorers)


def _vectors_table(experiments: Experiments, files: dict[str, Assets]) -> str:
    # A label, the vectors, their file, and the row of the poster that they stand beside.
    kinds: list[tuple[str, Vectors, Assets | None, str]] = [
        ("spaCy reduced to 25, for GW25", SEMANTICS, None, "GW25"),
        ("spaCy 300, for GW300", ("spacy", None), None, "GW300"),
        ("The bundled table, 384", ("table", None), None, ""),
        *((label, FILE, assets, label) for label, assets in files.items()),
    ]
    rows = []
    for label, vectors, assets, theirs in kinds:
        variants = {
            "pairwise-semantics-alone": PairwiseVariant((), (vectors,)),
            "pairwise-full": FULL.with_semantics(vectors),
        }
        taus = [experiments.tau_of_variant(*named, assets) for named in variants.items()]
        rows.append([label, *map(beside, taus, published.POSTER_VECTORS.get(theirs, (None, None)))])
    covered = {theirs for *_, theirs in kinds}
    for label, figures in published.POSTER_VECTORS.items():
        if label not in covered:
            rows.append([label, *(beside(None, tau) for tau in figures)])
    note = "Alone, and combined with the lexical features and the syntactic vectors."
    return markdown.table("Semantic vectors", note, ["ours (poster)", "Alone", "Combined"], rows)


def _metrics_table(experiments: Experiments, scorers: dict[str, DeepBLEU]) -> str:
    taus = {name.upper(): experiments.tau_of(name) for name in FULL.lexical}
    taus |= {name: None for name in published.POSTER_METRICS if name not in taus}
    for name in ("pairwise-full", "pairwise"):
        for label, absolute in (("comparing two translations", False), ("by absolute scores", True)):
            tau = experiments.tau_of_variant(name, PAIRWISE_VARIANTS[name], absolute=absolute)
            taus[f"{name}, {label}"] = tau
    test = experiments.splits.test
    taus |= {name: mean_tau(test, experiments.run.scores(scorer, test)) for name, scorer in scorers.items()}
    rows = [[name, figure(tau), figure(published.POSTER_METRICS.get(name))] for name, tau in taus.items()]
    return markdown.table("Other metrics", "", HEADER, rows)


def _if_installed(measure: Callable[[], float]) -> float | None:
    try:
        return measure()
    except ImportError as error:
        hint = "; pip install 'deepbleu[papers]'" if isinstance(error, ModuleNotFoundError) else ""
        warnings.warn(f"some rows stay empty: {error}{hint}", stacklevel=2)
        return None


def _digests(assets: Assets) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in assets.items()}
