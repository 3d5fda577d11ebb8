"""Replaces a file whole or not at all, so that a kill or a full disk leaves the old one as it was."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
