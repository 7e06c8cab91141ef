"""What an agent costs a job, and what many agents cost their head."""

import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import processes
from agents import WITHOUT_DEVICES, Agent
from gpujobd import Lab
from servers import Server

MOST_HOP_MS = 0.5
AGENT_COUNTS = (2, 50)
# From the fewest agents to the most.
MOST_GROWTH = 1.2
CLIENTS = 8
JOBS_PER_CLIENT = 250
ROUNDS = 9
HOP_TURNS = 5
JOBS_PER_TURN = 400
UNHURRIED = "[limits]\ncalls_per_second = 1000000\n"
# Fifty of them share this machine.
MODEST = "[compile]\njobs = 1\n"


def measure_hop(device: str) -> bool:
    """One job at a time, to a lone server and to a head with one agent in turn, both over TLS."""
    with (
        Lab(UNHURRIED) as alone,
        Lab(WITHOUT_DEVICES + UNHURRIED) as head,
        Agent(head, "n1") as agent,
    ):
        agent.wait_until_serving()
        tokens = {"alone": alone.token("ada"), "through an agent": head.token("ada")}
        times: dict[str, list[float]] = {name: [] for name in tokens}
        for _ in range(HOP_TURNS):
            for name, token in tokens.items():
                times[name] += Server("gpujobd", token, device=device).load(JOBS_PER_TURN)["ms"]
    direct, relayed = (statistics.median(one) for one in times.values())
    met = relayed - direct < MOST_HOP_MS
    print(
        f"a cached 4 KiB job on `{device}`: {direct:.3f} ms alone, {relayed:.3f} ms through an "
        f"agent; the hop costs {relayed - direct:.3f} ms, and under {MOST_HOP_MS} is "
        f"{'met' if met else 'MISSED'}",
        flush=True,
    )
    return met


def processor_ms(pid: int) -> float:
    return 1000 * processes.processor_ticks(pid) / os.sysconf("SC_CLK_TCK")


def cost_of_job(head: Lab, tokens: list[str]) -> tuple[float, float]:
    """The head's processor time for each job, in milliseconds, and the jobs a second."""
    before, start = processor_ms(head.process.pid), time.perf_counter()
    with ThreadPoolExecutor(len(tokens)) as pool:
        servers = [Server("gpujobd", token, device="cpu") for token in tokens]
        turns = pool.map(lambda server: server.load(JOBS_PER_CLIENT, warm_up=0)["ms"], servers)
        jobs = sum(map(len, turns))
    return (processor_ms(head.process.pid) - before) / jobs, jobs / (time.perf_counter() - start)


def idle_share(head: Lab) -> float:
    seconds = 5
    before = processor_ms(head.process.pid)
    time.sleep(seconds)
    return (processor_ms(head.process.pid) - before) / (1000 * seconds)


def measure_growth() -> bool:
    """The heads take turns, so that the agents, which share this machine, weigh on both alike.

    It is always on the cpu device, since no GPU has room for so many agents.
    """
    costs: list[float] = []
    with ExitStack() as stack:
        heads = [stack.enter_context(Lab(WITHOUT_DEVICES + UNHURRIED)) for _ in AGENT_COUNTS]
        tokens = {head: [head.token(f"user{i}") for i in range(CLIENTS)] for head in heads}
        for head, count in zip(heads, AGENT_COUNTS, strict=True):
            for number in range(count):
                agent = Agent(head, f"n{number}", MODEST, gpus=False)
                stack.enter_context(agent).wait_until_serving()
            cost_of_job(head, tokens[head])
        rounds = [{head: cost_of_job(head, tokens[head]) for head in heads} for _ in range(ROUNDS)]
        for head, count in zip(heads, AGENT_COUNTS, strict=True):
            own, rates = zip(*(one[head] for one in rounds), strict=True)
            costs.append(statistics.median(own))
            print(
                f"{count} agents: {costs[-1]:.2f} ms of the head's processor a job ({min(own):.2f} "
                f"to {max(own):.2f}), at {statistics.median(rates):.0f} jobs a second; "
                f"{idle_share(head):.1%} of a core when idle",
                flush=True,
            )
    growth = costs[-1] / costs[0]
    met = growth <= MOST_GROWTH
    print(f"{growth:.2f} times the cost; at most {MOST_GROWTH} is {'met' if met else 'MISSED'}")
    return met


def measure() -> bool:
    """Returns whether every target is met."""
    has_gpu = any(Path("/dev").glob("nvidia[0-9]*"))
    print(f"\ncluster, on loopback, with {len(os.sched_getaffinity(0))} cores")
    return all([measure_hop("cuda" if has_gpu else "cpu"), measure_growth()])
