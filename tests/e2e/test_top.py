"""`gpujob top`, once and on a terminal."""

import fcntl
import json
import os
import pty
import select
import signal
import struct
import termios
import time
from contextlib import contextmanager

import pytest
from cli import ADD100, ENDLESS, Cli
from gpujobd import PATIENCE, Daemon, Lab

HOME = "\x1b[H"


class Terminal:
    def __init__(self, cli, rows):
        self.ours, self.theirs = pty.openpty()
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", rows, 100, 0, 0))
        self.usual_modes = self.modes()
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        self.process = cli.with_variables(TERM="xterm", NO_COLOR="1").start("top", **ends)
        self.shown = b""

    def modes(self):
        return termios.tcgetattr(self.theirs)

    def frame_with(self, text):
        """The next whole frame that has the text."""
        deadline = time.monotonic() + PATIENCE
        while True:
            assert time.monotonic() < deadline, f"no frame has {text!r}"
            assert select.select([self.ours], [], [], PATIENCE)[0], self.shown
            *frames, self.shown = (self.shown + os.read(self.ours, 65536)).split(b"\x1b[?7h")
            for frame in frames:
                if text.encode() in frame:
                    return frame.decode().rpartition(HOME)[2]


@contextmanager
def live_top(cli, rows=24):
    terminal = Terminal(cli, rows)
    try:
        yield terminal
    finally:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.ours)
        os.close(terminal.theirs)


@pytest.fixture
def daemon():
    with Daemon() as own:
        yield own


@pytest.fixture
def alone(unconnected, daemon):
    return unconnected.at(daemon)


def test_top_lists_ones_own_jobs_and_counts_everyones(unconnected, namespaces):
    with Lab() as lab:
        ada, bob, root = (
            Cli(unconnected.folder, "cpu", unconnected.variables | {"GPUJOB_TOKEN": token})
            for token in (lab.token("ada"), lab.token("bob"), lab.token("root", "--admin"))
        )
        running = ada.detach(f"{ENDLESS} --exclusive")
        ada.wait_for_phase(running, "RUNNING")
        waiting = bob.detach(ADD100)
        bob.wait_for_phase(waiting, "QUEUED")

        seen = bob("top").stdout
        assert "1 running, 1 queued, 0 compiling" in seen
        assert waiting in seen
        assert seen.endswith("and 1 more\n")
        assert running not in seen
        assert " ada " not in seen

        view = json.loads(root("top --json").stdout)
        assert [active["job"]["id"] for active in view["jobs"]] == [running, waiting]
        (cpu,) = (one for one in view["nodes"][0]["devices"] if one["device"]["id"] == "cpu")
        assert cpu["load"]["running_jobs"] == 1
        assert "reading" not in cpu

        with live_top(bob) as terminal:
            terminal.frame_with(waiting)
            lab.administer("user", "revoke", "bob")
            assert terminal.process.wait(PATIENCE) == 3
            assert terminal.modes() == terminal.usual_modes


def test_top_follows_the_queue_within_the_screen_and_across_a_restart(alone, daemon):
    (node,) = json.loads(alone("devices --json").stdout)["nodes"]
    rows = len(node["devices"]) + 10  # Room for two lines on a GPU's troubles, and a job.
    with live_top(alone, rows) as terminal:
        terminal.frame_with("no jobs")
        jobs = [alone.detach(f"{ENDLESS} --exclusive") for _ in range(8)]
        frame = terminal.frame_with("1 running, 7 queued")
        assert jobs[0] in frame
        assert jobs[-1] not in frame
        assert frame.count("\n") < rows - 1

        daemon.stop_cleanly()
        daemon.start()
        terminal.frame_with("1 running, 6 queued")


@pytest.mark.parametrize(
    ("end", "status"),
    [("q", 0), (signal.SIGINT, 0), (signal.SIGTERM, -signal.SIGTERM)],
    ids=["q", "SIGINT", "SIGTERM"],
)
def test_top_leaves_the_terminal_as_it_found_it(anywhere, end, status):
    with live_top(anywhere) as terminal:
        terminal.frame_with("DEVICE")
        assert terminal.modes() != terminal.usual_modes
        if isinstance(end, str):
            os.write(terminal.ours, end.encode())
        else:
            terminal.process.send_signal(end)
        assert terminal.process.wait(PATIENCE) == status
        assert terminal.modes() == terminal.usual_modes
