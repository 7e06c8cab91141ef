"""The part of a spec that is for programs and commands."""

import os
from pathlib import PurePosixPath

from ._draft import Draft
from ._folder import Folder
from ._paths import local_path
from ._unread import Unread
from .v1.spec_pb2 import Process

PROGRAM_SOURCES = (".cu", ".cpp", ".cc", ".cxx", ".c")


def add_command(draft: Draft, options: Unread) -> None:
    process = draft.spec.command.process
    command = options.take("command")
    words = ["sh", "-c", command] if isinstance(command, str) else command
    process.arguments.extend(map(str, words))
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
    program.process.arguments.extend(map(str, options.take_list("argv")))
    _set_process(draft, options, program.process, options.take("folder"))


def _set_process(draft: Draft, options: Unread, process: Process, whole: str | None) -> None:
    process.SetInParent()
    process.environment.extend(
        f"{name}={value}" for name, value in options.take_dict("env").items()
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
            draft.cargo.add(process.stdin, memoryview(data).tobytes())

    inputs, excludes = options.take_list("inputs"), options.take_list("exclude")
    if whole is not None or inputs:
        folder = Folder(local_path(whole or "."), excludes, draft.connection.describe().limits)
        for name in inputs:
            folder.add_input(name)
        if whole is not None:
            folder.add_all()
        folder.write(process, draft.cargo)
