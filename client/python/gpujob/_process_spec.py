"""The part of a spec that is for programs and commands."""

import os
from pathlib import PurePosixPath

from ._draft import Draft
from ._errors import RequestError
from ._folder import Folder
from ._paths import local_path
from ._unread import Unread, as_list
from .v1.spec_pb2 import Process

PROGRAM_SOURCES = (".cu", ".cpp", ".cc", ".cxx", ".c")


def add_command(draft: Draft, options: Unread) -> None:
    process = draft.spec.command.process
    command = options.take("command")
    words = ["sh", "-c", command] if isinstance(command, str) else as_list(command)
    process.arguments.extend(map(_word, words))
    _set_process(draft, options, process, options.take("folder", "."))


def add_program(draft: Draft, options: Unread, names: list[str]) -> None:
    program = draft.spec.program
    for position, name in enumerate(names):
        if name.lower().endswith(PROGRAM_SOURCES):
            program.sources.append(name)
        elif position == 0:
            # nvcc goes by the extension. This way, findings still name the user's own file.
            draft.sources.files[f"{name}.cu"] = f'#include "{PurePosixPath(name).name}"\n'.encode()
            program.sources.append(f"{name}.cu")
    program.process.arguments.extend(map(_word, options.take_list("argv")))
    _set_process(draft, options, program.process, options.take("folder"))


def _word(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)


def _set_process(draft: Draft, options: Unread, process: Process, whole: str | None) -> None:
    process.SetInParent()
    process.environment.extend(
        f"{name}={_word(value)}"
        for name, value in options.take_dict("env").items()
        if value is not None
    )
    process.outputs.extend(PurePosixPath(name).as_posix() for name in options.take_list("outputs"))
    options.move("gpu_memory", process, "gpu_memory_bytes")
    match options.take("stdin"):
        case None:
            pass
        case str(text):
            draft.cargo.add(process.stdin, text.encode())
        case os.PathLike() as path:
            draft.cargo.add(process.stdin, local_path(path))
        case data:
            try:
                draft.cargo.add(process.stdin, memoryview(data).tobytes())
            except TypeError:
                kind = type(data).__name__
                raise RequestError(f"`stdin` takes text, bytes or a Path, not {kind}") from None

    inputs, excludes = options.take_list("inputs"), options.take_list("exclude")
    if whole is not None or inputs:
        folder = Folder(local_path(whole or "."), excludes, draft.connection.describe().limits)
        for name in inputs:
            folder.add_input(name)
        if whole is not None:
            folder.add_all()
        folder.write(process, draft.cargo)
