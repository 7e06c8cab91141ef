"""Whether `gpujob bench` agrees with itself and with Triton, and calls a tie a tie."""

import statistics
import sys
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from kernel_timing import Bench, Figure
from rig import Rig
from stopwatch import timed

# About 100 µs on an H100.
COUNT = 24_000_000
REPEATS = 10
TIES = 20


def figures(rig: Rig, count: int = COUNT) -> Iterator[Figure]:
    rig.need_gpu()
    bench = Bench(rig)
    line = f"@saxpy n={count}"
    medians = [1000 * bench(line)["kernels"]["median_ms"] for _ in range(REPEATS)]
    ours = statistics.median(medians)
    yield Figure(
        f"{REPEATS} runs of `bench {line}`, from the fastest to the slowest",
        " ".join(f"{median:.2f}" for median in medians) + " µs",
        100 * (max(medians) / min(medians) - 1),
        most=1,
    )

    verdicts = Counter(bench(f"{line} --against @saxpy")["verdict"] for _ in range(TIES))
    yield Figure(
        f"{TIES} runs against itself, too close to call",
        ", ".join(f"{times} {verdict}" for verdict, times in verdicts.items()),
        100 * verdicts["TOO_CLOSE"] / TIES,
        least=95,
    )

    if lacking := [module for module in ("cupy", "torch", "triton") if not find_spec(module)]:
        print(f"Triton's do_bench did not run: this Python lacks {', '.join(lacking)}.")
        return
    peer = str(Path(__file__).with_name("triton_peer.py"))
    theirs = 1000 * float(timed(rig.folder, sys.executable, peer, str(count))[1])
    yield Figure(
        "Its distance from Triton's do_bench",
        f"{ours:.2f} µs; do_bench {theirs:.2f} µs",
        100 * abs(ours / theirs - 1),
        most=5,
    )
