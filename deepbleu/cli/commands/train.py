"""Train a metric on human judgments.

  deepbleu train --from default ratings.csv        adapt a model to your own judgments
  deepbleu train --recipe fast FOLDER              build a model from a recipe and a folder of judgments
  deepbleu train --model paper-mlp2 ratings.csv    train one of the two papers' models

The same command goes on where a killed run of the first two kinds stopped.
"""

import argparse
import sys
from os.path import expanduser
from pathlib import Path

from deepbleu.cli.options import positive_int
from deepbleu.paths import user_path

_ONLY_WITH = {
    "revision": ("start",),
    "passes": ("start",),
    "seed": ("start", "model"),
    "dev": ("model",),
    "epochs": ("model",),
    "vectors": ("model",),
    "batch_norm": ("model",),
    "device": ("start", "recipe"),
}
_FLAGS = {"start": "--from", "recipe": "--recipe", "model": "--model"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="JUDGMENTS", help="a file of judgments; with --recipe, a folder of them")
    kind = parser.add_mutually_exclusive_group(required=True)
    kind.add_argument("--from", dest="start", metavar="MODEL", help="a bundled name, a folder or a repo id")
    kind.add_argument(
        "--recipe", type=expanduser, help="a bundled recipe, such as default or fast, or a TOML file"
    )
    kind.add_argument("--model", metavar="NAME", help="a model of the papers, such as paper-mlp2 or pairwise")
    add(
        "-o",
        "--output",
        type=user_path,
        default=Path("deepbleu-model"),
        help="a folder (default: deepbleu-model)",
    )
    add("--overwrite", action="store_true", help="replace a checkpoint that is in that folder")
    add("--device", help="cpu (the default), cuda or mps")
    add("--seed", type=int, help="a recipe states its own")
    add("--revision", help="with --from: the commit, tag or branch of a Hugging Face repo")
    add(
        "--passes",
        type=float,
        metavar="N",
        help="with --from: times over the rows (default: by their number)",
    )
    add(
        "--dev",
        type=user_path,
        metavar="FILE",
        help="with --model: judgments to stop on (default: a seventh)",
    )
    add("--epochs", type=positive_int, metavar="N", help="with --model: stop after N epochs at the latest")
    add("--batch-norm", action="store_const", const=True, help="with a paper-... --model: normalise its MLP")
    add(
        "--vectors", type=user_path, metavar="FILE", help="with a pairwise --model: GloVe or word2vec vectors"
    )


def run(args: argparse.Namespace) -> None:
    kind = next(name for name in _FLAGS if getattr(args, name) is not None)
    for option, kinds in _ONLY_WITH.items():
        if getattr(args, option) is not None and kind not in kinds:
            raise ValueError(f"--{option.replace('_', '-')} does not go with {_FLAGS[kind]}")
    if kind == "recipe":
        _build(args)
    elif kind == "start":
        _adapt(args)
    else:
        _train_paper_model(args)


def _report(line: str) -> None:
    from tqdm import tqdm

    tqdm.write(line, file=sys.stderr)


def _build(args: argparse.Namespace) -> None:
    from deepbleu.training.recipe import load_recipe

    recipe = load_recipe(args.recipe)
    from deepbleu.training.build import build

    build(
        recipe, args.data, args.output, device=args.device or "cpu", overwrite=args.overwrite, report=_report
    )


def _adapt(args: argparse.Namespace) -> None:
    from deepbleu.judgments import read_judgments

    rows = read_judgments(args.data)
    from deepbleu.training.adapt import adapt

    outcome = adapt(
        args.start,
        rows,
        args.output,
        revision=args.revision,
        passes=args.passes,
        seed=args.seed or 0,
        device=args.device or "cpu",
        overwrite=args.overwrite,
        report=_report,
    )
    if outcome is not None:
        print(f"Agreement with the judges on {outcome.held_out:,} held-out rows")
        print(f"before: {outcome.before}\nafter:  {outcome.after}\nThe model is in {args.output}")


def _train_paper_model(args: argparse.Namespace) -> None:
    from deepbleu.judgments import read_judgments
    from deepbleu.training.data import DEV_ONE_IN, is_dev
    from deepbleu.training.papers import train_named

    rows = read_judgments(args.data)
    if args.dev is None:
        dev = [row for row in rows if is_dev(row, DEV_ONE_IN)]
        rows = [row for row in rows if not is_dev(row, DEV_ONE_IN)]
    else:
        dev = read_judgments(args.dev)
    train_named(
        args.model,
        rows,
        dev,
        args.output,
        epochs=args.epochs,
        seed=args.seed or 0,
        overwrite=args.overwrite,
        vectors=args.vectors,
        batch_norm=bool(args.batch_norm),
    )
