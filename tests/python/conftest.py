"""The Python client against the real daemon. GPUJOB_BIN names the folder with the programs."""

import os
import site

import gpujob
import pytest
from gpujobd import BIN, KERNELS, ROOT, Daemon
from machine import *  # noqa: F403


@pytest.fixture(autouse=True)
def home(tmp_path, tmp_path_factory, monkeypatch):
    """Each test has a folder and a home of its own, and no server is configured."""
    for name in [name for name in os.environ if name.startswith("GPUJOB_")]:
        if name != "GPUJOB_REQUIRE_GPU":
            monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHONUSERBASE", site.getuserbase())
    folder = tmp_path_factory.mktemp("home")
    for name in ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "client/python"), prepend=":")
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def kernels(tmp_path):
    (tmp_path / "kernels").symlink_to(KERNELS)


@pytest.fixture(scope="session")
def daemon():
    with Daemon() as daemon:
        yield daemon
        daemon.stop_cleanly()


@pytest.fixture
def configured(daemon, monkeypatch):
    """For the scripts and commands that a test starts."""
    monkeypatch.setenv("GPUJOB_SERVER", daemon.address)


@pytest.fixture(scope="session")
def client(daemon):
    with gpujob.Client(daemon.address) as client:
        client.describe()
        yield client
