"""From a caller's source and options to the spec that the server gets."""

from ._connection import Connection
from ._directives import declares_main
from ._draft import Draft
from ._errors import RequestError
from ._kernel_spec import LAUNCH_OPTIONS, add_kernels, add_sweep
from ._options import Source, Spec
from ._process_spec import PROGRAM_SOURCES, add_command, add_program
from ._sources import COMPILED, SHADERS
from ._unread import Unread
from ._values import as_text
from .v1.spec_pb2 import JobSpec


def prepare(connection: Connection, job: Spec) -> Draft:
    """Reads the job's files and arrays, and uploads those that the server lacks."""
    draft, options = Draft(connection), Unread(job.options)
    spec = draft.spec
    if (job.source is None) == ("command" not in options):
        raise RequestError("a job takes either a source or a `command`")
    if job.source is None:
        add_command(draft, options)
    else:
        _add_code(draft, options, job.source)
    options.move("device", spec.placement)
    options.move("exclusive", spec.placement)
    options.move("timeout", spec.limits, "timeout_seconds")
    options.move("retries", spec.limits)
    options.move("seed", spec)
    mode = _set_mode(spec, options)
    work = {"kernels": "kernels", "program": "a program", "command": "a command"}
    options.finish(f"this `{mode}` of {work[str(spec.WhichOneof('work'))]}")
    draft.deliver()
    return draft


def _add_code(draft: Draft, options: Unread, source: Source) -> None:
    parts = source if isinstance(source, list | tuple) else [source]
    if not parts:
        raise RequestError("the list of sources is empty")
    build = draft.take_build(options, parts[0])
    add_sweep(draft, options)
    filename = options.take("filename")
    names = [draft.sources.add(part, filename, "kernel.cu") for part in parts]
    if _is_program(draft, options, names):
        draft.spec.program.build.CopyFrom(build)
        add_program(draft, options, names)
        return
    for name in names[1:]:
        if name.lower().endswith(PROGRAM_SOURCES):
            raise RequestError(
                f"{name} is a second source file; name only the one with the kernel, which may "
                "include others"
            )
    draft.spec.kernels.source = names[0]
    draft.spec.kernels.build.CopyFrom(build)
    add_kernels(draft, options)


def _is_program(draft: Draft, options: Unread, names: list[str]) -> bool:
    """In a file with both kernels and a main(), a launch option runs the kernel alone."""
    if any(name in options for name in LAUNCH_OPTIONS):
        return False
    if names[0].startswith("@") or names[0].lower().endswith(COMPILED + SHADERS):
        return False
    has_main = any(map(declares_main, draft.sources.files.values()))
    return has_main or "argv" in options or len(names) > 1


def _set_mode(spec: JobSpec, options: Unread) -> str:
    mode: str = options.take("mode", "run")
    if mode == "check":
        spec.check.SetInParent()
        spec.check.tools.extend(map(str, options.take_list("tools")))
    elif mode == "profile":
        spec.profile.SetInParent()
        for name in ("full", "kernel", "most_kernels"):
            options.move(name, spec.profile)
    elif mode == "bench":
        spec.bench.SetInParent()
        spec.bench.flops = as_text(options.take("flops", ""))
        spec.bench.bytes = as_text(options.take("bytes", ""))
        options.move("warm", spec.bench)
        options.move("same_inputs", spec.bench)
        options.move("sample_seconds", spec.bench, "most_seconds")
    elif mode != "run":
        raise RequestError(f"`mode` is 'run', 'check', 'profile' or 'bench', not {mode!r}")
    return mode
