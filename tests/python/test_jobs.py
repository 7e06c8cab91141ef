"""submit, events, cancelling, and KeyboardInterrupt."""

import json
import signal
import subprocess
import sys

import gpujob
import pytest
from gpujobd import KERNELS, PATIENCE, Daemon, wait_for
from samples import ENDLESS, SPIN, output_of

START = f"import gpujob, time; spin = gpujob.Spec({str(SPIN)!r}, **{ENDLESS})\n"


def test_events_come_while_the_job_runs_and_cancel_ends_it(client, device):
    job = client.submit(command="echo out; echo err >&2; sleep 300", device=device)
    events, said = job.events(), {}
    while len(said) < 2:
        if (event := next(events)).kind in ("stdout", "stderr"):
            said[event.kind] = event.text
    assert said == {"stdout": "out\n", "stderr": "err\n"}
    assert not job.done()
    assert job.cancel().outcome is gpujob.Outcome.CANCELLED
    assert list(events)[-1].text.startswith("cancelled")
    assert job.done()


def test_a_job_is_found_again_by_its_id(client):
    first = client.submit(KERNELS / "faults/past_end.cu", threads=9, args=["zeros:8", 8])
    again = client.get(first.id)
    (finding,) = [event.finding for event in again.events() if event.kind == "finding"]
    assert finding.kind == "out-of-bounds"
    assert again.cancel().outcome is gpujob.Outcome.FAILED
    assert "__global__ void fill" in again.result()._repr_html_()
    with pytest.raises(gpujob.RequestError, match="nosuchjob"):
        client.get("nosuchjob")


def outcomes():
    jobs = json.loads(output_of("gpujob", "ls", "--json"))["jobs"]
    return [job["outcome"] for job in jobs]


@pytest.mark.parametrize(
    ("call", "count", "outcome"),
    [
        ("gpujob.run(spin)", 1, "CANCELLED"),
        ("job = gpujob.submit(spin); job.result()", 1, "CANCELLED"),
        ("list(gpujob.map([spin] * 100, concurrency=6))", 6, "CANCELLED"),
        ("kept = gpujob.map([None, spin]); next(kept); time.sleep(300)", 1, "CANCELLED"),
        ("gpujob.get(gpujob.submit(spin).id).result()", 1, "OUTCOME_UNSPECIFIED"),
    ],
    ids=["run", "submit", "map", "outside-map", "get"],
)
def test_an_interrupt_cancels_the_jobs_that_the_call_started(
    configured, monkeypatch, request, call, count, outcome
):
    monkeypatch.setenv("GPUJOB_USER", request.node.callspec.id)
    command = [sys.executable, "-c", START + call]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as script:
        try:
            wait_for("a job to run", lambda: "RUNNING" in output_of("gpujob", "ls", "--json"))
            wait_for("every job", lambda: len(outcomes()) == count)
            script.send_signal(signal.SIGINT)
            said = script.communicate(timeout=PATIENCE)[1]
            assert said.rstrip().endswith("KeyboardInterrupt")
            assert outcomes() == [outcome] * count
        finally:
            script.kill()
            for job in json.loads(output_of("gpujob", "ls", "--json"))["jobs"]:
                subprocess.run(["gpujob", "cancel", job["id"]], capture_output=True, check=False)


def test_an_interrupt_does_not_wait_long_for_a_silent_server(caplog):
    with Daemon() as daemon, gpujob.Client(daemon.address) as client:
        job = client.submit(SPIN, **ENDLESS)
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            assert not job._stream.abandon(timeout=0.1)
        finally:
            daemon.process.send_signal(signal.SIGCONT)
    assert f"job {job.id} may still be running" in caplog.text
    assert "no answer" in caplog.text
    assert "trying again" not in caplog.text
