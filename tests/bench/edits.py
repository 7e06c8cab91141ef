"""From an edited kernel or program to its result: through the CLI, and by nvcc and running it.

Each edit adds a random number, so no cache, ours or NVIDIA's, has seen it. Both ways save the
result to a file, which is verified outside the timed part.
"""

import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from floors import Nvrtc
from gpujobd import BIN, NVCC
from rig import Rig
from row import Row, Sample, Target, faster
from stopwatch import timed

KERNEL = "__global__ void add(int* data) { data[threadIdx.x] += ADDEND; }\n"
MAIN = """
#include <cstdio>
int main() {
  int host[1024], *device;
  for (int i = 0; i < 1024; ++i) host[i] = i;
  cudaMalloc(&device, sizeof host);
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
  add<<<1, 1024>>>(device);
  cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
  fwrite(host, sizeof host, 1, fopen("result.bin", "wb"));
}
"""
# The quick ways are measured several times for each time that nvcc is.
ROUNDS = 5
EDITS_PER_ROUND = 3

Cli = Callable[..., tuple[float, Any]]


def edit(source: Path, rest: str = "") -> int:
    addend = random.randrange(1 << 30)
    source.write_text(KERNEL.replace("ADDEND", str(addend)) + rest)
    return addend


def by_gpujob(folder: Path, cli: Cli) -> float:
    addend = edit(folder / "kernel.cu")
    launch = ["kernel.cu", "--block", "1024", "data=iota:1024", "--save", "data=result.npy"]
    took, job = cli("run", *launch)
    if job["timings"].get("compile_cached"):
        raise RuntimeError("an edited kernel came from the cache")
    np.testing.assert_array_equal(np.load(folder / "result.npy"), np.arange(1024) + addend)
    return took


def verify_program(folder: Path, addend: int) -> None:
    result = np.fromfile(folder / "result.bin", np.int32)
    (folder / "result.bin").unlink()
    np.testing.assert_array_equal(result, np.arange(1024) + addend)


def as_program(rig: Rig, addend: int, *, cached: bool) -> float:
    took, job = rig.cli("run", "whole.cu", "--output", "result.bin")
    if job["timings"].get("compile_cached", False) != cached:
        raise RuntimeError("only an unchanged program may skip the compiler, and it must")
    verify_program(rig.folder, addend)
    return took


def by_nvcc(rig: Rig, *options: str) -> tuple[float, float]:
    """The times of nvcc and of the program, which runs only on a GPU."""
    addend = edit(rig.folder / "program.cu", MAIN)
    # Naming the architecture spares nvcc a look at the GPU, and the driver a compilation.
    command = [NVCC, f"-arch={rig.device.architecture}", *options, "program.cu", "-o", "program"]
    compiling, running = timed(rig.folder, *command)[0], 0.0
    if rig.has_gpu:
        running = timed(rig.folder, "./program")[0]
        verify_program(rig.folder, addend)
    return compiling, running


def kernel_rows(rig: Rig) -> Iterator[Row]:
    nvrtc = Nvrtc(rig.device.architecture)
    by_gpujob(rig.folder, rig.cli)
    by_nvcc(rig)  # Brings its files into memory.
    rig.settle()
    ours, peer = Sample("", []), Sample("nvcc, then run" if rig.has_gpu else "nvcc alone", [])
    compiling, starting = Sample("NVRTC alone", []), Sample("gpujob --version", [])
    for _ in range(ROUNDS):
        peer.values.append(sum(by_nvcc(rig)))
        for _ in range(EDITS_PER_ROUND):
            ours.values.append(by_gpujob(rig.folder, rig.cli))
            compiling.values.append(nvrtc.compile((rig.folder / "kernel.cu").read_text()))
            starting.values.append(timed(rig.folder, str(BIN / "gpujob"), "--version")[0])
    targets = faster(ours, peer, 18 if rig.has_gpu else None)
    yield Row("an edited kernel to its result, CLI", ours, peer, [compiling, starting], targets)


def program_rows(rig: Rig) -> Iterator[Row]:
    rig.need_gpu()
    edited = Row("an edited program to its output, CLI", Sample("", []))
    unchanged = Row("an unchanged program, CLI", Sample("", []))
    edited.peer, unchanged.peer = Sample("nvcc, then run", []), Sample("the program alone", [])
    for _ in range(ROUNDS):
        addend = edit(rig.folder / "whole.cu", MAIN)
        edited.ours.values.append(as_program(rig, addend, cached=False))
        unchanged.ours.values.append(as_program(rig, addend, cached=True))
        compiling, running = by_nvcc(rig, "-std=c++20")
        edited.peer.values.append(compiling + running)
        unchanged.peer.values.append(running)
    edited.targets = [Target(edited.ours.median / edited.peer.median, "times as long", most=1.15)]
    unchanged.targets = [Target(unchanged.ours.median / unchanged.peer.median, "times as long")]
    yield from (edited, unchanged)
