"""Paths as users type them."""

import os
from pathlib import Path


def user_path(location: str | os.PathLike[str]) -> Path:
    """Read a tilde as the home folder, since a shell leaves it in `--output=~/model`.

    `Path.expanduser` would raise for a name such as "~draft", where there is no such user.
    """
    return Path(os.path.expanduser(location))
