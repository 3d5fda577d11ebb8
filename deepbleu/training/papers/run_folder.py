"""The folder where a reproduction keeps what it has finished, so that it resumes where it stopped."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deepbleu.drafts import check_writable, draft_of
from deepbleu.judgments import Judgment
from deepbleu.models.base import Model
from deepbleu.models.checkpoint import save_checkpoint
from deepbleu.progress import progress_bar
from deepbleu.scorer import DeepBLEU
from deepbleu.training.papers.cards import model_card
from deepbleu.training.papers.datasets import texts_of

_SCORING_CODE = ("baselines/*.py", "inference/*.py", "models/*.py", "inputs.py", "scale.py", "scorer.py")


def fingerprint(inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:12]


def rows_fingerprint(rows: Iterable[Judgment]) -> str:
    return fingerprint([(row.ref, row.hyp, row.score) for row in rows])


@cache
def code_fingerprint() -> str:
    """Of the code that scores, since an edit there can move a score and leave its signature as it was."""
    package = Path(__file__).parents[2]
    paths = sorted(path for pattern in _SCORING_CODE for path in package.glob(pattern))
    return fingerprint([path.read_text("utf-8") for path in paths])


class RunFolder:
    """Each result is filed under a hash of its `inputs`, so other data or settings never meet a stale one."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def scores(self, scorer: DeepBLEU, rows: Sequence[Judgment]) -> NDArray[np.float64]:
        """A scorer's segment scores. New weights have a new signature, and so are scored afresh."""

        def compute() -> NDArray[np.float64]:
            distinct = {(row.ref, row.hyp): row for row in rows}
            with progress_bar(len(distinct), "scoring", "segment") as bar:
                scores = scorer.score(*texts_of(list(distinct.values())), progress=bar.update).segments
            score_of = dict(zip(distinct, scores, strict=True))
            return np.array([score_of[row.ref, row.hyp] for row in rows])

        return self.array("scores", [scorer.signature(1), rows_fingerprint(rows)], compute)

    def checkpoint(self, name: str, inputs: object, train: Callable[[], Model], *, data: str) -> Path:
        """The folder of a trained model. `data` describes its training data for the card."""
        folder = self.path / "models" / f"{name}-{fingerprint(inputs)}"
        if not folder.exists():
            check_writable(folder, folder)
            model = train()
            save_checkpoint(model, folder, model_card(name, model, data))
        return folder

    def array(self, name: str, inputs: object, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        path = self.path / "arrays" / f"{name}-{fingerprint([inputs, code_fingerprint()])}.npy"
        if not path.exists():
            check_writable(path.parent, path)
            path.parent.mkdir(parents=True, exist_ok=True)
            computed = compute()
            with draft_of(path) as draft, draft.open("wb") as file:
                np.save(file, computed, allow_pickle=False)
        array: NDArray[Any] = np.load(path, allow_pickle=False)
        return array
