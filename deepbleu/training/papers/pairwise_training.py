"""Training the pairwise network."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import torch
from torch import Tensor

from deepbleu.judgments import Judgment
from deepbleu.models.pairwise import Inputs, PairwiseModel, Remember, forgetful
from deepbleu.models.pairwise_network import PairwiseNetwork
from deepbleu.progress import progress_bar
from deepbleu.training.papers.datasets import preferences, texts_of
from deepbleu.training.papers.early_stopping import EarlyStopping
from deepbleu.training.papers.variants import PairwiseVariant

LEARNING_RATE = 0.01
BATCH_SIZE = 30
L2 = 1e-4
PATIENCE = 10


class Preferences(NamedTuple):
    """Scaled inputs, and the rows of the better and of the worse translation of each pair."""

    inputs: Inputs
    better: Tensor
    worse: Tensor


def train_pairwise(
    variant: PairwiseVariant,
    assets: dict[str, bytes],
    train: Sequence[Judgment],
    dev: Sequence[Judgment],
    *,
    epochs: int,
    seed: int,
    store: Callable[[Sequence[Judgment]], Remember] = lambda rows: forgetful,
) -> PairwiseModel:
    """Train with each of the variant's costs in turn, keeping the weights with the best tau on `dev`.

    `store` may keep the measurements of some rows. How the run went is left in `config["training"]`.
    """
    train_pairs, dev_pairs = preferred_rows(train, "training"), preferred_rows(dev, "dev")
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        model = PairwiseModel(asdict(variant), assets)
        model.measure(["a"], ["a"])  # A missing extra is reported before minutes of measuring.
        measured = model.measure(*texts_of(train), store(train))
        model.calibrate(measured)
        train_set = Preferences(model.scaled(measured), *train_pairs)
        dev_set = Preferences(model.scaled(model.measure(*texts_of(dev), store(dev))), *dev_pairs)
        stages = [_fit(model.network, cost, train_set, dev_set, epochs) for cost in variant.costs]
    model.config["training"] = {"seed": seed, "pairs": len(train_set.better), "stages": stages}
    return model.eval()


def preferred_rows(rows: Sequence[Judgment], name: str) -> tuple[Tensor, Tensor]:
    pairs = preferences(rows)
    if not pairs:
        raise ValueError(
            f"the {name} rows tell no two translations of one reference apart, "
            "and the pairwise network learns from such pairs only"
        )
    better, worse = torch.tensor(pairs).T
    return better, worse


@torch.no_grad()
def pairwise_tau(network: PairwiseNetwork, pairs: Preferences) -> float:
    """WMT12's tau of the network's decisions, in which a tie is discordant."""
    parts = zip(pairs.better.split(4096), pairs.worse.split(4096), strict=True)
    concordant = sum(int((network.delta(*pairs.inputs.pairs(*part)) > 0).sum()) for part in parts)
    return 2 * concordant / len(pairs.better) - 1


def _fit(
    network: PairwiseNetwork, cost_name: str, train: Preferences, dev: Preferences, epochs: int
) -> dict[str, Any]:
    cost = {"logistic": network.logistic_cost, "kendall": network.kendall_cost}[cost_name]
    optimizer = torch.optim.Adagrad(network.parameters(), lr=LEARNING_RATE, weight_decay=L2, fused=True)
    stopping = EarlyStopping(network, PATIENCE)
    stopping.record(pairwise_tau(network, dev))  # A second cost may never beat where the first stopped.
    epoch = 0
    with progress_bar(epochs, f"{cost_name} cost", "epoch") as bar:
        while epoch < epochs and not stopping.exhausted:
            # The better translation comes first or second at random, so the place gives nothing away.
            y = torch.rand(len(train.better)) < 0.5
            firsts, seconds = train.better.where(y, train.worse), train.worse.where(y, train.better)
            for batch in torch.randperm(len(y)).split(BATCH_SIZE):
                optimizer.zero_grad()
                cost(*train.inputs.pairs(firsts[batch], seconds[batch]), y[batch].float()).backward()
                optimizer.step()
            stopping.record(pairwise_tau(network, dev))
            epoch += 1
            bar.update()
    stopping.restore()
    best_epoch = epoch - stopping.checks_since_best
    return {"cost": cost_name, "epochs": epoch, "best_epoch": best_epoch, "dev_tau": round(stopping.best, 4)}
