"""Runs the benchmarks, each beside its peer, and prints the table. scripts/bench calls this."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import api
import cluster
import edit
import emulation
import grpc
import inspections
import judging
import library
import numpy as np
import round_trip
import steadiness
from gpujobd import Daemon, wait_for
from kernel_timing import Bench

EDITS = 7
INSPECTED_EDITS = 5


@dataclass
class Row:
    work: str
    ours: list[float]
    peer: str = ""
    theirs: list[float] | None = None
    # How many times faster the median must be. None where there is nothing to judge.
    target: float | None = None

    def speed_up(self) -> float | None:
        return (
            statistics.median(self.theirs) / statistics.median(self.ours) if self.theirs else None
        )

    def missed(self) -> bool:
        return self.target is not None and (self.speed_up() or 0) < self.target

    def cells(self) -> list[str]:
        verdict = (
            f"{self.target:.2g}x: {'MISSED' if self.missed() else 'met'}" if self.target else ""
        )
        speed_up = f"{self.speed_up():.3g}x" if self.theirs else ""
        return [self.work, show(self.ours), self.peer, show(self.theirs or []), speed_up, verdict]


def show(times: list[float]) -> str:
    if len(times) >= 100:
        return f"{statistics.median(times):.3f} (p99 {np.percentile(times, 99):.3f})"
    if len(times) > 1:
        return f"{statistics.median(times):.0f} ({min(times):.0f} to {max(times):.0f})"
    return f"{times[0]:.0f}" if times else ""


def print_table(rows: list[Row]) -> None:
    table = [["median ms", "gpujob", "peer", "", "faster", "target"], *(r.cells() for r in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())


def describe(address: str) -> Any:
    with grpc.insecure_channel(address) as channel:
        call: Any = channel.unary_unary("/gpujob.v1.NodeService/Describe")
        return api.DescribeResponse.FromString(call(b"")).nodes[0]


def print_hardware(node: Any, device: Any) -> None:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    print(f"{device.name}; {cpu[1] if cpu else os.uname().machine}, {cores} cores; Unix sockets")
    states = ((t.name, (t.version or "on") if t.available else "unavailable") for t in node.tools)
    print("; ".join(map(" ".join, states)))


@contextmanager
def peer_server(folder: Path) -> Iterator[tuple[str, str]]:
    """Its address and its name."""
    address = f"unix:{folder}/peer"
    command = [sys.executable, str(Path(__file__).with_name("peer.py")), address]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        if not (name := peer.stdout and peer.stdout.readline().strip()):
            raise RuntimeError("the peer did not start")
        yield address, name


def round_trip_rows(daemon: Daemon, gpu: bool) -> list[Row]:
    addresses, peer, target = {"gpujobd": daemon.address}, "", None
    with ExitStack() as stack:
        if gpu:
            addresses["peer"], peer = stack.enter_context(peer_server(daemon.folder))
            target = 1
        times = round_trip.measure(addresses)
    return [
        Row(
            f"cached 4 KiB job, {client} client",
            times[client, "gpujobd"],
            peer,
            times.get((client, "peer")),
            target,
        )
        for client in round_trip.CLIENTS
    ]


def edit_row(daemon: Daemon, architecture: str, gpu: bool) -> Row:
    edit.by_nvcc(daemon.folder, architecture, run=gpu)  # Brings its files into memory.
    ours, theirs = [], []
    for _ in range(EDITS):
        ours.append(edit.by_gpujob(daemon.folder, daemon.address))
        theirs.append(edit.by_nvcc(daemon.folder, architecture, run=gpu))
    peer, target = ("nvcc, then run", 10) if gpu else ("nvcc alone", None)
    return Row("edited kernel, CLI", ours, peer, theirs, target)


def program_rows(daemon: Daemon, architecture: str) -> list[Row]:
    edited, by_hand, unchanged, run_alone = [], [], [], []
    for _ in range(EDITS):
        took, addend = edit.as_program(daemon.folder, daemon.address)
        edited.append(took)
        unchanged.append(edit.as_program(daemon.folder, daemon.address, addend)[0])
        by_hand.append(edit.by_nvcc(daemon.folder, architecture, "-std=c++20", run=True))
        run_alone.append(edit.timed(daemon.folder, "./program")[0])
    return [
        Row("edited program, CLI", edited, "nvcc, then run", by_hand, 1 / 1.15),
        Row("unchanged program, CLI", unchanged, "run alone", run_alone),
    ]


def inspection_rows(daemon: Daemon, architecture: str) -> list[Row]:
    rows = []
    for work in inspections.WORKS:
        inspections.by_gpujob(work, daemon.folder, daemon.address)
        wait_until_quiet(daemon.address)
        ours, theirs = [], []
        for _ in range(INSPECTED_EDITS):
            ours.append(inspections.by_gpujob(work, daemon.folder, daemon.address))
            theirs.append(inspections.by_hand(work, daemon.folder, architecture))
        rows.append(Row(f"{work.title}, CLI", ours, work.peer, theirs, work.target))
    return rows


def emulation_rows(daemon: Daemon) -> list[Row]:
    def times(mode: str, count: int) -> tuple[list[float], list[float]]:
        jobs = emulation.timings(daemon.folder, daemon.address, mode, count)
        return [job["kernel_ms"] for job in jobs], [job["total_ms"] for job in jobs]

    count = 4_000_000
    (kernel, run), (_, check) = times("run", count), times("check", count)
    loop = emulation.by_loop(daemon.folder, count)
    rows = [
        Row("cpu device, kernel adding 4M floats", kernel, "a C++ loop", loop, 1 / 40),
        Row("cpu device, check of it", check, "run", run, 1 / 15),
    ]
    for mode, small in (("run", run), ("check", check)):
        # Linear, with a fifth to spare.
        large = times(mode, 10 * count)[1]
        rows.append(Row(f"cpu device, {mode} of 40M", large, "of 4M", small, 1 / 12))
    return rows


def cold_rows() -> list[Row]:
    rows = []
    for work in inspections.WORKS[1:]:
        with Daemon() as daemon:
            took = inspections.by_gpujob(work, daemon.folder, daemon.address)
        rows.append(Row(f"{work.title}, as a new daemon's first job", [took]))
    return rows


def wait_until_quiet(address: str) -> None:
    """Until the daemon has tried its tools, and started the spares that a first job used up."""
    wait_for("the tools", lambda: not any(tool.proving for tool in describe(address).tools))
    time.sleep(2)


def measure_service() -> bool:
    """Returns whether every target is met."""
    start = time.perf_counter()
    with Daemon() as daemon:
        rows = [
            Row("starting the daemon", [(time.perf_counter() - start) * 1000]),
            Row("its first job, at once, CLI", [edit.by_gpujob(daemon.folder, daemon.address)]),
        ]
        wait_until_quiet(daemon.address)
        node = describe(daemon.address)
        device = next((d for d in node.devices if d.kind == api.CUDA), node.devices[0])
        gpu = device.kind == api.CUDA
        print_hardware(node, device)
        print(flush=True)
        rows += round_trip_rows(daemon, gpu)
        rows.append(edit_row(daemon, device.architecture, gpu))
        rows += emulation_rows(daemon)
        if gpu:
            rows += program_rows(daemon, device.architecture)
            rows += inspection_rows(daemon, device.architecture)
    if gpu:
        rows += cold_rows()

    print_table(rows)
    jobs = round_trip.TURNS * round_trip.JOBS_PER_TURN
    print(f"\n{jobs} cached jobs, {EDITS} edits run and {INSPECTED_EDITS} inspected; all verified.")
    if not gpu:
        print("No GPU: CuPy, nvcc's program and NVIDIA's tools did not run.")
    return not any(row.missed() for row in rows)


def measure_kernels(part: str) -> bool:
    with Daemon() as daemon:
        node = describe(daemon.address)
        if not (device := next((d for d in node.devices if d.kind == api.CUDA), None)):
            print(f"No GPU: `{part}` did not run.")
            return True
        wait_until_quiet(daemon.address)
        print(f"\n{part}, on {device.name}")
        bench = Bench(daemon)
        met = True
        for figure in (
            library.figures(bench, device.architecture)
            if part == "kernels"
            else steadiness.figures(bench)
        ):
            print(figure, flush=True)
            met &= not figure.missed()
    return met


def main() -> int:
    parts = sys.argv[1:] or ["service", "kernels", "steadiness", "cluster", "map"]
    plain = {"service": measure_service, "cluster": cluster.measure, "map": judging.measure}
    met = [plain[part]() if part in plain else measure_kernels(part) for part in parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
