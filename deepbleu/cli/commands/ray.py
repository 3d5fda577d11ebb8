"""Score or filter a Parquet or JSON Lines corpus on many cores or machines.

  deepbleu ray corpus.parquet scored.parquet
  deepbleu ray crawl.jsonl.gz clean.jsonl.gz --reference-free --min-score 70

The output has the corpus's rows in their order, each with its score in the column "deepbleu".
A row that cannot be scored is named on stderr and left out.
"""

import argparse
import sys

from deepbleu.cli import options
from deepbleu.cli.output import json_text, text_table
from deepbleu.display import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a .parquet or .jsonl file, or a folder of them")
    parser.add_argument("output", metavar="OUTPUT", help="a new file of the same format")
    parser.add_argument("--reference-free", action="store_true", help="score against the sources")
    parser.add_argument(
        "--column",
        type=_named_column,
        action="append",
        default=[],
        metavar="FIELD=NAME",
        help="the column for ref, src, hyp or id, as in hyp=english; may be repeated",
    )
    parser.add_argument(
        "--min-score", type=float, default=0.0, metavar="X", help="keep only the rows that score at least X"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace OUTPUT if it exists")
    parser.add_argument("--address", help="a Ray cluster to join (default: RAY_ADDRESS, or a local Ray)")
    parser.add_argument(
        "--actors", type=options.positive_int, metavar="N", help="default: one for each CPU, or each GPU"
    )
    options.add_format_option(parser, ("text", "json"))
    options.add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    from deepbleu.inference.ray import score_corpus

    shared = "reference_free min_score overwrite address actors model device revision precision batch_size"
    summary = score_corpus(
        args.corpus,
        args.output,
        columns=dict(args.column),
        on_bad_row=lambda message: print(f"deepbleu ray: left out {printable(message)}", file=sys.stderr),
        show_progress=True,
        **{name: getattr(args, name) for name in shared.split()},
    )
    if args.format == "json":
        print(json_text(summary._asdict()))
    else:
        table = text_table([summary._fields[:4], summary[:4]])
        print(table, "", *map(printable, summary.signatures), sep="\n")


def _named_column(text: str) -> tuple[str, str]:
    field, _, name = text.partition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not FIELD=NAME, such as hyp=english")
    return field.lower(), name
