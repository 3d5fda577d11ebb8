"""How human judges rated the translations that mbr, rerank and combine pick, as a Markdown table.

    python benchmarks/choosing.py wmt23-mqm.jsonl.xz

The candidates of a segment are the systems' translations. Human translations are left out, and so is a
segment that the judges did not rate for every system. No method sees a reference or a rating.
"""

import argparse
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import CHRF

from deepbleu.analysis import combine, mbr, rerank
from deepbleu.analysis.choosing import consensus
from deepbleu.cli.options import positive_int
from deepbleu.judgments import read_judgments
from deepbleu.progress import progress_bar
from deepbleu.scorer import DeepBLEU

AVERAGE, CHRF_MBR = "average system", "MBR with chrF"
RESAMPLES = 1000


class Pool(NamedTuple):
    """One language pair. Texts and ratings are indexed by segment and system."""

    sources: list[str]
    texts: list[list[str]]
    ratings: np.ndarray


def read_pools(path, every):
    segments = defaultdict(lambda: defaultdict(dict))
    for row in read_judgments(path, reference_free=True):
        if not row.human:
            segments[row.lp][row.group][row.system] = row
    pools = {}
    for pair, groups in segments.items():
        systems = sorted({system for group in groups.values() for system in group})
        whole = [group for group in groups.values() if len(group) == len(systems)][::every]
        if len(systems) < 2 or not whole:
            raise ValueError(
                f"{path}: no {pair} segment is rated for all systems, or there is only one system"
            )
        rows = [[group[system] for system in systems] for group in whole]
        pools[pair] = Pool(
            [group[0].src for group in rows],
            [[row.hyp for row in group] for group in rows],
            np.array([[row.score for row in group] for group in rows]),
        )
    return pools


def chrf_matrix(refs, hyps):
    """Sentence chrF, with each text's n-grams as a reference counted once."""
    chrf = CHRF()
    known = [chrf._extract_reference_info([ref]) for ref in refs]
    statistics = ([chrf._compute_segment_statistics(hyp, ref) for ref in known] for hyp in hyps)
    return np.array([[chrf._compute_score_from_stats(pair).score for pair in row] for row in statistics])


def rating_of(pool, picks):
    """The rating of each picked text. Where several systems gave it, their mean, so their order is moot."""
    same = np.array([[text == pick for text in texts] for texts, pick in zip(pool.texts, picks, strict=True)])
    return (pool.ratings * same).sum(axis=1) / same.sum(axis=1)


def remembering(scorer):
    """`combine` asks what `mbr` and `rerank` have asked already, which would double the time."""
    score_matrix = cache(scorer.score_matrix)
    scorer.score_matrix = lambda refs, hyps: score_matrix(tuple(refs), tuple(hyps))
    scorer.estimate = cache(scorer.estimate)
    return scorer


def picked_ratings(pool, scorers):
    """For each method, the judges' rating of its pick in each segment."""
    chrf_picks = [texts[consensus(texts, chrf_matrix).argmax()] for texts in pool.texts]
    ratings = {
        AVERAGE: pool.ratings.mean(axis=1),
        "best system, known in hindsight": pool.ratings[:, pool.ratings.mean(axis=0).argmax()],
        CHRF_MBR: rating_of(pool, chrf_picks),
    }
    for scorer in scorers:
        methods = {
            "mbr": mbr(pool.texts, model=scorer),
            "rerank": rerank(pool.sources, pool.texts, model=scorer),
            "combine -s": combine(zip(*pool.texts, strict=True), sources=pool.sources, model=scorer),
        }
        for method, choices in methods.items():
            ratings[f"`{method}`, `{scorer.name}`"] = rating_of(pool, [choice.text for choice in choices])
    return ratings


def gain(results, method, baseline):
    """The mean gain over language pairs, ± half its 95% interval by a paired bootstrap over segments."""
    if method == baseline:
        return ""
    random = np.random.default_rng(0)
    gains = [ratings[method] - ratings[baseline] for ratings in results.values()]
    draws = np.mean([random.choice(each, (RESAMPLES, len(each))).mean(axis=1) for each in gains], axis=0)
    low, high = np.percentile(draws, [2.5, 97.5])
    return f"{np.mean([each.mean() for each in gains]):+.2f} ± {(high - low) / 2:.2f}"


def table(results):
    header = ["picked by", *results, "mean", "against the average system", "against MBR with chrF"]
    rows = [header, ["---", *["---:"] * (len(header) - 1)]]
    for method in next(iter(results.values())):
        means = [ratings[method].mean() for ratings in results.values()]
        gains = [gain(results, method, baseline) for baseline in (AVERAGE, CHRF_MBR)]
        rows.append([method, *(f"{mean:.2f}" for mean in (*means, np.mean(means))), *gains])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("judgments", help="ratings with the columns lp, seg, system, src, hyp and score")
    parser.add_argument("--model", action="append", help="may be repeated (default: default and fast)")
    parser.add_argument("--every", type=positive_int, default=1, metavar="N", help="use one segment in N")
    args = parser.parse_args(argv)

    pools = read_pools(args.judgments, args.every)
    scorers = [remembering(DeepBLEU(model)) for model in args.model or ("default", "fast")]
    results = {}
    with progress_bar(len(pools), "choosing", "language pair") as bar:
        for pair, pool in pools.items():
            results[pair] = picked_ratings(pool, scorers)
            bar.update()
    sizes = [f"{pair} {len(pool.texts):,} × {len(pool.texts[0])}" for pair, pool in pools.items()]
    print(f"{table(results)}\n\nSegments × systems: {', '.join(sizes)}.")


if __name__ == "__main__":
    main()
