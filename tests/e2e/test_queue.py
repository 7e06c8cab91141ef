"""Sharing a server: whose turn it is, each user's limits, and what holds a job back."""

import json
import re
import subprocess
import sys
import time

import pytest
from cli import ADD100, ENDLESS, errors, finish
from gpujobd import BIN, PATIENCE, Daemon, copy_worker, wait_for

GIB = 1 << 30
# Takes GPU memory by the driver alone, and holds so many bytes for so many seconds.
HOARD = """
    import ctypes, sys, time
    cuda, handle = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(handle), 0) == 0
    assert cuda.cuCtxSetCurrent(handle) == 0
    assert cuda.cuMemAlloc_v2(ctypes.byref(handle), ctypes.c_size_t(int(sys.argv[1]))) == 0
    print("holding", flush=True)
    time.sleep(float(sys.argv[2]))
""".replace("\n    ", "\n")


def at(daemon, cli, device="cpu"):
    return cli.at(daemon, device)


def wait_of(cli, job_id, reason):
    def probe():
        wait = cli.get(job_id).get("wait", {})
        return wait.get("reason") == reason and wait

    return wait_for(f"{job_id} to wait for {reason}", probe)


def describe(cli):
    return json.loads(cli("devices --json").stdout)


def test_a_newcomer_passes_a_backlog_and_sees_where_it_stands(unconnected):
    with Daemon() as daemon:
        ada, bob = (at(daemon, unconnected).with_variables(GPUJOB_USER=u) for u in ("ada", "bob"))
        holder, *backlog = (ada.detach(f"{ENDLESS} --exclusive") for _ in range(4))
        ada.wait_for_phase(holder, "RUNNING")
        log = bob.folder / "stderr"
        with log.open("w") as stderr:
            first = bob.start(f"run {ADD100}", stderr=stderr)
        wait_for("a note", lambda: "queued" in log.read_text())
        told = r"queued at position 1, to start by [-:\d ]+: another job has the device alone"
        assert re.match(f"note: {told}", log.read_text())

        wait_for(
            "ada's to move back", lambda: wait_of(ada, backlog[0], "EXCLUSIVE")["position"] == 2
        )
        assert "queued at position 2, to start by" in ada(f"get {backlog[0]}").stderr
        assert "latest_start_time" in wait_of(ada, backlog[0], "EXCLUSIVE")
        usage = describe(ada)["usage"]
        assert (usage["unfinished_jobs"], usage["weight"]) == (4, 1)

        ada(f"cancel {holder}")
        finish(first)
        assert log.read_text().count("queued at") == 1


def test_each_limit_of_a_user_names_itself(unconnected):
    with Daemon('[limits]\nqueued_jobs = 2\ngpu_memory_bytes = "3MiB"') as daemon:
        ada = at(daemon, unconnected)
        add = "kernels/examples/add100.cu --block 8 data=iota:"
        assert "limits.gpu_memory_bytes" in ada.run(f"{add}1e6", "REJECTED")["error"]
        assert "limits.gpu_memory_bytes" in ada("exec --gpu-memory 4MiB -- true", code=2).stderr

        holder = ada.detach(ENDLESS.replace("zeros:1", "zeros:5e5"))
        ada.wait_for_phase(holder, "RUNNING")
        waiting = ada.detach(f"{add}5e5")
        assert "limits.gpu_memory_bytes" in wait_of(ada, waiting, "OWN_LIMIT")["detail"]
        assert "limits.queued_jobs" in ada.refusal(ADD100)
        ada.with_variables(GPUJOB_USER="bob").run(f"{add}5e5")
        ada(f"cancel {holder}")
        ada.job(f"watch {waiting}")


