"""Agreement with human judges on the test sets, beside the peers: the tables of docs/agreement.md.

    python benchmarks/agreement.py DATA --speed docs/speed.json --plot docs/agreement.svg

COMET's, BLEURT's, MetricX's and BERTScore's scores are the published ones, which only WMT23 has.
Scores are kept in --cache, so a second run with the same weights and code takes a moment.
"""

import argparse
import json
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from deepbleu import DeepBLEU, bleu, chrf
from deepbleu.analysis.agreement import kendall, pair_accuracy, pearson, wmt12_tau
from deepbleu.inference.segments import with_estimates
from deepbleu.judgments import read_judgments
from deepbleu.training.data import grouped
from deepbleu.training.papers.datasets import wmt12_rows, wmt14_rows
from deepbleu.training.papers.measures import mean_tau
from deepbleu.training.papers.run_folder import RunFolder

PEERS = {"BERTScore": "BERTscore", "COMET": "COMET", "BLEURT-20": "BLEURT-20", "MetricX-23": "MetricX-23"}
BANDS = [(0, 50), (55, 65), (75, 85), (92, 98)]


def cached(folder, signature, score, rows, given="ref"):
    texts = [getattr(row, given) for row in rows], [row.hyp for row in rows]
    return RunFolder(folder).array("scores", [signature, texts], lambda: score(*texts).segments)


def scores_by_source(cache, scorers, rows, by_reference):
    """The scores that read the source: beside the reference, and alone."""
    sources, mixed, alone = [row.src for row in rows], {}, {}
    for name, scorer in scorers.items():
        estimates = cached(cache, scorer.signature(0), scorer.estimate, rows, "src")
        mixed[f"{name}, with sources"] = with_estimates(by_reference[name], estimates, sources)
        alone[f"{name}, no reference"] = estimates
    return mixed | alone | {"CometKiwi, no reference": np.array([row.peers["CometKiwi"] for row in rows])}


def bleu_scores(rows):
    """Sentence BLEU, with the tokeniser that each target language needs."""
    scores = np.empty(len(rows))
    for at in grouped(range(len(rows)), lambda i: rows[i].lp):
        tokenize = "zh" if rows[at[0]].lp.endswith("-zh") else "13a"
        scores[at] = bleu([rows[i].ref for i in at], [rows[i].hyp for i in at], tokenize=tokenize).segments
    return scores


def mean_of(measure, rows, scores, by="lp"):
    parts = grouped(range(len(rows)), lambda i: getattr(rows[i], by))
    return fmean(measure([rows[i] for i in at], scores[at]) for at in parts)


def pair(rows, scores):
    return pair_accuracy([row.score for row in rows], scores, [row.group for row in rows])


def strict_accuracy(rows, scores):
    """As `pair`, but a tie of the metric is wrong: it has missed the planted error."""
    return (1 + wmt12_tau([row.score for row in rows], scores, [row.group for row in rows])) / 2


def tau(rows, scores):
    return kendall([row.score for row in rows], scores)


def correlation(rows, scores):
    return pearson([row.score for row in rows], scores)


def system(rows, scores):
    systems = grouped(range(len(rows)), lambda i: rows[i].system)
    human = [fmean(rows[i].score for i in at) for at in systems]
    return pair_accuracy(human, [scores[at].mean() for at in systems], [0] * len(systems))


def print_table(header, lines):
    print("| " + " | ".join(header) + " |\n|---|" + "--:|" * (len(header) - 1))
    for line in lines:
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in line) + " |")
    print(flush=True)


def wmt23_table(rows, scores):
    pairs = sorted({row.lp for row in rows})
    places = [[i for i, row in enumerate(rows) if row.lp == lp] for lp in pairs]
    lines = [
        [
            name,
            *(mean_of(measure, rows, values) for measure in (pair, tau, system)),
            *(pair([rows[i] for i in at], values[at]) for at in places),
        ]
        for name, values in scores.items()
    ]
    print_table(["WMT23 MQM", "pair", "tau", "system", *(f"pair, {lp}" for lp in pairs)], lines)


