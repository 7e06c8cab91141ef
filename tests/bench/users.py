"""What it costs that users share no worker and no cache, from grpcio."""

from collections.abc import Iterator
from contextlib import ExitStack

from rig import Rig
from row import Row, Sample, faster
from servers import Server

USERS = 8
TURNS = 125
WARM_UP_TURNS = 5


def rows(rig: Rig) -> Iterator[Row]:
    with ExitStack() as stack:
        users = [Server("gpujobd", rig.lab.token(f"user{number}")) for number in range(USERS)]
        callers = [stack.enter_context(rig.caller(user)) for user in users]
        first, second = Sample("with connecting and compiling", []), Sample("their second", [])
        for caller in callers:
            rig.settle()
            first.values.append(caller.add100())
            second.values.append(caller.add100())
        yield Row("a user's first job on a warm daemon", first, floors=[second])

        rig.settle()
        groups = {"": callers, "one user alone": callers[:1] * USERS}
        if rig.peer:
            groups[rig.peer.name] = [stack.enter_context(rig.caller(rig.peer)) for _ in users]
        samples = []
        for name, group in groups.items():
            times = [caller.add100() for caller in group * (WARM_UP_TURNS + TURNS)]
            samples.append(Sample(name, times[WARM_UP_TURNS * USERS :]))
        ours, alone, peer = samples[0], samples[1], samples[2] if rig.peer else None
        yield Row(f"{USERS} users taking turns, a job", ours, peer, [alone], faster(ours, peer))
