"""Score translations against references; the same as `deepbleu-score`.

  deepbleu-score ref.txt hyp.txt [hyp2.txt ...]
  deepbleu-score -t wmt22 -l en-de hyp.txt [hyp2.txt ...]

The references come first. Each file is UTF-8 with one segment a line, plain or
compressed (.gz, .xz, .bz2), and - is stdin.
"""

import argparse
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from deepbleu.cli import mtme, options
from deepbleu.cli.score_formats import FORMATS, Bare
from deepbleu.textfiles import SegmentFile, open_aligned

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from deepbleu.baselines.base import Baseline

_DEFAULT_METRICS = ("deepbleu", "bleu", "nist")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="the references, then each system's output")
    options.add_reference_option(parser)
    options.add_metric_options(parser, _DEFAULT_METRICS)
    parser.add_argument("-s", "--segments", action="store_true", help="print each segment's scores")
    parser.add_argument(
        "-b", "--score-only", action="store_true", help="print the bare number: DeepBLEU, or the --metrics"
    )
    options.add_format_option(parser, list(FORMATS))
    parser.add_argument(
        "-w",
        "--digits",
        type=int,
        choices=range(16),
        default=2,
        metavar="N",
        help="decimals in text (default: 2)",
    )
    options.add_model_options(parser)

    wmt = parser.add_argument_group("WMT")
    wmt.add_argument("-t", "--test-set", metavar="NAME", help="take the references from a sacreBLEU test set")
    wmt.add_argument("-l", "--language-pair", type=_language_pair, metavar="SRC-TGT", help="such as en-de")
    wmt.add_argument("--mtme", metavar="FOLDER", help="also write mt-metrics-eval score files under FOLDER")
    wmt.add_argument(
        "--mtme-ref", metavar="NAME", help="the references' name there (default: from their files)"
    )


def run(args: argparse.Namespace) -> None:
    _check_options(args)
    reference_paths, system_paths = _paths(args)
    with open_aligned([*reference_paths, *system_paths]) as files:
        score_files = None
        if args.mtme:
            reference = args.mtme_ref or mtme.reference_name(reference_paths)
            score_files = mtme.ScoreFiles(args.mtme, args.language_pair, reference, system_paths)
        _score(args, files[: len(reference_paths)], files[len(reference_paths) :], score_files)


def _score(
    args: argparse.Namespace,
    references: Sequence[SegmentFile],
    systems: Sequence[SegmentFile],
    score_files: mtme.ScoreFiles | None,
) -> None:
    import numpy as np

    from deepbleu.cli import streaming
    from deepbleu.progress import progress_bar

    metrics = _metrics(args, references)
    output = (Bare if args.score_only else FORMATS[args.format])(
        systems=[system.name for system in systems],
        signatures={metric.name: metric.signature(len(references)) for metric in metrics},
        line_count=references[0].count,
        digits=args.digits,
    )
    kept = []

    def on_segments(scores: "NDArray[np.float64]") -> None:
        if score_files:
            kept.append(scores)
        if args.segments:
            bar.clear()
            output.print_segments(scores.tolist())

    with progress_bar(output.line_count, "Scoring", unit=" lines") as bar:
        wanted = on_segments if args.segments or score_files else None
        corpus = streaming.score_files(
            references, systems, metrics, on_segments=wanted, on_progress=bar.update
        )

    if score_files:
        segments = np.concatenate(kept).T
        for index, metric in enumerate(metrics):
            name = _mtme_name(metric.name, args.model)
            score_files.write(name, "seg", list(segments[index]))
            score_files.write(name, "sys", [[scores[index]] for scores in corpus])
    output.print_corpus(corpus)


def _check_options(args: argparse.Namespace) -> None:
    if args.score_only and args.format != "text":
        raise ValueError(f"--score-only prints bare numbers, and does not go with --format {args.format}")
    if (args.test_set or args.mtme) and not args.language_pair:
        raise ValueError("--test-set and --mtme need a language pair, such as -l en-de")
    if args.mtme_ref and not args.mtme:
        raise ValueError("--mtme-ref needs --mtme FOLDER")


def _paths(args: argparse.Namespace) -> tuple[list[str], list[str]]:
    """The files of references, and those of the systems."""
    if args.test_set:
        from deepbleu.cli.testsets import reference_files

        return [*reference_files(args.test_set, args.language_pair), *args.more_refs], args.files
    if len(args.files) < 2:
        raise ValueError(
            "give the references, then the translations: ref.txt hyp.txt, or ref.txt - for stdin"
        )
    return [args.files[0], *args.more_refs], args.files[1:]


def _metrics(args: argparse.Namespace, references: Sequence[SegmentFile]) -> list["Baseline"]:
    from deepbleu.analysis.scoring import LearnedMetric
    from deepbleu.cli.streaming import ReferenceFiles

    names = ["deepbleu"] if args.score_only and args.metrics is _DEFAULT_METRICS else args.metrics
    # The baselines come first, so that a wrong tokeniser is reported before the model loads.
    baselines = {
        name: _baseline(name, args, ReferenceFiles(references)) for name in names if name != "deepbleu"
    }
    return [baselines.get(name) or LearnedMetric(options.load_scorer(args)) for name in names]


def _baseline(name: str, args: argparse.Namespace, refs: Iterable[list[str]]) -> "Baseline":
    from deepbleu.baselines import make_baseline
    from deepbleu.baselines.tokenizers import tokenizer_for

    return make_baseline(name, refs, tokenize=args.tokenize or tokenizer_for(args.language_pair or ""))


def _mtme_name(metric: str, model: str) -> str:
    return f"{metric}_{Path(model).name}" if metric == "DeepBLEU" and model != "default" else metric


def _language_pair(text: str) -> str:
    if not re.fullmatch(r"\w+(-\w+)+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a language pair such as en-de")
    return text
