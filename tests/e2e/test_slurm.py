"""A head on a real Slurm of two nodes. They have no GPU, so the jobs are for their cpu devices."""

import json
import signal
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import private_slurm
import pytest
from agents import WITHOUT_DEVICES
from cli import ADD100, ENDLESS, Cli
from gpujobd import BIN, Lab, wait_for
from private_slurm import PrivateSlurm

pytestmark = pytest.mark.usefixtures("namespaces")

ALONE = "--exclusive --timeout 50"
SPIN = ENDLESS.replace("--timeout 300", ALONE)


@pytest.fixture
def slurm(monkeypatch):
    if obstacle := private_slurm.obstacle():
        pytest.skip(obstacle)
    with PrivateSlurm() as private:
        monkeypatch.setenv("SLURM_CONF", str(private.conf))
        yield private


@pytest.fixture
def start_head(slurm, unconnected):
    with ExitStack() as stack:

        def start(**settings):
            settings = {"most": 2, "log": f"{slurm.folder}/agent-%j.log"} | settings
            lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
            head = stack.enter_context(Lab(f"{WITHOUT_DEVICES}[slurm]\n{lines}"))
            variables = unconnected.variables | {"GPUJOB_TOKEN": head.token("ada")}
            return head, Cli(unconnected.folder, "cpu", variables)

        yield start


def ended(ada, job_id):
    ada.wait_for_phase(job_id, "FINISHED")
    return ada.get(job_id)


def running_on(ada, job_id, attempt=1):
    """The node on which the job runs, once it does."""

    def node():
        job = ada.get(job_id)
        assert job["phase"] != "FINISHED", job
        return (job["phase"], job["attempts"]) == ("RUNNING", attempt) and job["device"]["id"]

    return wait_for(f"{job_id} to run", node).partition("/")[0]


def wait_for_detail(ada, job_id, words):
    wait_for(words, lambda: words in ada.get(job_id).get("wait", {}).get("detail", ""))


def job_on(slurm, node):
    (job_id,) = (job_id for job_id, where in slurm.jobs().items() if where == node)
    return job_id


def command_lines_of_agents():
    lines = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            lines.append(path.read_text(errors="replace"))
    return [line for line in lines if line.startswith(f"{BIN.resolve()}/gpujobd\0agent\0")]


def test_the_head_grows_onto_both_nodes_survives_their_loss_and_gives_them_back(slurm, start_head):
    head, ada = start_head(idle_seconds=3)
    assert slurm.jobs("ALL") == {}

    plain, retried = ada.detach(SPIN), ada.detach(f"{SPIN} --retries 1")
    nodes = [running_on(ada, plain), running_on(ada, retried)]
    assert sorted(nodes) == ["n1", "n2"]
    listings = slurm.run("scontrol", "show", "job") + slurm.run("squeue", "--format=%all")
    agents = [line for line in command_lines_of_agents() if "/gpujob-agent." in line]
    assert ("gpujob-" in listings, len(agents)) == (True, 2)
    assert "gpujob_invite_" not in listings + "".join(agents)
    queued = [ada.detach(f"{ADD100} {ALONE}") for _ in range(4)]

    slurm.run("scancel", job_on(slurm, nodes[0]))
    job = ended(ada, plain)
    assert (job["outcome"], job["attempts"]) == ("INTERRUPTED", 1)
    for job_id in queued:
        job = ended(ada, job_id)
        assert (job["outcome"], job["attempts"]) == ("SUCCEEDED", 1)

    # Nothing tells the agent there: only Slurm knows that the node is gone.
    slurm.daemons[nodes[1]].send_signal(signal.SIGSTOP)
    try:
        slurm.run("scontrol", "update", f"nodename={nodes[1]}", "state=down", "reason=test")
        start = time.monotonic()
        wait_for("the loss", lambda: any("attempt 2" in n for n in ada.get(retried)["notes"]))
        assert time.monotonic() - start < 15
    finally:
        slurm.daemons[nodes[1]].send_signal(signal.SIGCONT)
    assert running_on(ada, retried, attempt=2) == nodes[0]
    ada(f"cancel {retried}", code=None)

    listed = json.loads(ada("ls --json").stdout)["jobs"]
    assert sorted(job["id"] for job in listed) == sorted([plain, retried, *queued])
    assert all(head.log().count(f"job {job['id']}: ") == 1 for job in listed)
    wait_for("the release", lambda: not slurm.jobs("RUNNING,PENDING"))
    assert json.loads(ada("devices --json").stdout)["nodes"] == []
    assert head.stop() == 0


def test_a_waiting_user_sees_slurms_reason_and_a_restart_adopts_what_runs(slurm, start_head):
    slurm.run("scontrol", "update", "partitionname=gpus", "state=down")
    head, ada = start_head(most=1, wall_seconds=120)
    assert "over the server's limit of 60 s" in ada.refusal(f"{ADD100} --timeout 61")
    job_id = ada.detach(ADD100)
    wait_for_detail(ada, job_id, "is pending: PartitionDown")
    slurm.run("scontrol", "update", "partitionname=gpus", "state=up")
    assert ended(ada, job_id)["outcome"] == "SUCCEEDED"

    (allocation,) = slurm.jobs()
    name = slurm.run("squeue", "--noheader", "--format=%j")
    head.stop(signal.SIGKILL)
    submit = ("sbatch", "--parsable", "--output=/dev/null", "--hold", "--wrap=true")
    slurm.run(*submit, f"--job-name={name.rpartition('-')[0]}-forgotten")
    another = slurm.run(*submit, "--job-name=another")
    head.start()
    ada.run(f"{ADD100} --timeout 5")
    wait_for(
        "the orphan's end", lambda: slurm.jobs("RUNNING,PENDING").keys() == {allocation, another}
    )

    # With a minute left, it takes no job of a minute, and makes way for one that does.
    slurm.run("scontrol", "update", f"jobid={allocation}", "timelimit=1")
    head.stop()
    head.start()
    ada.run(f"{ADD100} --timeout 60")
    assert allocation not in slurm.jobs()


def test_submissions_that_fail_are_spaced_out_and_the_user_is_told_why(start_head):
    head, ada = start_head(partition="none")
    job_id = ada.detach(ADD100)
    wait_for_detail(ada, job_id, "invalid partition")
    start = time.monotonic()
    wait_for_detail(ada, job_id, "the next try is 8 s later")
    assert time.monotonic() - start > 5
    assert head.log().count("invalid partition") == 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('options = ["--array=1-2"]', "cannot have `--array=1-2`"),
        ("fewest = 9", "more than `slurm.most`"),
    ],
)
def test_settings_that_cannot_work_are_refused(line, cause):
    with pytest.raises(RuntimeError, match=cause), Lab(f"[slurm]\n{line}"):
        pass
