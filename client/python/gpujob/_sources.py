"""Gathers a job's source files, and the headers that they include."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ._directives import directives
from ._errors import RequestError
from ._paths import local_path

COMPILED = (".ptx", ".cubin", ".spv")
SHADERS = (".comp", ".glsl", ".spv")
_FILE_NAME = re.compile(
    r"[^\0\n;{}]*\.(cuh?|cpp|cc|cxx|c|h|hpp|ptx|cubin|comp|glsl|spv|toml)", re.I
)
_EXAMPLE = re.compile(r"@\w+")


def job_path(path: str | os.PathLike[str]) -> str:
    name = Path(os.path.normpath(path)).as_posix()
    return os.fsencode(name).decode(errors="replace")


def as_path(source: object) -> Path | None:
    """None unless it names a file."""
    if isinstance(source, os.PathLike) or (
        isinstance(source, str) and _FILE_NAME.fullmatch(source)
    ):
        return local_path(source)
    return None


def _holds_system_headers(folder: Path) -> bool:
    """The server's own copies are the ones that fit its compiler."""
    marks = ("cuda_runtime_api.h", "stdio.h", "../cuda_runtime_api.h")
    return any((folder / mark).is_file() for mark in marks)


class Sources:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._folders: list[Path] = []
        self._macros: defaultdict[str, set[str]] = defaultdict(set)

    def search(self, folders: Iterable[Path], defines: Iterable[str]) -> None:
        """Where headers may be, and the macros that may name them."""
        self._folders += [folder for folder in folders if not _holds_system_headers(folder)]
        for define in defines:
            macro, _, value = define.partition("=")
            self._macros[macro].add(value)

    def add(self, source: object, filename: str | None, usual_name: str) -> str:
        """Returns its name in the job. With a `filename`, a string is code whatever it holds."""
        path = as_path(source)
        if isinstance(source, str) and (filename or not path):
            if not filename and _EXAMPLE.fullmatch(source):
                return source
            name = job_path(filename or usual_name)
            self._keep(name, source.encode(errors="replace"), None)
            return name
        if not path:
            raise RequestError(f"a source is code or a path, not {type(source).__name__}")
        if filename:
            raise RequestError("`filename` names code that is given as a string, not a file")
        if path.suffix == ".toml":
            raise RequestError(
                f"{path} is a job file; give its `buffers` and `launches` as options"
            )
        return self._add_file(path)

    def _add_file(self, path: Path) -> str:
        name = re.sub("^@", "./@", job_path(path))
        if name not in self.files:
            try:
                data = path.read_bytes()
            except OSError as error:
                raise RequestError(f"cannot read {path}: {error.strerror}") from None
            self._keep(name, data, path.parent)
        return name

    def _keep(self, name: str, data: bytes, beside: Path | None) -> None:
        if self.files.setdefault(name, data) != data:
            raise RequestError(f"two sources are named {name}; give one another `filename`")
        for macro, operand in () if name.lower().endswith(COMPILED) else directives(data):
            if macro:
                self._macros[macro].add(operand)
                continue
            # A macro may have had any of its values.
            for header in sorted({operand, *self._macros[operand]}):
                if header.startswith(('"', "<")) and (path := self._find(header, beside)):
                    self._add_file(path)

    def _find(self, header: str, beside: Path | None) -> Path | None:
        name = header[1:-1].replace("\\", "/")
        # Code in a string may be anybody's, so it reaches no file outside the named folders.
        if beside is None and (Path(name).anchor or ".." in Path(name).parts):
            return None
        folders = [beside, *self._folders] if beside and header[0] == '"' else self._folders
        paths = (folder / name for folder in folders)
        return next((path for path in paths if os.path.isfile(path)), None)  # noqa: PTH113
