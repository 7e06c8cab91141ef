"""gpujobd as its administrator sees it: starting, stopping, its log and its sandbox."""

import json
import signal
import stat
import subprocess

import processes
import pytest
from cli import ADD100, ENDLESS, finish
from gpujobd import BIN, PATIENCE, Daemon, wait_for


@pytest.fixture
def daemon():
    with Daemon() as daemon:
        yield daemon


@pytest.fixture
def gpujob(device, unconnected, daemon):
    """The CLI at a daemon that the test may stop."""
    return unconnected.at(daemon, device)


def refusal_to_start(*arguments):
    command = [BIN / "gpujobd", *arguments]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert ran.returncode > 0
    return ran.stderr


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stop", "crash"])
def test_a_restart_loses_nothing_and_leaves_no_process(gpujob, daemon, how):
    finished = gpujob.run("kernels/examples/add100.cu --block 8 data=iota:1e6 --save data=a.npy")
    running = gpujob.detach(f"{ENDLESS} --exclusive")
    gpujob.wait_for_phase(running, "RUNNING")
    queued = gpujob.detach(ADD100)
    gpujob.wait_for_phase(queued, "QUEUED")
    workers = processes.descendants(daemon.process.pid)
    assert workers

    assert daemon.stop(how) == (0 if how == signal.SIGTERM else -how)
    wait_for("the workers to go", lambda: not any(map(processes.alive, workers)))
    daemon.start()

    assert gpujob.job(f"watch {running}", "INTERRUPTED")["error"]
    assert gpujob.job(f"watch {queued}")["attempts"] == 1
    assert gpujob.get(finished["id"])["timings"] == finished["timings"]
    (gpujob.folder / "a.npy").unlink()
    gpujob(f"fetch {finished['id']}")
    assert gpujob.load("a").tolist() == [*range(100, 108), *range(8, 10**6)]


def test_a_watcher_follows_a_job_that_is_retried_across_a_crash(gpujob, daemon):
    job_id = gpujob.detach(f"{ENDLESS} --retries 1")
    gpujob.wait_for_phase(job_id, "RUNNING")
    gpujob.write("k.cu", '__global__ void k() { printf("after the crash\\n"); }')
    log = gpujob.folder / "stderr"
    with log.open("w") as stderr:
        waiting = gpujob.start("run k.cu --block 1 --exclusive", stderr=stderr)
    wait_for("the job to queue", lambda: "position 1" in log.read_text())

    daemon.stop(signal.SIGKILL)
    daemon.start()

    wait_for("the second attempt", lambda: gpujob.get(job_id)["attempts"] == 2)
    gpujob(f"cancel {job_id}")
    assert finish(waiting).stdout == "after the crash\n"


def test_the_socket_is_private_and_goes_with_the_daemon(daemon):
    assert stat.S_IMODE(daemon.socket.stat().st_mode) & 0o077 == 0
    assert daemon.stop(signal.SIGINT) == 0
    assert not daemon.socket.exists()


def test_a_second_daemon_on_the_same_state_is_refused_and_harms_nothing(anywhere, shared_daemon):
    assert str(shared_daemon.folder) in refusal_to_start(*shared_daemon.command[1:])
    anywhere.run(ADD100)


def test_a_misspelt_setting_is_named(tmp_path):
    (tmp_path / "config.toml").write_text("lisen = 1\n")
    assert "lisen" in refusal_to_start("--state", tmp_path, "--config", tmp_path / "config.toml")


def test_the_log_names_the_job(anywhere, shared_daemon):
    job_id = anywhere.run(ADD100)["id"]
    wait_for("the job in the log", lambda: job_id in shared_daemon.log())


def test_the_log_can_be_json(unconnected):
    with Daemon('[log]\nformat = "json"\n') as daemon:
        job_id = unconnected.run(f"{ADD100} --server {daemon.address}")["id"]
        assert daemon.stop() == 0
        records = [json.loads(line) for line in daemon.log().splitlines()]
    assert any(record.get("job") == job_id for record in records)
