"""What each panel of the lab's dashboard must show of the busy hour, by what its clients know."""

import bisect
import math
import re
from collections import Counter
from unittest.mock import ANY

import exposition
from pytest import approx  # noqa: PT013

from monitoring.between import Between
from monitoring.busy_hour import ADA, ARRAY_BYTES, DOT, ODD, OWNER, SPIN_SECONDS, TICK, USERS

MIB = 1 << 20
PHASES = ("queue", "compile", "upload", "kernel", "download")
STORAGE_LIMIT, DISK_RESERVE = 1024 * MIB, 64 * MIB
# A server with no agents has nothing for these panels.
OF_CLUSTERS = {"Slurm allocations", "Losses and failures"}


def close(value):
    return approx(value, rel=2e-3)


def seconds(job, phase):
    return job["timings"][f"{phase}_ms"] / 1000


class Allowing(dict):
    """Equal to a dict with these items, whatever it has for the `others`."""

    __hash__ = None

    def __init__(self, items, *others):
        super().__init__(items)
        self.others = others

    def __eq__(self, shown):
        return {name: value for name, value in shown.items() if name not in self.others} == {**self}

    def __ne__(self, shown):
        return not self == shown


class Expected:
    def __init__(self, hour, instance, version):
        self.hour, self.instance, self.version = hour, instance, version
        self.seconds = hour.end - hour.start
        (self.node,) = hour.description["nodes"]
        self.name = self.node["name"]
        (self.slots,) = (one["slots"] for one in self.node["devices"] if one["id"] == "cpu")
        self.gpus = sum(one["kind"] == "CUDA" for one in self.node["devices"])

    def panels(self):
        rows = (
            self.now,
            self.queue,
            self.nodes,
            self.users,
            self.jobs,
            self.workers,
            self.storage,
            self.daemon,
        )
        return {title: values for row in rows for title, values in row().items()}

    def a_minute(self, counts):
        minutes = self.seconds / 60
        return {
            name: count / minutes if isinstance(count, Between) else close(count / minutes)
            for name, count in counts.items()
        }

    def quantile(self, share, times):
        """The histogram's bucket that has the true one."""
        edges = sorted({0, *map(float, re.findall(r'\ble="(.*?)"', self.hour.scrape))})
        times = sorted(times)
        # Where the rank is whole, rounding decides between two neighbours.
        low, high = (times[math.ceil(share * len(times) + error) - 1] for error in (-0.01, 0.01))
        return Between(edges[bisect.bisect_left(edges, low) - 1], edges[bisect.bisect(edges, high)])

    def answer_time(self, method):
        """No client knows the server's own times, so these come from the scrapes' buckets."""

        def buckets(scrape):
            return Counter(
                {
                    float(sample.labels["le"]): int(sample.value)
                    for sample in map(exposition.parse, exposition.sample_lines(scrape))
                    if sample.name == "grpc_server_handling_seconds_bucket"
                    and sample.labels["grpc_method"] == method
                }
            )

        calls = buckets(self.hour.scrape) - buckets(self.hour.earlier_scrape)
        edges = [min(e for e in calls if calls[e] > n) for n in range(calls[math.inf])]
        return self.quantile(0.95, [0.999 * edge for edge in edges])

    def jobs_of(self, user):
        return [job for job in self.hour.jobs if job["user"] == user]

    def device_time(self, user, earlier=()):
        """A kernel's job has one slot for between its kernel time and its total time."""
        jobs = [job for job in (*earlier, *self.hour.jobs) if job["user"] == user]
        kernels = [job for job in jobs if "sleep" not in job["title"]]
        least = sum(seconds(job, "kernel") for job in kernels)
        least += SPIN_SECONDS * sum(job["outcome"] == "TIMED_OUT" for job in kernels)
        most = sum(seconds(job, "total") - seconds(job, "compile") for job in kernels)
        shared = Between(0.99 * least, 1.01 * most) / self.slots
        return shared + self.hour.alone if user == ADA else shared

    def recent_time(self, user):
        """It has faded a little since. Where there are GPUs, it is the time on those."""
        if self.gpus:
            return 0
        held = self.device_time(user, self.hour.earlier_jobs)
        return Between(0.8 * held.low, held.high)

    def now(self):
        return {
            "Server": 2,
            "Running": 1,
            "Waiting": 3,
            "Longest wait": self.hour.waited[DOT],
            "Ended": 13,
            "Lost by the service": 1,
            # The machine's disk may really be filling. The alerts have tests of their own.
            "Alerts": ANY,
        }

    def queue(self):
        waits = [wait for job in self.hour.jobs if (wait := seconds(job, "queue"))]
        devices = {f"{self.name} {device['id']}": 0 for device in self.node["devices"]}
        return {
            "Unfinished jobs": {"running": 1, "waiting": 3, "compiling": 0},
            "Who waits": {DOT: 2, ODD: 1},
            "How long they have waited": self.hour.waited,
            "Why jobs wait": {"exclusive": 3},
            "Time in the queue": {
                "median": self.quantile(0.5, waits),
                "95th percentile": self.quantile(0.95, waits),
            },
            "Slots taken": devices | {f"{self.name} cpu": 1 / self.slots},
        }

    def nodes(self):
        gpus = sum(bool(device.get("uuid")) for device in self.node["devices"])
        return {
            "Nodes": {(self.name,): {"State": 1, "Jobs": 1} | ({"GPUs": gpus} if gpus else {})},
            "Nodes connected": {"connected": 1, "away": 0},
        } | {title: {} for title in OF_CLUSTERS}

    def users(self):
        held = {user: self.device_time(user) for user in (ADA, DOT, ODD)}
        everyone = sum(held.values(), Between(0, 0))
        records = Between(1, MIB / 4)

        def row(user, jobs, faulty, stored):
            waited = sum(seconds(job, "queue") for job in self.jobs_of(user))
            return {
                "Jobs": jobs,
                "Faulty": close(faulty / jobs),
                "Mean wait": close(waited / jobs),
                "Device time": held[user],
                "Weight": 1,
                "Stored": records + Between(stored, stored),
            }

        return {
            "Devices held": {user: time / self.seconds for user, time in held.items()},
            "Share of device time": {user: time / everyone for user, time in held.items()},
            "Whose turn it is": {user: self.recent_time(user) for user in (DOT, ODD)},
            "Users": {
                (ADA,): row(ADA, 6, 0, 2 * ARRAY_BYTES),
                (DOT,): row(DOT, 5, 4, 0),
                (ODD,): row(ODD, 2, 2, 0),
                (TICK,): {"Jobs": 0, "Device time": 0, "Weight": 1, "Stored": records},
                (OWNER,): {"Jobs": 0, "Device time": 0, "Weight": 1, "Stored": 0},
            },
        }

    def jobs(self):
        jobs = self.hour.jobs
        outcomes = {"succeeded": 5, "failed": 4, "rejected": 1, "timed_out": 1}
        findings = Counter(finding["kind"] for job in jobs for finding in job["findings"])
        assert findings.keys() >= {"out-of-bounds", "compile", "timeout", "shared-race"}
        return {
            "Outcomes": self.a_minute(outcomes | {"cancelled": 1, "service_error": 1}),
            "Why jobs fail": findings,
            "Kinds of job": self.a_minute(
                {"run kernels": 10, "check kernels": 1, "run command": 2}
            ),
            "Time to a result": {
                f"{mode}, {name}": self.quantile(
                    share, [seconds(job, "total") for job in jobs if job["mode"] == mode]
                )
                for mode in ("run", "check")
                for name, share in (("median", 0.5), ("95th percentile", 0.95))
            },
            "Where the time goes": {
                phase: close(sum(seconds(job, phase) for job in jobs) / len(jobs))
                for phase in PHASES
            },
        }

    def workers(self):
        # 14 jobs had kernels, with the 3 that wait, and the check had 4 passes. 4 files were new.
        starts = self.a_minute({f"{self.name} cpu": Between(3, 9)})
        ends = self.a_minute({"timeout": 1, "cancelled": 1, "crashed": 1})
        return {
            "Cache hits": {"code": close(13 / 17), "inputs": close(2 / 3)},
            "Where code comes from": self.a_minute({"compiler": 4, "memory": 13}),
            "Tools": {
                (self.name, tool["name"]): {"State": tool["available"]}
                for tool in self.node["tools"]
            },
            "Workers": {
                "busy": 1,
                "idle": Between(2, 2 * len(USERS) + 2),
                # A GPU has two for runs, five for sanitizers, the debugger's and ncu's on trial.
                "spare": Between(0, 6 + 9 * self.gpus),
                "starting": Between(0, 4),
            },
            "Worker starts": Allowing(starts, f"{self.name} compilers"),
            # The crash brings a self-test on, for which a spare may go.
            "Why workers end": Allowing(ends, "evicted"),
        }

    def storage(self):
        array = approx(ARRAY_BYTES / self.seconds, rel=0.01)
        small = Between(1000, MIB) / self.seconds
        free = self.hour.disk_free
        return {
            "Stored": {
                "used": Between(2 * ARRAY_BYTES, 2 * ARRAY_BYTES + MIB),
                "limit": STORAGE_LIMIT,
            },
            "Disk": {
                # Other programs use the disk too.
                f"{self.instance} free": approx(free, rel=0.01, abs=1024 * MIB),
                f"{self.instance} reserve": DISK_RESERVE,
            },
            "Traffic": {
                "blob received": array,
                "blob sent": array,
                "job received": small,
                "job sent": small,
            },
        }

    def daemon(self):
        calls = {"Run": 10, "Submit": 7, "Watch": 4, "Cancel": 1, "Get": Between(5, 1000)}
        commands = {"Describe": 3}
        unary = ("Submit", "Cancel", "Get", "Describe", "FindMissing")
        blobs = {"FindMissing": 3, "Upload": 1, "Download": 1}
        return {
            "Calls": self.a_minute(calls | commands | blobs),
            "Calls that fail": self.a_minute({"Get NotFound": 1}),
            "Time to answer": {method: self.answer_time(method) for method in unary},
            "Open calls": {"open": 1},
            "Processor": {self.instance: self.hour.processor / self.seconds},
            "Memory": {self.instance: approx(self.hour.resident_bytes, rel=0.2)},
            "Open files": {self.instance: approx(self.hour.open_share, rel=0.2)},
            "Version": {(self.instance, self.version): {"Up for": self.hour.up_for}},
        }
