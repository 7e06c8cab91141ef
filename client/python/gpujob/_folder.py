"""Lists the folder that a program or a command runs in."""

import logging
import os
import stat
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ._cargo import Cargo
from ._errors import RequestError
from ._ignore_rules import IgnoreRules
from ._paths import local_path
from ._selection import Selection
from .v1.node_service_pb2 import NodeLimits
from .v1.spec_pb2 import Process


def _stays_behind(path: Path) -> bool:
    """Of no use on another machine."""
    is_environment = any(os.path.lexists(path / mark) for mark in ("pyvenv.cfg", "conda-meta"))
    return path.name in (".git", "__pycache__") or is_environment


class Folder:
    def __init__(self, root: Path, excludes: Iterable[str], limits: NodeLimits) -> None:
        self._root = root.resolve()
        self._excludes = IgnoreRules(rule[1:] if rule[:2] == "./" else rule for rule in excludes)
        self._limits = limits
        self._found: dict[Path, os.stat_result] = {}
        self._bytes: Counter[str] = Counter()  # By the first part of the path.

    def add_all(self) -> None:
        """All that no rule leaves out."""
        try:
            self._add_contents(self._root, Selection.of(self._root))
        except OSError as error:
            raise RequestError(f"cannot send {error.filename}: {error.strerror}") from None

    def add_input(self, name: str | os.PathLike[str]) -> None:
        """Whatever the ignore files say."""
        path = Path(os.path.normpath(self._root / local_path(name)))
        try:
            place = self._place_of(path)
            # The job reaches it by the name that was given, so the links on the way go too.
            for way in (path, *path.parents):
                if way.is_relative_to(self._root) and way.is_symlink():
                    self._add(self._place_of(way.parent) / way.name, None)
            self._add(place, None)
        except OSError as error:
            raise RequestError(f"cannot send {name}: {error.strerror}") from None

    def write(self, process: Process, cargo: Cargo) -> None:
        for path, status in sorted(self._found.items()):
            entry = process.folder.add(path=path.relative_to(self._root).as_posix())
            if stat.S_ISLNK(status.st_mode):
                entry.link = Path(os.path.relpath(self._place_of(path), path.parent)).as_posix()
                continue
            entry.modify_time.FromNanoseconds(status.st_mtime_ns)
            if stat.S_ISDIR(status.st_mode):
                entry.folder = True
            else:
                entry.executable = bool(status.st_mode & stat.S_IXUSR)
                cargo.add(entry.content, path)

    def _place_of(self, path: Path) -> Path:
        place = Path(os.path.realpath(path))
        if not place.is_relative_to(self._root):
            raise OSError(0, f"it leads to {place}, outside {self._root}")
        return place

    def _add(self, path: Path, selection: Selection | None) -> None:
        status = path.lstat()
        name = path.relative_to(self._root)
        if any("\ud800" <= letter <= "\udfff" for letter in str(name)):
            raise OSError(0, "its name is not UTF-8")
        if stat.S_ISDIR(status.st_mode):
            if self._add_contents(path, selection and selection.below(path)) or not name.parts:
                return
        elif stat.S_ISLNK(status.st_mode):
            self._place_of(path)
        elif not stat.S_ISREG(status.st_mode):
            raise OSError(0, "it is a pipe, a socket or a device")
        elif not os.access(path, os.R_OK):
            raise OSError(0, "it cannot be read")
        elif path not in self._found:
            self._bytes[name.parts[0]] += status.st_size
        self._found[path] = status
        self._check_limits()

    def _add_contents(self, folder: Path, selection: Selection | None) -> bool:
        """Whether any went."""
        any_went = False
        for path in sorted(folder.iterdir()):
            is_folder = path.is_dir() and not path.is_symlink()
            name = path.relative_to(self._root).as_posix()
            if self._excludes.verdict(name, is_folder) or _stays_behind(path):
                continue
            if selection and not selection.takes(path, is_folder):
                continue
            try:
                self._add(path, selection)
                any_went = True
            except OSError as error:
                logging.getLogger("gpujob").warning("%r is not sent: %s", name, error.strerror)
        return any_went

    def _check_limits(self) -> None:
        """Before anything is read, since the folder may be a whole home."""
        if len(self._found) > self._limits.folder_files:
            excess = f"{self._limits.folder_files:,} files (limits.folder_files)"
        elif self._bytes.total() > self._limits.folder_bytes:
            largest = self._bytes.most_common(1)[0][0]
            excess = f"{self._limits.folder_bytes:,} bytes (limits.folder_bytes), most in {largest}"
        else:
            return
        raise RequestError(
            f"{self._root} has more than {excess}; leave some out with `exclude`, or give "
            "folder=None and name what the job needs in `inputs`"
        )
