"""A JobSpec in the making, with what its parts share."""

from collections.abc import Mapping
from pathlib import Path

from ._cargo import Cargo
from ._connection import Connection
from ._paths import local_path
from ._sources import Sources, as_path, job_path
from ._unread import Unread
from ._values import Values, as_text
from .v1.spec_pb2 import BuildOptions, JobSpec


class Draft:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.spec = JobSpec()
        self.cargo = Cargo()
        self.values = Values(self.cargo)
        self.sources = Sources()

    def take_build(self, options: Unread, source: object) -> BuildOptions:
        """It must come before the sources, whose headers it helps to find."""
        build = BuildOptions(libraries=map(str, options.take_list("libraries")))
        for define in options.take_list("defines"):
            if not isinstance(define, Mapping):
                build.defines.append(str(define))
                continue
            for name, value in define.items():
                # As a number, a truth value means the same to #if in every language.
                text = as_text(int(value) if isinstance(value, bool) else value)
                build.defines.append(name if value is None else f"{name}={text}")
        folders = options.take_list("include_dirs")
        flags = map(str, options.take_list("flags"))
        for flag in flags:
            if flag.startswith("-I"):
                folders.append(flag.removeprefix("-I") or next(flags, "."))
            else:
                build.flags.append(flag)
        paths = [_in_terms_of(as_path(source), local_path(folder)) for folder in folders]
        build.include_dirs.extend(map(job_path, paths))
        self.sources.search(paths, build.defines)
        return build

    def deliver(self) -> None:
        """Completes the spec, and uploads what does not ride in it."""
        for path, data in self.sources.files.items():
            # A report lists only the sources that came inline.
            self.cargo.add(self.spec.files.add(path=path).content, data, inline=True)
        self.cargo.deliver(self.connection)


def _in_terms_of(source: Path | None, folder: Path) -> Path:
    """Both absolute or both relative, or one header could go under two names."""
    if source is None or source.is_absolute() == folder.is_absolute():
        return folder
    if source.is_absolute():
        return folder.absolute()
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
