"""A head with fixed agents: joining, placing jobs, and losing nodes."""

import json
import signal
import subprocess
import time
import urllib.request
from contextlib import ExitStack

import numpy as np
import pytest
from agents import WITHOUT_DEVICES, Agent
from cli import ADD100, ENDLESS, Cli
from gpujobd import BIN, PATIENCE, Lab, wait_for
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.usefixtures("namespaces")

# It prints, and ends by itself after about three seconds.
SLOW = """
    #include <cstdio>
    #include <unistd.h>
    int main() { puts("begun"); fflush(stdout); sleep(3); puts("ended"); }
    """


class Cluster:
    def __init__(self, stack, unconnected, config):
        self.stack = stack
        self.head = stack.enter_context(Lab(config))
        self.unconnected = Cli(unconnected.folder, "cpu", unconnected.variables)
        self.ada = self.user("ada")

    def user(self, name):
        return self.unconnected.with_variables(GPUJOB_TOKEN=self.head.token(name))

    def agent(self, name, config=""):
        return self.stack.enter_context(Agent(self.head, name, config)).wait_until_serving()

    def described(self):
        return json.loads(self.ada("devices --json").stdout)

    def nodes(self):
        return [node["name"] for node in self.described()["nodes"]]

    def running(self, line):
        job_id = self.ada.detach(line)
        self.ada.wait_for_phase(job_id, "RUNNING")
        return job_id

    def ended(self, job_id):
        self.ada.wait_for_phase(job_id, "FINISHED")
        return self.ada.get(job_id)

    def metrics(self):
        address = self.head.log().partition("metrics on ")[2].split()[0]
        with urllib.request.urlopen(address) as page:
            return page.read().decode().splitlines()


@pytest.fixture
def make_cluster(unconnected):
    with ExitStack() as stack:
        yield lambda config=WITHOUT_DEVICES: Cluster(stack, unconnected, config)


@pytest.fixture
def cluster(make_cluster):
    made = make_cluster()
    yield made
    assert made.head.stop() == 0, made.head.log()[-4000:]


def node_of(job):
    return job["device"]["id"].partition("/")[0]


def gpujobd(*words, program=BIN / "gpujobd"):
    command = [program, *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)


def test_a_job_waits_for_an_agent_says_so_and_runs_when_it_comes(cluster):
    agent = Agent(cluster.head, "gpu1")
    job_id = cluster.ada.detach(f"{ADD100} --print data")
    wait = cluster.ada.get(job_id)["wait"]
    assert wait["reason"] == "NODE"
    assert wait["detail"] == "no node with `cpu` is connected; the agent gpu1 is not connected"
    assert "the agent gpu1 is not connected" in cluster.ada("devices").stderr
    with agent:
        job = cluster.ended(job_id)
        assert (job["outcome"], job["device"]["id"]) == ("SUCCEEDED", "gpu1/cpu")
        assert cluster.head.administer("agent", "list").stdout == "gpu1\tenrolled\n"
        assert "agent" not in cluster.head.administer("user", "list").stdout


def test_a_job_meant_for_a_gpu_is_never_emulated(make_cluster, has_gpu):
    if has_gpu:
        pytest.skip("this machine has a GPU")
    cluster = make_cluster("")
    cluster.agent("gpu1")
    anywhere = Cli(cluster.ada.folder, "", cluster.ada.variables)
    assert "no node of this server has a GPU" in anywhere.run(ADD100, "SERVICE_ERROR")["error"]
    assert "no device `H100`" in anywhere.refusal(f"{ADD100} --device H100")


def test_jobs_spread_over_the_nodes_and_a_user_returns_to_a_warm_one(cluster):
    for name in ("a", "b", "c"):
        cluster.agent(name)
    busy = [cluster.running(ENDLESS) for _ in range(3)]
    assert sorted(node_of(cluster.ada.get(job_id)) for job_id in busy) == ["a", "b", "c"]
    for job_id in busy:
        cluster.ada(f"cancel {job_id}", code=None)

    bob = cluster.user("bob")
    assert node_of(bob.run(f"{ADD100} --device c/cpu")) == "c"
    again = bob.run(ADD100)
    assert (node_of(again), again["timings"]["compile_cached"]) == ("c", True)


