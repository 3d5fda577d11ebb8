"""The checkpoint format: a folder of JSON, safetensors and vocabulary files. Nothing is unpickled."""

import hashlib
import importlib
import json
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from deepbleu.drafts import check_writable
from deepbleu.errors import CheckpointError
from deepbleu.models.base import Model
from deepbleu.models.int8 import rounded
from deepbleu.models.locate import CONFIG_FILE, SHARED_FOLDER, file_in, locate
from deepbleu.models.table import TABLE_FILE, TOKENIZER_FILE

FORMAT_VERSION = 1
WEIGHTS_FILE = "model.safetensors"
CARD_FILE = "README.md"
KINDS = {
    "aligned": ("deepbleu.models.aligned", "AlignedModel"),
    "joint": ("deepbleu.models.joint", "JointModel"),
    "lstm": ("deepbleu.models.lstm", "LstmModel"),
    "pairwise": ("deepbleu.models.pairwise", "PairwiseModel"),
}
_SCALES_SUFFIX = ":scales"
_STAGING_PREFIX = ".deepbleu-"


@dataclass(frozen=True)
class Checkpoint:
    """A loaded model, the files that it came from, and a hash of everything that decides its scores."""

    model: Model
    files: dict[str, bytes]
    digest: str


def load_checkpoint(name: str | os.PathLike[str], *, revision: str | None = None) -> Checkpoint:
    """Load a bundled name, a folder or a Hugging Face repo id."""
    folder = locate(name, revision)
    files = {CONFIG_FILE: _read(folder, CONFIG_FILE)}
    for file_name in _parse_config(files[CONFIG_FILE], folder)["sha256"]:
        files[file_name] = _read(folder, file_name)
    if (folder / CARD_FILE).is_file():
        files[CARD_FILE] = _read(folder, CARD_FILE)
    return open_checkpoint(files, folder)


def open_checkpoint(files: dict[str, bytes], origin: object) -> Checkpoint:
    """Check a checkpoint's files and build its model. `origin` names it in errors."""
    config = _parse_config(files[CONFIG_FILE], origin)
    for file_name, expected in config["sha256"].items():
        if hashlib.sha256(files[file_name]).hexdigest() != expected:
            raise CheckpointError(f"checkpoint {origin} is damaged: {file_name} does not match its checksum")
    module, class_name = KINDS[config["kind"]]
    model_class = getattr(importlib.import_module(module), class_name)
    assets = {name: files[name] for name in config["sha256"] if name != WEIGHTS_FILE}
    try:
        with torch.inference_mode(False), torch.device("cpu"), _Uninitialised():
            model = model_class(config["model"], assets).float()
            model.load_state_dict(_expanded(safetensors.torch.load(files[WEIGHTS_FILE])))
    except (KeyError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        cause = " ".join(str(error).split())
        raise CheckpointError(
            f"checkpoint {origin} is damaged: its files do not fit {CONFIG_FILE} ({cause})"
        ) from error
    digest = hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()
    return Checkpoint(model.eval(), files, digest)


def save_checkpoint(
    model: Model, folder: str | os.PathLike[str], card: str, *, overwrite: bool = False
) -> None:
    """Write a model and its card as a checkpoint."""
    write_files(checkpoint_files(model, card), folder, overwrite=overwrite)


def checkpoint_files(model: Model, card: str) -> dict[str, bytes]:
    files = model.assets | {WEIGHTS_FILE: safetensors.torch.save(_compacted(model))}
    config = {
        "format": FORMAT_VERSION,
        "kind": model.kind,
        "model": model.config,
        "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in sorted(files.items())},
    }
    return files | {CONFIG_FILE: (json.dumps(config, indent=2) + "\n").encode(), CARD_FILE: card.encode()}


def check_destination(folder: Path, *, overwrite: bool) -> None:
    """Refuse a folder where writing a checkpoint would fail, or destroy something."""
    check_writable(folder, folder)
    # What a killed save left behind is no reason to refuse the next.
    if not folder.exists() or all(path.name.startswith(_STAGING_PREFIX) for path in folder.iterdir()):
        return
    if not overwrite:
        raise FileExistsError(f"{folder} exists already; choose another folder, or ask to overwrite it")
    try:
        _parse_config(_read(folder, CONFIG_FILE), folder)
    except CheckpointError as error:
        raise FileExistsError(f"{folder} is not overwritten, since it is no checkpoint: {error}") from error


def write_files(files: dict[str, bytes], folder: str | os.PathLike[str], *, overwrite: bool) -> None:
    """Write a checkpoint aside and then move it into place, so that a kill never leaves half of one."""
    folder = Path(folder).resolve()
    check_destination(folder, overwrite=overwrite)
    folder.parent.mkdir(parents=True, exist_ok=True)
    # An existing folder may be a mounted volume, or lie in one that is not the user's to write in.
    staging = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX, dir=folder if folder.exists() else folder.parent))
    try:
        written = staging / "checkpoint"
        written.mkdir()
        for name, content in files.items():
            (written / name).write_bytes(content)
        if folder.exists():
            # The folder stays, with whatever else the user keeps in it. The config goes last.
            for name in sorted(files, key=CONFIG_FILE.__eq__):
                (written / name).replace(folder / name)
        else:
            written.rename(folder)
    finally:
        shutil.rmtree(staging)


