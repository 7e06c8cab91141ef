"""The library's tuned kernels through `gpujob bench`, beside CUB and cuBLAS."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gpujobd import NVCC
from kernel_timing import Bench, Figure
from rig import Rig
from stopwatch import timed


@dataclass
class Contest:
    name: str
    # The arguments that take `size`.
    dimensions: list[str]
    size: int
    vendor: str
    least_percent: float


CONTESTS = [
    Contest("reduce", ["n"], 1 << 28, "CUB", 97),
    Contest("scan", ["n"], 1 << 28, "CUB", 90),
    Contest("transpose", ["rows", "columns"], 16384, "cuBLAS", 97),
    Contest("sgemm", ["m", "n", "k"], 4096, "cuBLAS", 80),
]


def build_vendor(folder: Path, architecture: str) -> None:
    source = str(Path(__file__).with_name("vendor.cu"))
    libraries = Path(NVCC).resolve().parents[1] / "lib64"
    options = ["-std=c++20", "-O2", f"-arch={architecture}", f"-Xlinker=-rpath={libraries}"]
    timed(folder, NVCC, *options, source, "-lcublas", "-o", "vendor")


def measure(bench: Bench, contest: Contest) -> Figure:
    line = " ".join([f"@{contest.name}", *(f"{d}={contest.size}" for d in contest.dimensions)])
    # Apart from the timing, so that no slow kernel runs between the timed ones.
    bench.job("run", f"{line} --against @{contest.name}_plain")
    ours = bench(line)
    our_ms = ours["kernels"]["median_ms"]
    their_ms = float(timed(bench.rig.folder, "./vendor", contest.name, str(contest.size))[1])

    work, unit = (
        (ours["flops"]["per_run"] / 1e9, "TFLOP/s")
        if "flops" in ours
        else (ours["bytes"]["per_run"] / 1e6, "GB/s")
    )
    doubts = "".join(f", {doubt}" for doubt in ("noisy", "throttled") if ours[doubt])
    return Figure(
        f"{line}, of {contest.vendor}'s speed",
        f"{our_ms:.4f} ms, {work / our_ms:.4g} {unit}{doubts}; "
        f"{contest.vendor} {their_ms:.4f} ms, {work / their_ms:.4g} {unit}",
        100 * their_ms / our_ms,
        least=contest.least_percent,
    )


def figures(rig: Rig) -> Iterator[Figure]:
    rig.need_gpu()
    build_vendor(rig.folder, rig.device.architecture)
    for contest in CONTESTS:
        yield measure(Bench(rig), contest)
