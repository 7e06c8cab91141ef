"""A head, and real agents for it."""

import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from gpujobd import BIN, PATIENCE, Lab, clean_environment, wait_for

WITHOUT_DEVICES = '[node]\ndevices = "none"\n'


class Agent:
    """Runs within a `with` block, with state of its own. It need not have connected yet."""

    def __init__(self, head: Lab, name: str, config: str = "", *, gpus: bool = True) -> None:
        self.name = name
        self.variables = {} if gpus else {"CUDA_VISIBLE_DEVICES": ""}
        self.folder = Path(tempfile.mkdtemp(prefix="gpujob-agent-"))
        (self.folder / "agent.toml").write_text(config)
        self.invite = head.administer("agent", "add", name).stdout.strip()

    def __enter__(self) -> Self:
        self.start("--join", self.invite)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self, *options: str) -> None:
        command = [str(BIN / "gpujobd"), "agent", "--state", str(self.folder), *options]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stderr=log,
                env=clean_environment() | self.variables,
            )

    def wait_until_serving(self, times: int = 1) -> Self:
        """Until the head has taken it so many times since its start."""

        def has_served() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(
                    f"the agent exited with {self.process.returncode}:\n{self.log()}"
                )
            return self.log().count("serving as node") >= times

        wait_for(f"{self.name} to connect", has_served)
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Returns its exit status."""
        self.process.send_signal(how)
        self.process.send_signal(signal.SIGCONT)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def log(self) -> str:
        """Since the latest start."""
        return (self.folder / "log").read_text(errors="replace")
