"""What the parts of the benchmark share: a warm daemon, its peer and the floors."""

import json
import os
import re
import sys
import time
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import api
import exposition
from caller import Caller
from floors import BareCuda
from gpujobd import BIN, Lab, LabWithoutTls, wait_for
from servers import GENERATOR, Server, serving
from stopwatch import timed

LARGE_BYTES = 256 << 20


class NoGpuError(Exception):
    """The part has nothing to measure on this machine."""


def run_cli(lab: Lab, token: str, *words: str, code: int = 0) -> tuple[float, Any]:
    """The milliseconds that `gpujob WORDS` takes, and its job."""
    command = [str(BIN / "gpujob"), *words, "--json"]
    took, text = timed(lab.folder, *command, code=code, variables={"GPUJOB_TOKEN": token})
    return took, json.loads(text)


class Rig:
    """Each thing starts when it is first asked for, and ends with the `with` block."""

    def __init__(self) -> None:
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def lab(self) -> Lab:
        return self._stack.enter_context(LabWithoutTls())

    @property
    def folder(self) -> Path:
        return self.lab.folder

    @cached_property
    def gpujobd(self) -> Server:
        return Server("gpujobd", self.lab.token("bench"))

    @cached_property
    def peer(self) -> Server | None:
        script = str(Path(__file__).with_name("peer.py"))
        if not self.has_gpu:
            return None
        return self._stack.enter_context(serving("peer", sys.executable, script))

    @cached_property
    def echo(self) -> Server:
        return self._stack.enter_context(serving("echo", GENERATOR, "serve-echo", str(LARGE_BYTES)))

    @property
    def servers(self) -> list[Server]:
        return [self.gpujobd, *([self.peer] if self.peer else []), self.echo]

    @cached_property
    def bare_cuda(self) -> BareCuda | None:
        return BareCuda(self.folder, self.device.architecture) if self.has_gpu else None

    @cached_property
    def node(self) -> Any:
        """Once it has tried its tools."""
        with self.caller(self.gpujobd) as caller:
            wait_for("the tools", lambda: not any(tool.proving for tool in caller.describe().tools))
            return caller.describe()

    @property
    def device(self) -> Any:
        return next((d for d in self.node.devices if d.kind == api.CUDA), self.node.devices[0])

    @property
    def has_gpu(self) -> bool:
        return bool(self.device.kind == api.CUDA)

    def need_gpu(self) -> None:
        if not self.has_gpu:
            raise NoGpuError

    def caller(self, server: Server) -> Caller:
        if server.kind == "gpujobd":
            return Caller(self.lab.address, token=server.address)
        return Caller(server.address, addend=0 if server.kind == "echo" else 100)

    def cli(self, *words: str, code: int = 0) -> tuple[float, Any]:
        return run_cli(self.lab, self.gpujobd.address, *words, code=code)

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the daemon's series that have these labels."""
        lines = exposition.sample_lines(exposition.scrape(self.lab.metrics_address))
        samples = (exposition.parse(line) for line in lines if line.startswith(name + "{"))
        return sum(one.value for one in samples if labels.items() <= one.labels.items())

    def settle(self) -> None:
        """Waits until the spares that earlier jobs used up have been replaced."""

        def is_quiet() -> bool:
            starts = self.metric("gpujob_worker_starts_total")
            time.sleep(0.2)
            starting = self.metric("gpujob_workers", state="starting")
            return not starting and starts == self.metric("gpujob_worker_starts_total")

        wait_for("the spares", is_quiet)

    def conditions(self) -> str:
        cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        cores = len(os.sched_getaffinity(0))
        disk = timed(self.folder, "stat", "--file-system", "--format=%T", ".")[1].decode().strip()
        tools = (
            f"{tool.name} {(tool.version or 'on') if tool.available else 'unavailable'}"
            for tool in self.node.tools
        )
        lines = [
            f"{self.device.name}; {cpu[1] if cpu else os.uname().machine}, {cores} cores",
            "; ".join(tools),
            f"gpujobd has tokens, history, its sandbox and metrics on, and its state on {disk}.",
            "It, the peer and the echo are reached by TCP on loopback, all without TLS.",
            "Figures are medians. Every answer is verified.",
        ]
        if not self.has_gpu:
            lines.append("No GPU: jobs run on the cpu device, and nothing that needs CUDA runs.")
        return "\n".join(lines)
