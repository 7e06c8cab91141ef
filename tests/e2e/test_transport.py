"""Bad networks, laptops that sleep, clients that stop reading, and awkward hosts."""

import contextlib
import json
import os
import re
import signal
import socket
import threading
import time

import numpy as np
import pytest
from cli import ADD100, Cli, finish
from deaf_client import DeafClient, message
from flaky_proxy import FlakyProxy
from gpujobd import SANITIZED, Daemon, Lab, wait_for
from slow_link import SlowLink

SEEDS = range(int(os.environ.get("GPUJOB_FLAKY_SEEDS", "1")))
ADD100_TO_X = "run kernels/examples/add100.cu --block 8 data=x.npy --save data=y.npy"


@pytest.fixture(scope="module")
def daemon():
    with Daemon("[limits]\nopen_calls = 2000\ncalls_per_second = 100000\n") as daemon:
        yield daemon


@pytest.fixture
def cli(unconnected, daemon):
    (unconnected.folder / "empty").mkdir()
    return unconnected.at(daemon)


def command_through(cli, proxy, script):
    inside = Cli(cli.folder / "empty", "cpu", cli.variables | {"GPUJOB_SERVER": proxy.address})
    return inside.start(f"exec -- bash -c '{script}'")


def save_input(cli, seed, count):
    x = np.random.default_rng(seed).integers(1 << 30, size=count, dtype=np.int32)
    cli.save(x=x)
    return x + 100 * (np.arange(count) < 8)


def job_count(cli):
    return len(json.loads(cli("ls --all --json").stdout)["jobs"])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_large_input_and_output_pass_a_network_that_keeps_breaking(cli, daemon, seed):
    expected = save_input(cli, seed, 1_300_000)
    jobs = job_count(cli)
    with FlakyProxy(daemon.socket, seed, faults=["cut", "stall"]) as proxy:
        cli(f"{ADD100_TO_X} --server {proxy.address}")
    np.testing.assert_array_equal(cli.load("y"), expected)
    assert job_count(cli) == jobs + 1
    assert proxy.met["cut"] > 10
    assert proxy.passed_bytes < 3 * 2 * expected.size * 4, "it resumes, and does not start over"


def test_an_upload_that_was_left_open_on_the_server_is_taken_over(cli, daemon):
    expected = save_input(cli, 100, 1_000_000)
    between = (2_500_000, 3_000_000)
    with FlakyProxy(daemon.socket, faults=["half-open"], between=between) as proxy:
        cli(f"{ADD100_TO_X} --server {proxy.address}")
    np.testing.assert_array_equal(cli.load("y"), expected)
    assert proxy.met["half-open"] >= 2


@pytest.mark.parametrize("seed", SEEDS)
def test_printed_text_arrives_with_no_gap_and_no_repeat(cli, daemon, seed):
    script = "for i in {0..29}; do seq ${i}00 ${i}99; sleep 0.02; done"
    with FlakyProxy(daemon.socket, seed, ["cut", "half-open"], (1_000, 24_000)) as proxy:
        ran = finish(command_through(cli, proxy, script))
    assert ran.stdout.split() == [str(number) for number in range(3000)]
    assert proxy.connections > 1


def test_an_upload_goes_on_across_a_crash_of_the_daemon(cli, daemon):
    expected = save_input(cli, 101, 2_000_000)
    with FlakyProxy(daemon.socket, faults=["stall"], between=(500_000, 500_000)) as proxy:
        process = cli.start(f"{ADD100_TO_X} --server {proxy.address}")
        wait_for("half of the upload", lambda: proxy.passed_bytes > 5_000_000)
        daemon.stop(signal.SIGKILL)
        daemon.start()
        finish(process)
    np.testing.assert_array_equal(cli.load("y"), expected)
    assert proxy.passed_bytes < 16_000_000 + 3_000_000


def test_an_upload_whose_stored_part_was_damaged_starts_over(cli, daemon):
    expected = save_input(cli, 102, 1_000_000)
    with FlakyProxy(daemon.socket, faults=["stall"], between=(100_000, 100_000)) as proxy:
        process = cli.start(f"{ADD100_TO_X} --server {proxy.address}")
        wait_for("some of the upload", lambda: proxy.passed_bytes > 300_000)
        process.kill()
        finish(process, code=None)
    (part,) = (daemon.folder / "state/blobs").glob("*/*.part")
    with part.open("r+b") as file:
        file.write(b"what a loss of power left")
    cli(ADD100_TO_X)
    np.testing.assert_array_equal(cli.load("y"), expected)


def test_a_laptop_that_sleeps_through_the_end_of_its_job_gets_all_of_it(cli, daemon):
    with FlakyProxy(daemon.socket, faults=[]) as proxy:
        process = command_through(cli, proxy, "echo before; sleep 0.5; echo after")
        assert process.stdout.readline() == "before\n"
        process.send_signal(signal.SIGSTOP)
        proxy.cut_all()
        cli(f"watch {json.loads(cli('ls --json').stdout)['jobs'][0]['id']}")
        process.send_signal(signal.SIGCONT)
        assert finish(process).stdout == "after\n"


@pytest.mark.skipif("GPUJOB_SLOW" not in os.environ, reason="takes minutes; set GPUJOB_SLOW")
def test_a_job_that_is_silent_for_minutes_keeps_its_one_connection(cli, daemon):
    with FlakyProxy(daemon.socket, faults=[]) as proxy:
        process = command_through(cli, proxy, "sleep 160; echo awake")
        assert process.stdout.readline() == "awake\n"
        finish(process)
    assert proxy.connections == 1


