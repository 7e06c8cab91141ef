"""What a sticky CUDA error costs, from grpcio. Both kernels come from the cache."""

from collections.abc import Iterator

from rig import Rig
from row import Row, Sample, Target, faster

ROUNDS = 5
IN_A_ROW = 20


def rows(rig: Rig) -> Iterator[Row]:
    after, floor = Sample("", []), Sample("the same job, with no fault before it", [])
    peer = Sample("a new CUDA process, until its answer", [])
    with rig.caller(rig.gpujobd) as caller:
        caller.fault()
        caller.add100()
        for _ in range(ROUNDS):
            if rig.bare_cuda:
                peer.values.append(rig.bare_cuda.new_process())
            rig.settle()
            floor.values.append(caller.add100())
            caller.fault()
            after.values.append(caller.add100())
        row = Row("the job after a sticky fault, a spare being ready", after, floors=[floor])
        if peer.values:
            row.peer, row.targets = peer, faster(after, peer, 10)
        yield row

        rig.settle()
        faults = Sample("each", [caller.fault() for _ in range(IN_A_ROW)])
        row = Row(f"{IN_A_ROW} faults in a row", faults, row.peer)
        row.targets = [
            Target(sum(faults.values), "ms in all"),
            Target(caller.add100(), "ms for the good job that follows"),
        ]
        yield row
