"""Train a recipe without one language pair, and measure it on that pair beside the shipped model.

    python benchmarks/left_out.py DATA en-ru

Both are measured on WMT22's dev rows of that pair.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from agreement import pair, print_table, tau

from deepbleu import DeepBLEU, chrf
from deepbleu.judgments import read_judgments
from deepbleu.training.build import build
from deepbleu.training.data import dev_rows
from deepbleu.training.recipe import load_recipe


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of judgments")
    parser.add_argument("pair", choices=["en-de", "en-ru", "zh-en"])
    parser.add_argument("--recipe", choices=["default", "fast"], default="fast")
    parser.add_argument("--output", type=Path, default=Path("build/left-out"))
    args = parser.parse_args()
    recipe = load_recipe(args.recipe)
    # With one check, at the end, the pair's dev rows choose nothing either.
    schedule = replace(recipe.schedule, left_out=[args.pair], checks=1)
    build(replace(recipe, schedule=schedule), args.data, args.output, overwrite=True)

    rows = read_judgments(args.data / "wmt22-mqm.jsonl.xz")
    rows = [row for row in dev_rows(rows) if row.lp == args.pair]
    texts = [row.ref for row in rows], [row.hyp for row in rows]
    scores = {
        args.recipe: DeepBLEU(args.recipe).score(*texts).segments,
        f"{args.recipe}, never trained on {args.pair}": DeepBLEU(args.output).score(*texts).segments,
        "chrF": chrf(*texts).segments,
    }
    lines = [
        [name, pair(rows, each), tau(rows, each), f"{np.mean(each):.1f}"] for name, each in scores.items()
    ]
    print_table([f"WMT22 MQM dev rows, {args.pair}", "pair", "tau", "mean score"], lines)


if __name__ == "__main__":
    main()
