"""A cached job: 4 KiB up, add 100, 4 KiB back. Every job has an input of its own."""

from collections.abc import Callable, Iterator

from rig import Rig
from row import Row, Sample, Target, faster
from servers import SMALL_ELEMENTS, Server

# The servers take turns, so that a change in the machine's mood falls on all.
TURNS = 5
JOBS_PER_TURN = 400
WARM_UP_JOBS = 50
IN_FLIGHT = 16
CROWDED_JOBS_PER_TURN = 2000


def in_turns(rig: Rig, work: str, turn: Callable[[Server], list[float]], unit: str = "ms") -> Row:
    samples = {server.kind: Sample(server.name, [], unit) for server in rig.servers}
    for _ in range(TURNS):
        for server in rig.servers:
            samples[server.kind].values += turn(server)
    return Row(work, samples["gpujobd"], samples.get("peer"), [samples["echo"]])


def from_cpp(rig: Rig) -> Row:
    row = in_turns(
        rig, "a cached 4 KiB job, C++ library", lambda server: server.load(JOBS_PER_TURN)["ms"]
    )
    if rig.bare_cuda:
        row.floors.append(rig.bare_cuda.copies(SMALL_ELEMENTS, JOBS_PER_TURN))
    tail = Target(row.ours.p99 / row.ours.median, "times the median at p99", most=3)
    row.targets = [*faster(row.ours, row.peer, 2.5), tail]
    return row


def from_python(rig: Rig) -> Row:
    def turn(server: Server) -> list[float]:
        with rig.caller(server) as caller:
            return [caller.add100() for _ in range(WARM_UP_JOBS + JOBS_PER_TURN)][WARM_UP_JOBS:]

    row = in_turns(rig, "a cached 4 KiB job, grpcio", turn)
    row.targets = faster(row.ours, row.peer, 1)
    return row


def crowded(rig: Rig) -> Row:
    def turn(server: Server) -> list[float]:
        figures = server.load(CROWDED_JOBS_PER_TURN, in_flight=IN_FLIGHT, warm_up=10 * IN_FLIGHT)
        return figures["per_second"]

    turn(rig.gpujobd)
    rig.settle()
    row = in_turns(rig, f"small jobs, {IN_FLIGHT} in flight, C++ library", turn, "a second")
    if row.peer:
        row.targets = [Target(row.ours.median / row.peer.median, "times as many", least=4)]
    return row


def rows(rig: Rig) -> Iterator[Row]:
    for server in rig.servers:
        server.load(1)
    rig.settle()
    yield from_cpp(rig)
    yield from_python(rig)
    yield crowded(rig)
