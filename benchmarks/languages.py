"""Whether a score means the same in languages that training lacks: "Languages" in docs/agreement.md.

    python benchmarks/languages.py DATA

AfriMTE has the same English sentences translated into French and into African languages. No judgments are in
a script that the vocabulary lacks, so the dev rows are rewritten in one, letter for letter.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import regex
from agreement import mean_of, pair, print_table, tau

from deepbleu import DeepBLEU, chrf
from deepbleu.judgments import read_judgments
from deepbleu.training.data import dev_rows
from deepbleu.training.recipe import RECIPE_FOLDER, load_recipe

PAIRS = {
    "en-fr": "into French",
    "en-arz": "into Egyptian Arabic",
    "en-ha": "into Hausa",
    "en-ig": "into Igbo",
    "en-ki": "into Kikuyu",
    "en-luo": "into Luo",
    "en-so": "into Somali",
    "en-sw": "into Swahili",
    "en-tw": "into Twi",
    "en-xh": "into Xhosa",
    "en-yo": "into Yoruba",
    "yo-en": "from Yoruba",
    "ary-fr": "Moroccan Arabic into French",
}


def trained_targets(data):
    """How many judged translations into each language the recipes' files hold."""
    files = {table.file for path in RECIPE_FOLDER.glob("*.toml") for table in load_recipe(path).data}
    return Counter(row.lp.partition("-")[2] for file in sorted(files) for row in read_judgments(data / file))


def cell(score, texts, hyps):
    """The median score of the translations, and of each in the place of the next in length."""
    hyps, texts = zip(*sorted(zip(hyps, texts, strict=True), key=lambda both: len(both[0])), strict=True)
    right, wrong = score(texts, hyps), score(texts[1:], hyps[:-1])
    return f"{np.median(right.segments):.0f}, {np.median(wrong.segments):.0f}"


def cells(scorers, rows):
    """The better-rated half against its references, then the references against their sources."""
    middle = np.median([row.score for row in rows])
    better = [row for row in rows if row.score >= middle]
    for score in (*(scorer.score for scorer in scorers), chrf):
        yield cell(score, [row.ref for row in better], [row.hyp for row in better])
    for scorer in scorers:
        yield cell(scorer.estimate, [row.src for row in rows], [row.ref for row in rows])


def in_syllabics(text):
    """The text in the script of Inuktitut, whose 608 letters from U+1401 on have no case."""
    return regex.sub(r"\p{L}", lambda letter: chr(0x1401 + ord(letter[0].lower()[0]) % 608), text)


def unknown_script_table(metrics, rows):
    refs, hyps = [in_syllabics(row.ref) for row in rows], [in_syllabics(row.hyp) for row in rows]
    lines = []
    for name, score in metrics.items():
        scores = score(refs, hyps).segments
        lines.append([name, mean_of(pair, rows, scores), mean_of(tau, rows, scores), f"{scores.mean():.1f}"])
    print_table(["WMT22 MQM dev rows, in syllabics", "pair", "tau", "mean score"], lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of judgments")
    parser.add_argument("--models", nargs="+", default=["default", "fast"])
    args = parser.parse_args()

    trained = trained_targets(args.data)
    print("Judged translations in the training files:")
    print(", ".join(f"{language} {count:,}" for language, count in trained.most_common()), "\n")

    scorers = [DeepBLEU(name) for name in args.models]
    rows = read_judgments(args.data / "afrimte-da.jsonl.xz")
    lines = [[name, *cells(scorers, [row for row in rows if row.lp == lp])] for lp, name in PAIRS.items()]
    alone = [f"{name}, no reference" for name in args.models]
    print_table(["AfriMTE, median score: right, unrelated", *args.models, "chrF", *alone], lines)

    metrics = {name: scorer.score for name, scorer in zip(args.models, scorers, strict=True)} | {"chrF": chrf}
    unknown_script_table(metrics, dev_rows(read_judgments(args.data / "wmt22-mqm.jsonl.xz")))


if __name__ == "__main__":
    main()
