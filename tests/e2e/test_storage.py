"""Old things expire, users stay within their room, a full disk harms nothing, and backups work."""

import contextlib
import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

import history
import numpy as np
import pytest
from cli import ADD100, ENDLESS, Cli
from deaf_client import DeafClient, message
from gpujobd import BIN, PATIENCE, ROOT, Daemon, Lab, wait_for

MIB = 1 << 20
ADD = "kernels/examples/add100.cu --block 8"


def save_input(cli, name, mebibytes):
    values = np.random.default_rng(list(name.encode())).integers(99, size=mebibytes * MIB // 4)
    cli.save(**{name: values.astype(np.int32)})


def run_with_output(cli, first):
    """A job with an output of 2 MiB that no other has."""
    cli.write("fill.cu", "__global__ void fill(int* out, int first) { out[0] = first; }")
    return cli.run(f"fill.cu --block 1 out=zeros:524288 first={first} --save out=out.npy")


def fetches(cli, job):
    (cli.folder / "out.npy").unlink(missing_ok=True)
    cli(f"fetch {job['id']}")
    return cli.load("out")[0]


def used_bytes(cli):
    return int(json.loads(cli("devices --json").stdout)["usage"]["storage_bytes"])


def test_jobs_and_blobs_expire_but_not_while_in_use(unconnected):
    with Daemon("[limits]\nkeep_seconds = 1\n") as daemon:
        cli = unconnected.at(daemon)
        old = run_with_output(cli, 1)
        blob = old["outputs"][0]["array"]["content"]["blob"]
        (output,) = (daemon.folder / "state/blobs").glob(f"*/{blob['digest']}")
        with contextlib.closing(DeafClient(daemon.socket)) as deaf:
            request = message(message(blob["digest"].encode(), int(blob["size"])))
            deaf.stall("BlobService/Download", request)
            blocker = cli.detach(f"{ENDLESS} --exclusive")
            cli.wait_for_phase(blocker, "RUNNING")
            save_input(cli, "x", 3)
            waiting = cli.detach(f"{ADD} data=x.npy")
            later = cli.run(f"{ADD} nonsense=1", "REJECTED")
            wait_for("expiry", lambda: "expired" in cli(f"get {later['id']}", code=None).stderr)
            assert "limits.keep_seconds" in cli(f"get {old['id']}", code=2).stderr
            assert output.exists()
        cli(f"cancel {blocker}")
        cli.job(f"watch {waiting}")
        wait_for("everything to expire", lambda: used_bytes(cli) == 0)
        assert list((daemon.folder / "state/blobs").glob("*/*")) == []


def test_a_user_at_the_limit_loses_their_oldest_jobs_and_is_never_stuck(unconnected):
    with Daemon('[limits]\nstorage_bytes = "7MiB"\n') as daemon:
        cli = unconnected.at(daemon)
        bob = cli.with_variables(GPUJOB_USER="bob")
        bobs = run_with_output(bob, 100)
        jobs = [run_with_output(cli, first) for first in range(5)]
        assert 6 * MIB < used_bytes(cli) <= 7 * MIB
        assert "limits.storage_bytes" in cli(f"get {jobs[1]['id']}", code=2).stderr
        assert [fetches(cli, job) for job in jobs[2:]] == [2, 3, 4]
        assert fetches(bob, bobs) == 100

        save_input(cli, "huge", 8)
        assert "7 MiB (storage_bytes)" in cli.refusal(f"{ADD} data=huge.npy")
        assert "7 MiB (storage_bytes)" in cli.refusal(f"{ADD} data=zeros:2e6 --save data=y.npy")
        assert fetches(cli, jobs[2]) == 2

        blocker = bob.detach(f"{ENDLESS} --exclusive")
        bob.wait_for_phase(blocker, "RUNNING")
        for name in "ab":
            save_input(cli, name, 4)
        waiting = cli.detach(f"{ADD} data=a.npy")
        assert "is in use" in cli.refusal(f"{ADD} data=b.npy")
        cli(f"cancel {waiting}")
        bob(f"cancel {blocker}")
        cli.run(f"{ADD} data=b.npy")


@pytest.fixture
def small_disk():
    """A daemon, not yet started, whose state is on a file system of 48 MiB; and a way into that."""
    daemon = Daemon('[storage]\nreserve_bytes = "16MiB"\n')
    state = daemon.folder / "state"
    state.mkdir()
    script = 'mount -t tmpfs -o size=48m tmpfs "$0" && echo mounted && read -r'
    command = ["unshare", "--user", "--map-root-user", "--mount", "bash", "-c", script, state]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as keeper:
        if keeper.stdout.readline() != "mounted\n":
            shutil.rmtree(daemon.folder)
            pytest.skip(f"no file system can be mounted here: {keeper.stderr.read().strip()}")
        daemon.command[:0] = ["nsenter", f"-t{keeper.pid}", "-U", "-m", "--preserve-credentials"]
        yield daemon, Path(f"/proc/{keeper.pid}/root{state}")


def fill(file, leaving):
    with contextlib.suppress(OSError), file.open("ab", buffering=0) as filler:
        while shutil.disk_usage(file.parent).free > leaving:
            filler.write(bytes(64 << 10))


def test_a_full_disk_refuses_new_work_and_harms_nothing(unconnected, small_disk):
    daemon, state = small_disk
    with daemon:
        cli = unconnected.at(daemon)
        stored = run_with_output(cli, 7)
        save_input(cli, "large", 30)
        assert "disk is full" in cli(f"run {ADD} data=large.npy", code=3).stderr

        blocker = cli.detach(f"{ENDLESS} --exclusive")
        cli.wait_for_phase(blocker, "RUNNING")
        accepted = cli.detach("fill.cu --block 1 out=zeros:524288 first=8 --save out=out.npy")
        fill(state / "filler", leaving=14 * MIB)
        assert "storage.reserve_bytes" in cli(f"run {ADD100}", code=3).stderr
        cli(f"cancel {blocker}")
        assert fetches(cli, cli.job(f"watch {accepted}")) == 8

        (state / "filler").unlink()
        last = cli.detach(ENDLESS)
        cli.wait_for_phase(last, "RUNNING")
        fill(state / "filler", leaving=0)
        assert "disk is full" in cli(f"run {ADD100}", code=3).stderr
        cli(f"cancel {last}")
        wait_for("its end to be stored", lambda: f"{last}: cancelled" in daemon.log())
        daemon.stop(signal.SIGKILL)
        daemon.start()
        assert cli.get(last)["outcome"] == "CANCELLED"
        assert fetches(cli, stored) == 7

        (state / "filler").unlink()
        cli.run(ADD100)


def back_up(daemon, folder):
    command = [BIN / "gpujobd", "backup", folder, *daemon.command[1:3], *daemon.command[5:]]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)


