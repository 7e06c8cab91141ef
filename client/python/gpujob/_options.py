"""What a job can be asked. docs/python.md describes each option."""

import difflib
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

FilePath: TypeAlias = str | os.PathLike[str]
# Code, a file, "@NAME" from the server's library, or a program's several files.
Source: TypeAlias = FilePath | Sequence[FilePath]
# A number or a formula.
Size: TypeAlias = int | float | str


class _Shape(TypedDict, total=False):
    kernel: str
    grid: Size | Sequence[Size]
    block: Size | Sequence[Size]
    threads: Size | Sequence[Size]
    shared: Size
    args: Mapping[str, object] | Sequence[object]


class Launch(_Shape, total=False):
    """One of a job's several `launches`."""

    stream: str


class Options(_Shape, total=False):
    """The keywords of `run`, `check`, `profile`, `bench`, `exec`, `submit`, `map` and `Spec`."""

    mode: Literal["run", "check", "profile", "bench"]
    outputs: Sequence[str]
    device: str
    timeout: float
    exclusive: bool
    retries: int
    seed: int
    # Building.
    filename: str
    defines: Mapping[str, object] | Sequence[str]
    include_dirs: Sequence[FilePath]
    flags: Sequence[str]
    libraries: Sequence[str]
    # Kernels.
    launches: Sequence[Launch]
    buffers: Mapping[str, object]
    symbols: Mapping[str, object]
    expect: Mapping[str, object]
    against: "Source | Spec"
    sweep: Mapping[str, Sequence[object]]
    compare: bool
    rtol: float
    atol: float
    subgroup_size: int | Literal["all"]
    # Programs and commands.
    command: str | Sequence[FilePath]
    argv: Sequence[object]
    folder: FilePath | None
    inputs: Sequence[FilePath]
    exclude: Sequence[str]
    env: Mapping[str, object]
    stdin: str | bytes | os.PathLike[str]
    gpu_memory: int
    # check.
    tools: Sequence[str]
    # profile.
    full: bool
    most_kernels: int
    # bench.
    warm: bool
    flops: Size
    bytes: Size
    sample_seconds: float
    same_inputs: bool


_MERGED = ("args", "defines", "expect", "buffers", "symbols", "env")


class Spec:
    """A job that has not been sent: a source with its options. For `map` and `against`."""

    def __init__(self, source: Source | None = None, **options: Unpack[Options]) -> None:
        for name in options.keys() - Options.__annotations__:
            near = difflib.get_close_matches(name, Options.__annotations__, 1)
            hint = f"; did you mean `{near[0]}`?" if near else ""
            raise TypeError(f"there is no option `{name}`{hint}")
        self.source = source
        self.options = options

    def __repr__(self) -> str:
        return f"<gpujob.Spec {self.source!r:.60} with {', '.join(self.options) or 'no options'}>"


def combine(job: Source | Spec | None, common: Mapping[str, Any]) -> Spec:
    """A job's own options outrank the common ones; for those such as `args`, name by name."""
    own = job if isinstance(job, Spec) else Spec(job)
    options: dict[str, Any] = {**common, **own.options}
    for name in _MERGED:
        if isinstance(common.get(name), Mapping) and isinstance(options[name], Mapping):
            options[name] = {**common[name], **options[name]}
    return Spec(own.source, **options)
