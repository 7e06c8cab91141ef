"""Many jobs at once."""

import itertools

import gpujob
import judging
import numpy as np
import pytest
from gpujobd import Daemon, wait_for
from samples import ENDLESS, SPIN, STORE

ONE = {"block": 1, "args": {"out": "out:1"}}


def storing(values):
    return (gpujob.Spec(STORE, args={"value": value}) for value in values)


def test_good_and_bad_kernels_are_each_judged_rightly(client):
    candidates = judging.generate({"right": 6, "wrong": 4, "does not compile": 3, "crashes": 3})
    assert judging.by_map(client, candidates) == [one.truth for one in candidates]


def test_results_keep_their_order(client, device):
    results = list(client.map(storing(range(200)), device=device, **ONE))
    assert [(r.index, r["out"].item()) for r in results] == [(i, i) for i in range(200)]


def test_a_job_that_cannot_be_sent_does_not_stop_the_rest(client):
    bad = ["absent.cu", *storing([{1, 2}]), gpujob.Spec(STORE, retries=999), None, 7]
    *refused, last = client.map([*bad, *storing([1])], **ONE)
    assert [result.outcome for result in refused] == ["REJECTED"] * len(bad)
    for result, words in zip(
        refused, ["absent.cu", "`value`", "retries", "source", "int"], strict=True
    ):
        assert words in result.error
    assert last.ok


def test_unordered_results_pass_a_slow_job_and_leaving_cancels_it(client):
    quick = (gpujob.Spec(STORE, block=1, args=["out:1", i]) for i in range(1, 41))
    jobs = [gpujob.Spec(SPIN, **ENDLESS), *quick]
    for result in itertools.islice(client.map(jobs, ordered=False, concurrency=2), 40):
        assert result[0].item() == result.index
    assert client.describe().usage.unfinished_jobs == 0


def test_jobs_are_taken_only_as_there_is_room(client):
    numbers = itertools.count()
    slow = gpujob.Spec(SPIN, block=1, args=["zeros:1"], timeout=1)
    results = client.map(itertools.chain([slow], storing(numbers)), concurrency=2, **ONE)
    assert next(results).outcome == "TIMED_OUT"
    results.close()
    assert 1 < next(numbers) < 16


def test_results_keep_up_with_a_slow_generator(client):
    def jobs(numbers):
        for job in storing(numbers):
            yield job
            wait_for("the job to end", lambda: not client.describe().usage.unfinished_jobs)

    numbers = itertools.count()
    assert next(client.map(jobs(numbers), concurrency=64, **ONE)).ok
    assert next(numbers) < 64


def test_a_generator_may_reuse_its_array(client):
    def jobs(buffer):
        for value in range(12):
            buffer[:] = value
            yield gpujob.Spec("__global__ void leave(float* x) {}", args={"x": buffer})

    results = client.map(jobs(np.empty(50_000, np.float32)), block=1)
    assert [np.unique(result["x"]).item() for result in results] == list(range(12))


def test_it_waits_at_the_users_limits():
    limits = "[limits]\nqueued_jobs = 3\nopen_calls = 8\ncalls_per_second = 40"
    with Daemon(limits) as daemon, gpujob.Client(daemon.address) as client:
        client.submit(SPIN, **ENDLESS)  # It takes one of the three places.
        assert [r["out"].item() for r in client.map(storing(range(50)), **ONE)] == list(range(50))

        arrays = [np.full(500_000, value, np.float32) for value in range(12)]  # More than 8 calls.
        source = f"__global__ void k({', '.join(f'float* x{i}' for i in range(12))}) {{}}"
        next(client.map([source], block=1, args=arrays, outputs=[])).raise_for_errors()


def test_the_bar_shows_only_where_it_is_watched_or_asked_for(client, capsys):
    jobs = list(storing([1, 2, 0.5]))
    list(client.map(jobs, **ONE))
    assert capsys.readouterr().err == ""
    list(client.map(jobs, progress=True, **ONE))
    assert f"\r[{'#' * 24}] 3/3 jobs, 1 failed" in capsys.readouterr().err


def test_a_mistake_in_the_call_itself_is_raised_at_once(client):
    for jobs in (STORE, {"its name": STORE}):
        with pytest.raises(gpujob.RequestError, match="several jobs"):
            client.map(jobs)
    with pytest.raises(gpujob.RequestError, match="`out`: a set"):
        client.map([STORE], args={"out": {1}})
    with pytest.raises(TypeError, match="did you mean `block`"):
        client.map([STORE], blok=1)


def test_a_closed_client_is_no_verdict_on_the_jobs(daemon):
    with gpujob.Client(daemon.address) as client:
        results = client.map(storing([1]), **ONE)
    with pytest.raises(gpujob.Error, match="has been closed"):
        next(results)