def test_a_drain_waits_for_running_jobs_and_keeps_new_ones_for_later(unconnected):
    with Daemon() as daemon:
        ada = at(daemon, unconnected)
        running = ada.detach(ENDLESS)
        ada.wait_for_phase(running, "RUNNING")
        command = [BIN / "gpujobd", "drain", "--state", daemon.folder / "state"]
        drain = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        wait_for("the draining", lambda: describe(ada)["draining"])
        held = ada.detach(ADD100)
        assert "latest_start_time" not in wait_of(ada, held, "DRAINING")
        assert "the server is draining" in ada("devices").stderr
        assert drain.poll() is None

        ada(f"cancel {running}")
        assert finish(drain).stdout.startswith("drained")
        assert ada.get(held)["attempts"] == 0
        daemon.administer("resume")
        ada.job(f"watch {held}")

        daemon.administer("drain")
        held = ada.detach(ADD100)
        daemon.stop()
        assert "no gpujobd runs" in daemon.administer("drain", code=1).stderr
        daemon.start()
        ada.job(f"watch {held}")
        audit = (daemon.folder / "state/audit.log").read_text().splitlines()
        actions = [json.loads(line)["action"] for line in audit]
        assert [a for a in actions if a in ("drain", "resume")] == ["drain", "resume", "drain"]


def test_a_device_that_fails_its_self_test_is_out_of_service_until_it_passes(unconnected, tmp_path):
    worker = copy_worker(tmp_path)
    broken = worker.with_name("broken")
    broken.write_text("#!/bin/sh\necho it fell off the bus >&2; exit 1\n")
    broken.chmod(0o700)

    with Daemon(f'node.worker = "{worker}"') as daemon:
        ada = at(daemon, unconnected)
        ada.run(ADD100)
        sound = worker.rename(tmp_path / "bin/sound")
        broken.rename(worker)
        # A job that loses its worker brings a test on.
        ada.with_variables(GPUJOB_USER="bob")("exec --detach -- true")
        wait_for(
            "the device to fail", lambda: any(one["problem"] for one in describe(ada)["loads"])
        )
        job_id = ada.detach(ADD100)
        assert "it fell off the bus" in wait_of(ada, job_id, "OUT_OF_SERVICE")["detail"]
        assert re.search(r"^cpu .* out of service$", ada("devices").stdout, re.MULTILINE)

        sound.rename(worker)
        ada.job(f"watch {job_id}")
        assert "cpu has passed its self-test" in daemon.log()


@pytest.fixture
def held_before(gpu):
    """The bytes of GPU memory that others have, as the shared daemon's idle workers do."""
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]

    def level():
        earlier = subprocess.check_output(query)
        time.sleep(2)  # Longer than a daemon waits before it starts its tools' workers.
        return subprocess.check_output(query) == earlier and earlier

    return int(wait_for("others' use of the GPU to level off", level)) << 20


def test_memory_held_outside_is_respected_and_our_own_is_not_taken_for_it(held_before, unconnected):
    with Daemon() as daemon:
        ada = at(daemon, unconnected, "cuda:0")
        total = int(describe(ada)["nodes"][0]["devices"][0]["memory_bytes"])

        def foreign():
            return int(describe(ada)["loads"][0]["foreign_memory_bytes"]) - held_before

        ada.job(f"check {ADD100}")
        assert foreign() < GIB
        command = [sys.executable, "-c", HOARD, str(total // 2), str(PATIENCE)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as outsider:
            try:
                assert outsider.stdout.readline() == b"holding\n"
                wait_for("the reading", lambda: foreign() > total * 2 // 5)
                large = ada(f"exec --detach --gpu-memory {total * 5 // 8 >> 20}MiB -- true")
                wait = wait_of(ada, large.stdout.strip(), "MEMORY")
                assert "outside gpujob" in wait["detail"]
                ada.run(ADD100)
                ada.job("exec --exclusive -- true")
            finally:
                outsider.kill()
        ada.job(f"watch {large.stdout.strip()}")


def test_a_program_far_over_the_limit_on_gpu_memory_does_not_go_unnoticed(held_before, unconnected):
    with Daemon('limits.gpu_memory_bytes = "1GiB"') as daemon:
        ada = at(daemon, unconnected, "cuda:0")
        ada.write("hoard.py", HOARD)
        job = json.loads(ada(f"exec --json -- python3 hoard.py {5 * GIB} 2", code=None).stdout)
        assert job["stdout"] in ("holding\n", ""), job
        if "the driver does not say by whom" in daemon.log() and not errors(job):
            pytest.skip("the log has it, but the driver's process numbers are not ours to stop by")
        assert [finding["kind"] for finding in errors(job)] == ["limit"]
        assert int(describe(ada)["loads"][0]["foreign_memory_bytes"]) < held_before + GIB
