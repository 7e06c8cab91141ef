"""The part of a spec that is for kernels and shaders."""

import re
from collections.abc import Iterator, Mapping

from google.protobuf.message import Message

from ._directives import declares_kernel
from ._draft import Draft
from ._errors import RequestError
from ._options import combine
from ._unread import Unread, set_field
from ._values import Values, as_text
from .v1.spec_pb2 import Kernels, Launch

LAUNCH_OPTIONS = ("grid", "block", "threads", "shared", "args", "launches")


def add_sweep(draft: Draft, options: Unread) -> None:
    """It must come before the sources, since a macro's value may name a header."""
    axes = Unread(options.take_dict("sweep"))
    for name in axes.names():
        values = [as_text(value) for value in axes.take_list(name)]
        draft.spec.sweep.axes.add(name=name, values=values)
        draft.sources.search([], (f"{name}={value}" for value in values))
    if draft.spec.HasField("sweep"):
        draft.spec.sweep.independent = not options.take("compare", True)


def add_kernels(draft: Draft, options: Unread) -> None:
    spec = draft.spec
    _add_launches(draft, options, spec.kernels)
    if "against" in options:
        _add_reference(draft, options)
    for name, value in options.take_dict("expect").items():
        draft.values.put(name, value, spec.expectations.add(name=name).value)
    if (size := options.take("subgroup_size")) == "all":
        spec.subgroup_sweep.SetInParent()
    elif size is not None:
        set_field(spec.placement, "subgroup_size", size, "subgroup_size")

    comparisons: list[Message] = [*spec.expectations]
    for part in ("against", "sweep", "subgroup_sweep"):
        if spec.HasField(part):
            comparisons.append(getattr(spec, part))
    for name in ("rtol", "atol"):
        if comparisons and (tolerance := options.take(name)) is not None:
            for comparison in comparisons:
                set_field(comparison, name, tolerance, name)

    if "outputs" in options:
        names = [str(name) for name in options.take_list("outputs")]
    else:
        names = [] if spec.HasField("sweep") else list(_buffers_of(spec.kernels, draft.values))
    for name in names:
        spec.outputs.add(name=name)


def _add_launches(draft: Draft, options: Unread, kernels: Kernels) -> None:
    buffers = options.take_dict("buffers")
    for name, value in buffers.items():
        draft.values.put(name, value, kernels.buffers.add(name=name).value)
    draft.values.buffer_names.update(buffers)
    for name, value in options.take_dict("symbols").items():
        draft.values.put(name, value, kernels.symbols.add(name=name).value)
    if "launches" not in options:
        _set_launch(draft, options, kernels.launches.add())
    for given in options.take_list("launches"):
        if not isinstance(given, Mapping):
            raise RequestError(f"each of `launches` is a dict, not {type(given).__name__}")
        own = Unread(given)
        _set_launch(draft, own, kernels.launches.add(stream=str(own.take("stream", ""))))
        own.finish("one of `launches`")


def _set_launch(draft: Draft, options: Unread, launch: Launch) -> None:
    options.move("kernel", launch)
    for name in ("grid", "block", "threads"):
        getattr(launch, name).extend(map(as_text, options.take_list(name)))
    launch.shared_bytes = as_text(options.take("shared", ""))
    draft.values.put_arguments(options.take("args", ()), launch.arguments)


def _buffers_of(kernels: Kernels, values: Values) -> Iterator[str]:
    yield from (buffer.name for buffer in kernels.buffers if buffer.value.text[:8] != "scratch:")
    if len(kernels.launches) == 1:  # Among several, a parameter's name may not be unique.
        for position, argument in enumerate(kernels.launches[0].arguments):
            name = argument.name or str(position)
            if values.is_buffer(name, argument.value):
                yield name


def _add_reference(draft: Draft, job_options: Unread) -> None:
    given = combine(job_options.take("against"), {})
    options = Unread(given.options)
    own, reference = draft.spec.kernels, draft.spec.against.kernels
    reference.SetInParent()
    if (build := draft.take_build(options, given.source)).ByteSize():
        reference.build.CopyFrom(build)
    if given.source is not None:
        suffix = own.source.rpartition(".")[2] if own.source.endswith((".comp", ".glsl")) else "cu"
        name = f"reference.{suffix}"
        reference.source = draft.sources.add(given.source, options.take("filename"), name)
    # Given no launch, the server repeats all of the job's.
    if len(own.launches) == 1 or options.names():
        _add_launches(draft, options, reference)
        if len(own.launches) == 1 and reference.launches and not reference.launches[0].kernel:
            code = draft.sources.files.get(reference.source or own.source, b"")
            reference.launches[0].kernel = _namesake(own.launches[0].kernel, code)
    options.finish("a reference")


def _namesake(kernel: str, code: bytes) -> str:
    """`kernel` if the code has one of that name. Empty leaves the choice to the server."""
    bare = re.split("[<(]", kernel)[0].rpartition(":")[2].strip()
    if not bare or not declares_kernel(code, bare):
        return ""
    # A plain kernel is the usual reference for a template.
    return kernel if b"template" in code else kernel.partition("<")[0]
