"""Real faults, one after another, each of which must make an alert's condition hold."""

import re
from dataclasses import dataclass

from cli import ADD100
from gpujobd import copy_worker


class Worker:
    """A copy of gpujob-worker that can be made to fail as it starts."""

    def __init__(self, folder):
        self.path = copy_worker(folder)

    def spoil(self):
        self.path.rename(self.path.with_name("sound"))
        self.path.write_text("#!/bin/sh\nexit 1\n")
        self.path.chmod(0o700)

    def mend(self):
        self.path.with_name("sound").rename(self.path)


@dataclass
class BadDay:
    """The time of a scrape during each."""

    down: float
    broken: float
    draining: float
    restarted_on_a_full_disk: float


def play(daemon, worker, gpujob, prometheus):
    daemon.stop_cleanly()
    down = prometheus.next_scrape("up == 0")

    daemon.start()
    gpujob.run(ADD100)
    prometheus.next_scrape('sum(gpujob_workers{state="starting"}) == 0')
    worker.spoil()
    # A job that loses its worker brings a self-test on.
    gpujob("exec --detach -- true")
    prometheus.next_scrape('gpujob_device_in_service{device="cpu"} == 0')
    gpujob.detach(ADD100)
    alerts = "Gpujob(QueueStuck|DeviceOutOfService|WorkerCrashLoop)"
    prometheus.next_scrape(f'count(count by (alertname) (ALERTS{{alertname=~"{alerts}"}})) == 3')
    broken = prometheus.next_scrape()
    daemon.administer("drain")
    draining = prometheus.next_scrape()

    worker.mend()
    config = daemon.folder / "config.toml"
    config.write_text(re.sub(r"(?<=reserve_bytes = )\d+", '"1000TiB"', config.read_text()))
    for _ in range(2):
        daemon.stop_cleanly()
        daemon.start()
        restarted = prometheus.next_scrape()
    assert "disk" in gpujob(f"run {ADD100}", code=3).stderr
    return BadDay(down, broken, draining, restarted)
