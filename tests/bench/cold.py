"""A new daemon, and a first job that is sent as soon as it listens."""

import time
from collections.abc import Iterator
from functools import partial

import edits
import inspections
from gpujobd import LabWithoutTls
from rig import Rig, run_cli
from row import Row, Sample
from stopwatch import milliseconds_since


def rows(rig: Rig) -> Iterator[Row]:
    firsts = {"run": edits.by_gpujob}
    for work in (inspections.RACE, inspections.PROFILE) if rig.has_gpu else ():
        firsts[work.mode] = partial(inspections.by_gpujob, work)
    starts = Sample("", [])
    for mode, first in firsts.items():
        lab = LabWithoutTls()
        cli = partial(run_cli, lab, lab.token("bench"))
        start = time.perf_counter()
        with lab:
            starts.values.append(milliseconds_since(start))
            took = first(lab.folder, cli)
        yield Row(f"a new daemon's first {mode}, CLI", Sample("", [took]))
    yield Row("starting the daemon", starts)
