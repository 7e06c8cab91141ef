"""A real Slurm of two nodes on this machine, for one user, with nothing outside its folder."""

import getpass
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from gpujobd import PATIENCE, free_port, wait_for

NODES = ("n1", "n2")
DAEMONS = ("munged", "slurmctld", "slurmd")
CGROUPS = "/sys/fs/cgroup"

CONFIGURATION = """\
ClusterName=private
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={port}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
GresTypes=gpu
KillWait=5
{nodes}
PartitionName=gpus Nodes=n1,n2 Default=YES MaxTime=INFINITE State=UP
"""
NODE = "NodeName={} NodeHostname=localhost NodeAddr=127.0.0.1 Port={} CPUs=4 Gres=gpu:1"


def find(program: str) -> str | None:
    return shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")


def obstacle() -> str:
    """Why Slurm cannot run on this machine. Empty if it can."""
    if missing := [program for program in (*DAEMONS, "sbatch") if not find(program)]:
        return f"{missing[0]} is not installed"
    # As in a chroot. slurmd wants one even where it is told to use none.
    return "" if os.path.ismount(CGROUPS) else f"slurmd needs a file system on {CGROUPS}"


class PrivateSlurm:
    """Runs within a `with` block. Slurm's commands reach it with SLURM_CONF set to `conf`."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="slurm-"))
        self.conf = self.folder / "slurm.conf"
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        try:
            self._configure()
            self._start_munge()
            self._start("slurmctld", "slurmctld", "-D", "-i")
            for node in NODES:
                self._start(node, "slurmd", "-D", "-N", node)
            wait_for("Slurm's nodes", self._idle)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self.daemons.keys() >= set(NODES):
                self.run("scancel", "--user", getpass.getuser())
                wait_for("Slurm's jobs to end", lambda: not self.run("squeue", "--noheader"))
        finally:
            for process in reversed(self.daemons.values()):
                process.terminate()
                process.wait(PATIENCE)
            shutil.rmtree(self.folder)

    def run(self, *words: str) -> str:
        ran = subprocess.run(
            words, env=self._environment(), capture_output=True, text=True, check=True
        )
        return ran.stdout.strip()

    def jobs(self, states: str = "RUNNING") -> dict[str, str]:
        """The node of each job, by its id. That of a pending one is empty."""
        rows = self.run("squeue", "--noheader", f"--states={states}", "--format=%i|%N").split()
        return {row.partition("|")[0]: row.partition("|")[2] for row in rows}

    def _environment(self) -> dict[str, str]:
        own = {name: value for name, value in os.environ.items() if not name.startswith("SLURM")}
        return own | {"SLURM_CONF": str(self.conf)}

    def _configure(self) -> None:
        self.folder.chmod(0o755)  # munged insists.
        nodes = "\n".join(NODE.format(node, free_port()) for node in NODES)
        self.conf.write_text(
            CONFIGURATION.format(
                port=free_port(), user=getpass.getuser(), folder=self.folder, nodes=nodes
            )
        )
        (self.folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
        for name in ("state", *NODES):
            (self.folder / name).mkdir()

    def _start_munge(self) -> None:
        key = self.folder / "munge.key"
        key.write_bytes(os.urandom(128))
        key.chmod(0o600)
        files = (
            f"--{kind}-file={self.folder}/munge.{kind}" for kind in ("key", "pid", "seed", "log")
        )
        socket = self.folder / "munge.socket"
        self._start("munged", "munged", "--foreground", f"--socket={socket}", *files)
        wait_for("munged", lambda: self._alive() and socket.exists())

    def _start(self, name: str, program: str, *options: str) -> None:
        with (self.folder / f"{name}.out").open("w") as log:
            self.daemons[name] = subprocess.Popen(
                [find(program) or program, *options],
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _alive(self) -> bool:
        for name, process in self.daemons.items():
            if process.poll() is not None:
                raise RuntimeError(f"{name} exited:\n{(self.folder / f'{name}.out').read_text()}")
        return True

    def _idle(self) -> bool:
        try:
            states = self.run("sinfo", "--noheader", "--Node", "--format=%T").split()
        except subprocess.CalledProcessError:
            states = []
        return self._alive() and states == ["idle"] * len(NODES)