def other_sets_table(data, metrics):
    def read(name):
        return read_judgments(data / f"{name}.jsonl.xz")

    sets = {
        "WMT17 DA, Pearson": (read("wmt17-da-seg"), partial(mean_of, correlation)),
        "WMT12 into English, WMT12's tau": (wmt12_rows(data), lambda *both: mean_tau(*both) / 100),
        "WMT-14, Pearson": (wmt14_rows(data), partial(mean_of, correlation)),
        "DEMETR, accuracy": (read("challenge-demetr"), partial(mean_of, strict_accuracy, by="phenomenon")),
        "AfriMTE, Pearson": (read("afrimte-da"), partial(mean_of, correlation)),
    }
    lines = [
        [name, *(measure(rows, metric(rows)) for metric in metrics.values())]
        for name, (rows, measure) in sets.items()
    ]
    print_table(["", *metrics], lines)


def scale_table(rows, scores):
    """What the judges found in the translations that got about the same score."""
    penalties, lines = -np.array([row.score for row in rows]), []
    pairs = sorted({row.lp for row in rows})
    for low, high in BANDS:
        lines.append([f"{low} to {high}"])
        for lp in pairs:
            found = penalties[(scores >= low) & (scores < high) & [row.lp == lp for row in rows]]
            cell = f"{np.median(found):.1f}, {np.mean(found < 5):.0%}" if len(found) >= 20 else "too few"
            lines[-1].append(cell)
    print_table(["median penalty, and share under 5, at a score of", *pairs], lines)


def plot(speeds, agreements, path):
    import matplotlib.pyplot as plt

    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "deepbleu", "font.family": "sans-serif"}
    figure, axes = plt.subplots(figsize=(6.4, 3.4), layout="constrained")
    for name, agreement in agreements.items():
        ours = name in ("default", "fast")
        if speed := speeds.get({"COMET": "COMET-22's shape"}.get(name, name)):
            colour, label = ("#1a56c4", f"DeepBLEU {name}") if ours else ("#666666", name)
            axes.scatter(speed, agreement, color=colour, s=60 if ours else 30)
            axes.annotate(
                label, (speed, agreement), (0, 8), textcoords="offset points", ha="center", color=colour
            )
    axes.set(xscale="log", xlabel="speed on a CPU, against chrF", ylabel="pairwise accuracy, WMT23 MQM")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.margins(0.13)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of judgments")
    parser.add_argument("--models", nargs="+", default=["default", "fast"])
    parser.add_argument("--cache", type=Path, default=Path("build/scores"))
    parser.add_argument("--speed", type=Path, help="what speed.py --json wrote")
    parser.add_argument("--plot", type=Path, help="draw agreement against that speed")
    args = parser.parse_args()
    if args.plot and not args.speed:
        parser.error("--plot needs --speed")

    scorers = {name: DeepBLEU(name) for name in args.models}
    metrics = {name: partial(cached, args.cache, s.signature(), s.score) for name, s in scorers.items()}
    metrics |= {"BLEU": bleu_scores, "chrF": partial(cached, args.cache, chrf("a", "a").signature, chrf)}
    print(*(scorer.signature() for scorer in scorers.values()), "", sep="\n")

    rows = [row for row in read_judgments(args.data / "wmt23-mqm.jsonl.xz") if not row.human]
    scores = {name: metric(rows) for name, metric in metrics.items()}
    scores |= {name: np.array([row.peers[key] for row in rows]) for name, key in PEERS.items()}
    wmt23_table(rows, scores | scores_by_source(args.cache, scorers, rows, scores))
    scale_table(rows, scores[args.models[0]])
    other_sets_table(args.data, metrics)
    if args.plot:
        agreements = {name: mean_of(pair, rows, values) for name, values in scores.items()}
        plot(json.loads(args.speed.read_text()), agreements, args.plot)


if __name__ == "__main__":
    main()
