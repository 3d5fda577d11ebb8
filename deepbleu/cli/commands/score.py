"""Score translations against references; the same as `deepbleu-score`.

  deepbleu-score ref.txt hyp.txt [hyp2.txt ...]
  deepbleu-score -t wmt22 -l en-de hyp.txt [hyp2.txt ...]

The references come first. Each file is UTF-8 with one segment a line, plain or
compressed (.gz, .xz, .bz2), and - is stdin.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from deepbleu.cli import mtme, options, score_run, testsets
from deepbleu.textfiles import SegmentFile

if TYPE_CHECKING:
    from deepbleu.baselines.base import Baseline

_DEFAULT_METRICS = ("deepbleu", "bleu", "nist")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="the references, then each system's output")
    options.add_reference_option(parser)
    options.add_metric_options(parser, _DEFAULT_METRICS)
    score_run.add_output_options(parser)
    options.add_model_options(parser)
    score_run.add_wmt_options(parser, "references").add_argument(
        "--mtme-ref", metavar="NAME", help="the references' name there (default: from their files)"
    )


def run(args: argparse.Namespace) -> None:
    score_run.check_options(args)
    if args.mtme_ref and not args.mtme:
        raise ValueError("--mtme-ref needs --mtme FOLDER")
    if args.test_set:
        references, systems = testsets.reference_files(args.test_set, args.language_pair), args.files
    elif len(args.files) > 1:
        references, systems = args.files[:1], args.files[1:]
    else:
        raise ValueError("give the references, then the translations: ref.txt hyp.txt, or - for stdin")
    references = [*references, *args.more_refs]
    mtme_reference = args.mtme_ref or mtme.reference_name(references)
    score_run.score_and_print(args, references, systems, partial(_metrics, args), mtme_reference)


def _metrics(args: argparse.Namespace, references: Sequence[SegmentFile]) -> list["Baseline"]:
    from deepbleu.analysis.scoring import LearnedMetric
    from deepbleu.baselines import make_baseline
    from deepbleu.baselines.tokenizers import tokenizer_for
    from deepbleu.cli.streaming import ReferenceFiles

    names = ["deepbleu"] if args.score_only and args.metrics is _DEFAULT_METRICS else args.metrics
    refs, tokenize = ReferenceFiles(references), args.tokenize or tokenizer_for(args.language_pair or "")
    # The baselines come first, so that a wrong tokeniser is reported before the model loads.
    baselines = {name: make_baseline(name, refs, tokenize=tokenize) for name in names if name != "deepbleu"}
    return [baselines.get(name) or LearnedMetric(options.load_scorer(args)) for name in names]
