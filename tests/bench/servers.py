"""A server under the C++ load generator, round_trip_bench."""

import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gpujobd import BIN, KERNELS, PATIENCE

GENERATOR = str(BIN / "round_trip_bench")
ADD100 = KERNELS / "examples/add100.cu"
SMALL_ELEMENTS = 1024

Figures = defaultdict[str, list[float]]


@dataclass(frozen=True)
class Server:
    # "gpujobd", whose address may be a token, "peer" or "echo".
    kind: str
    address: str
    name: str = ""
    device: str = ""

    def load(
        self,
        jobs: int,
        *,
        in_flight: int = 1,
        elements: int = SMALL_ELEMENTS,
        first: int = 0,
        warm_up: int = 50,
    ) -> Figures:
        """round_trip_bench.cc says what the arguments and the figures are."""
        command = [GENERATOR, self.kind, self.address, str(ADD100), self.device]
        command += map(str, (elements, first, jobs, in_flight, warm_up))
        ran = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
        if ran.returncode != 0:
            raise RuntimeError(f"the load on {self.kind} failed: {ran.stderr}")
        figures: Figures = defaultdict(list)
        for name, value in map(str.split, ran.stdout.splitlines()):
            figures[name].append(float(value))
        return figures


@contextmanager
def serving(kind: str, *command: str) -> Iterator[Server]:
    """The command prints its address and its name, and serves until its input closes."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ran:
        if not (line := ran.stdout and ran.stdout.readline().strip()):
            raise RuntimeError(f"the {kind} did not start")
        yield Server(kind, *line.split(maxsplit=1))
