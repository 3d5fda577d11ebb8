"""What the encoder's precision costs in agreement, and what the source would add to the reference.

    python benchmarks/settings.py DATA/wmt22-mqm.jsonl.xz

These decide defaults, so they are measured on the dev rows and never on a test set.
"""

import argparse
from pathlib import Path

import numpy as np
from agreement import cached, mean_of, pair, print_table, tau

from deepbleu import DeepBLEU
from deepbleu.judgments import read_judgments
from deepbleu.training.data import DEV_ONE_IN, is_dev

SOURCE_SHARES = (0, 0.15, 0.3, 0.5, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("judgments", type=Path, help="the file that has the dev rows")
    parser.add_argument("--models", nargs="+", default=["default", "fast"])
    parser.add_argument("--precisions", nargs="+", default=["float32", "int8"], help="of the first model")
    parser.add_argument("--cache", type=Path, default=Path("build/scores"))
    args = parser.parse_args()
    rows = [row for row in read_judgments(args.judgments) if is_dev(row, DEV_ONE_IN) and not row.human]

    def agreement(scores):
        return [f"{mean_of(measure, rows, scores):.4f}" for measure in (pair, tau)]

    lines = []
    for name in args.models:
        scorer = DeepBLEU(name)
        by_ref = cached(args.cache, scorer.signature(), scorer.score, rows)
        by_source = cached(args.cache, scorer.signature(0), scorer.estimate, rows, "src")
        for share in SOURCE_SHARES:
            lines.append([f"{name}, {share:.0%}", *agreement((1 - share) * by_ref + share * by_source)])
    print_table(["share of the reference-free score", "pair", "tau"], lines)

    scorers = [DeepBLEU(args.models[0], precision=precision) for precision in args.precisions]
    results = [cached(args.cache, scorer.signature(), scorer.score, rows) for scorer in scorers]
    lines = []
    for precision, scores in zip(args.precisions, results, strict=True):
        moved = scores - results[0]
        shifts = abs(moved.mean()), np.abs(moved).mean(), np.abs(moved).max()
        lines.append([precision, *agreement(scores), *(f"{shift:.2f}" for shift in shifts)])
    print_table(["", "pair", "tau", "the corpus moves by", "a segment, on average", "at most"], lines)


if __name__ == "__main__":
    main()
