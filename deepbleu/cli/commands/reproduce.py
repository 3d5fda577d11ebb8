"""Rebuild the tables of the two papers, with their figures beside ours.

Every finished model and measurement is kept in the run folder, so the same command
resumes where it stopped. The tables are printed as Markdown.

example:
  deepbleu reproduce deepbleu --data wmt/
  deepbleu reproduce pairwise --data wmt/ --vectors GW25=glove.twitter.27B.25d.txt
"""

import argparse
from pathlib import Path

from deepbleu.cli.options import positive_int
from deepbleu.drafts import check_writable
from deepbleu.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("papers", nargs="+", choices=("deepbleu", "pairwise"), help="one paper, or both")
    parser.add_argument(
        "--data",
        type=user_path,
        required=True,
        metavar="DIR",
        help="the folder of the judgments: wmt08-rank.* to wmt15-rank.*, and sick.*",
    )
    parser.add_argument(
        "--run", type=user_path, default=Path("runs/papers"), metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument(
        "--models",
        default="default,fast",
        metavar="NAME,...",
        help="trained models to stand in the same tables, or '' for none (default: %(default)s)",
    )
    parser.add_argument(
        "--vectors",
        type=_labelled_file,
        action="append",
        default=[],
        metavar="[LABEL=]FILE",
        help="a GloVe or word2vec file for the pairwise table of vectors; may be repeated",
    )
    parser.add_argument(
        "--epochs",
        type=positive_int,
        metavar="N",
        help="train for at most N epochs (default: a low cap for each data set, stated with its table)",
    )
    parser.add_argument("--seed", type=int, default=0, help="for training; the splits are fixed")
    output = parser.add_mutually_exclusive_group()
    output.add_argument(
        "--page", type=user_path, metavar="FILE", help="also rewrite the marked tables of this Markdown page"
    )
    output.add_argument(
        "--save",
        type=user_path,
        metavar="DIR",
        help="in place of the tables, build the paper's bundled model: DIR/paper-mlp2 or DIR/pairwise",
    )
    parser.add_argument("--overwrite", action="store_true", help="let --save replace a checkpoint")


def run(args: argparse.Namespace) -> None:
    if args.vectors and (args.save or "pairwise" not in args.papers):
        raise ValueError("--vectors applies to the pairwise tables only")
    if len(dict(args.vectors)) < len(args.vectors):
        raise ValueError("two --vectors have the same label; name them as LABEL=FILE")
    if args.overwrite and not args.save:
        raise ValueError("--overwrite applies to --save only")
    if args.save:
        _save_models(args)
    else:
        _print_tables(args)


def _save_models(args: argparse.Namespace) -> None:
    from deepbleu.training.papers.bundled import save_bundled
    from deepbleu.training.papers.run_folder import RunFolder

    options = {"epochs": args.epochs, "seed": args.seed, "overwrite": args.overwrite}
    for paper in dict.fromkeys(args.papers):
        print(save_bundled(paper, args.data, RunFolder(args.run), args.save, **options))


def _print_tables(args: argparse.Namespace) -> None:
    from deepbleu.scorer import DeepBLEU
    from deepbleu.training.papers.deepbleu_tables import deepbleu_tables
    from deepbleu.training.papers.markdown import around_tables, rewrite_tables
    from deepbleu.training.papers.pairwise_tables import pairwise_tables
    from deepbleu.training.papers.run_folder import RunFolder
    from deepbleu.training.papers.word_vectors import file_assets

    # What can be refused is refused before an hour of training.
    for paper in args.papers if args.page else ():
        around_tables(args.page, paper)
        check_writable(args.page.resolve().parent, args.page)
    vectors = {label: file_assets(path) for label, path in args.vectors}
    scorers = {name: DeepBLEU(name) for name in map(str.strip, args.models.split(",")) if name}

    folder, options = RunFolder(args.run), {"epochs": args.epochs, "seed": args.seed}
    for paper in dict.fromkeys(args.papers):
        if paper == "deepbleu":
            tables = deepbleu_tables(args.data, folder, scorers, **options)
        else:
            tables = pairwise_tables(args.data, folder, scorers, vector_files=vectors, **options)
        finished = []
        for table in tables:
            print(table, end="\n\n", flush=True)
            finished.append(table)
        if args.page:
            rewrite_tables(args.page, paper, "\n\n".join(finished))


def _labelled_file(text: str) -> tuple[str, Path]:
    label, _, name = text.partition("=")
    if not name or user_path(text).is_file():
        label, name = Path(text).name, text
    if not user_path(name).is_file():
        raise argparse.ArgumentTypeError(f"{name} is not a file")
    return label, user_path(name)
