"""Score files for mt-metrics-eval, the toolkit of the WMT metrics task."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from deepbleu.drafts import check_writable, draft_of
from deepbleu.textfiles import uncompressed_name


class ScoreFiles:
    """The files FOLDER/metric-scores/SRC-TGT/METRIC-REF.LEVEL.score for a set of systems.

    The names are checked, and the folder is made, on construction: before any time goes into scoring.
    """

    def __init__(self, folder: str, language_pair: str, reference: str, system_files: Sequence[str]) -> None:
        if not re.fullmatch(r"\w+(\.\w+)*", reference):
            raise ValueError(
                f"mt-metrics-eval cannot take {reference!r} as the name of a reference:"
                " set --mtme-ref to a name such as refA, or refA.refB"
            )
        self._systems = [_stem(path) for path in system_files]
        for path, name in zip(system_files, self._systems, strict=True):
            if name.split() != [name]:
                raise ValueError(f"{path}: mt-metrics-eval allows no white space in a system's name")
            if self._systems.count(name) > 1:
                raise ValueError(f"{path}: mt-metrics-eval would get two systems called {name}")
        self._reference = reference
        self._folder = Path(folder, "metric-scores", language_pair)
        check_writable(self._folder, "the score files")
        self._folder.mkdir(parents=True, exist_ok=True)

    def write(self, metric: str, level: str, scores: Sequence[Iterable[float]]) -> None:
        """Write one block of `scores` for each system, at the level "seg" or "sys"."""
        name = re.sub(r"\W", "_", metric)
        path = self._folder / f"{name}-{self._reference}.{level}.score"
        with draft_of(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
            for system, block in zip(self._systems, scores, strict=True):
                # The toolkit lists references among the systems, but scores none against itself.
                if system not in self._reference.split("."):
                    file.writelines(f"{system}\t{score}\n" for score in block)


def reference_name(reference_files: Sequence[str]) -> str:
    """`refA` for the toolkit's en-de.refA.txt, and for sacreBLEU's wmt22.en-de.ref-A."""
    return ".".join(re.sub(r"\W", "", _stem(path).rpartition(".")[2]) for path in reference_files)


def _stem(path: str) -> str:
    return uncompressed_name(path).name.removesuffix(".txt")
