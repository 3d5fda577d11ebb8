"""The two models of the papers that ship with the library."""

from pathlib import Path

from deepbleu.models.checkpoint import (
    CARD_FILE,
    bundled_table_assets,
    check_destination,
    load_checkpoint,
    write_files,
)
from deepbleu.models.locate import BUNDLED_FOLDER
from deepbleu.training.papers import datasets, deepbleu_tables, pairwise_tables
from deepbleu.training.papers.cards import model_card
from deepbleu.training.papers.run_folder import RunFolder
from deepbleu.training.papers.variants import PAIRWISE_VARIANTS

NAMES = {"deepbleu": "paper-mlp2", "pairwise": "pairwise"}
MLP2_DATA_SET = "wmt-base"  # Never wmt-sick, whose licence is non-commercial.


def save_bundled(
    paper: str, data: Path, run: RunFolder, parent: Path, *, epochs: int | None, seed: int, overwrite: bool
) -> Path:
    """Save the very model that stands in the tables, training it first if the run folder lacks it."""
    name = NAMES[paper]
    folder = parent / name
    check_destination(folder, overwrite=overwrite)
    if paper == "deepbleu":
        experiment = deepbleu_tables.EXPERIMENTS[MLP2_DATA_SET]
        splits = datasets.deepbleu_sets(data)[MLP2_DATA_SET]
        source = deepbleu_tables.trained(run, name, MLP2_DATA_SET, splits, epochs or experiment.epochs, seed)
        description = experiment.data
    else:
        experiments = pairwise_tables.Experiments(datasets.pairwise_sets(data), run, epochs, seed)
        source, description = experiments.trained(name, PAIRWISE_VARIANTS[name]), pairwise_tables.DATA

    checkpoint = load_checkpoint(source)
    flags = (f" --epochs {epochs}" if epochs else "") + (f" --seed {seed}" if seed else "")
    command = f"deepbleu reproduce {paper} --data DIR{flags} --save weights --overwrite"
    files = checkpoint.files | {CARD_FILE: model_card(name, checkpoint.model, description, command).encode()}
    if parent.resolve() == BUNDLED_FOLDER:  # There, all models share one copy of the table.
        shared = bundled_table_assets()
        files = {file_name: content for file_name, content in files.items() if file_name not in shared}
    write_files(files, folder, overwrite=overwrite)
    return folder
