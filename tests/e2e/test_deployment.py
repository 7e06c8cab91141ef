"""What deploy/ has for a cluster, with each unit's command started as systemd would start it."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import private_slurm
import pytest
from agents import WITHOUT_DEVICES
from cli import ADD100, Cli
from gpujobd import BIN, PATIENCE, ROOT, Lab, clean_environment, free_port

pytestmark = pytest.mark.usefixtures("namespaces")

SLURM = ROOT / "deploy/slurm"
FOR_THE_PRIVATE_SLURM = {
    'partition = "gpu"': 'partition = "gpus"',
    'gpu_type = "h100"': "",
    "cpus = 8": "cpus = 4",
    "--mem=48G": "--mem=0",
    "module load cuda": "true",
}


def gpujobd(*words):
    ran = subprocess.run([BIN / "gpujobd", *words], capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.strip()


def replaced(text, changes):
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


@contextmanager
def started(unit, folder, **variables):
    """Checks the unit's condition, waits until it is ready, and expects it to stop cleanly."""
    settings = dict(re.findall(r"(?m)^(\w+)=(.*)", unit))
    assert Path(settings["ConditionPathExists"]).exists()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(folder / "notify"))
        systemd.settimeout(PATIENCE)
        environment = clean_environment() | variables | {"NOTIFY_SOCKET": systemd.getsockname()}
        with subprocess.Popen(settings["ExecStart"].split(), env=environment) as process:
            try:
                assert systemd.recv(100) == b"READY=1"
                yield
            finally:
                process.terminate()
    assert process.returncode == 0


def test_an_enrolled_agent_is_ready_without_its_head_and_then_runs_its_jobs(unconnected):
    state = unconnected.folder / "state"
    unit = (ROOT / "deploy/systemd/gpujobd-agent.service").read_text()
    unit = replaced(unit, {"/var/lib/gpujob": state, "Start=gpujobd": f"Start={BIN}/gpujobd"})
    with Lab(WITHOUT_DEVICES) as head:
        invite = head.administer("agent", "add", "gpu2").stdout.strip()
        gpujobd("agent", "enrol", invite, "--state", state)
        ada = Cli(unconnected.folder, "cpu", {"GPUJOB_TOKEN": head.token("ada")})
        head.stop_cleanly()
        with started(unit, unconnected.folder):
            head.start()
            assert ada.run(ADD100)["device"]["id"] == "gpu2/cpu"


def test_the_examples_for_slurm_run_a_job(unconnected):
    if obstacle := private_slurm.obstacle():
        pytest.skip(obstacle)
    home = unconnected.folder / "HOME"
    state, address = home / "gpujob-head", f"127.0.0.1:{free_port()}"
    (home / "gpujob").mkdir()
    (home / "gpujob/bin").symlink_to(BIN)
    shutil.copy(SLURM / "gpujob-agent.toml", home)
    gpujobd("init", "--state", state, "--host", address, "--listen", address)
    example = replaced((SLURM / "gpujobd.toml").read_text(), FOR_THE_PRIVATE_SLURM)
    config = state / "gpujobd.toml"
    sections = example[example.index("\n[node]") :]
    config.write_text(f'metrics = "off"\n{config.read_text()}{sections}')

    unit = replaced((SLURM / "gpujob-head.service").read_text(), {"%h": home})
    with (
        private_slurm.PrivateSlurm() as slurm,
        started(unit, home, HOME=str(home), SLURM_CONF=str(slurm.conf)),
    ):
        gpujobd("user", "add", "ada", "--state", state)
        token = gpujobd("user", "token", "ada", "--state", state)
        Cli(unconnected.folder, "cpu", {"GPUJOB_TOKEN": token}).run(ADD100)
    (log,) = home.glob("gpujob-agent-*.log")
    assert "serving as node" in log.read_text()
