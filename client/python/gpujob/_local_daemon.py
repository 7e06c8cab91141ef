"""The user's private gpujobd. The gpujob command starts and replaces it, so both share the one."""

import logging
import os
import shutil
import subprocess

from ._errors import UnreachableError
from ._paths import xdg_folder


def ensure_running() -> str:
    """Returns the address at which it listens."""
    command = shutil.which("gpujob")
    if not command:
        raise UnreachableError(
            "no server is set, and the gpujob command is not on the PATH to start a private one; "
            "join a lab's with gpujob.login(INVITE), or name one in GPUJOB_SERVER"
        )
    ran = subprocess.run(
        [command, "--local", "examples"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    said = ran.stderr.strip()
    if ran.returncode != 0:
        raise UnreachableError(
            said.removeprefix("gpujob: error: ") or f"{command} ended with {ran.returncode}"
        )
    if said:
        logging.getLogger("gpujob").warning("%s", said)

    # Its lines are the process, what that was started from, and the socket.
    record = xdg_folder("XDG_STATE_HOME", ".local/state") / "gpujob/local/daemon.started"
    try:
        return "unix:" + os.fsdecode(record.read_bytes().split(b"\n", 2)[2])
    except (OSError, IndexError):
        raise UnreachableError(f"{record} does not say where the private daemon listens") from None
