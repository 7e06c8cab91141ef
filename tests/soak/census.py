"""What a scenario's processes hold, and which of them are left behind."""

import ctypes
import os
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

import processes

PR_SET_CHILD_SUBREAPER = 36
GRACE_SECONDS = 20


def _status(pid: int, key: str) -> int:
    found = re.search(rf"^{key}:\s*(\d+)", processes.read(pid, "status"), re.MULTILINE)
    return int(found[1]) if found else 0


def resident_bytes(pid: int) -> int:
    return _status(pid, "VmRSS") * 1024


def peak_resident_bytes(pid: int) -> int:
    return _status(pid, "VmHWM") * 1024


def descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def children(*parents: int) -> list[int]:
    return [pid for pid in processes.all_ids() if _status(pid, "PPid") in parents]


def adopt_orphans() -> None:
    """From now on, whatever outlives its parent becomes a child of this process."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "becoming a subreaper")


def left_behind(*ours: int) -> list[str]:
    """The orphans that do not end by themselves, which are then killed."""
    deadline = time.monotonic() + GRACE_SECONDS
    while orphans := [pid for pid in children(os.getpid()) if pid not in ours]:
        if time.monotonic() > deadline:
            break
        for pid in orphans:
            os.waitpid(pid, os.WNOHANG)
        time.sleep(0.005)
    names = [
        f"{processes.read(pid, 'comm').strip()}, in {processes.read(pid, 'wchan')}"
        for pid in orphans
    ]
    for pid in orphans:
        kill(pid)
        os.waitpid(pid, 0)
    return names


def kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
