"""A real gpujobd for the end-to-end tests and the benchmarks."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeVar

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("GPUJOB_BIN", ROOT / "build/bin"))
KERNELS = ROOT / "kernels"
# Whether the programs were built with a sanitizer, whose reports have this folder.
SANITIZED = (BIN / "../reports").is_dir()
NVCC = shutil.which(f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin/nvcc") or "nvcc"
# Long enough for a busy machine. Nothing that works waits for it.
PATIENCE = 120

T = TypeVar("T")


def wait_for(what: str, probe: Callable[[], T | None]) -> T:
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.005)
    return value


def clean_environment() -> dict[str, str]:
    """The caller's environment, less anything that would lead gpujob to the caller's server."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GPUJOB_")}


class Daemon:
    """Runs within a `with` block, on a private socket. Its state lasts across restarts."""

    def __init__(
        self, config: str = "", *, parent: str | None = None, socket_name: str = "socket"
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="gpujob-", dir=parent))
        self.socket = self.folder / socket_name
        self.address = f"unix:{self.socket}"
        self.command = [str(BIN / "gpujobd"), "--state", str(self.folder / "state")]
        self.command += ["--listen", self.address]
        if config:
            (self.folder / "config.toml").write_text(config)
            self.command += ["--config", str(self.folder / "config.toml")]

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def resident_mebibytes(self) -> int:
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE") >> 20

    def start(self) -> None:
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stderr=log, env=clean_environment()
            )
        wait_for("gpujobd to listen", self._listening)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Returns its exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def stop_cleanly(self) -> None:
        if (status := self.stop()) != 0:
            raise RuntimeError(f"gpujobd exited with {status}:\n{self.log()[-4000:]}")

    def log(self) -> str:
        """Since the latest start."""
        return (self.folder / "log").read_text(errors="replace")

    def _listening(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"gpujobd exited with {self.process.returncode}:\n{self.log()}")
        return "listening on " in self.log()

    def administer(self, *words: str, code: int = 0) -> subprocess.CompletedProcess[str]:
        """Runs `gpujobd WORDS` on this daemon's state. It must exit with `code`."""
        command = [str(BIN / "gpujobd"), *words, "--state", str(self.folder / "state")]
        ran = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
        if ran.returncode != code:
            raise RuntimeError(f"gpujobd {words} exited with {ran.returncode}:\n{ran.stderr}")
        return ran


def copy_worker(folder: Path) -> Path:
    """A gpujob-worker under `folder`, for a test to tamper with."""
    if (BIN.parent / "licenses").exists():  # A bundle's programs find their libraries beside them.
        shutil.copytree(BIN.parent / "lib", folder / "lib")
    (folder / "bin").mkdir()
    return Path(shutil.copy(BIN / "gpujob-worker", folder / "bin"))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as trial:
        return int(trial.getsockname()[1])


class Lab(Daemon):
    """As an administrator sets one up, with TLS and tokens, but on loopback."""

    def __init__(self, config: str = "", *init_options: str) -> None:
        super().__init__()
        self.address = f"127.0.0.1:{free_port()}"
        self.command = [str(BIN / "gpujobd"), "--state", str(self.folder / "state")]
        self.command += ["--metrics", "127.0.0.1:0"]
        self.administer("init", "--host", self.address, "--listen", self.address, *init_options)
        with (self.folder / "state/gpujobd.toml").open("a") as file:
            file.write(config)

    @property
    def metrics_address(self) -> str:
        return self.log().partition("metrics on http://")[2].partition("/")[0]

    def token(self, user: str, *options: str) -> str:
        """Adds the user. GPUJOB_TOKEN alone then leads gpujob here."""
        self.administer("user", "add", user, *options)
        return self.administer("user", "token", user).stdout.strip()


class LabWithoutTls(Lab):
    """Only a loopback port may be so."""

    def __init__(self, config: str = "") -> None:
        super().__init__(config)
        file = self.folder / "state/gpujobd.toml"
        file.write_text(re.sub(r"(?m)^(certificate|key|trust) = .*\n", "", file.read_text()))
