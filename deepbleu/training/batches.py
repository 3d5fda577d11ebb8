"""Plans a run's batches, and fills each with its texts, targets and comparisons.

Both depend on the seed and the step alone, so a resumed run sees what an unbroken one would.
"""

import math
from bisect import bisect
from dataclasses import dataclass, field, replace
from itertools import combinations
from random import Random
from typing import NamedTuple

from deepbleu.inference.windows import fits_one_window
from deepbleu.models.table import TokenTable
from deepbleu.training.cipher import enciphered, pieces_by_script
from deepbleu.training.data import (
    FAULT_LEVELS,
    GOOD_TARGET,
    Candidate,
    Group,
    Span,
    grouped,
    human_pairs,
    paragraph,
    with_stand_ins,
)
from deepbleu.training.recipe import Data, Schedule
from deepbleu.training.synthetic import OTHER_TOPIC_COST, Material, alter

# How surely a difference between two targets decides which translation is better.
_SHARPNESS = 2.5
# The target assumed for a reference, when a rule spoils it.
_REFERENCE_TARGET = 0.8
# About the share of words that judges mark.
_USUAL_SHARE_WRONG = 0.1
_BYTES_PER_TOKEN = 4
# In a small file, a nearer choice would often be the group itself.
_LEAST_STRANGER_REACH = 50
# So many draws are sorted together, or one for every few tokens of a large batch.
_LEAST_POOL, _BATCH_TOKENS_A_DRAW = 512, 5


class Draw(NamedTuple):
    """A few translations of one group. `scale` numbers the file and language pair that rated them."""

    group: Group
    stranger: Group
    scale: int
    penalties: bool


@dataclass
class Batch:
    """Rows are judged pairs. `refs`, `sources` and `hyps` index `texts`; a missing source is -1."""

    texts: dict[str, int] = field(default_factory=dict)
    ids: list[list[int]] = field(default_factory=list)
    refs: list[int] = field(default_factory=list)
    sources: list[int] = field(default_factory=list)
    hyps: list[int] = field(default_factory=list)
    targets: list[float] = field(default_factory=list)  # NaN where only an order is known
    scales: list[int] = field(default_factory=list)
    penalties: list[bool] = field(default_factory=list)
    wrong: list[list[float]] = field(default_factory=list)
    missing: list[list[float]] = field(default_factory=list)
    # Two rows, the probability that the first is better, and the comparison's weight.
    comparisons: list[tuple[int, int, float, float]] = field(default_factory=list)


