"""Every test that runs a job runs it on each device, through the real CLI and daemon.

GPUJOB_BIN names the folder with the programs. With GPUJOB_REQUIRE_GPU set, a missing GPU is a
failure and not a reason to skip. With GPUJOB_THROUGH_AGENT set, the shared daemon is a head with
one agent, as it is for tests that are marked `through_agent`.
"""

import os

import pytest

pytest.register_assert_rewrite("cli", "web_page")

from agents import WITHOUT_DEVICES, Agent  # noqa: E402
from cli import ENDLESS, Cli  # noqa: E402
from gpujobd import KERNELS, Daemon, Lab  # noqa: E402
from machine import *  # noqa: E402, F403


@pytest.fixture(scope="session")
def shared_daemon():
    with Daemon() as daemon:
        yield daemon
        assert daemon.stop() == 0, daemon.log()[-4000:]


@pytest.fixture(scope="session")
def shared_head(namespaces):
    """The token of a user at a head that runs nothing itself, and has the one agent `n1`."""
    with Lab(WITHOUT_DEVICES) as head, Agent(head, "n1") as agent:
        agent.wait_until_serving()
        yield head.token("ada", "--admin")
        assert agent.stop() == 0, agent.log()[-4000:]
        assert head.stop() == 0, head.log()[-4000:]


@pytest.fixture
def unconnected(tmp_path):
    """The CLI in a folder and a home of its own, with no server configured and no device named."""
    (tmp_path / "kernels").symlink_to(KERNELS)
    folders = ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR")
    for name in folders:
        (tmp_path / name).mkdir(mode=0o700)
    return Cli(tmp_path, "", {"NO_COLOR": ""} | {name: str(tmp_path / name) for name in folders})


@pytest.fixture
def anywhere(unconnected, request):
    """The CLI at the shared daemon, for what does not depend on a device."""
    if os.environ.get("GPUJOB_THROUGH_AGENT") or request.node.get_closest_marker("through_agent"):
        return unconnected.with_variables(GPUJOB_TOKEN=request.getfixturevalue("shared_head"))
    return unconnected.with_variables(
        GPUJOB_SERVER=request.getfixturevalue("shared_daemon").address
    )


@pytest.fixture
def gpujob(device, anywhere):
    """The CLI at the shared daemon, once for each device."""
    return Cli(anywhere.folder, device, anywhere.variables)


@pytest.fixture
def endless(gpujob):
    """Starts a job that never ends and returns its id once it runs. It is cancelled afterwards."""
    started = []

    def start(options=""):
        started.append(gpujob.detach(f"{ENDLESS} {options}"))
        gpujob.wait_for_phase(started[-1], "RUNNING")
        return started[-1]

    yield start
    for job_id in started:
        gpujob(f"cancel {job_id}", code=None)


@pytest.fixture
def on_cpu(anywhere):
    """The CLI at the shared daemon, for what only the cpu device can see."""
    return Cli(anywhere.folder, "cpu", anywhere.variables)


@pytest.fixture
def on_lavapipe(anywhere):
    """The CLI at the shared daemon, for shaders at the subgroup sizes 4, 8 and 16."""
    vulkan = anywhere.listed("tools", "vulkan")
    if "built without Vulkan" in vulkan["problem"]:
        pytest.skip(vulkan["problem"])
    return Cli(anywhere.folder, "lavapipe", anywhere.variables)


@pytest.fixture(params=["lavapipe", "cuda"])
def shaders(request, on_lavapipe):
    """The CLI at the shared daemon, once for each device that runs shaders."""
    return request.getfixturevalue("on_gpu") if request.param == "cuda" else on_lavapipe


@pytest.fixture
def on_gpu(gpu, anywhere):
    """The CLI at the shared daemon, for what only NVIDIA's tools can do."""
    return Cli(anywhere.folder, "cuda", anywhere.variables)
