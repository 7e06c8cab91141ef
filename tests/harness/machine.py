"""Fixtures for what this machine has. A suite's conftest.py imports them all."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from gpujobd import BIN


@pytest.fixture(scope="session", autouse=True)
def usual_signals():
    # Under nohup or in the background these are ignored, and gpujob would inherit that.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def has_gpu():
    # Asked of the machine, so that a GPU that gpujob fails to find fails the tests.
    return any(Path("/dev").glob("nvidia[0-9]*"))


@pytest.fixture
def gpu(has_gpu):
    if not has_gpu:
        give_up = pytest.fail if os.environ.get("GPUJOB_REQUIRE_GPU") else pytest.skip
        give_up("this machine has no NVIDIA GPU")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(scope="session")
def namespaces():
    if not (bwrap := shutil.which("bwrap", path=f"{BIN}:{os.environ['PATH']}")):
        pytest.skip("bubblewrap is not installed")
    probe = [bwrap, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    ran = subprocess.run(probe, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        pytest.skip(f"namespaces are forbidden here: {ran.stderr.strip()}")
