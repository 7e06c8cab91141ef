"""The short form of each scenario of scripts/soak."""

import os
import subprocess
import sys

import pytest
from gpujobd import ROOT, SANITIZED

pytestmark = pytest.mark.usefixtures("namespaces")


def soak(*words):
    return subprocess.run(
        [sys.executable, ROOT / "tests/soak/soak.py", "--short", *words],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("scenario", ["kills", "crowd", "buffer", "class"])
def test_a_scenario_meets_its_targets(scenario):
    # What ThreadSanitizer keeps of a large buffer would pass the job's limit on memory.
    ran = soak("buffer:mib=32" if SANITIZED and scenario == "buffer" else scenario)
    assert ran.returncode == 0, ran.stdout


def test_a_scenario_that_runs_out_of_time_fails_and_says_how_far_it_got():
    ran = soak("kills:rounds=1000000,streams=1", "--seconds", "1")
    assert ran.returncode == 1, ran.stdout
    assert "at least 1,000,000: MISSED" in ran.stdout
