"""Choose from an n-best list by the score against the source.

  deepbleu rerank src.txt nbest.txt > best.txt

The candidates of a segment stand on consecutive lines: equally many for each, or numbered
as in '0 ||| text ||| ...'.
"""

import argparse
from functools import partial

from deepbleu.cli import choices, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SRC", help="the sources, one segment a line")
    choices.add_candidate_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from deepbleu.analysis.choosing import rerank

    with choices.open_candidates(args.candidates, args.source, args.num_samples) as (count, segments):
        choices.print_choices(count, segments, partial(rerank, model=options.load_scorer(args)), args.format)
