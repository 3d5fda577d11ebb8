"""Take, for each segment, the best of several systems' translations.

  deepbleu combine a.txt b.txt c.txt > best.txt
  deepbleu combine a.txt b.txt -s src.txt > best.txt

A translation is scored against the other systems' and, with -s, against the source too.
"""

import argparse
from os.path import expanduser
from typing import TYPE_CHECKING

from deepbleu.cli import choices, options
from deepbleu.textfiles import open_aligned

if TYPE_CHECKING:
    from deepbleu.analysis.choosing import Choice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("systems", nargs="+", metavar="HYP", help="the systems' outputs, one segment a line")
    parser.add_argument(
        "-s", "--source", type=expanduser, metavar="FILE", help="the sources; two systems need them"
    )
    choices.add_options(parser)


def run(args: argparse.Namespace) -> None:
    from deepbleu.analysis.choosing import check_system_count, combine

    count = len(args.systems)
    check_system_count(count, with_sources=bool(args.source))
    with open_aligned([*args.systems, *([args.source] if args.source else [])]) as files:
        scorer = options.load_scorer(args)

        def choose(sources: list[str], groups: list[list[str]]) -> "list[Choice]":
            return combine(zip(*groups, strict=True), sources=sources if args.source else None, model=scorer)

        rows = zip(*files, strict=True)
        segments = (choices.Segment("".join(row[count:]), list(row[:count])) for row in rows)
        choices.print_choices(files[0].count, segments, choose, args.format)
