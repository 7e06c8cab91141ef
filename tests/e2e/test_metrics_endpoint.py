"""Where the metrics are served, and what they count that no dashboard's test brings about."""

import http.client
import re
import socket
import subprocess
from contextlib import closing

import pytest
from cli import ADD100, ENDLESS
from gpujobd import BIN, PATIENCE, Daemon, wait_for


def port_of(daemon):
    return int(re.search(r"metrics on http://127\.0\.0\.1:(\d+)/metrics", daemon.log())[1])


def get(daemon, path):
    with closing(http.client.HTTPConnection("127.0.0.1", port_of(daemon), PATIENCE)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def total(daemon, name, **labels):
    """The sum of the series that have these labels. There must be one."""
    wanted = [f'{label}="{value}"' for label, value in labels.items()]
    values = [
        float(line.rpartition(" ")[2])
        for line in get(daemon, "/metrics")[1].splitlines()
        if re.match(f"{name}[{{ ]", line) and all(pair in line for pair in wanted)
    ]
    assert values, (name, labels)
    return sum(values)


@pytest.fixture
def daemon():
    with Daemon('metrics = "127.0.0.1:0"') as own:
        yield own
        own.stop_cleanly()


@pytest.fixture
def alone(unconnected, daemon):
    return unconnected.at(daemon)


def test_a_private_daemon_opens_no_port(shared_daemon):
    assert "metrics on" not in shared_daemon.log()


def test_nothing_but_the_metrics_is_served(daemon):
    assert get(daemon, "/metrics")[0] == 200
    assert [get(daemon, path)[0] for path in ("/", "/jobs.db", "/etc/passwd")] == [404] * 3


def test_a_named_port_that_is_taken_keeps_the_daemon_from_starting(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        command = [BIN / "gpujobd", "--state", tmp_path, "--metrics", address]
        ran = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert ran.returncode == 1
    assert f"metrics: cannot listen on {address}: Address already in use" in ran.stderr


def test_a_caller_that_says_nothing_holds_up_no_scrape(daemon):
    with socket.create_connection(("127.0.0.1", port_of(daemon))):
        assert total(daemon, "gpujob_build_info") == 1


def test_each_end_of_a_worker_counts_under_its_cause(alone, daemon):
    alone.run(ENDLESS.replace("300", "0.2"), "TIMED_OUT")
    job = alone.detach(ENDLESS)
    alone.wait_for_phase(job, "RUNNING")
    alone(f"cancel {job}")
    alone.run(ADD100)
    exits = {
        cause: total(daemon, "gpujob_worker_exits_total", pool="cpu", cause=cause)
        for cause in ("timeout", "cancelled", "crashed", "failed_start")
    }
    assert exits == {"timeout": 1, "cancelled": 1, "crashed": 0, "failed_start": 0}
    assert total(daemon, "gpujob_workers", pool="cpu", state="idle") == 1


def test_a_restart_turns_memory_hits_into_a_disk_hit(alone, daemon):
    def sources():
        names = ("compiler", "disk", "memory")
        return [total(daemon, "gpujob_compilations_total", source=name) for name in names]

    alone.run(ADD100)
    alone.run(ADD100)
    assert sources() == [1, 0, 1]
    daemon.stop_cleanly()
    daemon.start()
    alone.run(ADD100)
    assert sources() == [0, 1, 0]


def test_a_sweeps_points_compile_side_by_side_while_the_first_still_runs(alone, daemon):
    alone.write("k.cu", "__global__ void k(volatile int* x) { while (*x < N) {} }")
    job = alone.detach("k.cu --block 1 x=zeros:1 --sweep N=1,2,3,4,5,6 --timeout 300")
    wait_for("six", lambda: total(daemon, "gpujob_compilations_total", source="compiler") == 6)
    assert total(daemon, "gpujob_workers", pool="compilers", state="idle") >= 2
    assert not alone.get(job).get("sweep", {}).get("points")
    alone(f"cancel {job}")


def test_every_call_that_began_has_ended_with_its_code(alone, daemon):
    job = alone.run(f"{ADD100} --html page.html")
    alone.run("kernels/examples/add100.cu --threads 1 data=iota:1e6 --save data=big.npy")
    alone.run("kernels/examples/add100.cu --threads 1 data=big.npy")
    alone.save(fresh=alone.load("big") + 1)
    alone.run("kernels/examples/add100.cu --threads 1 data=fresh.npy")
    alone(f"watch {job['id']}")
    alone("get nonesuch", code=2)
    alone("top")

    started = total(daemon, "grpc_server_started_total")
    wait_for("the calls to end", lambda: total(daemon, "grpc_server_handled_total") == started)
    assert total(daemon, "grpc_server_handling_seconds_count") == started
    for method, code, count in [
        ("Run", "OK", 4),
        ("Report", "OK", 1),
        ("Upload", "OK", 1),
        ("Watch", "OK", 1),
        ("Get", "NotFound", 1),
        ("Monitor", "Canceled", 1),
    ]:
        handled = total(daemon, "grpc_server_handled_total", grpc_method=method, grpc_code=code)
        assert handled == count, method
    for direction in ("received", "sent"):
        moved = total(daemon, "gpujob_transferred_bytes_total", direction=direction, content="blob")
        assert moved == pytest.approx(4e6, abs=2000)
    assert total(daemon, "gpujob_blob_lookups_total", result="present") == 1
