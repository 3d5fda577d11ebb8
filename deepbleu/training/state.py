"""The file from which a killed run goes on. It lies beside the output, and goes when the run ends."""

import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from deepbleu.drafts import check_writable, draft_of
from deepbleu.models.checkpoint import check_destination


@dataclass
class Progress:
    """`run` is a hash of the starting model's name, settings and data. `merits` has one for each check."""

    run: str
    step: int = 0
    merits: list[float] = field(default_factory=list)


class StateFile:
    def __init__(self, output: Path) -> None:
        self.output = output
        output = output.resolve()
        self.path = output.with_name(f"{output.name}.resume.safetensors")
        self.opinions_folder = output.with_name(f"{output.name}.resume.opinions")

    def check_places(self, *, overwrite: bool) -> None:
        """Refuse a run that could not be saved. The output of an unfinished run is its own to replace."""
        check_destination(self.output, overwrite=overwrite or self.path.exists())
        check_writable(self.path.parent, f"{self.path.name}, which lets the run resume, beside {self.output}")

    def progress(self) -> Progress | None:
        if not self.path.exists():
            return None
        try:
            with safetensors.safe_open(self.path, "pt") as file:
                return Progress(**json.loads(file.metadata()["progress"]))
        except (safetensors.SafetensorError, KeyError, TypeError) as error:
            raise ValueError(f"{self.path} is damaged ({error}); delete it to start again") from error

    def save(self, progress: Progress, module: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        tensors = {f"module/{name}": tensor for name, tensor in module.state_dict().items()}
        for index, moments in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": tensor for name, tensor in moments.items()}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft_of(self.path) as draft:
                safetensors.torch.save_file(tensors, draft, {"progress": json.dumps(asdict(progress))})
        except safetensors.SafetensorError as error:
            raise OSError(f"cannot write {self.path}: {error}") from error

    def remove(self) -> None:
        self.path.unlink()
        if self.opinions_folder.exists():
            shutil.rmtree(self.opinions_folder)

    def restore(self, module: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        weights = {}
        state = optimizer.state_dict()
        for key, tensor in safetensors.torch.load(self.path.read_bytes()).items():
            owner, *path = key.split("/")
            if owner == "module":
                weights[path[0]] = tensor
            else:
                state["state"].setdefault(int(path[0]), {})[path[1]] = tensor
        module.load_state_dict(weights)
        optimizer.load_state_dict(state)
