"""An evaluation pipeline: the Python client's `map` judges generated kernels, some of them bad.

Each kernel has a constant of its own and a random one of this run, so no cache has seen it. Its
peer compiles the kernel with a main() that judges it likewise, and runs that.
"""

import random
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import gpujob
import numpy as np
from gpujob.v1.device_pb2 import Device
from gpujobd import NVCC, Daemon, wait_for

COUNTS = {"right": 400, "wrong": 70, "does not compile": 20, "crashes": 10}
PEER_COUNTS = {"right": 15, "wrong": 3, "does not compile": 1, "crashes": 1}
TARGET = 20
SIZE = 1 << 16

KERNEL = """\
__global__ void affine(const unsigned* x, unsigned* y, int n) {{
  const unsigned a = {a}u, b = {b}u;
  {loop} {statement}
}}
"""
LOOPS = [
    "const int i = blockIdx.x * blockDim.x + threadIdx.x;\n  if (i < n)",
    "for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)",
]
STATEMENTS = {
    "right": ["y[i] = a * x[i] + b;", "y[i] = b + x[i] * (a - 1) + x[i];"],
    "wrong": [
        "y[i] = a * x[i] - b;",
        "y[i] = a * x[i ^ 1] + b;",
        "y[i] = a * x[i] + b + (i == n - 1);",
    ],
    "does not compile": ["y[i] = a * x[j] + b;", "y[i] = a * x[i] + b", "x[i] = a * y[i] + b;"],
    "crashes": ["y[i + (1ll << 40)] = a * x[i] + b;", "if (x[i] != a + b) __trap();"],
}
MAIN = """
#include <cstdio>
int main() {{
  static unsigned x[{n}], y[{n}];
  unsigned *device_x, *device_y;
  if (fread(x, sizeof x, 1, fopen("x.bin", "rb")) != 1) return 3;
  if (cudaMalloc(&device_x, sizeof x) || cudaMalloc(&device_y, sizeof y)) return 3;
  cudaMemcpy(device_x, x, sizeof x, cudaMemcpyHostToDevice);
  affine<<<{n} / 256, 256>>>(device_x, device_y, {n});
  if (cudaMemcpy(y, device_y, sizeof y, cudaMemcpyDeviceToHost)) return 2;
  for (int i = 0; i < {n}; ++i) if (y[i] != {a}u * x[i] + {b}u) return 1;
}}
"""
VERDICT_OF_KIND = {
    "mismatch": "wrong",
    "compile": "does not compile",
    "illegal-address": "crashes",
    "out-of-bounds": "crashes",
    "trap": "crashes",
}
X = np.random.default_rng(0).integers(1 << 32, size=SIZE, dtype=np.uint32)


@dataclass
class Candidate:
    truth: str
    a: int
    b: int
    source: str


def generate(counts: dict[str, int]) -> list[Candidate]:
    dice, b = random.Random(0), random.randrange(1, 1 << 30)
    truths = [truth for truth, count in counts.items() for _ in range(count)]
    dice.shuffle(truths)
    candidates = []
    for a, truth in enumerate(truths, start=3):
        parts = {"loop": dice.choice(LOOPS), "statement": dice.choice(STATEMENTS[truth])}
        candidates.append(Candidate(truth, a, b, KERNEL.format(a=a, b=b, **parts)))
    return candidates


def verdict_of(result: gpujob.Result) -> str:
    if result.timings.compile_cached:
        return "came from the cache"
    kinds = [finding.kind for finding in result.findings if finding.severity == "error"]
    return "right" if result.ok else VERDICT_OF_KIND.get(kinds[0] if kinds else "", str(result))


def by_map(client: gpujob.Client, candidates: list[Candidate]) -> list[str]:
    jobs = (
        gpujob.Spec(one.source, expect={"y": np.uint32(one.a) * X + np.uint32(one.b)})
        for one in candidates
    )
    arguments = {"x": X, "y": f"out:{SIZE}", "n": SIZE}
    return list(map(verdict_of, client.map(jobs, threads=SIZE, args=arguments, outputs=[])))


def by_nvcc(one: Candidate, folder: Path, architecture: str, *, run: bool) -> str | None:
    """None for a program that was built and not run."""
    (folder / "judge.cu").write_text(one.source + MAIN.format(n=SIZE, a=one.a, b=one.b))
    build = [NVCC, f"-arch={architecture}", "judge.cu", "-o", "judge"]
    if subprocess.run(build, cwd=folder, capture_output=True, check=False).returncode != 0:
        return "does not compile"
    if not run:
        return None
    code = subprocess.run(["./judge"], cwd=folder, check=False).returncode
    return {0: "right", 1: "wrong", 2: "crashes"}.get(code, f"exited with {code}")


def misjudged(candidates: list[Candidate], verdicts: list[str] | list[str | None]) -> int:
    pairs = zip(candidates, verdicts, strict=True)
    wrong = [(one, verdict) for one, verdict in pairs if verdict not in (one.truth, None)]
    for one, verdict in wrong:
        print(f"MISJUDGED a kernel that is `{one.truth}` as: {verdict}\n{one.source}")
    return len(wrong)


def measure() -> bool:
    candidates, sample = generate(COUNTS), generate(PEER_COUNTS)
    with Daemon() as daemon, gpujob.Client(daemon.address) as client:
        wait_for("the tools", lambda: not any(t.proving for t in client.describe().nodes[0].tools))
        devices = client.describe().nodes[0].devices
        device = next((d for d in devices if d.kind == Device.CUDA), devices[0])
        gpu = device.kind == Device.CUDA
        print(f"\nmap, on {device.name}", flush=True)

        began = time.perf_counter()
        verdicts = by_map(client, candidates)
        ours = time.perf_counter() - began

        X.tofile(daemon.folder / "x.bin")
        began = time.perf_counter()
        peer_verdicts = [
            by_nvcc(one, daemon.folder, device.architecture, run=gpu) for one in sample
        ]
        theirs = (time.perf_counter() - began) / len(sample) * len(candidates)

    errors = misjudged(candidates, verdicts) + misjudged(sample, peer_verdicts)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())
    peer = "nvcc and a run for each" if gpu else "nvcc alone for each"
    print(f"{len(candidates)} kernels in {ours:.1f} s: {tally}; {errors} misjudged")
    print(f"{peer}: {theirs:.0f} s, scaled from {len(sample)}")
    if not gpu:
        print(f"{theirs / ours:.1f} times as fast")
        print("No GPU: nvcc's programs did not run, and the target is not judged.")
        return errors == 0
    met = theirs / ours >= TARGET
    print(
        f"{theirs / ours:.1f} times as fast; the target of {TARGET} is {'met' if met else 'MISSED'}"
    )
    return met and errors == 0
