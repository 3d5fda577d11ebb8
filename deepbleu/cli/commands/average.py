"""Average the weights of models that were trained from one start.

  deepbleu average default my-metric -o halfway

A model that is named twice counts twice.
"""

import argparse

from deepbleu.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help="a bundled name, a folder or a repo id")
    add("-o", "--output", type=user_path, required=True, help="a folder")
    add("--overwrite", action="store_true", help="replace a checkpoint that is in that folder")


def run(args: argparse.Namespace) -> None:
    from deepbleu.training.average import average

    average(args.models, args.output, overwrite=args.overwrite)
