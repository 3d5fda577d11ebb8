"""Show the worst segments first, with the words that cost them points.

  deepbleu explain ref.txt hyp.txt

The translation's words that seem wrong are red, and the reference's that seem
missing are green. Without colour they stand in [-brackets-] and {+braces+}.
"""

import argparse
import os
import sys
from typing import TYPE_CHECKING, Any

from deepbleu.cli import options
from deepbleu.cli.output import json_text
from deepbleu.display import printable
from deepbleu.textfiles import read_aligned

if TYPE_CHECKING:
    from deepbleu.result import Explanation, Mark

_COLOURS = {"wrong": ("\x1b[1;31m", "\x1b[0m"), "missing": ("\x1b[1;32m", "\x1b[0m")}
_BRACKETS = {"wrong": ("[-", "-]"), "missing": ("{+", "+}")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ref", metavar="REF", help="the references, one a line")
    add("hyp", metavar="HYP", help="the translations; - is stdin")
    add("-n", "--worst", type=options.positive_int, metavar="N", help="only the N worst segments")
    add("--threshold", type=_weight, metavar="W", help="the least weight, in 0..1, that marks a word")
    add("--color", choices=("auto", "always", "never"), default="auto", help="default: on a terminal")
    options.add_format_option(parser, ("text", "json"))
    options.add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    refs, hyps = read_aligned([args.ref, args.hyp])
    from deepbleu.progress import progress_bar

    scorer = options.load_scorer(args)
    with progress_bar(len(hyps), "Scoring", unit=" lines") as bar:
        result = scorer.score(refs, hyps, progress=bar.update)
    worst = result.segments.argsort(kind="stable")[: args.worst].tolist()
    explained = (
        (i + 1, refs[i], hyps[i], scorer.explain(refs[i], hyps[i], threshold=args.threshold)) for i in worst
    )

    if args.format == "json":
        segments = [_record(*segment) for segment in explained]
        print(json_text({"score": result, "signature": result.signature, "segments": segments}))
        return
    on_terminal = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    style = _COLOURS if {"auto": on_terminal, "always": True, "never": False}[args.color] else _BRACKETS
    for line, ref, hyp, explanation in explained:
        print(f"line {line}: {explanation.score:.2f}")
        print(f"  ref: {_marked(ref, explanation.missing, *style['missing'])}")
        print(f"  hyp: {_marked(hyp, explanation.wrong, *style['wrong'])}\n")
    print(f"DeepBLEU  {result:.2f}  {printable(result.signature)}")


def _record(line: int, ref: str, hyp: str, explanation: "Explanation") -> dict[str, Any]:
    return {
        "line": line,
        "score": explanation.score,
        "ref": ref,
        "hyp": hyp,
        "wrong": [mark._asdict() for mark in explanation.wrong],
        "missing": [mark._asdict() for mark in explanation.missing],
    }


def _marked(text: str, marks: list["Mark"], opening: str, closing: str) -> str:
    """The text with each run of marked words between `opening` and `closing`."""
    runs: list[list[int]] = []
    for mark in marks:
        if runs and not text[runs[-1][1] : mark.start].strip():
            runs[-1][1] = mark.end
        else:
            runs.append([mark.start, mark.end])
    parts: list[str] = []
    done = 0
    for start, end in runs:
        parts += printable(text[done:start]), opening, printable(text[start:end]), closing
        done = end
    return "".join(parts) + printable(text[done:])


def _weight(text: str) -> float:
    try:
        if 0 <= (weight := float(text)) <= 1:
            return weight
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number in 0..1")
