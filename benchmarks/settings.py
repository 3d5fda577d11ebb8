"""What the anchor, cutting into sentences, the source and the encoder's precision do to agreement.

    python benchmarks/settings.py DATA/wmt22-mqm.jsonl.xz

These decide defaults, so they are measured on the dev rows and never on a test set.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from agreement import cached, mean_of, pair, print_table, tau

from deepbleu import DeepBLEU
from deepbleu.inference.segments import SOURCE_SHARE, with_estimates
from deepbleu.judgments import read_judgments
from deepbleu.training.data import dev_rows, grouped

SOURCE_SHARES = (SOURCE_SHARE, 0.5)
SENTENCES_A_PARAGRAPH = 4


def paragraphs(rows):
    """Each system's sentences joined in fours, with the sum of their penalties."""
    for alike in grouped(rows, lambda row: row.lp):
        segments = [{row.system: row for row in group} for group in grouped(alike, lambda row: row.group)]
        for run in zip(*[iter(segments)] * SENTENCES_A_PARAGRAPH, strict=False):
            for system in sorted(set.intersection(*map(set, run))):
                parts = [segment[system] for segment in run]
                texts = {
                    side: " ".join(getattr(row, side) for row in parts) for side in ("src", "ref", "hyp")
                }
                yield replace(parts[0], score=sum(row.score for row in parts), **texts)


def agreement(rows, scores):
    return [f"{mean_of(measure, rows, scores):.4f}" for measure in (pair, tau)]


def variants(name, rows, cache):
    """Scores of the model as shipped, with no anchor, taking paragraphs the other way, and with sources."""
    scorer = DeepBLEU(name)
    engine = scorer._engine

    def scored(label):
        return {label: cached(cache, f"{scorer.signature()}|{label}", scorer.score, rows)}

    scores = scored(name)
    by_source = cached(cache, scorer.signature(0), scorer.estimate, rows, "src")
    with patch.object(engine.model.head, "anchor", None):
        scores |= scored(f"{name}, no anchor")
    with patch.object(engine, "by_sentence", not engine.by_sentence):
        scores |= scored(f"{name}, {'' if engine.by_sentence else 'not '}by sentence")
    for share in SOURCE_SHARES:
        mixed = with_estimates(scores[name], by_source, [row.src for row in rows], share)
        scores[f"{name}, {share:.0%} by the source"] = mixed
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("judgments", type=Path, help="the file that has the dev rows")
    parser.add_argument("--models", nargs="+", default=["default", "fast"])
    parser.add_argument("--precisions", nargs="+", default=["float32", "int8"], help="of the first model")
    parser.add_argument("--cache", type=Path, default=Path("build/scores"))
    args = parser.parse_args()
    rows = dev_rows(read_judgments(args.judgments))
    joined = list(paragraphs(rows))

    lines = []
    for name in args.models:
        short, long = variants(name, rows, args.cache), variants(name, joined, args.cache)
        lines += [[label, *agreement(rows, short[label]), *agreement(joined, long[label])] for label in short]
    print_table(["WMT22 MQM dev rows", "pair", "tau", "pair, paragraphs", "tau, paragraphs"], lines)

    scorers = [DeepBLEU(args.models[0], precision=precision) for precision in args.precisions]
    results = [cached(args.cache, scorer.signature(), scorer.score, rows) for scorer in scorers]
    lines = []
    for precision, scores in zip(args.precisions, results, strict=True):
        moved = scores - results[0]
        shifts = abs(moved.mean()), np.abs(moved).mean(), np.abs(moved).max()
        lines.append([precision, *agreement(rows, scores), *(f"{shift:.2f}" for shift in shifts)])
    print_table(["", "pair", "tau", "the corpus moves by", "a segment, on average", "at most"], lines)


if __name__ == "__main__":
    main()
