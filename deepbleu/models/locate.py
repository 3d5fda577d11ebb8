"""Finds the folder of a checkpoint, given a bundled name, a path or a Hugging Face repo id."""

import os
import re
from pathlib import Path

from deepbleu.errors import CheckpointError
from deepbleu.paths import user_path

CONFIG_FILE = "config.json"

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the weights inside the package; a checkout has them beside it.
BUNDLED_FOLDER = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parent / "weights"
SHARED_FOLDER = BUNDLED_FOLDER / "shared"
_REPO_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def bundled_names() -> list[str]:
    return sorted(config.parent.name for config in BUNDLED_FOLDER.glob(f"*/{CONFIG_FILE}"))


def locate(name: str | os.PathLike[str], revision: str | None = None) -> Path:
    """A bundled name wins over a folder of that name, and a folder over a repo id."""
    if isinstance(name, str) and name in bundled_names():
        folder = BUNDLED_FOLDER / name
    elif user_path(name).is_dir():
        folder = user_path(name)
    elif isinstance(name, str) and _REPO_ID.fullmatch(name):
        return _download(name, revision)
    else:
        raise CheckpointError(
            f"model {os.fspath(name)!r} is not a bundled model ({', '.join(bundled_names())}), "
            "a folder, or a Hugging Face repo id such as 'owner/name'"
        )
    if revision is not None:
        raise CheckpointError(
            f"a revision applies to a Hugging Face repo only, and {name} is on this machine"
        )
    return folder


def file_in(folder: Path, name: str) -> Path:
    """Where a checkpoint's file is. Bundled checkpoints share one copy of the large files."""
    if folder.resolve().parent == BUNDLED_FOLDER and not (folder / name).exists():
        return SHARED_FOLDER / name
    return folder / name


def _download(repo_id: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "*.safetensors", "*.model", "*.txt", "*.md"]
    try:
        return Path(snapshot_download(repo_id, revision=revision, allow_patterns=wanted))
    except Exception as error:  # the hub's HTTP library, and so its errors, differ between versions
        cause = str(error).strip().partition("\n")[0]
        raise CheckpointError(
            f"model {repo_id!r} is not a folder here, and cannot be fetched from Hugging Face: {cause}"
        ) from error
