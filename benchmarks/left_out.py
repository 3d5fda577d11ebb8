"""Train a recipe without one language pair, or without WMT22, and measure it beside a run with all the data.

    python benchmarks/left_out.py DATA en-ru wmt22

Each part that you name gets a run and a table.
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
PARTS = ["en-de", "en-ru", "zh-en", DEV_YEAR]


def without(recipe, part):
    # With one check, at the end, the dev rows choose nothing either.
    schedule = replace(recipe.schedule, checks=1)
    if part == DEV_YEAR:
        other_years = [data for data in recipe.data if not data.file.startswith(DEV_YEAR)]
        return replace(recipe, schedule=schedule, data=other_years)
    return replace(recipe, schedule=replace(schedule, left_out=[part]))


def compare(name, whole, partial, part, rows):
    rows = [row for row in dev_rows(rows) if part in (row.lp, DEV_YEAR)]
    texts = [row.ref for row in rows], [row.hyp for row in rows]
    scores = {
        name: DeepBLEU(whole).score(*texts).segments,
        f"{name}, never trained on {part}": DeepBLEU(partial).score(*texts).segments,
        "chrF": chrf(*texts).segments,
    }
    lines = [
        [label, mean_of(pair, rows, each), mean_of(tau, rows, each), f"{np.mean(each):.1f}"]
        for label, each in scores.items()
    ]
    pairs = ", ".join(sorted({row.lp for row in rows}))
    print_table([f"WMT22 MQM dev rows, {pairs}", "pair", "tau", "mean score"], lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of judgments")
    parser.add_argument("parts", nargs="+", choices=PARTS, help="what to leave out")
    parser.add_argument("--recipe", choices=["default", "fast"], default="fast")
    parser.add_argument("--output", type=Path, default=Path("build/left-out"))
    args = parser.parse_args()
    # The shipped model has had further training, so it would be no fair match.
    recipe, whole = load_recipe(args.recipe), args.output / "whole"
    build(recipe, args.data, whole, overwrite=True)
    rows = read_judgments(args.data / f"{DEV_YEAR}-mqm.jsonl.xz")
    for part in args.parts:
        partial = args.output / f"without-{part}"
        build(without(recipe, part), args.data, partial, overwrite=True)
        compare(args.recipe, whole, partial, part, rows)


if __name__ == "__main__":
    main()
