"""From an edited kernel to a tool's findings: through the CLI, and by hand."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edits import Cli
from floors import Nvrtc
from gpujobd import NVCC
from rig import Rig
from row import Row, Sample, faster
from stopwatch import timed

KERNEL = """
__global__ void mirror(int* data) {{
  __shared__ int tile[64 * {stride}];
  tile[threadIdx.x * {stride}] = data[threadIdx.x] + {addend};
  {barrier}
  data[threadIdx.x] = tile[(63 - threadIdx.x) * {stride}];
}}
"""
MAIN = """
int main() {
  int* data;
  cudaMalloc(&data, 64 * sizeof(int));
  cudaMemset(data, 0, 64 * sizeof(int));
  mirror<<<1, 64>>>(data);
  cudaDeviceSynchronize();
  cudaFree(data);
}
"""
TOOLS = Path(NVCC).parent
SANITIZERS = [
    [str(TOOLS / "compute-sanitizer"), "--tool", tool]
    for tool in ("memcheck", "racecheck", "synccheck", "initcheck")
]
NCU = [[str(TOOLS / "ncu"), "--clock-control", "none", "--section", "SourceCounters"]]


@dataclass
class Work:
    title: str
    mode: str
    barrier: bool
    stride: int
    # The kinds that gpujob must find, and words that the tools must print.
    kinds: set[str]
    words: str
    peer: str
    commands: list[list[str]]
    target: float


BY_HAND = "nvcc, then the four tools"
CLEAN = Work("check, clean", "check", True, 1, set(), "0 hazards", BY_HAND, SANITIZERS, 25)
RACE = Work("check, a race", "check", False, 1, {"shared-race"}, "Race", BY_HAND, SANITIZERS, 25)
PROFILE = Work(
    "profile", "profile", True, 32, {"bank-conflict"}, "excessive", "nvcc, then ncu", NCU, 4
)
# By hand, each takes seconds.
ROUNDS = 3
EDITS_PER_ROUND = 3


def edit(work: Work, source: Path, rest: str = "") -> None:
    barrier = "__syncthreads();" if work.barrier else ""
    addend = random.randrange(1 << 30)
    source.write_text(KERNEL.format(stride=work.stride, addend=addend, barrier=barrier) + rest)


def by_gpujob(work: Work, folder: Path, cli: Cli) -> float:
    edit(work, folder / "kernel.cu")
    launch = ["kernel.cu", "--block", "64", "data=zeros:64"]
    took, job = cli(work.mode, *launch, code=int("shared-race" in work.kinds))
    complete = all(check["status"] == "COMPLETE" for check in job["checks"])
    found = {finding["kind"] for finding in job["findings"]}
    if found != work.kinds or not complete or job["timings"]["compile_cached"]:
        raise RuntimeError(f"wrong result of {work.title}: {job}")
    return took


def by_hand(work: Work, folder: Path, architecture: str) -> float:
    edit(work, folder / "program.cu", MAIN)
    took, _ = timed(
        folder, NVCC, f"-arch={architecture}", "-lineinfo", "program.cu", "-o", "program"
    )
    runs = [timed(folder, *command, "./program") for command in work.commands]
    if not any(work.words in text.decode() for _, text in runs):
        raise RuntimeError(f"wrong result of {work.title} by hand: {runs}")
    return took + sum(time for time, _ in runs)


def rows(rig: Rig, *works: Work) -> Iterator[Row]:
    rig.need_gpu()
    nvrtc = Nvrtc(rig.device.architecture)
    for work in works:
        by_gpujob(work, rig.folder, rig.cli)
        rig.settle()
        ours, peer, floor = Sample("", []), Sample(work.peer, []), Sample("NVRTC alone", [])
        for _ in range(ROUNDS):
            for _ in range(EDITS_PER_ROUND):
                ours.values.append(by_gpujob(work, rig.folder, rig.cli))
                floor.values.append(nvrtc.compile((rig.folder / "kernel.cu").read_text()))
            peer.values.append(by_hand(work, rig.folder, rig.device.architecture))
        title = f"an edited kernel through {work.title}, CLI"
        yield Row(title, ours, peer, [floor], faster(ours, peer, work.target))


def check_rows(rig: Rig) -> Iterator[Row]:
    return rows(rig, CLEAN, RACE)


def profile_rows(rig: Rig) -> Iterator[Row]:
    return rows(rig, PROFILE)
