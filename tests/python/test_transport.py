"""What crosses the network, and what happens when that breaks."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import gpujob
import numpy as np
import pytest
from flaky_proxy import FlakyProxy
from gpujobd import Daemon, free_port
from samples import SAXPY, STORE, leave, output_of

SIZE = 1_500_000  # Of floats: more than one message of gRPC's holds.


def noise(seed):
    return np.random.default_rng(seed).random(SIZE, np.float32)


@pytest.fixture
def metered(daemon):
    with FlakyProxy(daemon.socket, faults=()) as proxy, gpujob.Client(proxy.address) as client:
        yield client, proxy


def test_an_array_is_sent_once_unless_it_changes(metered):
    (client, proxy), x = metered, noise(1)
    for _ in range(3):
        assert leave(client, x.copy(), outputs=[]).ok
    assert proxy.passed_bytes // x.nbytes == 1
    x[SIZE // 2] = -1
    assert leave(client, x)["x"][SIZE // 2] == -1
    assert proxy.passed_bytes // x.nbytes == 3


def test_an_output_feeds_the_next_job_without_coming_back(metered):
    (client, proxy), y = metered, f"zeros:{SIZE}"
    for _ in range(3):
        arguments = {"a": 2, "x": "ones:8", "y": y, "n": 8}
        y = client.run(SAXPY, threads=8, args=arguments).remote("y")
    assert (y.shape, y.dtype) == ((SIZE,), np.float32)
    assert proxy.passed_bytes < 50_000
    assert np.asarray(y).sum() == 48


def test_outputs_that_came_with_their_results_fit_the_next_job_together(client):
    parts = [leave(client, "ones:250000").remote("x") for _ in range(3)]
    source = "__global__ void k(float* a, float* b, float* c) { *a += *b + *c; }"
    assert client.run(source, block=1, args=parts)[0][0] == 3


def test_transfers_resume_over_a_bad_network(daemon):
    x = noise(10)
    with (
        FlakyProxy(daemon.socket, 0, ("cut", "stall")) as proxy,
        gpujob.Client(proxy.address) as client,
    ):
        np.testing.assert_array_equal(leave(client, x)["x"], x)
    assert proxy.met["cut"] > 5


def test_an_upload_takes_over_from_a_connection_that_was_left_open(daemon):
    x = noise(20)
    proxy = FlakyProxy(daemon.socket, 0, ["half-open"], (3_500_000, 3_500_000))
    with proxy, gpujob.Client(proxy.address) as client:
        np.testing.assert_array_equal(client.upload(x).numpy(), x)
    assert proxy.met["half-open"] > 0


def test_events_have_no_gap_or_repeat_and_no_job_starts_twice(daemon, monkeypatch):
    monkeypatch.setenv("GPUJOB_USER", "flaky")
    proxy = FlakyProxy(daemon.socket, 0, ["cut"], (400, 3000))
    with proxy, gpujob.Client(proxy.address) as client:
        job = client.submit(command="for i in $(seq 60); do echo $i; sleep 0.01; done", folder=None)
        printed = "".join(event.text for event in job.events() if event.kind == "stdout")
        jobs = [gpujob.Spec(STORE, block=1, args=["out:1", value]) for value in range(12)]
        values = [result[0].item() for result in client.map(jobs, concurrency=2)]
    assert printed.split() == [str(number) for number in range(1, 61)]
    assert values == list(range(12))
    assert proxy.met["cut"] > 3
    assert (
        len(json.loads(output_of("gpujob", "--server", daemon.address, "ls", "--json"))["jobs"])
        == 13
    )


def test_a_job_is_followed_across_a_restart_but_not_for_ever(caplog):
    with Daemon() as daemon, gpujob.Client(daemon.address) as client:
        hasty = gpujob.Client(daemon.address, patience=0.2)
        job = client.submit(command="sleep 0.5; echo done", folder=None, retries=1)
        hasty.describe()
        daemon.stop(signal.SIGKILL)
        with pytest.raises(gpujob.UnreachableError, match="lost the server at unix:"):
            hasty.describe()
        restart = threading.Timer(0.2, daemon.start)
        restart.start()
        assert job.result().stdout == "done\n"
        restart.join()
        assert hasty.describe().version
    assert "trying again" in caplog.text


def test_a_server_that_was_never_there_is_an_error_at_once(tmp_path):
    with pytest.raises(gpujob.UnreachableError, match=r"cannot reach .*connection refused"):
        gpujob.Client(f"127.0.0.1:{free_port()}").run(STORE, block=1)
    with pytest.raises(gpujob.UnreachableError, match="there is no such socket"):
        gpujob.Client("unix:absent").describe()
    with pytest.raises(gpujob.RequestError, match="write host:port or unix:PATH"):
        gpujob.Client("http://localhost").describe()


def test_threads_that_share_a_client_all_learn_that_at_once():
    client = gpujob.Client("unix:absent")
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(client.describe) for _ in range(40)]
    assert all("cannot reach" in str(call.exception()) for call in calls)


def test_loopback_bypasses_a_proxy(metered, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_grpc_proxy", "")
    assert metered[0].describe().version == gpujob.__version__