def test_a_connection_that_never_shakes_hands_is_dropped_and_a_quiet_one_is_not(cli, daemon):
    with FlakyProxy(daemon.socket, faults=[]) as proxy, socket.socket(socket.AF_UNIX) as mute:
        process = command_through(cli, proxy, "echo begun; sleep 300")
        assert process.stdout.readline() == "begun\n"
        mute.settimeout(40)  # Left to itself, gRPC would take 50 s.
        mute.connect(str(daemon.socket))
        while mute.recv(4096):
            pass
        process.send_signal(signal.SIGINT)
        finish(process, code=130)
    assert proxy.connections == 1


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's delays would pass for round trips")
def test_a_small_job_costs_four_round_trips_with_tcp_and_tls(namespaces, unconnected):
    round_trip = 0.4
    with Lab() as lab:
        ada = Cli(unconnected.folder, "cpu", unconnected.variables)
        ada = ada.with_variables(GPUJOB_TOKEN=lab.token("ada"))
        expected = save_input(ada, 104, 1024)

        def seconds(delay):
            with SlowLink(lab.address, 1000 * delay) as link:
                start = time.monotonic()
                ada(f"{ADD100_TO_X} --server {link.address}")
                return time.monotonic() - start

        near = min(seconds(0) for _ in range(3))
        # A busy machine can only add to the time, so one quick try is proof.
        tries = ((seconds(round_trip) - near) / round_trip for _ in range(4))
        assert any(2.5 < trips < 4.5 for trips in tries)
    np.testing.assert_array_equal(ada.load("y"), expected)


@pytest.mark.parametrize("what", ["events", "result", "report", "download"])
def test_clients_that_stop_reading_hold_little_memory_and_slow_nobody(cli, daemon, what):
    cli.write("k.cu", "__global__ void k(int* data) {}")
    if what in ("events", "report"):
        job = Cli(cli.folder / "empty", "cpu", cli.variables).job("exec -- seq 150000")
    else:
        count = 250_000 if what == "result" else 4_000_000
        job = cli.run(f"k.cu --block 1 data=iota:{count} --save data=y.npy")
    if what == "download":
        blob = job["outputs"][0]["array"]["content"]["blob"]
        call = "BlobService/Download", message(message(blob["digest"].encode(), int(blob["size"])))
    elif what == "report":
        call = "JobService/Report", message(job["id"].encode(), 2)
    else:
        call = "JobService/Watch", message(job["id"].encode())

    with contextlib.closing(DeafClient(daemon.socket)) as deaf:
        deaf.stall(*call)
        before = daemon.resident_mebibytes()
        for _ in range(200):
            deaf.stall(*call)
        # A sanitizer keeps freed memory.
        assert SANITIZED or daemon.resident_mebibytes() - before < 64
        assert cli.job(f"watch {job['id']}")["stdout"] == job["stdout"]
        cli.run(ADD100)


@contextlib.contextmanager
def refusing_web_proxy():
    """Gives its URL, and the first line of each request that it has had."""
    requests = []

    def serve():
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as client:
                    requests.append(client.recv(4096).split(b"\r\n")[0].decode())
                    client.sendall(b"HTTP/1.1 403 Forbidden\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", requests
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def test_a_web_proxy_is_bypassed_for_this_machine_and_otherwise_named(cli, daemon):
    with refusing_web_proxy() as (url, requests), FlakyProxy(daemon.socket, faults=[]) as port:
        proxied = cli.with_variables(grpc_proxy=url, http_proxy=url, no_grpc_proxy="", no_proxy="")
        proxied("ls")
        proxied(f"ls --server {port.address}")
        assert requests == []
        assert url in proxied("ls --server lab.invalid:7070", code=3).stderr
        assert requests[0].startswith("CONNECT lab.invalid:7070")


def test_a_job_inherits_none_of_the_daemons_descriptors(cli):
    inside = Cli(cli.folder / "empty", "cpu", cli.variables)
    targets = inside("exec -- bash -c 'ls -l /proc/$$/fd/; true'").stdout
    assert " 1 -> " in targets
    assert not re.search(r"socket:|jobs\.db|anon_inode|\.lock|audit", targets), targets


def test_a_home_that_cannot_be_written_works_with_a_server_and_is_named_without(cli, unconnected):
    # Not even root can make a folder in a file.
    cli.write("file", "")
    names = ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR")
    home = dict.fromkeys(names, str(cli.folder / "file"))
    expected = save_input(cli, 103, 5_000_000)
    cli.with_variables(**home)(ADD100_TO_X)
    np.testing.assert_array_equal(cli.load("y"), expected)
    ran = unconnected.with_variables(**home)(f"run {ADD100}", code=None)
    assert ran.returncode in (2, 3)
    assert str(cli.folder / "file") in ran.stderr


def test_a_gpu_is_found_by_its_uuid_in_cuda_visible_devices(gpu, anywhere, monkeypatch):
    def gpus(server):
        (node,) = json.loads(server("devices --json").stdout)["nodes"]
        return [device["uuid"] for device in node["devices"] if device["kind"] == "CUDA"]

    last = gpus(anywhere)[-1]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", last)
    with Daemon("[node]\nspares_per_gpu = 0\n") as narrowed:
        job = anywhere.run(f"{ADD100} --device cuda:0 --server {narrowed.address}")
    assert job["device"]["uuid"] == last
