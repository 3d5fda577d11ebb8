"""Measure how well metrics agree with human ratings or rankings.

  deepbleu evaluate ratings.csv
  deepbleu evaluate ratings.jsonl --model default --model fast --model chrf --peers

It needs SciPy: pip install 'deepbleu[train]'.
"""

import argparse
import warnings
from typing import TYPE_CHECKING

from deepbleu.cli import options
from deepbleu.cli.output import Cell, json_text, tsv_table
from deepbleu.judgments import Judgment, read_judgments

if TYPE_CHECKING:
    from deepbleu.analysis.contenders import Metric
    from deepbleu.analysis.evaluation import Evaluation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("judgments", metavar="JUDGMENTS", help="ratings or rankings: CSV, TSV or JSON Lines")
    options.add_format_option(parser)

    metrics = parser.add_argument_group("metrics")
    metrics.add_argument(
        "-m",
        "--model",
        action="append",
        default=[],
        metavar="NAME",
        help="a DeepBLEU model (default, fast, a folder, a repo id), bleu, chrf, nist, or peer:NAME for"
        " scores published in the file; may be repeated",
    )
    metrics.add_argument("--peers", action="store_true", help="add every metric published in the file")
    metrics.add_argument("--reference-free", action="store_true", help="models score from the source")
    metrics.add_argument("--device", default="cpu", help="cpu (the default), cuda, cuda:N or mps")
    metrics.add_argument(
        "--tokenize", metavar="NAME", help="sacreBLEU's tokeniser (default: by the target language)"
    )

    rows = parser.add_argument_group("rows")
    rows.add_argument(
        "-l", "--language-pair", action="append", metavar="SRC-TGT", help="only this pair; may be repeated"
    )
    rows.add_argument("--split", action="append", metavar="NAME", help="only this split, such as test")
    rows.add_argument("--include-human", action="store_true", help="keep rows that judge a human translation")

    intervals = parser.add_argument_group("intervals")
    intervals.add_argument(
        "--resamples", type=int, default=1000, metavar="N", help="bootstrap draws (default: 1000); 0 for none"
    )
    intervals.add_argument("--seed", type=int, default=12345, metavar="N", help="default: 12345")


def run(args: argparse.Namespace) -> None:
    from deepbleu.analysis import evaluate

    rows = read_judgments(args.judgments, reference_free=args.reference_free)
    rows = _selected(rows, "lp", args.language_pair, "language pair")
    rows = _selected(rows, "split", args.split, "split")
    names = [part for name in args.model for part in _split_baselines(name)]
    evaluation = evaluate(
        rows,
        {name: _metric(name, args.device) for name in names or ([] if args.peers else ["default"])},
        peers=args.peers,
        include_human=args.include_human,
        reference_free=args.reference_free,
        tokenize=args.tokenize,
        resamples=args.resamples,
        seed=args.seed,
        show_progress=True,
    )
    print(_formatted(evaluation, args.format))


def _selected(rows: list[Judgment], field: str, values: list[str] | None, noun: str) -> list[Judgment]:
    if values is None:
        return rows
    wanted = [part.strip().lower() for value in values for part in value.split(",")]
    present = {getattr(row, field).lower() for row in rows} - {""}
    for value in wanted:
        if value not in present:
            known = ", ".join(sorted(present)) or "none"
            raise ValueError(f"the judgments have no {noun} {value!r}; they have {known}")
    return [row for row in rows if getattr(row, field).lower() in wanted]


def _split_baselines(name: str) -> list[str]:
    """Read `-m bleu,chrf` as the other commands do. Any other comma belongs to a folder's name."""
    parts = name.split(",")
    return parts if all(part.lower() in (*options.METRICS, "default", "fast") for part in parts) else [name]


def _metric(name: str, device: str) -> "Metric":
    from deepbleu.analysis.contenders import PEER_PREFIX
    from deepbleu.analysis.scoring import BASELINES

    if name.lower() in BASELINES or name.startswith(PEER_PREFIX):
        return name
    from deepbleu.scorer import shared_scorer

    return shared_scorer("default" if name.lower() == "deepbleu" else name, device)


def _formatted(evaluation: "Evaluation", form: str) -> str:
    if form == "json":
        return json_text(evaluation.to_dict())
    if form == "text":
        return str(evaluation)
    rows: list[list[Cell]] = [["metric", "lp", "measure", "value", "low", "high"]]
    for metric, by_pair in evaluation.results.items():
        for pair, estimates in by_pair.items():
            for measure, e in estimates.items():
                rows.append(
                    [metric, pair, measure, *("" if x is None else x for x in (e.value, e.low, e.high))]
                )
    for note in evaluation.notes:
        warnings.warn(note, stacklevel=1)
    return tsv_table(rows)