def test_a_backup_of_a_running_daemon_restores_and_runs_nothing_again(unconnected, tmp_path):
    with Daemon("[limits]\nretries = 3\n") as daemon:
        cli = unconnected.at(daemon)
        stored = run_with_output(cli, 7)
        running = cli.detach(f"{ENDLESS} --exclusive --retries 3")
        cli.wait_for_phase(running, "RUNNING")
        save_input(cli, "x", 3)
        queued = cli.detach(f"{ADD} data=x.npy --save data=y.npy")
        made = back_up(daemon, tmp_path / "backup")
        assert made.returncode == 0, made.stderr
        assert "exists" in back_up(daemon, tmp_path / "backup").stderr
        cli(f"cancel {running}")
        cli.job(f"watch {queued}")

    restored = Daemon()
    shutil.copytree(tmp_path / "backup", restored.folder / "state")
    with restored:
        cli = unconnected.at(restored)
        assert fetches(cli, stored) == 7
        assert "limit of 3 (retries)" in cli.refusal(f"{ADD100} --retries 4")
        for job_id, attempts in ((running, 1), (queued, 0)):
            job = cli.job(f"watch {job_id}", "INTERRUPTED")
            assert (job["attempts"], "backup" in job["error"]) == (attempts, True)
        cli(f"rerun {queued}")
        assert cli.load("y")[0] == cli.load("x")[0] + 100


def test_a_restored_lab_keeps_its_users_its_key_and_its_audit_log(
    namespaces, unconnected, tmp_path
):
    with Lab() as lab:
        ada = Cli(tmp_path, "cpu", unconnected.variables | {"GPUJOB_TOKEN": lab.token("ada")})
        job_id = ada.run(ADD100)["id"]
        lab.administer("backup", str(tmp_path / "backup"))
        assert (tmp_path / "backup").stat().st_mode & 0o077 == 0
        lab.stop()
        shutil.rmtree(lab.folder / "state")
        shutil.copytree(tmp_path / "backup", lab.folder / "state")
        lab.start()
        assert ada.get(job_id)["outcome"] == "SUCCEEDED"
        assert job_id in (lab.folder / "state/audit.log").read_text()


