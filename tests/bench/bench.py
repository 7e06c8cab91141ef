"""Runs the parts of the benchmark that are named, or all. scripts/bench calls this."""

import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Protocol

import cluster
import cold
import edits
import emulation
import faults
import inspections
import judging
import library
import link
import round_trips
import steadiness
import transfers
import users
from rig import NoGpuError, Rig


class Result(Protocol):
    def missed(self) -> bool: ...


Part = Callable[[Rig], Iterator[Result]]

SERVICE: dict[str, Part] = {
    "round-trips": round_trips.rows,
    "edits": edits.kernel_rows,
    "checks": inspections.check_rows,
    "transfers": transfers.rows,
    "faults": faults.rows,
    "users": users.rows,
    "link": link.rows,
    "profiles": inspections.profile_rows,
    "programs": edits.program_rows,
    "emulation": emulation.rows,
    "cold": cold.rows,
}
ON_THE_RIG: dict[str, Part] = {
    **SERVICE,
    "kernels": library.figures,
    "steadiness": steadiness.figures,
}
# These have daemons of their own. Each prints its figures, and says whether it met its targets.
APART: dict[str, Callable[[], bool]] = {
    "cluster": cluster.measure,
    "map": judging.measure,
}


def show(results: Iterator[Result]) -> bool:
    met = True
    for result in results:
        print(result)
        met &= not result.missed()
    return met


def run(parts: list[str]) -> Iterator[tuple[str, str]]:
    """Each part that falls short, and how."""
    with ExitStack() as stack:
        rig = None
        for part in parts:
            start = time.monotonic()
            try:
                if part in APART:
                    stack.close()
                    rig = None
                elif not rig:
                    rig = stack.enter_context(Rig())
                    print(rig.conditions())
                print(f"\n== {part}")
                if not (show(ON_THE_RIG[part](rig)) if rig else APART[part]()):
                    yield part, "missed a target"
                print(f"({time.monotonic() - start:.0f} s)")
            except NoGpuError:
                print("It needs a GPU.")
            except Exception:
                traceback.print_exc(file=sys.stdout)
                yield part, "failed"
                # The next part gets a daemon that this one cannot have harmed.
                stack.close()
                rig = None


def main() -> int:
    named = sys.argv[1:] or [*ON_THE_RIG, *APART]
    parts = [part for name in named for part in (SERVICE if name == "service" else [name])]
    shortfalls = [f"`{part}` {how}" for part, how in run(parts)]
    print("\n" + ("; ".join(shortfalls) or "Every target is met") + ".")
    return 1 if shortfalls else 0


if __name__ == "__main__":
    sys.exit(main())
