"""What /proc says of the processes that a test has caused to exist."""

import uuid
from pathlib import Path


def read(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:  # It has gone.
        return ""


def _stat(pid: int) -> list[str]:
    """The fields after its name."""
    return read(pid, "stat").rpartition(")")[2].split()


def _state_and_parent(pid: int) -> list[str]:
    return _stat(pid)[:2]


def processor_ticks(pid: int) -> int:
    """User and system time, each in whole ticks of SC_CLK_TCK."""
    return sum(map(int, _stat(pid)[11:13]))


def all_ids() -> list[int]:
    return [int(path.name) for path in Path("/proc").iterdir() if path.name.isdigit()]


def alive(pid: int) -> bool:
    return _state_and_parent(pid)[:1] not in ([], ["Z"])


def parent_of(pid: int) -> int:
    return int(_state_and_parent(pid)[1])


def nap() -> str:
    """A sleep that no other process has in its command line."""
    return f"sleep 300.{uuid.uuid4().int % 10**12}"


def running(command: str) -> list[int]:
    return [pid for pid in all_ids() if read(pid, "cmdline").split("\0")[:-1] == command.split()]


def named(name: str, ancestor: int) -> list[int]:
    return [pid for pid in descendants(ancestor) if read(pid, "comm") == f"{name}\n"]


def descendants(pid: int) -> list[int]:
    children = [other for other in all_ids() if _state_and_parent(other)[1:] == [str(pid)]]
    return children + [grandchild for child in children for grandchild in descendants(child)]


def daemons_under(folder: Path) -> list[int]:
    """Each gpujobd whose command line names a path in `folder`."""
    return [
        pid
        for pid in all_ids()
        if read(pid, "comm") == "gpujobd\n" and f"{folder}/" in read(pid, "cmdline")
    ]