def plan(files: list[tuple[Data, list[Group]]], schedule: Schedule) -> list[list[Draw]]:
    """Every batch of the run, in order. Segments of like length share a batch, to spare padding."""
    rng = Random(schedule.seed)
    draws: list[Draw] = []
    scale = 0
    for data, groups in files:
        for alike in grouped(groups, lambda group: group.lp):
            versions = [(alike, alike, data)]
            if data.stand_ins:
                # Machines resemble each other more than they do a reference, so these get their own scale.
                versions.append((with_stand_ins(alike, rng), alike, replace(data, passes=data.stand_ins)))
            if data.both_ways:
                for backwards in (False, True):
                    pairs = human_pairs(alike, backwards=backwards)
                    versions.append((pairs, pairs, replace(data, passes=data.both_ways)))
            for members, strangers, use in versions:
                by_length = sorted(strangers, key=_length)
                hands = _passes(members, use, schedule, rng)
                draws += [
                    Draw(hand, _stranger(hand, by_length, rng), scale, data.penalties) for hand in hands
                ]
                scale += 1
    rng.shuffle(draws)

    batches: list[list[Draw]] = []
    tokens = math.inf
    pool_size = max(_LEAST_POOL, schedule.batch_tokens // _BATCH_TOKENS_A_DRAW)
    for start in range(0, len(draws), pool_size):
        pool = draws[start : start + pool_size]
        # Up and down in turn, so that the batch which straddles two pools is even too.
        for draw in sorted(pool, key=_tokens_a_text, reverse=start // pool_size % 2 == 1):
            if tokens >= schedule.batch_tokens:
                batches.append([])
                tokens = 0
            batches[-1].append(draw)
            tokens += _tokens_a_text(draw) * (len(draw.group.candidates) + 2)
    rng.shuffle(batches)
    return batches


def _length(group: Group) -> int:
    return len(group.ref)


def _stranger(group: Group, by_length: list[Group], rng: Random) -> Group:
    """A group of about this one's length, or the length would give a text on another topic away."""
    place = bisect(by_length, _length(group), key=_length)
    reach = max(_LEAST_STRANGER_REACH, len(by_length) // 10)
    return rng.choice(by_length[max(0, place - reach) : place + reach])


def _tokens_a_text(draw: Draw) -> int:
    return len(draw.group.ref.encode()) // _BYTES_PER_TOKEN + 2


def _passes(groups: list[Group], data: Data, schedule: Schedule, rng: Random) -> list[Group]:
    """`data.passes` times over the groups, each dealt anew into hands of at most `group_size`."""
    drawn: list[Group] = []
    for done in range(math.ceil(data.passes)):
        hands = []
        for group in groups:
            candidates = rng.sample(group.candidates, len(group.candidates))
            count = math.ceil(len(candidates) / schedule.group_size)
            hands += [replace(group, candidates=candidates[first::count]) for first in range(count)]
        drawn += rng.sample(hands, math.ceil(len(hands) * min(1, data.passes - done)))
    rated = [group for group in drawn if not group.ranked]
    for _ in range(int(len(rated) * data.paragraphs)):
        joined = paragraph(rng.choices(rated, k=rng.randint(2, 5)))
        if all(fits_one_window(joined.ref, candidate.text) for candidate in joined.candidates):
            drawn.append(joined)
    return drawn


class BatchBuilder:
    def __init__(self, table: TokenTable, rng: Random, *, with_sources: bool) -> None:
        self.table, self.rng, self.with_sources = table, rng, with_sources
        self.batch = Batch()

    def add(self, draw: Draw, schedule: Schedule) -> None:
        """Add a draw's translations and, on average, `schedule.synthetic` altered ones."""
        group = draw.group
        rows = []
        for candidate in group.candidates:
            row = self._add_row(draw, candidate.text, math.nan if group.ranked else candidate.target)
            if candidate.spans is not None:
                self._label_spans(row, candidate.text, candidate.spans)
            elif candidate.faults is not None:
                self.batch.wrong[row] = [level / FAULT_LEVELS for level in candidate.faults]
            rows.append((row, candidate))
        for (first, one), (second, other) in combinations(rows, 2):
            self._compare(first, second, one.target - other.target, 2 / len(rows))
        for _ in range(int(schedule.synthetic + self.rng.random())):
            self._add_altered(draw, *max(rows, key=lambda row: row[1].target), schedule.ruinous_odds)
        if schedule.enciphered and not group.ranked and self.rng.random() < schedule.enciphered:
            self._add_enciphered(draw)

    def _add_enciphered(self, draw: Draw) -> None:
        """Add one translation and a text on another topic, both with their reference in another script."""
        if draw.stranger.ref == draw.group.ref:
            return
        candidate = self.rng.choice(draw.group.candidates)
        texts = [draw.group.ref, candidate.text, draw.stranger.ref]
        ref, translation, other = enciphered(texts, self.rng.choice(pieces_by_script(self.table)), self.rng)
        if fits_one_window(ref, translation) and fits_one_window(ref, other):
            draw = draw._replace(group=replace(draw.group, ref=ref, src=""))
            rows = (
                self._add_row(draw, translation, candidate.target),
                self._add_row(draw, other, -OTHER_TOPIC_COST),
            )
            self._compare(*rows, candidate.target + OTHER_TOPIC_COST, 1)

    def _add_altered(self, draw: Draw, best_row: int, best: Candidate, ruinous_odds: float) -> None:
        group = draw.group
        # Spoiling the reference itself teaches that one grave error outweighs a high overlap.
        from_ref = not group.ranked and best.target > GOOD_TARGET and self.rng.random() < 0.4
        original = Candidate(group.ref, _REFERENCE_TARGET) if from_ref else best
        altered = alter(Material(original.text, group, draw.stranger, self.rng), ruinous_odds)
        if altered is None:
            return
        text, rule = altered
        if rule.ruinous:
            row = self._add_row(draw, text, -rule.cost)
            self._compare(best_row, row, rule.cost, 1)
            return
        target = original.target - rule.cost
        row = self._add_row(draw, text, math.nan if group.ranked else target)
        # A slight slip in the reference may still beat the best translation; a grave one may not.
        if not from_ref or rule.cost > 1:
            self._compare(best_row, row, best.target - target, 2)
        if rule.cost:
            batch = self.batch
            original_ids = set(batch.ids[self._index(original.text)])
            ref_ids, hyp_ids = batch.ids[batch.refs[row]], batch.ids[batch.hyps[row]]
            lost = original_ids.difference(hyp_ids)
            # Unaltered words count as probably right, or a run with few spans would mark every word.
            batch.wrong[row] = [_USUAL_SHARE_WRONG if piece in original_ids else 1.0 for piece in hyp_ids]
            batch.missing[row] = [float(piece in lost) for piece in ref_ids]

    def _add_row(self, draw: Draw, text: str, target: float) -> int:
        batch, group = self.batch, draw.group
        batch.refs.append(self._index(group.ref))
        batch.sources.append(self._index(group.src) if self.with_sources and group.src else -1)
        batch.hyps.append(self._index(text))
        batch.targets.append(target)
        batch.scales.append(draw.scale)
        batch.penalties.append(draw.penalties)
        batch.wrong.append([])
        batch.missing.append([])
        return len(batch.hyps) - 1

    def _label_spans(self, row: int, text: str, spans: list[Span]) -> None:
        self.batch.wrong[row] = [
            float(any(start < span_end and span_start < end for span_start, span_end, _ in spans))
            for start, end in self.table.offsets(text)
        ]

    def _compare(self, first: int, second: int, lead: float, weight: float) -> None:
        self.batch.comparisons.append((first, second, (1 + math.tanh(_SHARPNESS * lead / 2)) / 2, weight))

    def _index(self, text: str) -> int:
        if text not in self.batch.texts:
            self.batch.texts[text] = len(self.batch.texts)
            self.batch.ids += self.table.tokenize([text])
        return self.batch.texts[text]