def test_a_waiting_job_takes_the_first_place_that_is_free_on_any_node(cluster):
    cluster.agent("a")
    holder = cluster.running(f"{ENDLESS} --exclusive")
    cluster.ada.save(data=np.arange(500_000, dtype=np.int32))
    job_id = cluster.ada.detach(
        "kernels/examples/add100.cu --block 8 data=data.npy --save data=o.npy"
    )
    cluster.ada.wait_for_phase(job_id, "QUEUED")
    cluster.agent("b")
    assert (cluster.ended(job_id)["outcome"], node_of(cluster.ada.get(job_id))) == (
        "SUCCEEDED",
        "b",
    )
    assert cluster.ada.get(holder)["phase"] == "RUNNING"


def test_a_job_goes_to_the_node_that_has_room_for_it(cluster):
    cluster.agent("small", '[node]\ncpu_memory_bytes = "16MiB"')
    cluster.agent("large")
    line = "kernels/examples/add100.cu --block 8 data=zeros:"
    assert node_of(cluster.ada.run(f"{line}8")) == "small"
    assert node_of(cluster.ada.run(f"{line}1e7")) == "large"
    cluster.ada.error(f"{line}1e13", "out-of-memory")


def test_a_repeated_job_whose_raw_input_has_grown_goes_to_the_node_that_has_room(cluster):
    cluster.agent("small", '[node]\ncpu_memory_bytes = "16MiB"')
    cluster.agent("large")
    for size, node in [(32, "small"), (20_000_000, "large")]:
        cluster.ada.write("x.bin", bytes(size))
        assert node_of(cluster.ada.run("kernels/examples/add100.cu --block 8 data=x.bin")) == node


def test_an_agent_keeps_the_inputs_that_it_has_fetched(cluster):
    cluster.agent("a")
    data = np.arange(3_000_000, dtype=np.int32)
    cluster.ada.save(data=data)

    def downloads():
        (line,) = (
            line
            for line in cluster.metrics()
            if line.startswith("grpc_server_started_total") and 'method="Download"' in line
        )
        return line.split()[-1]

    line = "kernels/examples/add100.cu --block 8 data=data.npy"
    for _ in range(2):
        cluster.ada.run(line)
        assert downloads() == "1"
    data[:8] += 100
    assert_array_equal(cluster.ada.result(line, "data"), data)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_when_an_agent_ends_each_job_is_accounted_for(cluster, how):
    cluster.ada.write("slow.cu", SLOW)
    first = cluster.agent("first")
    doomed = cluster.running(ENDLESS)
    retried = cluster.running("slow.cu --retries 1")
    wait_for("its first line", lambda: cluster.ada.get(retried)["stdout"])
    queued = cluster.ada.detach(f"{ADD100} --exclusive")
    cluster.ada.wait_for_phase(queued, "QUEUED")
    assert first.stop(how) == (0 if how == signal.SIGTERM else -how)

    job = cluster.ended(doomed)
    assert (job["outcome"], job["attempts"]) == ("INTERRUPTED", 1)
    assert "the node first was lost" in job["error"]
    cluster.agent("second")
    job = cluster.ended(queued)
    assert (job["outcome"], job["attempts"], node_of(job)) == ("SUCCEEDED", 1, "second")
    job = cluster.ended(retried)
    assert (job["outcome"], job["attempts"], job["stdout"]) == ("SUCCEEDED", 2, "begun\nended\n")
    assert any("this is attempt 2 of 2" in note for note in job["notes"])
    assert {
        'gpujob_agent_connected{node="first"} 0',
        'gpujob_agent_connected{node="second"} 1',
        "gpujob_nodes_lost_total 1",
    } <= set(cluster.metrics())


def test_an_agent_that_is_cut_off_is_noticed_in_time_and_its_late_result_ignored(cluster):
    cluster.ada.write("slow.cu", SLOW)
    agent = cluster.agent("a")
    job_id = cluster.running("slow.cu")
    agent.process.send_signal(signal.SIGSTOP)
    start = time.monotonic()
    job = cluster.ended(job_id)
    assert time.monotonic() - start < 15
    assert job["outcome"] == "INTERRUPTED"
    assert "no word for 10 s" in job["error"]
    assert cluster.nodes() == []

    agent.process.send_signal(signal.SIGCONT)
    agent.wait_until_serving(times=2)
    cluster.ada.run(ADD100)
    assert cluster.ada.get(job_id) == job


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_agents_return_after_the_head_restarts_and_its_queue_goes_on(cluster, how):
    agent = cluster.agent("a")
    running = cluster.running(f"{ENDLESS} --exclusive")
    queued = cluster.ada.detach(ADD100)
    cluster.head.stop(how)
    cluster.head.start()
    assert cluster.ended(running)["outcome"] == "INTERRUPTED"
    assert cluster.ended(queued)["outcome"] == "SUCCEEDED"
    # The job that it had is gone, or this could not have the device alone for long.
    cluster.ada.run(f"{ADD100} --exclusive")

    for options in ((), ("--join", agent.invite)):
        agent.stop()
        agent.start(*options)
        agent.wait_until_serving()


