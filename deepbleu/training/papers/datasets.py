"""The data sets of both papers, rebuilt from WMT's rankings and SICK."""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from deepbleu.judgments import Judgment, read_judgments

SPLIT_SEED = 0
BASE_TRAIN, BASE_DEV, BASE_TEST = 9559, 1000, 1000
WMT14_MIN_RATINGS = 3
PAIRWISE_TRAIN_FILES = ("wmt11-rank", "wmt10-rank", "wmt09-rank", "wmt08-rank")
PAIRWISE_DEV_PAIRS = 5000
WMT_TERMS = (
    "The rankings are by WMT's researchers and crowd workers, and published for research without a "
    "formal licence; the news text belongs to its publishers."
)


class Splits(NamedTuple):
    train: list[Judgment]
    dev: list[Judgment]
    test: list[Judgment]


def data_file(data: Path, name: str) -> Path:
    """The file called `name` in the folder, in any format that `read_judgments` knows."""
    found = sorted(data.glob(f"{name}.*"))
    if len(found) != 1:
        names = ", ".join(path.name for path in found) or "none"
        raise ValueError(f"{data} must hold one file {name}.*, such as {name}.jsonl; found {names}")
    return found[0]


def into_english(data: Path, name: str) -> list[Judgment]:
    path = data_file(data, name)
    rows = [row for row in read_judgments(path) if row.lp.endswith("-en")]
    if not rows:
        raise ValueError(f"{path} has no rows whose lp is into English, such as de-en")
    return rows


def texts_of(rows: Sequence[Judgment]) -> tuple[list[str], list[str]]:
    return [row.ref for row in rows], [row.hyp for row in rows]


def by_language_pair(rows: Sequence[Judgment]) -> list[list[int]]:
    """The places of each language pair's rows."""
    pairs = dict.fromkeys(row.lp for row in rows)
    return [[place for place, row in enumerate(rows) if row.lp == lp] for lp in pairs]


def grouped(rows: Iterable[Judgment], key: Callable[[Judgment], Hashable]) -> list[list[Judgment]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())


def mean_rating(rows: Sequence[Judgment]) -> Judgment:
    """One row for all judgments of a translation. A rank counts as the rating 6 - rank."""
    rating = fmean(6 + row.score if row.ranked else row.score for row in rows)
    return replace(rows[0], score=rating, ranked=False, group=f"{rows[0].lp}:{rows[0].ref}")


def mean_ratings(rows: Iterable[Judgment]) -> list[Judgment]:
    return [mean_rating(same) for same in grouped(rows, lambda row: (row.ref, row.hyp))]


def wmt_base(data: Path) -> tuple[Splits, Splits]:
    """WMT13's most often judged translations, split at random, and split so as to share no reference."""
    chance = random.Random(SPLIT_SEED)
    translations = grouped(into_english(data, "wmt13-rank"), lambda row: (row.ref, row.hyp))
    chance.shuffle(translations)  # Or the order of the file would favour one language among equals.
    translations.sort(key=len, reverse=True)
    size = BASE_TRAIN + BASE_DEV + BASE_TEST
    rows = [mean_rating(same) for same in translations[:size]]
    chance.shuffle(rows)
    # A smaller file is split in the same proportions.
    dev_size, test_size = len(rows) * BASE_DEV // size, len(rows) * BASE_TEST // size

    def split(units: list[list[Judgment]]) -> Splits:
        splits = Splits([], [], [])
        for unit in units:
            if len(splits.test) + len(unit) <= test_size:
                splits.test.extend(unit)
            elif len(splits.dev) + len(unit) <= dev_size:
                splits.dev.extend(unit)
            else:
                splits.train.extend(unit)
        return splits

    references = grouped(rows, lambda row: row.ref)
    chance.shuffle(references)  # They come in order of first appearance, the larger ones sooner.
    return split([[row] for row in rows]), split(references)


def deepbleu_sets(data: Path) -> dict[str, Splits]:
    """The training sets of section 4.1. WMT+SICK and WMT-LARGE keep WMT-BASE's dev and test rows."""
    base, disjoint = wmt_base(data)
    sick = [row for row in read_judgments(data_file(data, "sick")) if row.split == "train"]
    wmt15 = mean_ratings(into_english(data, "wmt15-rank"))
    return {
        "wmt-base": base,
        "wmt-base-disjoint": disjoint,
        "wmt-sick": base._replace(train=base.train + sick),
        "wmt-large": base._replace(train=base.train + wmt15),
    }


def wmt14_rows(data: Path) -> list[Judgment]:
    """WMT-14: the mean rating of each translation judged three times or more within its language pair."""
    translations = grouped(into_english(data, "wmt14-rank"), lambda row: (row.lp, row.ref, row.hyp))
    return [mean_rating(same) for same in translations if len(same) >= WMT14_MIN_RATINGS]


def wmt12_rows(data: Path) -> list[Judgment]:
    """The pairwise network's test set: WMT12's rankings into English, a row per ranked translation."""
    return into_english(data, "wmt12-rank")


def preferences(rows: Sequence[Judgment]) -> list[tuple[int, int]]:
    """The places (better, worse) of every two rows of one group and reference that are not tied."""
    groups = defaultdict(list)
    for place, row in enumerate(rows):
        groups[row.group, row.ref].append(place)
    return [
        (a, b) if rows[a].score > rows[b].score else (b, a)
        for places in groups.values()
        for a, b in combinations(places, 2)
        if rows[a].score != rows[b].score
    ]


def pairwise_sets(data: Path) -> Splits:
    """Train on WMT08 to WMT11, stop on whole rankings of WMT13 that make 5,000 pairs, test on WMT12."""
    train = [
        replace(row, group=f"{name}:{row.group}")  # Groups are unique within one file only.
        for name in PAIRWISE_TRAIN_FILES
        for row in into_english(data, name)
    ]
    rankings = grouped(into_english(data, "wmt13-rank"), lambda row: row.group)
    random.Random(SPLIT_SEED).shuffle(rankings)
    dev: list[Judgment] = []
    pairs = 0
    while rankings and pairs < PAIRWISE_DEV_PAIRS:
        ranking = rankings.pop()
        dev += ranking
        pairs += len(preferences(ranking))
    return Splits(train, dev, wmt12_rows(data))
