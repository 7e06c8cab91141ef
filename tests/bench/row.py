"""One piece of work as the benchmark prints it: gpujob, its peer, its floors and its targets."""

import statistics
from dataclasses import dataclass, field

import numpy as np


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


@dataclass
class Sample:
    name: str
    values: list[float]
    unit: str = "ms"

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    @property
    def p99(self) -> float:
        return float(np.percentile(self.values, 99))

    def __str__(self) -> str:
        count = len(self.values)
        ends = f"{figure(min(self.values))} to {figure(max(self.values))}"
        spread = f"p99 {figure(self.p99)}" if count >= 100 else ends
        value = f"{figure(self.median)} {self.unit}"
        return f"{value:<16}{f'{spread} in {count}' if count > 1 else '':<24}{self.name}".rstrip()


@dataclass
class Target:
    value: float
    what: str
    least: float | None = None
    most: float | None = None

    def missed(self) -> bool:
        return (self.least is not None and self.value < self.least) or (
            self.most is not None and self.value > self.most
        )

    def __str__(self) -> str:
        bounds = {"at least": self.least, "at most": self.most}
        verdict = "".join(
            f"; {side} {bound:g}: {'MISSED' if self.missed() else 'met'}"
            for side, bound in bounds.items()
            if bound is not None
        )
        return f"{figure(self.value)} {self.what}{verdict}"


def faster(ours: Sample, peer: Sample | None, least: float | None = None) -> list[Target]:
    return [Target(peer.median / ours.median, "times faster", least=least)] if peer else []


@dataclass
class Row:
    work: str
    ours: Sample
    peer: Sample | None = None
    floors: list[Sample] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    phases: list[Sample] = field(default_factory=list)

    def missed(self) -> bool:
        return any(target.missed() for target in self.targets)

    def __str__(self) -> str:
        lines = [
            ("gpujob", self.ours),
            *(("  phase", phase) for phase in self.phases),
            *([("peer", self.peer)] if self.peer else []),
            *(("floor", floor) for floor in self.floors),
            *(("", target) for target in self.targets),
        ]
        return "\n".join([self.work, *(f"    {label:<9}{line}" for label, line in lines)])