def bundled_table_assets() -> dict[str, bytes]:
    """The vocabulary and embedding table that the bundled models share."""
    return {name: (SHARED_FOLDER / name).read_bytes() for name in (TOKENIZER_FILE, TABLE_FILE)}


def _read(folder: Path, name: str) -> bytes:
    path = file_in(folder, name)
    if not path.is_file():
        raise CheckpointError(f"checkpoint {folder} is partial: {name} is missing")
    return path.read_bytes()


def _parse_config(content: bytes, origin: object) -> dict[str, Any]:
    damaged = f"checkpoint {origin} is damaged: {CONFIG_FILE}"
    try:
        config = json.loads(content)
    except ValueError as error:
        raise CheckpointError(f"{damaged} is not JSON ({error})") from error
    if not isinstance(config, dict) or not isinstance(config.get("format"), int):
        raise CheckpointError(f"{origin} is not a deepbleu checkpoint: {CONFIG_FILE} has no format version")
    if config["format"] > FORMAT_VERSION:
        raise CheckpointError(
            f"checkpoint {origin} is newer than this release: it has format {config['format']}, "
            f"and this release reads up to {FORMAT_VERSION}; upgrade deepbleu"
        )
    for field, kind in (("kind", str), ("model", dict), ("sha256", dict)):
        if not isinstance(config.get(field), kind):
            raise CheckpointError(f"{damaged} has no valid {field!r}")
    if config["kind"] not in KINDS:
        raise CheckpointError(
            f"checkpoint {origin} is newer than this release, which has no model of the kind "
            f"{config['kind']!r}; upgrade deepbleu"
        )
    for name in config["sha256"]:
        if Path(name).name != name:
            raise CheckpointError(f"{damaged} lists {name!r}, which is outside the folder")
    return config


def _compacted(model: Model) -> dict[str, Tensor]:
    """The model's tensors, the matrices that it names as 8-bit integers with a scale per row."""
    tensors = {}
    for name, tensor in model.state_dict().items():
        tensor = tensor.cpu().contiguous()
        if tensor.ndim == 2 and model.stored_as_int8(name):
            tensor, tensors[name + _SCALES_SUFFIX] = rounded(tensor)
        tensors[name] = tensor
    return tensors


def _expanded(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: tensor * tensors[name + _SCALES_SUFFIX] if name + _SCALES_SUFFIX in tensors else tensor
        for name, tensor in tensors.items()
        if not name.endswith(_SCALES_SUFFIX)
    }


class _Uninitialised(TorchFunctionMode):
    """Skips random initialisation, in this thread only. It is slow, and would use up the caller's seed."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if getattr(func, "__name__", "").endswith(("uniform_", "normal_")):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **kwargs)
