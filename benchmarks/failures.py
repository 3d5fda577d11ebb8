"""Text that judges seldom see but systems and crawls produce: "Failures and capitals" in docs/agreement.md.

    python benchmarks/failures.py DATA/wmt22-mqm.jsonl.xz

The failures are made from the best-rated translation of each dev source.
"""

import argparse
from pathlib import Path

from agreement import mean_of, pair, print_table, tau

from deepbleu import DeepBLEU, chrf
from deepbleu.judgments import read_judgments
from deepbleu.training.data import dev_rows, grouped

# What stands in the place of a row's translation.
FAILURES = {
    "the translation itself": lambda row: row.hyp,
    "the translation twice": lambda row: " ".join([row.hyp] * 2),
    "the translation five times": lambda row: " ".join([row.hyp] * 5),
    "the source, with a word added": lambda row: f"{row.src} OK",
    "the same, in capitals": lambda row: f"{row.src} OK".upper(),
}


def cell(result):
    return f"{result:.0f}, {(result.segments > 50).mean():.0%}"


def failures_table(metrics, estimators, rows):
    best = [max(group, key=lambda row: row.score) for group in grouped(rows, lambda row: row.group)]
    sources, refs = [row.src for row in best], [row.ref for row in best]
    lines = []
    for name, failure in FAILURES.items():
        hyps = list(map(failure, best))
        by_reference = [cell(score(refs, hyps)) for score in metrics.values()]
        lines.append([name, *by_reference, *(cell(score(sources, hyps)) for score in estimators.values())])
    # A translation is a paraphrase of its reference, which stands in for the source here.
    paraphrases = [cell(score(refs, [row.hyp for row in best])) for score in estimators.values()]
    lines.append(["a paraphrase in the source's language", *[""] * len(metrics), *paraphrases])
    print_table(["mean score, and share over 50", *metrics, *estimators], lines)


def capitals_table(metrics, rows):
    def agreement(score, case):
        scores = score([case(row.ref) for row in rows], [case(row.hyp) for row in rows]).segments
        return f"{mean_of(pair, rows, scores):.3f}, {mean_of(tau, rows, scores):.3f}, {scores.mean():.1f}"

    lines = [[name, agreement(score, str), agreement(score, str.upper)] for name, score in metrics.items()]
    print_table(["pair, tau, mean score", "as written", "in capitals"], lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("judgments", type=Path, help="the file that has the dev rows")
    parser.add_argument("--models", nargs="+", default=["default", "fast"])
    args = parser.parse_args()

    rows = dev_rows(read_judgments(args.judgments))
    scorers = {name: DeepBLEU(name) for name in args.models}
    metrics = {name: scorer.score for name, scorer in scorers.items()} | {"chrF": chrf}
    estimators = {f"{name}, no reference": scorer.estimate for name, scorer in scorers.items()}
    failures_table(metrics, estimators, rows)
    capitals_table(metrics, rows)


if __name__ == "__main__":
    main()
