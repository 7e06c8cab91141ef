"""kill -9 on the daemon or a worker, again and again, under load."""

import os
import random
import re
import signal
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import census
from digests import plain_digest, tree_digest
from figure import Figure, Trial, none_of
from gpujobd import Lab
from load import Job, Load

MIX = {
    "run:witness": 40,
    "run:add": 20,
    "run:large": 8,
    "run:detached": 8,
    "run:print": 5,
    "check:add": 5,
    "run:cancelled": 4,
    "run:overrun": 4,
    "run:endless": 3,
    "run:edited": 3,
}
KILLED_WORKER = re.compile(r"the worker (was killed by signal 9|exited with 137)")


@dataclass
class Sizes:
    rounds: int = 200
    users: int = 4
    streams: int = 16
    device: str = "cpu"


SHORT = Sizes(rounds=10, users=2, streams=6)


@contextmanager
def witness(pipe: Path) -> Iterator[Counter[int]]:
    """Counts the numbers that jobs write to a named pipe as they start. The daemon has no part."""
    starts: Counter[int] = Counter()
    os.mkfifo(pipe)
    writer = os.open(pipe, os.O_RDWR)  # Keeps the pipe open between jobs.
    with pipe.open() as lines:
        listener = threading.Thread(target=starts.update, args=(map(int, lines),), daemon=True)
        listener.start()
        try:
            yield starts
        finally:
            os.close(writer)
            listener.join()


def is_casualty(job: Job) -> bool:
    """Whether the job ended as one that a kill caught may."""
    if job.outcome == "INTERRUPTED":
        return job.attempts == job.retries + 1
    return job.outcome == "SERVICE_ERROR" and bool(KILLED_WORKER.search(job.mistake))


def miscounted(job: Job, starts: int) -> bool:
    least = 1 if job.outcome == "SUCCEEDED" else 0
    return not least <= starts <= job.attempts <= job.retries + 1


def stored_blobs(lab: Lab) -> list[Path]:
    files = (lab.folder / "state/blobs").glob("user-*/*")
    return [path for path in files if re.fullmatch("(tree_)?[0-9a-f]{64}", path.name)]


def is_corrupt(blob: Path) -> bool:
    digest = tree_digest if blob.name.startswith("tree_") else plain_digest
    return digest(blob.read_bytes()) != blob.name


def let_some_jobs_end(trial: Trial, load: Load, dice: random.Random) -> None:
    """At times none, so that a kill also finds the daemon taking its jobs up again."""
    enough = len(load.jobs) + dice.choice([0, 5, 10, 20])
    while len(load.jobs) < enough and load.running() and not trial.out_of_time():
        time.sleep(0.002)
    time.sleep(dice.uniform(0, 0.03))


def kill_a_worker(lab: Lab, dice: random.Random) -> None:
    """The sandbox, or the worker in it."""
    if sandboxes := census.children(lab.process.pid):
        census.kill(dice.choice(sandboxes + census.children(*sandboxes)))


def run(trial: Trial, sizes: Sizes) -> list[Figure]:
    dice = random.Random(trial.seed)
    census.adopt_orphans()
    strays: list[str] = []
    rounds = restarts = 0
    with (
        tempfile.TemporaryDirectory(prefix="gpujob-") as folder,
        witness(Path(folder, "starts")) as starts,
        Lab(f'\n[programs]\ndata_folders = ["{folder}"]\n') as lab,
    ):
        options = {"streams": sizes.streams, "device": sizes.device, "seed": trial.seed}
        options |= {"most_retries": 2, "endless_seconds": 0.1, "witness_pipe": f"{folder}/starts"}
        with Load(lab, sizes.users, MIX, **options) as load:
            while rounds < sizes.rounds and load.running() and not trial.out_of_time():
                let_some_jobs_end(trial, load, dice)
                if dice.random() < 0.5:
                    kill_a_worker(lab, dice)
                else:
                    if lab.stop(signal.SIGKILL) != -signal.SIGKILL:
                        raise RuntimeError(f"gpujobd ended by itself:\n{lab.log()[-4000:]}")
                    strays += census.left_behind(load.process.pid)
                    lab.start()
                    restarts += 1
                rounds += 1
                trial.progress(f"{rounds} kills, {len(load.jobs)} jobs")
        lab.stop_cleanly()
        strays += census.left_behind()
        blobs = stored_blobs(lab)
        corrupt = [blob.name for blob in blobs if is_corrupt(blob)]

    witnesses = [job for job in load.jobs if job.kind == "run:witness"]
    twice = [
        f"{job}, started {starts[job.number]} times in {job.attempts} attempts"
        for job in witnesses
        if miscounted(job, starts[job.number])
    ]
    caught = [job for job in load.jobs if is_casualty(job) or job.attempts > 1]
    return [
        Figure("kills", rounds, least=sizes.rounds),
        Figure("of the daemon", restarts),
        Figure("jobs", len(load.jobs)),
        Figure("jobs that a kill caught running", len(caught), least=1),
        *load.verdict(excused=is_casualty),
        Figure("starts that jobs reported for themselves", starts.total(), least=1),
        none_of("jobs with an attempt that started twice", twice),
        Figure("blobs stored", len(blobs), least=1),
        none_of("corrupt blobs", corrupt),
        none_of("processes left behind", strays),
    ]
