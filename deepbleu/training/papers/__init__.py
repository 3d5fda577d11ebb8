"""The two papers' models: their data sets, their training, and the reproduction of their tables."""

import os
from collections.abc import Sequence
from pathlib import Path

from deepbleu.judgments import Judgment
from deepbleu.training.papers.variants import FILE, LSTM_VARIANTS, PAIRWISE_VARIANTS

__all__ = ["MODEL_NAMES", "train_named"]

MODEL_NAMES = (*LSTM_VARIANTS, *PAIRWISE_VARIANTS)
LSTM_EPOCHS, PAIRWISE_EPOCHS = 30, 10_000
# Attention and TER cost the square of a text's length, or more.
MAX_CHARACTERS = 3000


def train_named(
    name: str,
    train_rows: Sequence[Judgment],
    dev_rows: Sequence[Judgment],
    output: str | os.PathLike[str],
    *,
    epochs: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    vectors: str | os.PathLike[str] | None = None,
    batch_norm: bool = False,
) -> None:
    """Train one of `MODEL_NAMES` on ratings or rankings, and save it as a checkpoint in `output`.

    Training stops early once `dev_rows` show no more gain, and after `epochs` at the latest.
    `vectors` is a GloVe or word2vec file, which a pairwise model takes as its semantic vectors.
    `batch_norm` adds batch normalisation to the MLP of a `paper-…mlp…` model.
    """
    # These import torch, which the list of names must not.
    from deepbleu.models.base import Model
    from deepbleu.models.checkpoint import check_destination, save_checkpoint
    from deepbleu.training.papers.cards import model_card
    from deepbleu.training.papers.datasets import mean_ratings
    from deepbleu.training.papers.lstm_training import train_lstm
    from deepbleu.training.papers.pairwise_training import train_pairwise
    from deepbleu.training.papers.word_vectors import assets_for, file_assets

    if name not in MODEL_NAMES:
        raise ValueError(f"unknown model {name!r}: choose from {', '.join(MODEL_NAMES)}")
    if vectors is not None and not (name in PAIRWISE_VARIANTS and PAIRWISE_VARIANTS[name].has_semantics):
        raise ValueError(f"{name} takes no word vectors; they are for pairwise models with semantic vectors")
    if batch_norm and "mlp_layers" not in LSTM_VARIANTS.get(name, {}):
        raise ValueError(f"{name} has no MLP for batch normalisation")
    if epochs is not None and epochs < 1:
        raise ValueError(f"epochs must be 1 or more, not {epochs}")
    if not train_rows or not dev_rows:
        raise ValueError(f"{name} needs training rows, and dev rows to know when to stop")
    for part, rows in (("training", train_rows), ("dev", dev_rows)):
        if long := next((row for row in rows if max(len(row.ref), len(row.hyp)) > MAX_CHARACTERS), None):
            raise ValueError(
                f"the {part} row at line {long.line} has a text of over {MAX_CHARACTERS:,} characters, "
                f"and {name} learns from sentences or paragraphs: split the row or leave it out"
            )
    check_destination(Path(output), overwrite=overwrite)

    model: Model
    if name in LSTM_VARIANTS:
        train, dev = mean_ratings(train_rows), mean_ratings(dev_rows)
        options = LSTM_VARIANTS[name] | {"batch_norm": batch_norm}
        model = train_lstm(options, train, dev, epochs=epochs or LSTM_EPOCHS, seed=seed)
    else:
        variant = PAIRWISE_VARIANTS[name] if vectors is None else PAIRWISE_VARIANTS[name].with_semantics(FILE)
        assets = assets_for(variant) if vectors is None else file_assets(Path(vectors))
        model = train_pairwise(
            variant, assets, train_rows, dev_rows, epochs=epochs or PAIRWISE_EPOCHS, seed=seed
        )
    data = f"{len(train_rows):,} judgments for training and {len(dev_rows):,} for early stopping."
    save_checkpoint(model, output, model_card(name, model, data), overwrite=overwrite)
