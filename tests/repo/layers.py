"""Which way dependencies may point, and a check of the includes against that."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

# Headers from outside the tree that only some folders may see.
GRPC, CUDA, INTERNAL = "gRPC", "CUDA", "the internal messages"
VULKAN, SHADER_TOOLS = "Vulkan", "glslang and the tools for SPIR-V"
RESTRICTED = {
    VULKAN: re.compile(r"vulkan/.*"),
    SHADER_TOOLS: re.compile(r"(glslang|spirv-tools|spirv_cross)/.*"),
    GRPC: re.compile(r"grpc(pp|\+\+)?/.*|.*\.grpc\.pb\.h"),
    CUDA: re.compile(
        r"(cuda|cupti|generated_cuda|nvrtc|nvvm|nvJitLink|nvPTXCompiler|driver_types).*"
    ),
    INTERNAL: re.compile(r"gpujob/internal/.*"),
}

SERVER = ["common", "server/limits", "server/os", INTERNAL]
NODES = ["server/node/node.h", "server/node/roll.h"]
WORKER = [*SERVER, "server/findings", "server/worker/run/device.h"]

# What each folder may include beside its own headers: folders, single headers and the groups above.
# A folder that is not listed counts as part of the nearest one above it that is.
#
# The life cycle sees a node only as node.h, and a pass sees a device only as device.h. The two
# folders with a main() are the only ones that can name what implements them.
ALLOWED = {
    "common": [],
    "client/lib": ["common", GRPC],
    "client/folder": ["common"],
    "client/cli": ["common", "client/folder", "client/lib"],
    "server/limits": [],
    "server/os": ["common"],
    "server/findings": SERVER,
    "server/store": SERVER,
    "server/contents": SERVER,
    "server/statistics": [],
    "server/expand": SERVER,
    "server/bind": [*SERVER, "server/contents", "server/findings"],
    "server/tools": [*SERVER, "server/findings"],
    "server/node": [
        *SERVER,
        "server/bind",
        "server/contents/access.h",
        "server/findings",
        "server/statistics",
        "server/store",
    ],
    "server/jobs": [
        *SERVER,
        *(f"server/{part}" for part in ("expand", "findings", "statistics", "store")),
        *NODES,
    ],
    "server/cluster": [
        *SERVER,
        *NODES,
        "server/findings/kinds.h",
        "server/node/services.h",
        "server/store",
        "server/users",
    ],
    "server/cluster/grpc": [*SERVER, "client/lib", "server/cluster", "server/store", GRPC],
    "server/metrics": [*SERVER, "server/findings/kinds.h", "server/jobs", "server/store"],
    "server/report": ["common", "server/findings/kinds.h"],
    "server/users": ["common", "server/store"],
    "server/api": [
        *SERVER,
        "server/cluster",
        "server/cluster/grpc",
        "server/expand/library.h",
        "server/jobs",
        "server/metrics/call_counts.h",
        "server/report",
        "server/store/viewer.h",
        "server/users",
        GRPC,
    ],
    "server/daemon": [
        *SERVER,
        *(f"server/{part}" for part in ("api", "jobs", "metrics", "node", "store", "users")),
        "server/cluster",
        "server/cluster/grpc",
    ],
    "server/worker/compile": [*WORKER, CUDA],
    "server/worker/run": [*WORKER, "server/contents", "server/statistics"],
    "server/worker/cuda": [
        *WORKER,
        CUDA,
        "server/worker/compile/print_budget.h",
        "server/worker/run/pattern.h",
    ],
    "server/worker/inspect": [*WORKER, "server/tools", "server/worker/run"],
    "server/worker/cpu": WORKER,
    "server/worker/shader": [*WORKER, "server/worker/compile", SHADER_TOOLS],
    "server/worker/vulkan": [
        *WORKER,
        VULKAN,
        "server/worker/run/timing/ceiling_work.h",
        *(f"server/worker/shader/{name}.h" for name in ("binary", "compile", "footprint")),
    ],
    "server/worker/process": [
        *WORKER,
        CUDA,
        "server/tools",
        "server/worker/compile/kernel_name.h",
        "server/worker/compile/line_table.h",
        "server/worker/cuda/assertions.h",
        "server/worker/cuda/error_kinds.h",
        "server/worker/inspect",
        "server/worker/process/emulator/emulator.h",
        "server/worker/process/injected/contract.h",
        "server/worker/process/standin/wire.h",
    ],
    "server/worker/process/emulator": [
        *WORKER,
        CUDA,
        "server/worker/compile",
        "server/worker/cpu/checks/checker.h",
        "server/worker/cpu/cpu_module.h",
        "server/worker/cpu/machine/global_memory.h",
        "server/worker/process/standin/wire.h",
    ],
    "server/worker/process/standin": [
        CUDA,
        "server/worker/cpu/machine/hardware.h",
        "server/worker/process/injected/failure_tally.h",
        "server/worker/process/injected/record.h",
    ],
    "server/worker/process/injected": [CUDA],
    "server/worker": [
        *WORKER,
        "server/tools",
        *(f"server/worker/{part}" for part in ("compile", "run", "inspect", "cuda", "cpu")),
        *(f"server/worker/{part}" for part in ("process", "shader", "vulkan")),
    ],
}

PRODUCT = ("client", "common", "server")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
# The compiler keeps CUDA source, includes and all, in raw strings.
RAW_STRING = re.compile(r'R"(\w*)\(.*?\)\1"', re.DOTALL)


def layer_of(path: str) -> str | None:
    return max((layer for layer in ALLOWED if path.startswith(f"{layer}/")), key=len, default=None)


def objection(layer: str, header: str) -> str | None:
    """Why `layer` may not include `header`, if it may not."""
    if header != posixpath.normpath(header) or header.startswith(".."):
        return "includes are written from the repository's root"
    if header.split("/")[0] in (*PRODUCT, "tests"):
        needs = layer_of(header) or posixpath.dirname(header)
    else:
        needs = next((group for group, form in RESTRICTED.items() if form.fullmatch(header)), layer)
    if needs == layer or needs in ALLOWED[layer] or header in ALLOWED[layer]:
        return None
    return f"{layer} may not depend on {needs}"


def includes(source: Path) -> Iterator[tuple[int, str]]:
    code = RAW_STRING.sub(lambda text: "\n" * text[0].count("\n"), source.read_text("utf-8"))
    for number, line in enumerate(code.split("\n"), start=1):
        if include := INCLUDE.match(line):
            yield number, include[1]


def sources(root: Path) -> list[Path]:
    paths = (path for folder in PRODUCT for path in (root / folder).rglob("*"))
    return sorted(path for path in paths if path.suffix in (".cc", ".h"))


def violations(root: Path) -> Iterator[str]:
    for source in sources(root):
        name = source.relative_to(root).as_posix()
        if (layer := layer_of(name)) is None:
            yield f"{name}: its folder has no row in ALLOWED"
            continue
        for number, header in includes(source):
            if why := objection(layer, header):
                yield f"{name}:{number}: {header}: {why}"
