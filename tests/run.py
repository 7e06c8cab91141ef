"""Runs the C++ test programs and the pytest suites, and gives one account of them all.

scripts/test calls this. It needs only the built programs, so it also works in a bundle.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

TESTS = Path(__file__).resolve().parent
PYTEST_SUITES = ["repo", "python", "e2e"]
# What scripts/test has installed for the Python client. A bundle has none.
CLIENT_PYTHON = TESTS.parent / ".cache/python/bin/python"
PROGRAM_SECONDS = 900
INTERRUPTED = threading.Event()


@dataclass
class Tally:
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # The reason of each.

    def __str__(self) -> str:
        return f"{self.passed} passed, {len(self.failed)} failed, {len(self.skipped)} skipped"


def skip_reason(skipped: ElementTree.Element) -> str:
    if skipped.get("message") == "collection skipped":  # pytest, for a whole file.
        return (skipped.text or "").partition("Skipped: ")[2][:-2]
    # GoogleTest puts the file and line on a line before the reason.
    return skipped.get("message", "").strip().rpartition("\n")[2] or "no reason given"


def read_report(suite: str, report: Path, exit_code: int) -> Tally:
    """Counts a JUnit report. A suite that crashed, or ran nothing, has failed."""
    tally = Tally()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        if case.find("failure") is not None or case.find("error") is not None:
            tally.failed.append(f"{suite}: {case.get('classname')}.{case.get('name')}")
        elif (skipped := case.find("skipped")) is not None:
            tally.skipped.append(skip_reason(skipped))
        elif case.get("status") == "notrun":
            tally.skipped.append("disabled")
        elif case.get("name"):  # The test that pytest was interrupted in has none.
            tally.passed += 1
    if INTERRUPTED.is_set():  # That counts once, for the whole run.
        return tally
    if exit_code != 0 and not tally.failed:
        tally.failed.append(f"{suite}: ended with status {exit_code}")
    if tally == Tally():
        tally.failed.append(f"{suite}: ran no test")
    return tally


def run_program(suite: str, program: Path, reports: Path) -> Tally:
    report = reports / f"{suite}.xml"
    start = time.monotonic()
    limit = ["timeout", "--foreground", str(PROGRAM_SECONDS)]
    ran = subprocess.run(
        [*limit, str(program), "--gtest_brief=1", f"--gtest_output=xml:{report}"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    tally = read_report(suite, report, ran.returncode)
    output = ran.stdout if tally.failed else ""
    print(f"{output}{suite:<10} {tally} in {time.monotonic() - start:.1f} s", flush=True)
    return tally


def run_pytest(suite: str, options: list[str], reports: Path) -> Tally:
    report = reports / f"{suite}.xml"
    python = str(CLIENT_PYTHON) if suite == "python" and CLIENT_PYTHON.exists() else sys.executable
    command = [python, "-m", "pytest", "-q", f"--junitxml={report}", str(TESTS / suite)]
    return read_report(suite, report, subprocess.run(command + options, check=False).returncode)


def run_suites(suites: list[str], programs: dict[str, Path], options: list[str]) -> list[Tally]:
    """Ctrl-C reaches the suites that are running, and no other begins."""
    signal.signal(signal.SIGINT, lambda *_: INTERRUPTED.set())
    with tempfile.TemporaryDirectory() as reports, ThreadPoolExecutor(2) as pool:

        def run(suite: str) -> Tally:
            if INTERRUPTED.is_set():
                return Tally()
            if suite in programs:
                return run_program(suite, programs[suite], Path(reports))
            return run_pytest(suite, options, Path(reports))

        tallies = list(pool.map(run, [suite for suite in suites if suite in programs]))
        tallies += [run(suite) for suite in suites if suite not in programs]
    if INTERRUPTED.is_set():
        tallies.append(Tally(failed=["the run: it was interrupted"]))
    return tallies


def take_sanitizer_reports(folder: Path) -> Tally:
    """Prints and removes them. Each is a failure, even if no test noticed its process end."""
    tally = Tally()
    for report in sorted(folder.glob("*")):
        print(report.read_text(errors="replace"))
        tally.failed.append(f"a sanitizer's {report.name}")
        report.unlink()
    return tally


def summarise(tallies: list[Tally]) -> Tally:
    total = Tally(
        sum(tally.passed for tally in tallies),
        [name for tally in tallies for name in tally.failed],
        [reason for tally in tallies for reason in tally.skipped],
    )
    print()
    for reason in sorted(set(total.skipped)):
        print(f"skipped {total.skipped.count(reason)}: {reason}")
    for name in total.failed:
        print(f"FAILED {name}")
    print(total)
    return total


def main() -> int:
    words = [*sys.argv[1:], "--"]
    ours, pytest_options = words[: words.index("--")], words[words.index("--") + 1 : -1]
    parser = argparse.ArgumentParser(prog="scripts/test")
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("--require-gpu", action="store_true")
    parser.add_argument("suites", nargs="*")
    arguments = parser.parse_intermixed_args(ours)

    folder = arguments.bin.resolve()
    programs = {path.name.removesuffix("_test"): path for path in sorted(folder.glob("*_test"))}
    known = [*programs, *(suite for suite in PYTEST_SUITES if (TESTS / suite).is_dir())]
    suites = arguments.suites or known
    if unknown := set(suites) - set(known):
        parser.error(f"no suite named {', '.join(unknown)}; there are {', '.join(known)}")

    os.environ["GPUJOB_BIN"] = str(folder)
    if arguments.require_gpu:
        os.environ["GPUJOB_REQUIRE_GPU"] = "1"
    sanitizer_reports = folder.with_name("reports")
    for stale in sanitizer_reports.glob("*"):
        stale.unlink()
    tallies = run_suites(suites, programs, pytest_options)
    tallies.append(take_sanitizer_reports(sanitizer_reports))
    return 1 if summarise(tallies).failed else 0


if __name__ == "__main__":
    sys.exit(main())
