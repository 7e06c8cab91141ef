"""Which files of a folder go with a command, by the rules under "What goes up" in docs/cli.md."""

import contextlib
import os
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ._ignore_rules import IgnoreRules
from ._paths import xdg_folder

_Layers = tuple[tuple[Path, IgnoreRules], ...]


@dataclass(frozen=True)
class Selection:
    """The rules that hold in one folder."""

    _own: _Layers = ()
    _git: _Layers = ()
    _tracked: frozenset[Path] = frozenset()  # With the folders above them.
    _ignored: bool = False

    @classmethod
    def of(cls, folder: Path) -> Self:
        way = [folder, *folder.parents]
        top = next((i for i, above in enumerate(way) if (above / ".git").exists()), 0)
        selection = cls()._with_rules_of(way[top])
        for below in reversed(way[:top]):
            if not selection.takes(below, is_folder=True):
                return cls()._with_rules_of(folder)
            selection = selection.below(below)
        return selection

    def below(self, folder: Path) -> Self:
        return replace(self, _ignored=self._ignores(folder, True))._with_rules_of(folder)

    def takes(self, path: Path, is_folder: bool) -> bool:
        if (ignored := _verdict(self._own, path, is_folder)) is not None:
            return not ignored
        return path in self._tracked or not self._ignores(path, is_folder)

    def _ignores(self, path: Path, is_folder: bool) -> bool:
        if (ignored := _verdict(self._own, path, is_folder)) is not None:
            return ignored
        return self._ignored or bool(_verdict(self._git, path, is_folder))

    def _with_rules_of(self, folder: Path) -> Self:
        git, tracked, ignored = self._git, self._tracked, self._ignored
        if (folder / ".git").exists():  # A repository within another keeps to its own rules.
            usual = xdg_folder("XDG_CONFIG_HOME", ".config") / "git/ignore"
            users = _ask_git(folder, "config", "--path", "core.excludesFile") or usual
            own = _ask_git(folder, "rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"
            git, ignored = _layer(folder, users) + _layer(folder, own), False
            names = map(Path, _ask_git(folder, "ls-files", "-z").split("\0"))
            tracked = frozenset(folder / part for name in names for part in (name, *name.parents))
        own_rules = self._own + _layer(folder, ".gpujobignore")
        return type(self)(own_rules, git + _layer(folder, ".gitignore"), tracked, ignored)


def _layer(folder: Path, file: str | Path) -> _Layers:
    if not (folder / file).is_file():
        return ()
    lines = (folder / file).read_text("utf-8-sig", "surrogateescape").split("\n")
    return ((folder, IgnoreRules(lines)),)


def _verdict(layers: _Layers, path: Path, is_folder: bool) -> bool | None:
    verdicts = (
        rules.verdict(path.relative_to(folder).as_posix(), is_folder)
        for folder, rules in reversed(layers)
    )
    return next((verdict for verdict in verdicts if verdict is not None), None)


def _ask_git(folder: Path, *words: str) -> str:
    """Empty where there is no git."""
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "-c", "core.fsmonitor=false", *words]
        ran = subprocess.run(command, cwd=folder, capture_output=True, check=True)
        return os.fsdecode(ran.stdout).removesuffix("\n")
    return ""
