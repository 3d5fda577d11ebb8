"""Test whether systems differ from a baseline, with 95% intervals.

  deepbleu compare ref.txt baseline.txt other.txt [more.txt ...]
  deepbleu compare ref.txt baseline.txt other.txt --html report.html

The references come first, then the system that the others are tested against.
"""

import argparse
import os
from collections.abc import Sequence
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING

from deepbleu.cli import options
from deepbleu.cli.output import Cell, json_text, tsv_table
from deepbleu.drafts import check_writable
from deepbleu.paths import user_path
from deepbleu.textfiles import display_name, read_aligned

if TYPE_CHECKING:
    from deepbleu.analysis.comparison import Comparison


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", metavar="REF", help="the references, one segment a line")
    parser.add_argument("systems", nargs="+", metavar="HYP", help="the baseline's output, then the others'")
    options.add_reference_option(parser)
    options.add_metric_options(parser, options.METRICS)
    options.add_format_option(parser, ("text", "json", "tsv", "markdown", "latex"))
    parser.add_argument(
        "-n", "--name", action="append", help="a system's name in place of its file's; give one for each"
    )

    test = parser.add_argument_group("significance")
    test.add_argument(
        "--test",
        choices=("bootstrap", "randomization"),
        default="bootstrap",
        help="paired bootstrap (the default) or approximate randomisation",
    )
    test.add_argument(
        "--resamples",
        type=options.positive_int,
        metavar="N",
        help="draws in the test (default: 1000 for bootstrap, 10000 for randomization)",
    )
    test.add_argument("--seed", type=int, default=12345, metavar="N", help="default: 12345, as in sacreBLEU")

    report = parser.add_argument_group("report")
    report.add_argument("--html", type=user_path, metavar="FILE", help="also write a self-contained page")
    report.add_argument(
        "--source", type=expanduser, metavar="FILE", help="the source texts, to show on the page"
    )
    report.add_argument(
        "--html-segments",
        type=options.positive_int,
        default=50,
        metavar="N",
        help="segments on the page for each system (default: 50)",
    )
    options.add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    from deepbleu.analysis import compare

    names = _system_names(args.systems, args.name)
    reference_paths = [args.reference, *args.more_refs]
    paths = [*reference_paths, *args.systems, *([args.source] if args.source else [])]
    if args.html:
        _check_report_path(args.html, paths)
    elif args.source:
        raise ValueError("--source is shown only in the report: add --html FILE")
    texts = read_aligned(paths)
    sources = texts.pop() if args.source else None

    comparison = compare(
        list(zip(*texts[: len(reference_paths)], strict=True)),
        dict(zip(names, texts[len(reference_paths) :], strict=True)),
        metrics=args.metrics,
        model=options.load_scorer(args) if "deepbleu" in args.metrics else args.model,
        tokenize=args.tokenize,
        test=args.test,
        resamples=args.resamples,
        seed=args.seed,
        show_progress=True,
    )
    print(_formatted(comparison, args.format), flush=True)
    if args.html:
        args.html.write_text(comparison.to_html(sources=sources, segments=args.html_segments), "utf-8")


def _system_names(paths: Sequence[str], given: list[str] | None) -> list[str]:
    if given and len(given) != len(paths):
        raise ValueError(f"give one --name for each of the {len(paths)} systems, not {len(given)}")
    names: list[str] = []
    for name in given or map(display_name, paths):
        # A file may stand twice, to see what no difference looks like.
        while name in names:
            name += " (again)"
        names.append(name)
    return names


def _check_report_path(report: Path, inputs: Sequence[str]) -> None:
    """Fail before the scoring, which may take minutes, and never write over an input."""
    if report.is_dir():
        raise ValueError(f"--html takes a file, and {report} is a folder")
    if not report.parent.is_dir():
        raise ValueError(f"cannot write {report}: there is no folder {report.parent}")
    if not report.exists():
        check_writable(report.resolve().parent, report)
        return
    if any(os.path.exists(path) and report.samefile(path) for path in inputs):
        raise ValueError(f"--html would overwrite the input {report}")
    # In `--html ref.txt a.txt b.txt`, a forgotten file name makes the references the report.
    if report.is_file() and report.stat().st_size and report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--html would overwrite {report}, which is not an .html file")
    if not os.access(report, os.W_OK):
        raise PermissionError(f"cannot write {report}: the file is not writable")


def _formatted(comparison: "Comparison", form: str) -> str:
    match form:
        case "json":
            return json_text(comparison.to_dict())
        case "markdown":
            return comparison.to_markdown()
        case "latex":
            return comparison.to_latex()
        case "tsv":
            rows: list[list[Cell]] = [["system", "metric", "score", "low", "high", "p_value", "signature"]]
            for system, results in comparison.results.items():
                for metric, r in results.items():
                    rows.append(
                        [system, metric, float(r.score), r.low, r.high, r.p_value or "", r.score.signature]
                    )
            return tsv_table(rows)
    return str(comparison)
