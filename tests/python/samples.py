"""Kernels and helpers that several tests share."""

import shutil
import subprocess
import sys

import pytest
from gpujobd import KERNELS, PATIENCE

SAXPY = KERNELS / "examples/saxpy.cu"
SPIN = KERNELS / "faults/spin.cu"
ENDLESS = {"block": 1, "args": {"flag": "zeros:1"}, "timeout": 300}
STORE = "__global__ void store(int* out, int value) { *out = value; }"


def leave(client, array, c_type="float", **options):
    """Gives `array` to a kernel that does nothing with it."""
    source = f"__global__ void leave({c_type}* x) {{}}"
    return client.run(source, block=1, args={"x": array}, **options)


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return program


def output_of(*command, code=0, **options):
    ran = subprocess.run(
        command, capture_output=True, text=True, timeout=3 * PATIENCE, check=False, **options
    )
    assert ran.returncode == code, ran.stdout + ran.stderr
    return ran.stdout


def run_script(text, **options):
    return output_of(sys.executable, "-W", "error", "-c", text, **options)
