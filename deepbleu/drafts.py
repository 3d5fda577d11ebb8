"""Writes results safely: a kill or a full disk leaves the old file, and a wrong place shows at once."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def check_writable(folder: Path, purpose: object) -> None:
    """Refuse a folder that could take no draft of `purpose`, before the work that would then be lost.

    The folder need not exist yet.
    """
    folder = folder.resolve()
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    if not nearest.is_dir():
        raise NotADirectoryError(f"cannot write {purpose}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise PermissionError(f"cannot write {purpose}: the folder {nearest} is not writable")


@contextmanager
def draft_of(path: Path, writer: str = "") -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if all goes well.

    Its name is fixed, so the next run takes over what a killed one left. Processes that may write one file
    at the same time each give their own name as `writer`.
    """
    path = path.resolve()
    draft = path.with_name(f"{path.name}.partial{writer}")
    try:
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
