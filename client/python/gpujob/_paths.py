"""Paths on this machine."""

import os
from pathlib import Path

from ._errors import RequestError


def local_path(given: str | os.PathLike[str]) -> Path:
    """With `~` read as by a shell, which leaves it alone where there is no such user."""
    if "\0" in os.fspath(given):
        raise RequestError(f"{given!r} is not a path")
    return Path(os.path.expanduser(given))  # noqa: PTH111


def xdg_folder(variable: str, under_home: str) -> Path:
    """As the XDG specification has it, a relative path counts as none."""
    folder = Path(os.environ.get(variable, ""))
    return folder if folder.is_absolute() else Path.home() / under_home
