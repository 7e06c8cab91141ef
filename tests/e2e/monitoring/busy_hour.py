"""A lab's hour in a few seconds: good, faulty, cached and queued jobs of several users."""

import json
import os
import pwd
import resource
import shutil
import signal
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import exposition
import numpy as np
import processes
from cli import ADD100, ENDLESS, documented_command
from gpujobd import wait_for

from monitoring.between import Between

ADA = "ada"
# As a pattern, it would match ada too.
DOT = "a.a"
ODD = "o'b\"\\d(x|.*)[/]{2}"
# The variable cannot keep this one as text, so it must not offer it.
TICK = "`$node`"
USERS = (ADA, DOT, ODD, TICK)
# The socket's owner, who runs nothing.
OWNER = pwd.getpwuid(os.getuid()).pw_name
ARRAY_BYTES = 4 << 20
SPIN_SECONDS = 0.2


@dataclass
class BusyHour:
    """What the clients know of the time from one scrape to another. Spans are in seconds."""

    start: float = 0
    end: float = 0
    description: dict = field(default_factory=dict)
    earlier_jobs: list[dict] = field(default_factory=list)
    # Those that ended within the hour.
    jobs: list[dict] = field(default_factory=list)
    # For how long ada has had the device alone, in all.
    alone: Between = field(default_factory=lambda: Between(0, 0))
    # For how long each user's oldest waiting job has waited, at the end.
    waited: dict[str, Between] = field(default_factory=dict)
    up_for: Between = field(default_factory=lambda: Between(0, 0))
    processor: Between = field(default_factory=lambda: Between(0, 0))
    earlier_scrape: str = ""
    # From just after the end: a scrape, and what the system says.
    scrape: str = ""
    disk_free: int = 0
    resident_bytes: int = 0
    open_share: float = 0


@contextmanager
def timed():
    """Gives a list, which gets the times before and after the block."""
    times = [time.time()]
    yield times
    times.append(time.time())


def since(earlier, later):
    return Between(later[0] - earlier[1], later[1] - earlier[0])


def hold(gpujob):
    """Takes the whole device with a command. Returns the job's id and the command's process."""
    nap = f"/bin/{processes.nap()}"
    job_id = gpujob(f"exec --detach --exclusive -- {nap}").stdout.strip()
    (pid,) = wait_for("the command to start", lambda: processes.running(nap))
    return job_id, pid


def queue(gpujob):
    job_id = gpujob.detach(ADD100)
    wait_for("it to wait", lambda: gpujob.get(job_id).get("wait", {}).get("reason") == "EXCLUSIVE")
    return job_id


def plain_jobs(ada, dot, odd):
    ada.save(data=np.zeros(ARRAY_BYTES // 4, np.int32))
    large = "kernels/examples/add100.cu --block 8 data=data.npy"
    past_end = documented_command("faults/past_end.cu")
    jobs = [
        ada.run(ADD100),
        ada.run(f"{large} --save data=out.npy"),
        ada.run(large),
        ada.run(large),
        dot.run(past_end, "FAILED"),
        dot.run(past_end, "FAILED"),
        dot.run(documented_command("faults/compile_error.cu"), "FAILED"),
        dot.run(f"{ADD100} no_such=1", "REJECTED"),
        odd.run(ENDLESS.replace("--timeout 300", f"--timeout {SPIN_SECONDS}"), "TIMED_OUT"),
        odd.job(f"check {documented_command('faults/missing_barrier.cu')}", "FAILED"),
    ]
    for name in ("data.npy", "out.npy"):  # A command would take them along.
        (ada.folder / name).unlink()
    return jobs


def jobs_behind_a_cancelled_one(hour, ada, dot):
    with timed() as taken:
        holder, _ = hold(ada)
    waiting = queue(dot)
    time.sleep(0.3)  # A wait that stands out from the others.
    with timed() as freed:
        ada(f"cancel {holder}")
        hour.jobs += [ada.job(f"watch {holder}", "CANCELLED"), dot.job(f"watch {waiting}")]
    hour.alone += since(taken, freed)


def job_that_loses_its_worker(hour, ada):
    with timed() as taken:
        holder, pid = hold(ada)
    with timed() as freed:
        os.kill(processes.parent_of(pid), signal.SIGKILL)
        hour.jobs.append(ada.job(f"watch {holder}", "SERVICE_ERROR"))
    hour.alone += since(taken, freed)


def processor_seconds(daemon):
    """The system counts user and system time in whole ticks."""
    ticks = processes.processor_ticks(daemon.process.pid)
    return Between(ticks, ticks + 2) / os.sysconf("SC_CLK_TCK")


def next_scrape(daemon, prometheus):
    """Its time, and the processor time that the daemon had taken by then."""
    before = processor_seconds(daemon)
    moment = prometheus.next_scrape()
    return moment, (before.low, processor_seconds(daemon).high)


def measure(hour, daemon):
    process = f"/proc/{daemon.process.pid}"
    hour.disk_free = shutil.disk_usage(daemon.folder).free
    hour.resident_bytes = (
        int(Path(process, "statm").read_text().split()[1]) * resource.getpagesize()
    )
    most, _ = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    hour.open_share = len(list(Path(process, "fd").iterdir())) / most


def play(daemon, started, gpujob, prometheus):
    """Ends with ada on the device and three jobs behind her, which are then cancelled."""
    hour = BusyHour()
    ada, dot, odd, _ = users = [gpujob.with_variables(GPUJOB_USER=name) for name in USERS]
    # On a socket, a user has no series before their first job, nor a code before its first call.
    hour.earlier_jobs = [user.run(ADD100) for user in users]
    ada("get nosuchjob2", code=2)
    hour.description = json.loads(ada("devices --json").stdout)
    hour.earlier_scrape = exposition.scrape(prometheus.target)
    hour.start, processor_at_start = next_scrape(daemon, prometheus)

    hour.jobs += plain_jobs(ada, dot, odd)
    jobs_behind_a_cancelled_one(hour, ada, dot)
    job_that_loses_its_worker(hour, ada)
    ada("get nosuchjob2", code=2)

    with timed() as taken:
        holder, _ = hold(ada)
    with timed() as dot_queued:
        unfinished = [queue(dot)]
    with timed() as odd_queued:
        unfinished.append(queue(odd))
    unfinished += [queue(dot), holder]
    watcher = odd.start(f"watch {unfinished[1]}")
    try:
        assert "queued" in watcher.stderr.readline()
        with timed() as scraped:
            hour.end, processor_at_end = next_scrape(daemon, prometheus)
        hour.scrape = exposition.scrape(prometheus.target)
        measure(hour, daemon)
    finally:
        watcher.kill()
        watcher.communicate()
    hour.alone += since(taken, scraped)
    hour.processor = since(processor_at_start, processor_at_end)
    hour.up_for = since(started, scraped)
    hour.waited = {DOT: since(dot_queued, scraped), ODD: since(odd_queued, scraped)}
    for job_id in unfinished:
        gpujob(f"cancel {job_id}")
    return hour
