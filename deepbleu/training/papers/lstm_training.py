"""Training the DeepBLEU paper's models."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from deepbleu.analysis.agreement import UndefinedMeasure, pearson
from deepbleu.inference.precision import has_fast_bfloat16
from deepbleu.judgments import Judgment
from deepbleu.models.lstm import Ids, LstmModel, vocabulary_assets
from deepbleu.models.lstm_network import RATINGS, rating_loss
from deepbleu.progress import progress_bar
from deepbleu.training.papers.early_stopping import EarlyStopping

LEARNING_RATE = 0.001
BATCH_SIZE = 64
BATCHES_PER_CHECK = 100  # These networks begin to overfit within an epoch or two.
PATIENCE = 5


class Example(NamedTuple):
    ref: Ids
    hyp: Ids
    rating: float


def train_lstm(
    options: dict[str, Any], train: Sequence[Judgment], dev: Sequence[Judgment], *, epochs: int, seed: int
) -> LstmModel:
    """Train with Adam, and keep the weights with the best Pearson on `dev`.

    `options` are those of `LstmNetwork`. How the run went is left in `config["training"]`.
    """
    if len({row.score for row in dev}) < 2:
        raise ValueError("the dev rows need two different scores, since training stops by their correlation")
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        texts = (text for row in train for text in (row.ref, row.hyp))
        model = LstmModel({"network": options}, vocabulary_assets(texts))
        examples = [
            Example(model.ids_of(row.ref), model.ids_of(row.hyp), rating)
            for row, rating in zip(train, on_rating_scale([row.score for row in train]), strict=True)
        ]
        model.config["training"] = {"seed": seed} | _fit(model, examples, dev, epochs, random.Random(seed))
    return model.eval()


def on_rating_scale(scores: Sequence[float]) -> list[float]:
    """Scores within 1..5 as they are, and any others stretched linearly over 1..5."""
    low, high = min(scores), max(scores)
    if low == high:
        raise ValueError(f"every training row has the score {low:g}, so there is nothing to learn")
    if low >= 1 and high <= RATINGS:
        return list(scores)
    return [1 + (RATINGS - 1) * (score - low) / (high - low) for score in scores]


def _fit(
    model: LstmModel, examples: list[Example], dev: Sequence[Judgment], epochs: int, chance: random.Random
) -> dict[str, Any]:
    optimizer = torch.optim.Adam(model.parameters(), lr=LEARNING_RATE, fused=True)
    stopping = EarlyStopping(model, PATIENCE)
    per_epoch = math.ceil(len(examples) / BATCH_SIZE)
    checks_per_epoch = math.ceil(per_epoch / BATCHES_PER_CHECK)
    history = []
    with progress_bar(epochs * per_epoch, "training", "batch") as bar:
        for batches in _stretches(examples, epochs, checks_per_epoch, chance):
            model.train()
            for batch in batches:
                refs, hyps, ratings = zip(*batch, strict=True)
                optimizer.zero_grad()
                with _fast_arithmetic():
                    log_p = model(refs, hyps)
                rating_loss(log_p, torch.tensor(ratings)).backward()
                optimizer.step()
                bar.update()
            history.append(_pearson_on(dev, model))
            stopping.record(history[-1])
            if stopping.exhausted:
                break
    stopping.restore()
    return {
        "rows": len(examples),
        "epochs": round(len(history) / checks_per_epoch, 2),
        "best_epoch": round((len(history) - stopping.checks_since_best) / checks_per_epoch, 2),
        "dev_pearson": [round(value, 4) for value in history],
    }


def _stretches(
    examples: list[Example], epochs: int, per_epoch: int, chance: random.Random
) -> Iterator[list[list[Example]]]:
    """The batches between two checks.

    A batch holds translations of like length, those of one reference together: that saves padding,
    and encodings of the reference.
    """
    longest: dict[Ids, int] = {}
    for example in examples:
        longest[example.ref] = max(longest.get(example.ref, 0), len(example.hyp))
    for _ in range(epochs):
        places = {ref: length + 2 * chance.random() for ref, length in longest.items()}
        order = sorted(range(len(examples)), key=lambda i: places[examples[i].ref])
        parts = np.array_split(order, math.ceil(len(order) / BATCH_SIZE))
        batches = [[examples[i] for i in part] for part in parts]
        chance.shuffle(batches)
        yield from (batches[start::per_epoch] for start in range(per_epoch))


def _fast_arithmetic() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16(torch.device("cpu")))


def _pearson_on(dev: Sequence[Judgment], model: LstmModel) -> float:
    model.eval()
    with torch.no_grad(), _fast_arithmetic():
        scores = model.score_pairs([row.ref for row in dev], [row.hyp for row in dev])
    try:
        return pearson([row.score for row in dev], scores)
    except UndefinedMeasure:  # The network still gives every row one score.
        return 0.0
