"""Choose among each segment's candidates by minimum Bayes risk.

  deepbleu mbr samples.txt -n 100 > best.txt
  deepbleu mbr samples.txt -s src.txt > best.txt

The candidates of a segment stand on consecutive lines, as for comet-mbr. The one that scores
best against the others wins.
"""

import argparse
from os.path import expanduser

from deepbleu.cli import choices, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-s", "--source", type=expanduser, metavar="FILE", help="the sources, which are only counted"
    )
    choices.add_candidate_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from deepbleu.analysis.choosing import mbr

    with choices.open_candidates(args.candidates, args.source, args.num_samples) as (count, segments):
        scorer = options.load_scorer(args)
        choices.print_choices(count, segments, lambda _, groups: mbr(groups, model=scorer), args.format)
