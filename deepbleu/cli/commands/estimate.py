"""Score translations from their sources alone, with no reference.

  deepbleu estimate src.txt hyp.txt [hyp2.txt ...]
  deepbleu estimate -t wmt22 -l en-de hyp.txt [hyp2.txt ...]

The sources come first. Each file is UTF-8 with one segment a line, plain or
compressed (.gz, .xz, .bz2), and - is stdin.
"""

import argparse
from typing import TYPE_CHECKING

from deepbleu.cli import options, score_run, testsets

if TYPE_CHECKING:
    from deepbleu.baselines.base import Baseline

# What mt-metrics-eval calls the reference of a metric that uses none.
_MTME_REFERENCE = "src"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="the sources, then each system's output")
    score_run.add_output_options(parser)
    options.add_model_options(parser)
    score_run.add_wmt_options(parser, "sources")


def run(args: argparse.Namespace) -> None:
    score_run.check_options(args)
    if args.test_set:
        source, systems = testsets.source_file(args.test_set, args.language_pair), args.files
    elif len(args.files) > 1:
        source, *systems = args.files
    else:
        raise ValueError("give the sources, then the translations: src.txt hyp.txt, or - for stdin")
    score_run.score_and_print(args, [source], systems, lambda _: [_metric(args)], _MTME_REFERENCE)


def _metric(args: argparse.Namespace) -> "Baseline":
    from deepbleu.analysis.scoring import ReferenceFreeMetric

    return ReferenceFreeMetric(options.load_scorer(args))
