"""Turns judgments into groups of comparable translations, with targets on one scale."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor
from torch import Tensor

from deepbleu.inference.windows import fits_one_window
from deepbleu.judgments import Judgment
from deepbleu.models.capitals import in_capitals, recased
from deepbleu.training.recipe import Data

# Targets are in standard deviations. Beyond these, a rating says more about the rater than the text.
WORST_TARGET, BEST_TARGET = -3.5, 2.5
# Above this, a translation is good enough to be set beside the reference, or in its place.
GOOD_TARGET = 0.3

# This sets the scale. The score is 100 * sigmoid(quality), so an average translation gets about 77.
AVERAGE_QUALITY, QUALITY_PER_DEVIATION = 1.2, 0.8
# A teacher's probability that a token is wrong is kept as a byte, in so many steps.
FAULT_LEVELS = 32

DEV_ONE_IN = 7

# A good translation may stand in for the reference if it is among so many best.
_STAND_IN_CHOICES = 3

Item = TypeVar("Item")
Quality = TypeVar("Quality", float, Tensor)
Span = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class Candidate:
    """`spans` are the errors that people marked; `faults` has a teacher's label for each token."""

    text: str
    target: float
    spans: list[Span] | None = None
    faults: bytes | None = None


@dataclass(frozen=True)
class Group:
    """Translations of one source. In a ranking, only the order of the targets means anything."""

    ref: str
    src: str
    lp: str
    ranked: bool
    candidates: list[Candidate]


def target_of(quality: Quality) -> Quality:
    return (quality - AVERAGE_QUALITY) / QUALITY_PER_DEVIATION


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    members = defaultdict(list)
    for item in items:
        members[key(item)].append(item)
    return list(members.values())


def is_dev(row: Judgment, one_in: int) -> bool:
    """Whether a row is held out. All translations of one source are, in every file, or none is."""
    return one_in > 0 and zlib.crc32((row.src or row.ref).encode()) % one_in == 0


def dev_rows(rows: Iterable[Judgment], one_in: int = DEV_ONE_IN) -> list[Judgment]:
    """The held-out rows that agreement is measured on: those of machines."""
    return [row for row in rows if is_dev(row, one_in) and not row.human]


def training_rows(rows: Iterable[Judgment], data: Data, left_out: Container[str]) -> list[Judgment]:
    # Another hash than the dev rows', so that the two choices are independent.
    return [
        row
        for row in rows
        if zlib.adler32((row.src or row.ref).encode()) % (data.sources_one_in or 1) == 0
        and not is_dev(row, data.dev_one_in)
        and row.lp not in left_out
    ]


def with_targets(rows: list[Judgment], data: Data) -> list[tuple[Judgment, float]]:
    """Each row beside its target: the rating, standardised within its language pair, or minus its rank."""
    targeted = [(row, row.score) for row in rows if row.ranked]
    for members in grouped((row for row in rows if not row.ranked), lambda row: row.lp):
        scores = np.array([row.score for row in members])
        if data.penalties:
            # The first error in a segment matters more than the tenth.
            scores = -np.log1p(np.maximum(-scores, 0))
        targets = _standardised(scores)
        taught = [
            i for i, row in enumerate(members) if data.teachers and row.peers.keys() >= set(data.teachers)
        ]
        if taught:
            opinions = [np.array([members[i].peers[name] for i in taught]) for name in data.teachers]
            consensus = _standardised(np.mean([_standardised(opinion) for opinion in opinions], axis=0))
            targets[taught] += data.teacher_weight * (consensus - targets[taught])
        targeted += zip(members, _standardised(targets).clip(WORST_TARGET, BEST_TARGET).tolist(), strict=True)
    return targeted


def usable_source(row: Judgment) -> str:
    """The row's source, or nothing if it is too long for a window."""
    return row.src if fits_one_window(row.src, "") else ""


def training_groups(targeted: list[tuple[Judgment, float]]) -> list[Group]:
    """Rows that the network never sees when scoring (empty, or too long for a window) are left out."""
    usable = [
        (row, target)
        for row, target in targeted
        if row.ref.strip() and row.hyp.strip() and fits_one_window(row.ref, row.hyp)
    ]
    groups = []
    for members in grouped(usable, lambda member: (member[0].group, member[0].ref)):
        # Systems often agree on a translation. Its ratings together are less noisy than each alone.
        candidates = [
            Candidate(same[0][0].hyp, sum(target for _, target in same) / len(same), same[0][0].spans)
            for same in grouped(members, lambda member: member[0].hyp)
        ]
        first = members[0][0]
        if len(candidates) > 1 or not first.ranked:
            groups.append(Group(first.ref, usable_source(first), first.lp, first.ranked, candidates))
    return groups


def in_ordinary_case(group: Group, tokenizer: SentencePieceProcessor) -> Group:
    """A group in capitals as scoring will read it. Its spans still hold."""
    if not in_capitals(group.ref):
        return group
    ref, src = recased(group.ref, tokenizer), recased(group.src, tokenizer)
    candidates = [replace(one, text=recased(one.text, tokenizer)) for one in group.candidates]
    return replace(group, ref=ref, src=src, candidates=candidates)


def with_stand_ins(groups: list[Group], rng: Random) -> list[Group]:
    """The groups that have a good translation to spare, with it in the reference's place.

    The judges rated by the source, so their ratings hold against any right wording. With a second one,
    the network cannot learn the ratings by heart from the reference.
    """
    changed = []
    for group in groups:
        if group.ranked or len(group.candidates) <= _STAND_IN_CHOICES:
            continue
        best = sorted(group.candidates, key=lambda candidate: -candidate.target)[:_STAND_IN_CHOICES]
        if good := [one for one in best if one.target > GOOD_TARGET and one.text != group.ref]:
            stand_in = rng.choice(good)
            others = [candidate for candidate in group.candidates if candidate is not stand_in]
            changed.append(replace(group, ref=stand_in.text, candidates=others))
    return changed


def human_pairs(groups: list[Group], *, backwards: bool) -> list[Group]:
    """Each reference as a good translation of its source or, `backwards`, the source as one of it.

    Most judged translations are into English. From those alone, the head that needs no reference takes
    a translation into a language that it hardly knows for noise.
    """
    pairs = dict.fromkeys((group.src, group.ref, group.lp) for group in groups if group.src != group.ref)
    turned = [(ref, src, lp) if backwards else (src, ref, lp) for src, ref, lp in pairs]
    return [Group(ref, src, lp, False, [Candidate(ref, GOOD_TARGET)]) for src, ref, lp in turned]


def paragraph(groups: list[Group]) -> Group:
    """Several sentences as one segment. Their penalties add, and a target is about minus a penalty's log."""
    candidates = []
    for parts in zip(*(group.candidates for group in groups), strict=False):
        target = -float(np.logaddexp.reduce([-part.target for part in parts]))
        candidates.append(Candidate(" ".join(part.text for part in parts), max(target, WORST_TARGET)))
    ref, src = " ".join(group.ref for group in groups), " ".join(group.src for group in groups)
    return replace(groups[0], ref=ref, src=src.strip(), candidates=candidates)


def _standardised(values: NDArray[np.float64]) -> NDArray[np.float64]:
    standardised: NDArray[np.float64] = (values - values.mean()) / (values.std() or 1.0)
    return standardised