def test_a_job_that_can_never_fit_costs_no_other(unconnected):
    with Daemon('[limits]\nstorage_bytes = "7MiB"\n') as daemon:
        cli = unconnected.with_variables(GPUJOB_SERVER=daemon.address)
        kept = cli.run(f"{ADD} data=iota:1e6 --save data=kept.npy")["id"]
        cli.save(x=np.zeros(1_200_000, np.float32), y=np.ones(1_200_000, np.float32))
        line = "kernels/examples/saxpy.cu --device cpu --threads 8 a=2 x=x.npy y=y.npy n=8"
        assert "7 MiB (storage_bytes)" in cli.refusal(line)
        cli(f"fetch {kept} --save data=again.npy")


@pytest.mark.parametrize("setting", ["limits.storage_bytes", "storage.total_bytes"])
def test_a_programs_files_that_cannot_fit_cost_no_other_job(unconnected, setting):
    with Daemon(f'{setting} = "7MiB"\n') as daemon:
        cli = unconnected.at(daemon)
        bob = cli.with_variables(GPUJOB_USER="bob")
        own, bobs = run_with_output(cli, 1), [run_with_output(bob, first) for first in (2, 3)]
        (cli.folder / "empty").mkdir()
        inside = Cli(cli.folder / "empty", "cpu", cli.variables)

        def write(size, outcome):
            script = f"head -c {size} /dev/urandom | tee a > b; echo ran | tee small"
            return inside.job(f"exec --output . -- bash -c '{script}'", outcome)

        job = write("4M", "FAILED")
        (finding,) = job["findings"]
        assert f"7 MiB ({setting.removeprefix('limits.')})" in finding["message"]
        assert finding["detail"] == "2 files did not come back; the first is a"
        assert (job["stdout"], [path.name for path in inside.folder.iterdir()]) == (
            "ran\n",
            ["small"],
        )
        assert used_bytes(cli) < 3 * MIB
        assert [fetches(cli, own), *(fetches(bob, one) for one in bobs)] == [1, 2, 3]

        write("3M", "SUCCEEDED")
        assert (inside.folder / "b").stat().st_size == 3 * MIB
        assert "expired" in cli(f"get {own['id']}", code=2).stderr


def test_printed_bytes_that_cannot_be_kept_cost_only_a_note(unconnected):
    with Daemon('[limits]\nstorage_bytes = "1MiB"\n') as daemon:
        (unconnected.folder / "empty").mkdir()
        cli = Cli(unconnected.folder / "empty", "cpu", unconnected.at(daemon).variables)
        job = cli.job("exec -- seq 300000")
        assert job["artifacts"] == []
        assert any(note.startswith("stdout.bin was not kept") for note in job["notes"])


def test_an_output_outlasts_newer_work_until_it_is_fetched(unconnected):
    with Daemon('[limits]\nstorage_bytes = "7MiB"\n') as daemon:
        cli = unconnected.with_variables(GPUJOB_SERVER=daemon.address)
        first = cli.detach(f"{ADD} data=iota:1e6 --save data=first.npy")
        cli.wait_for_phase(first, "FINISHED")
        second = f"{ADD} data=ones:1e6 --save data=second.npy"
        assert "in use" in cli.refusal(second)
        cli(f"fetch {first} --save data=first.npy")
        cli.run(second)


def test_a_long_history_slows_nothing():
    figures = dict(history.measure(8000))
    # Times on a busy machine would not show a scan of so few, but the bytes that it reads do.
    assert figures["kB read for one ls"] < 200
    assert figures["MB in the database afterwards"] < figures["MB in the database"] / 5


def test_the_manual_lists_every_limit(anywhere):
    limits = json.loads(anywhere("devices --json").stdout)["limits"]
    fixed = {limit["name"]: int(limit["most"]) for limit in limits.pop("fixed")}
    rows = dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", (ROOT / "docs/limits.md").read_text(), re.M))
    assert rows.keys() == limits.keys() | fixed.keys()
    for name, most in fixed.items():
        number, _, unit = rows[name].replace(",", "").partition(" ")
        assert int(number) * {"": 1, "KiB": 1 << 10, "MiB": MIB}[unit] == most, name
    shown = anywhere("doctor").stdout
    assert [name for name in rows if name not in shown] == []
