"""What `score` and `estimate` share: their options, and the way from files to printed scores."""

import argparse
import re
from collections.abc import Callable, Sequence
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING

from deepbleu.cli import options
from deepbleu.cli.mtme import ScoreFiles
from deepbleu.cli.score_formats import FORMATS, Bare
from deepbleu.textfiles import SegmentFile, open_aligned

if TYPE_CHECKING:
    from deepbleu.analysis.resampling import Floats
    from deepbleu.baselines.base import Baseline


def add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-s", "--segments", action="store_true", help="print each segment's scores")
    add("-b", "--score-only", action="store_true", help="print bare numbers; by default, DeepBLEU's alone")
    options.add_format_option(parser, list(FORMATS))
    add("-w", "--digits", type=int, choices=range(16), default=2, metavar="N", help="decimals (default: 2)")


def add_wmt_options(parser: argparse.ArgumentParser, texts: str) -> "argparse._ArgumentGroup":
    """`texts` is what a test set gives the command: "references" or "sources"."""
    wmt = parser.add_argument_group("WMT")
    wmt.add_argument("-t", "--test-set", metavar="NAME", help=f"take the {texts} from a sacreBLEU test set")
    wmt.add_argument("-l", "--language-pair", type=_language_pair, metavar="SRC-TGT", help="such as en-de")
    wmt.add_argument(
        "--mtme",
        type=expanduser,
        metavar="FOLDER",
        help="also write mt-metrics-eval score files under FOLDER",
    )
    return wmt


def check_options(args: argparse.Namespace) -> None:
    if args.score_only and args.format != "text":
        raise ValueError(f"--score-only prints bare numbers, and does not go with --format {args.format}")
    if (args.test_set or args.mtme) and not args.language_pair:
        raise ValueError("--test-set and --mtme need a language pair, such as -l en-de")


def score_and_print(
    args: argparse.Namespace,
    reference_paths: Sequence[str],
    system_paths: Sequence[str],
    make_metrics: Callable[[Sequence[SegmentFile]], Sequence["Baseline"]],
    mtme_reference: str,
) -> None:
    """Check every file, and only then call `make_metrics`, which may load a model, on the references."""
    with open_aligned([*reference_paths, *system_paths]) as files:
        references, systems = files[: len(reference_paths)], files[len(reference_paths) :]
        mtme = ScoreFiles(args.mtme, args.language_pair, mtme_reference, system_paths) if args.mtme else None
        _stream(args, references, systems, make_metrics(references), mtme)


def _stream(
    args: argparse.Namespace,
    references: Sequence[SegmentFile],
    systems: Sequence[SegmentFile],
    metrics: Sequence["Baseline"],
    mtme: ScoreFiles | None,
) -> None:
    import numpy as np

    from deepbleu.cli.streaming import score_files
    from deepbleu.progress import progress_bar

    output = (Bare if args.score_only else FORMATS[args.format])(
        systems=[system.name for system in systems],
        signatures={metric.name: metric.signature(len(references)) for metric in metrics},
        line_count=references[0].count,
        digits=args.digits,
    )
    kept = []

    def on_segments(scores: "Floats") -> None:
        if mtme:
            kept.append(scores)
        if args.segments:
            bar.clear()
            output.print_segments(scores.tolist())

    with progress_bar(output.line_count, "Scoring", unit=" lines") as bar:
        wanted = on_segments if args.segments or mtme else None
        corpus = score_files(references, systems, metrics, on_segments=wanted, on_progress=bar.update)

    if mtme:
        segments = np.concatenate(kept).T
        for index, metric in enumerate(metrics):
            name = _mtme_name(metric.name, args.model)
            mtme.write(name, "seg", list(segments[index]))
            mtme.write(name, "sys", [[scores[index]] for scores in corpus])
    output.print_corpus(corpus)


def _mtme_name(metric: str, model: str) -> str:
    return f"{metric}_{Path(model).name}" if metric == "DeepBLEU" and model != "default" else metric


def _language_pair(text: str) -> str:
    if not re.fullmatch(r"\w+(-\w+)+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a language pair such as en-de")
    return text
