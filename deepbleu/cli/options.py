"""Options that several commands share."""

import argparse
from collections.abc import Sequence
from os.path import expanduser
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deepbleu.scorer import DeepBLEU

METRICS = ("deepbleu", "bleu", "chrf", "nist")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `load_scorer` reads."""
    group = parser.add_argument_group("model")
    group.add_argument(
        "--model",
        default="default",
        help="a bundled name (default, fast), a checkpoint folder, or a Hugging Face repo id",
    )
    group.add_argument("--revision", help="the commit, tag or branch of a Hugging Face repo")
    group.add_argument("--device", default="cpu", help="cpu (the default), cuda, cuda:N or mps")
    group.add_argument("--precision", default="auto", help="the network's arithmetic (default: auto)")
    group.add_argument("--batch-size", type=positive_int, metavar="N", help="at most N texts in a batch")


def load_scorer(args: argparse.Namespace) -> "DeepBLEU":
    from deepbleu.scorer import DeepBLEU

    return DeepBLEU(
        args.model,
        device=args.device,
        revision=args.revision,
        precision=args.precision,
        batch_size=args.batch_size,
    )


def add_reference_option(parser: argparse.ArgumentParser) -> None:
    """Add --ref, which fills the list `args.more_refs`."""
    parser.add_argument(
        "-r",
        "--ref",
        dest="more_refs",
        type=expanduser,
        action="append",
        default=[],
        metavar="FILE",
        help="one more file of references; may be repeated",
    )


def add_metric_options(parser: argparse.ArgumentParser, default: Sequence[str]) -> None:
    """Add --metrics, a list of lower-case names that is `default` itself if not given, and --tokenize."""
    parser.add_argument(
        "-m",
        "--metrics",
        type=_metric_names,
        default=default,
        metavar="NAME,...",
        help=f"any of {', '.join(METRICS)} (default: {','.join(default)})",
    )
    parser.add_argument(
        "--tokenize",
        metavar="NAME",
        help="sacreBLEU's tokeniser for BLEU and NIST, such as 13a (the default), zh, ja-mecab, intl or char",
    )


def add_format_option(
    parser: argparse.ArgumentParser, formats: Sequence[str] = ("text", "json", "tsv")
) -> None:
    parser.add_argument(
        "-f", "--format", type=str.lower, choices=formats, default=formats[0], help=f"default: {formats[0]}"
    )


def joined_metrics(arguments: Sequence[str]) -> list[str]:
    """Turn `-m bleu chrf`, as sacreBLEU's users type it, into `-m bleu,chrf`.

    An option that took any number of values would swallow the file names after it too.
    """
    joined: list[str] = []
    for argument in arguments:
        if joined[-2:-1] in (["-m"], ["--metrics"]) and argument.lower().strip(",") in METRICS:
            joined[-1] += f",{argument}"
        else:
            joined.append(argument)
    return joined


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _metric_names(text: str) -> list[str]:
    names = list(dict.fromkeys(text.lower().replace(",", " ").split()))
    for name in names or [text]:
        if name not in METRICS:
            raise argparse.ArgumentTypeError(f"unknown metric {name!r}: choose from {', '.join(METRICS)}")
    return names
