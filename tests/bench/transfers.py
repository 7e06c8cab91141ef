"""256 MiB up, add 100, 256 MiB down: from bytes in the caller's memory to bytes in its memory."""

import random
from collections import defaultdict
from collections.abc import Iterator

from floors import durable_write
from rig import LARGE_BYTES, Rig
from row import Row, Sample, Target, faster
from servers import Figures, Server

ELEMENTS = LARGE_BYTES // 4
ROUNDS = 3
PHASES = {
    "hash": "hashing the input",
    "upload": "uploading it, until the job is accepted",
    "job": "the job, of which:",
    "queue": "  waiting for a worker",
    "fill": "  filling the buffer",
    "kernel": "  the kernel",
    "store": "  storing the output",
    "download": "downloading and verifying it",
}


def transfer(server: Server, first: int) -> Figures:
    return server.load(1, elements=ELEMENTS, first=first, warm_up=1)


def received_by_daemon(rig: Rig) -> float:
    return rig.metric("gpujob_transferred_bytes_total", direction="received")


def row_of(work: str, rounds: list[Figures]) -> Row:
    def sample(key: str, name: str) -> Sample:
        return Sample(name, [figures[key][0] for figures in rounds])

    return Row(work, sample("ms", ""), phases=[sample(*phase) for phase in PHASES.items()])


def rows(rig: Rig) -> Iterator[Row]:
    # No input is another's output.
    warm_up, *firsts = random.sample(range(0, 1 << 30, 1000), 1 + ROUNDS)
    for server in rig.servers:
        transfer(server, warm_up)
    rig.settle()

    before = received_by_daemon(rig)
    rounds = defaultdict(list)
    disk = Sample("writing 256 MiB to the disk, which gpujob does twice", [])
    for first in firsts:
        for server in rig.servers:
            rounds[server].append(transfer(server, first))
        disk.values.append(durable_write(rig.folder, LARGE_BYTES))
    times = {s: Sample(s.name, [one["ms"][0] for one in own]) for s, own in rounds.items()}
    times[rig.echo].name += ", on four connections"

    row = row_of("256 MiB up, add, 256 MiB down, C++ library", rounds[rig.gpujobd])
    row.peer = times[rig.peer] if rig.peer else None
    row.floors = [times[rig.echo], disk]
    if rig.bare_cuda:
        row.floors.append(rig.bare_cuda.copies(ELEMENTS, ROUNDS))
    sent = (received_by_daemon(rig) - before) / ROUNDS / 2**20
    row.targets = [*faster(row.ours, row.peer, 3), Target(sent, "MiB sent each time", least=256)]
    yield row

    before = received_by_daemon(rig)
    row = row_of("the same input again", [transfer(rig.gpujobd, firsts[-1])])
    row.targets = [Target((received_by_daemon(rig) - before) / 2**10, "KiB sent", most=64)]
    yield row
