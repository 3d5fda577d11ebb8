"""Train a recipe without one language pair, or without WMT22, and measure it beside a run with all the data.

    python benchmarks/left_out.py DATA en-ru
    python benchmarks/left_out.py DATA wmt22

Both models are measured on WMT22's dev rows: those of that pair, or all. The dev rows share their documents
and systems with WMT22's training rows, so only a run without that year meets them as new text.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from agreement import mean_of, pair, print_table, tau

from deepbleu import DeepBLEU, chrf
from deepbleu.judgments import read_judgments
from deepbleu.training.build import build
from deepbleu.training.data import dev_rows
from deepbleu.training.recipe import load_recipe

DEV_YEAR = "wmt22"


def without(recipe, part):
    # With one check, at the end, the dev rows choose nothing either.
    schedule = replace(recipe.schedule, checks=1)
    if part == DEV_YEAR:
        other_years = [data for data in recipe.data if not data.file.startswith(DEV_YEAR)]
        return replace(recipe, schedule=schedule, data=other_years)
    return replace(recipe, schedule=replace(schedule, left_out=[part]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of judgments")
    parser.add_argument("part", choices=["en-de", "en-ru", "zh-en", DEV_YEAR], help="what to leave out")
    parser.add_argument("--recipe", choices=["default", "fast"], default="fast")
    parser.add_argument("--output", type=Path, default=Path("build/left-out"))
    args = parser.parse_args()
    # The shipped model has had further training, so it would be no fair match.
    recipe, whole, partial = load_recipe(args.recipe), args.output / "whole", args.output / "partial"
    build(recipe, args.data, whole, overwrite=True)
    build(without(recipe, args.part), args.data, partial, overwrite=True)

    rows = read_judgments(args.data / f"{DEV_YEAR}-mqm.jsonl.xz")
    rows = [row for row in dev_rows(rows) if args.part in (row.lp, DEV_YEAR)]
    texts = [row.ref for row in rows], [row.hyp for row in rows]
    scores = {
        args.recipe: DeepBLEU(whole).score(*texts).segments,
        f"{args.recipe}, never trained on {args.part}": DeepBLEU(partial).score(*texts).segments,
        "chrF": chrf(*texts).segments,
    }
    lines = [
        [name, mean_of(pair, rows, each), mean_of(tau, rows, each), f"{np.mean(each):.1f}"]
        for name, each in scores.items()
    ]
    pairs = ", ".join(sorted({row.lp for row in rows}))
    print_table([f"WMT22 MQM dev rows, {pairs}", "pair", "tau", "mean score"], lines)


if __name__ == "__main__":
    main()
