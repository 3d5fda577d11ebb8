"""How well `explain` finds the words that MQM judges marked, beside "every word not in the reference".

    python benchmarks/explanations.py DATA/wmt23-mqm.jsonl.xz

A word is an error if it overlaps a judge's span. Figures are means over the language pairs.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from agreement import print_table

from deepbleu import DeepBLEU
from deepbleu.inference.marks import WRONG_THRESHOLD
from deepbleu.judgments import read_judgments
from deepbleu.training.data import grouped, is_dev


def judged_words(scorer, rows):
    """For each word of each hypothesis: whether it is an error, its weight, and whether it is new."""
    for row in rows:
        explanation = scorer.explain(row.ref, row.hyp, threshold=0)
        known = {mark.text.lower() for mark in explanation.missing}
        for mark in explanation.wrong:
            error = any(mark.start < end and start < mark.end for start, end, _ in row.spans)
            yield error, mark.weight, mark.text.lower() not in known


def measures(errors, marked):
    hits = (errors * marked).sum()
    precision, recall = hits / max(marked.sum(), 1), hits / errors.sum()
    return precision, recall, 2 * hits / (marked.sum() + errors.sum()), np.corrcoef(errors, marked)[0, 1]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("judgments", type=Path, help="a file with error spans")
    parser.add_argument("--models", nargs="+", default=["default", "fast"])
    parser.add_argument("--thresholds", nargs="+", type=float, default=[WRONG_THRESHOLD])
    parser.add_argument("--every", type=int, default=10, help="use one in EVERY source segments")
    args = parser.parse_args()
    rows = [row for row in read_judgments(args.judgments) if row.spans is not None and not row.human]
    by_pair = grouped((row for row in rows if is_dev(row, args.every)), lambda row: row.lp)

    results = defaultdict(list)
    for name in args.models:
        scorer = DeepBLEU(name)
        for part in by_pair:
            errors, weights, new = np.array(list(judged_words(scorer, part))).T
            if name == args.models[0]:
                results["every word not in the reference"].append(measures(errors, new))
            for threshold in args.thresholds:
                results[f"{name}, weight {threshold} or more"].append(measures(errors, weights >= threshold))
    lines = [[name, *np.mean(values, axis=0)] for name, values in results.items()]
    print_table(["", "precision", "recall", "F1", "Matthews correlation"], lines)


if __name__ == "__main__":
    main()