def test_an_agent_gives_up_on_a_head_that_stays_away_if_told_to(cluster):
    agent = cluster.agent("a")
    agent.stop()
    agent.start("--exit-when-idle", "1")
    agent.wait_until_serving()
    cluster.head.stop()
    assert agent.process.wait(PATIENCE) == 1
    assert "giving up on the head: connection refused" in agent.log()
    cluster.head.start()


def test_revoking_an_agent_ends_it_and_its_jobs(cluster):
    agent = cluster.agent("a")
    job_id = cluster.running(ENDLESS)
    cluster.head.administer("agent", "revoke", "a")
    assert cluster.ended(job_id)["outcome"] == "INTERRUPTED"
    assert agent.process.wait(PATIENCE) == 1
    assert "revoked" in agent.log()
    assert "no agent `a`" in cluster.head.administer("agent", "revoke", "a", code=1).stderr


def test_a_credential_is_good_for_one_thing(cluster, tmp_path):
    agent = Agent(cluster.head, "a")
    assert "is for an agent" in cluster.unconnected(f"login {agent.invite}", code=None).stderr
    users = cluster.head.administer("user", "add", "bob").stdout.strip()
    assert "is a user's" in gpujobd("agent", "enrol", users, "--state", tmp_path / "x").stderr
    cluster.unconnected(f"login {users}")

    with agent:
        agent.wait_until_serving()
        token = (agent.folder / "agent/token").read_text()
        for line in ("ls", "devices", f"run {ADD100}"):
            ran = cluster.unconnected.with_variables(GPUJOB_TOKEN=token)(line, code=None)
            assert "good only for running jobs" in ran.stderr
        second = gpujobd("agent", "--join", agent.invite, "--state", tmp_path / "y")
        assert "works only once" in second.stderr

    (tmp_path / "x/agent/token").write_text(cluster.ada.variables["GPUJOB_TOKEN"])
    assert "only an agent's token" in gpujobd("agent", "--state", tmp_path / "x").stderr
    assert "has joined no head" in gpujobd("agent", "--state", tmp_path / "z").stderr


def test_an_agent_of_another_release_is_refused_and_told_so(cluster, tmp_path):
    version = gpujobd("--version").stdout.split()[-1].encode()
    other = b"9" + version[1:]
    program = tmp_path / "bin/gpujobd"
    program.parent.mkdir()
    program.write_bytes((BIN / "gpujobd").read_bytes().replace(version + b"\0", other + b"\0"))
    program.chmod(0o700)
    # What a bundle brings along.
    (tmp_path / "lib").symlink_to(BIN.parent / "lib")
    (tmp_path / "bin/bwrap").symlink_to(BIN / "bwrap")
    (tmp_path / "agent.toml").write_text(f'node.worker = "{BIN}/gpujob-worker"')
    invite = cluster.head.administer("agent", "add", "a").stdout.strip()
    ran = gpujobd("agent", "--join", invite, "--state", tmp_path, program=program)
    assert ran.returncode == 1
    assert f"the head is gpujobd {version.decode()}+" in ran.stderr
    assert f"and the agent is {other.decode()}+" in ran.stderr
    assert "install the same release on both" in cluster.head.log()


def test_the_heads_limits_hold_at_an_agent(make_cluster):
    limits = '[limits]\nstdout_bytes = 1024\nstorage_bytes = "4MiB"\n'
    cluster = make_cluster(WITHOUT_DEVICES + limits)
    cluster.agent("a")
    job = cluster.ada.run("kernels/examples/hello.cu --grid 20 --block 32")
    assert (len(job["stdout"]), job["stdout_cut"]) == (1024, True)
    line = "kernels/examples/add100.cu --block 8 data=zeros:4e6 --save data=o.npy"
    assert "your limit is 4 MiB" in cluster.ada.run(line, "REJECTED")["error"]


def test_every_node_shows(make_cluster):
    cluster = make_cluster("")
    cluster.agent("a")
    cluster.agent("b")
    assert cluster.nodes()[1:] == ["a", "b"]
    for shown in (cluster.ada("devices").stdout, cluster.ada("top --once").stdout):
        assert "a/cpu" in shown
        assert "b/cpu" in shown
    series = cluster.metrics()
    assert all(f'gpujob_device_in_service{{device="cpu",node="{n}"}} 1' in series for n in "ab")
