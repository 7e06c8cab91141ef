"""What the benchmarks of kernels share: a way to run `gpujob bench`, and their figures."""

from dataclasses import dataclass
from typing import Any

from rig import Rig


@dataclass
class Figure:
    what: str
    # Where the value came from, for people.
    particulars: str
    percent: float
    least: float | None = None
    most: float | None = None

    def missed(self) -> bool:
        return (self.least is not None and self.percent < self.least) or (
            self.most is not None and self.percent > self.most
        )

    def __str__(self) -> str:
        target = f"at least {self.least:g}%" if self.least else f"at most {self.most:g}%"
        verdict = "MISSED" if self.missed() else "met"
        return f"{self.what}: {self.percent:.2f}% ({target}: {verdict})\n    {self.particulars}"


@dataclass
class Bench:
    rig: Rig
    device: str = "cuda"

    def job(self, mode: str, line: str) -> Any:
        """It must succeed."""
        return self.rig.cli(mode, "--device", self.device, *line.split())[1]

    def __call__(self, line: str) -> Any:
        return self.job("bench", line)["benchmark"]
