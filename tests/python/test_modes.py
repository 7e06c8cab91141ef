"""check, profile and bench, with references, expectations and sweeps."""

import gpujob
import numpy as np
import pytest
from gpujob.v1.job_pb2 import Check
from gpujobd import KERNELS
from samples import SAXPY

LAUNCH = {"threads": "n", "args": {"a": 2, "x": "random:n", "y": "random:n", "n": 512}}


def test_check_finds_a_race_with_the_tools_that_are_named(client, device):
    racy = gpujob.Spec(KERNELS / "faults/missing_barrier.cu", block=64, args=["iota:64"])
    result = client.check(racy, tools="racecheck", device=device)
    assert [(finding.kind, finding.line) for finding in result.findings] == [("shared-race", 7)]
    assert "racecheck" in [check.name for check in result.checks if check.status == Check.COMPLETE]
    assert client.check(racy, tools=["memcheck"], device=device).ok


def test_a_check_that_an_overrun_cut_short_says_so(client):
    job = gpujob.Spec(KERNELS / "faults/past_end.cu", threads=9, args=["zeros:8", 8], device="cpu")
    assert "the `racecheck` check was cut short" in str(client.check(job))
    assert "check was" not in str(client.run(job))


def test_profile_warns_of_a_bank_conflict(client, device):
    source, arguments = KERNELS / "faults/bank_conflict.cu", ["iota:32x32", "out:32x32"]
    result = client.profile(source, block=(32, 32), args=arguments, device=device)
    result.raise_for_errors()
    assert [(f.kind, f.severity, f.line) for f in result.findings] == [
        ("bank-conflict", "warning", 8)
    ]
    assert any(line.wavefronts > line.ideal_wavefronts for line in result.profiles[0].lines)
    assert "share of the instructions" in result._repr_html_()


def test_bench_times_against_a_reference(client, device):
    options = {"against": SAXPY.read_text(), "flops": "2*n", "sample_seconds": 0.2}
    result = client.bench(SAXPY, **LAUNCH, **options, device=device)
    result.raise_for_errors()
    assert result.benchmark.flops.per_run == 1024
    assert result.benchmark.verified_runs > 0
    assert "times the reference's speed" in str(result)
    assert ("(emulated)" in str(result)) == (device == "cpu")
    assert result.report("csv").count("\n") == 2


def test_a_reference_is_the_kernel_of_the_same_name_or_the_one_that_it_names(client):
    both = SAXPY.read_text() + SAXPY.read_text().replace("saxpy", "wrong").replace("+ y", "- y")
    assert client.run(SAXPY, kernel="saxpy", against=both, **LAUNCH).ok
    result = client.run(both, kernel="saxpy", against=gpujob.Spec(kernel="wrong"), **LAUNCH)
    assert [finding.kind for finding in result.findings] == ["mismatch"]


def test_expectations_have_tolerances(client):
    job = gpujob.Spec(SAXPY, threads=4, args=[2, "iota:4", "ones:4", 4])
    near = {"y": np.array([1, 3, 5, 7.01])}
    assert client.run(job, expect=near).findings[0].kind == "mismatch"
    assert client.run(job, expect=near, atol=0.1).ok


def test_a_sweep_shows_each_point(client):
    result = client.run(SAXPY, block="B", sweep={"B": [64, 4096]}, **LAUNCH)
    assert [list(point.values) for point in result.sweep.points] == [["64"], ["4096"]]
    assert "B=4096: skipped" in str(result)


def test_a_shader_runs_at_every_subgroup_size(client):
    vulkan = next(tool for tool in client.describe().nodes[0].tools if tool.name == "vulkan")
    if not (vulkan.available or vulkan.proving):
        pytest.skip(f"shaders cannot run here: {vulkan.problem}")
    code = (KERNELS / "shaders/reduce.comp").read_text()
    arguments = {"in": np.arange(256), "out": "zeros:1"}
    result = client.run(code, filename="sum.comp", grid=1, args=arguments, subgroup_size="all")
    assert result["out"].tolist() == [255 * 128]
    assert len(result.proto.subgroup_runs) > 1
