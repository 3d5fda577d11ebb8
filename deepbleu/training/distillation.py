"""Replaces people's judgments with a joint model's: a target for each text, and a label for each token."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray

from deepbleu.inference.batching import batches
from deepbleu.inference.precision import set_precision
from deepbleu.inference.windows import fits_one_window
from deepbleu.models.aligned import AlignedModel
from deepbleu.models.checkpoint import load_checkpoint
from deepbleu.models.joint import Joined, JointModel, JointVerdict, joined
from deepbleu.models.table import TOKENIZER_FILE, TokenTable
from deepbleu.progress import progress_bar
from deepbleu.training.ahead import ahead, workers_for
from deepbleu.training.data import FAULT_LEVELS, WORST_TARGET, Candidate, Group, grouped, target_of
from deepbleu.training.splices import with_splices
from deepbleu.training.teachers import Pair, kept_labels
from deepbleu.training.team import Team

_CPU_BYTES, _GPU_BYTES = 4_000, 250_000
# Of a reference. A length cost leaves targets as they are at the usual, and is flat below the fewest.
_USUAL_LOG_BYTES, _FEWEST_BYTES = 4.8, 20

# The quality's logit, and for each token of the hypothesis how likely it is wrong, in FAULT_LEVELS, as hex.
Label = tuple[float, str]


class Labeller:
    def __init__(self, name: str, student: AlignedModel | JointModel, team: Team, kept: Path) -> None:
        checkpoint = load_checkpoint(name)
        if not isinstance(checkpoint.model, JointModel):
            raise ValueError(f"labelled_by names {name}, which was not built with joint = true")
        if checkpoint.model.assets[TOKENIZER_FILE] != student.assets[TOKENIZER_FILE]:
            raise ValueError(
                f"labelled_by names {name}, whose vocabulary is not that of the model in training"
            )
        self.model, self.digest, self.team, self.kept = checkpoint.model, checkpoint.digest, team, kept
        set_precision(self.model.to(team.device), "auto", team.device)

    def relabelled(
        self, groups: list[Group], splices: float, most: int = 0, mocks: int = 0, length_cost: float = 0.0
    ) -> list[Group]:
        enlarged = unlabelled(groups, splices, most, mocks)
        label = partial(labels_of, self.model, shown=self.team.leads)
        labels = kept_labels(self.digest, pairs_of(enlarged), label, self.team, self.kept)
        return with_labels(enlarged, labels, length_cost)


def unlabelled(groups: list[Group], splices: float, most: int = 0, mocks: int = 0) -> list[Group]:
    """For each source and reference, a group of its translations and some spliced ones, and up to `mocks`
    groups with a mock reference. Each has at most `most` texts.
    """
    enlarged = []
    for same in grouped(groups, lambda group: (group.src, group.ref)):
        texts = dict.fromkeys(candidate.text for group in same for candidate in group.candidates)
        real = replace(same[0], ranked=False, candidates=[Candidate(text, 0.0) for text in texts])
        # Seeded by the text, so that runs with other seeds can share the labels.
        for group in (with_splices(real, splices, Random(real.ref)), *_with_mock_references(real, mocks)):
            # A copy of the reference scores 100 by rule.
            judged = [
                one for one in group.candidates if one.text != group.ref and fits_one_window("", one.text)
            ]
            if 0 < most < len(judged):
                judged = Random(group.ref).sample(judged, most)
            if judged:
                enlarged.append(replace(group, candidates=judged))
    return enlarged


def _with_mock_references(group: Group, count: int) -> list[Group]:
    """Copies of the group in which a translation and the reference have changed places."""
    choices = [one.text for one in group.candidates if one.text != group.ref]
    candidates = [*(Candidate(text, 0.0) for text in choices), Candidate(group.ref, 0.0)]
    # A mock reference may be wrong, so its labels must not teach the head that judges by the source.
    return [
        replace(group, ref=text, src="", candidates=candidates)
        for text in Random(group.ref).sample(choices, min(count, len(choices)))
    ]


def pairs_of(groups: list[Group]) -> list[Pair]:
    return [(group.ref, candidate.text) for group in groups for candidate in group.candidates]


def with_labels(groups: list[Group], labels: Sequence[Label], length_cost: float = 0.0) -> list[Group]:
    """The labels are in the order of `pairs_of`. Their targets have the same floor as people's.

    `length_cost` lowers them the longer the reference is. A teacher that has also learned from ratings of
    0 to 100 falls less with length than judges who count errors do, and its student would settle in between.
    """
    waiting = iter(labels)

    def labelled(group: Group) -> Group:
        shift = length_cost * (math.log(max(len(group.ref.encode()), _FEWEST_BYTES)) - _USUAL_LOG_BYTES)
        own = islice(waiting, len(group.candidates))
        candidates = [
            Candidate(one.text, max(target_of(quality) - shift, WORST_TARGET), faults=bytes.fromhex(faults))
            for one, (quality, faults) in zip(group.candidates, own, strict=True)
        ]
        return replace(group, candidates=candidates)

    return [labelled(group) for group in groups]


@torch.inference_mode()
def labels_of(model: JointModel, pairs: Sequence[Pair], *, shown: bool) -> list[Label]:
    device = model.table.mean.device
    sizes = [len(ref.encode()) + len(hyp.encode()) for ref, hyp in pairs]
    parts = list(batches(sizes, _CPU_BYTES if device.type == "cpu" else _GPU_BYTES))
    prepared = ahead(partial(_joined, model.table, pairs), parts, workers_for(device))
    labels: dict[int, Label] = {}
    with progress_bar(len(pairs), "labelling", "pair", shown=shown) as bar:
        for part, batch in zip(parts, prepared, strict=True):
            labels.update(zip(part, _labels(model(batch), batch.hyp_lengths), strict=True))
            bar.update(len(part))
    return [labels[index] for index in range(len(pairs))]


def _joined(table: TokenTable, pairs: Sequence[Pair], part: list[int]) -> Joined:
    refs, hyps = zip(*(pairs[index] for index in part), strict=True)
    return joined(table.tokenize(refs), table.tokenize(hyps))


def _labels(verdict: JointVerdict, lengths: NDArray[np.int64]) -> list[Label]:
    faults = (verdict.wrong.sigmoid() * FAULT_LEVELS).round().byte().cpu().numpy()
    rows = [row[:length].tobytes().hex() for row, length in zip(faults, lengths, strict=True)]
    return list(zip(verdict.quality.tolist(), rows, strict=True))
