"""Times commands and calls, in milliseconds."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from gpujobd import clean_environment


def milliseconds_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def time_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return milliseconds_since(start)


def timed(
    folder: Path, *command: str, code: int = 0, variables: dict[str, str] | None = None
) -> tuple[float, bytes]:
    """Its time and its output. It must exit with `code`."""
    environment = clean_environment() | (variables or {})
    start = time.perf_counter()
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    took = milliseconds_since(start)
    if ran.returncode != code:
        raise RuntimeError(f"{command[0]} failed:\n{(ran.stderr + ran.stdout).decode()}")
    return took, ran.stdout
