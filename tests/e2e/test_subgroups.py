"""Requiring a subgroup size, and finding shaders whose results depend on it."""

import json
import re

import numpy as np
import pytest
from cli import checks, documented_command, errors, line_with, shader
from numpy.testing import assert_array_equal

VALUES = np.random.default_rng(0).integers(0, 1000, 1000, dtype=np.uint32)
REDUCE = "--threads 1000 in=values.npy out=zeros:1"
SCAN = "--threads 1000 in=values.npy out=out:1000"
RIGHT = {
    "reduce": (REDUCE, [VALUES.sum()]),
    "scan": (SCAN, np.concatenate([VALUES[i : i + 256].cumsum() for i in range(0, 1000, 256)])),
}
UINTS = "layout(binding = 0) buffer Y { uint y[]; };"
FLOATS = "layout(binding = 0) buffer Y { float y[]; };"


def sizes(job, status="RAN"):
    return [run["size"] for run in job["subgroup_runs"] if run["status"] == status]


def result_at(gpujob, name, size):
    gpujob.save(values=VALUES)
    arguments, right = RIGHT[name.removesuffix("_warp32")]
    line = f"kernels/shaders/{name}.comp {arguments} --subgroup-size {size} --save out=out.npy"
    assert gpujob.run(line)["launches"][0]["subgroup_size"] == size
    return gpujob.load("out"), right


@pytest.mark.parametrize("size", [4, 8, 16])
@pytest.mark.parametrize("name", RIGHT)
def test_a_portable_shader_is_right_at_each_size_and_its_twin_is_not(on_lavapipe, name, size):
    assert_array_equal(*result_at(on_lavapipe, name, size))
    assert not np.array_equal(*result_at(on_lavapipe, f"{name}_warp32", size))


@pytest.mark.parametrize("name", ["reduce", "reduce_warp32", "scan", "scan_warp32"])
def test_all_four_are_right_at_32(on_lavapipe, on_gpu, name):
    assert_array_equal(*result_at(on_gpu, name, 32))


@pytest.mark.parametrize("mode", ["run", "check"])
@pytest.mark.parametrize("name", RIGHT)
def test_the_sweep_catches_each_faulty_shader_and_passes_its_twin(
    on_lavapipe, anywhere, has_gpu, mode, name
):
    reach = [4, 8, 16, 32] if has_gpu else [4, 8, 16]
    portable = anywhere.job(f"{mode} {documented_command(f'shaders/{name}.comp')}")
    assert (sizes(portable), portable["findings"]) == (reach, [])
    assert sizes(portable, "UNAVAILABLE") == [s for s in (32, 64, 128) if s not in reach]

    faulty = f"shaders/{name}_warp32.comp"
    (finding,) = errors(anywhere.job(f"{mode} {documented_command(faulty)}", "FAILED"))
    assert finding["kind"] == "subgroup-size"
    shown = re.findall(r"^with subgroups of (\d+)( on .*?)?, ", finding["detail"], re.MULTILINE)
    assert [(int(size), bool(model)) for size, model in shown] == [(s, has_gpu) for s in reach]
    assert line_with("% 32", faulty) in [place["line"] for place in finding["related"]]


def test_a_difference_shows_the_value_at_each_size(on_lavapipe):
    on_lavapipe.write("s.comp", shader(UINTS, "y[i] = i == 9 ? gl_SubgroupSize : i;"))
    finding = on_lavapipe.error("s.comp --grid 1 y=out:64 --subgroup-size all", "subgroup-size")
    assert finding["message"] == "`y` depends on the subgroup size in 1 of 64 elements"
    assert finding["detail"].splitlines() == [
        f"with subgroups of {size}, y[9] is {size}" for size in (4, 8, 16)
    ]


@pytest.mark.parametrize("odd", [4, 8, 16])
def test_one_odd_size_is_caught_at_the_end_of_a_large_buffer(on_lavapipe, odd):
    body = f"y[i] = uint(i == 399999 && gl_SubgroupSize == {odd});"
    on_lavapipe.write("s.comp", shader(UINTS, body))
    line = "s.comp --threads 4e5 y=out:4e5 --subgroup-size all"
    assert on_lavapipe.error(line, "subgroup-size")["element"]["index"] == "399999"


def test_check_sweeps_unasked_and_keeps_to_a_size_that_is_given(on_lavapipe):
    on_lavapipe.write("s.comp", shader(UINTS, "y[i] = gl_SubgroupSize;"))
    (finding,) = errors(on_lavapipe.job("check s.comp --grid 1 y=out:64", "FAILED"))
    assert finding["kind"] == "subgroup-size"
    job = on_lavapipe.job("check s.comp --grid 1 y=out:64 --subgroup-size 4 --expect y=4")
    assert (job["subgroup_runs"], checks(job)["validation"]) == ([], "COMPLETE")


def test_float_sums_in_another_order_pass_unless_the_tolerance_is_nothing(on_lavapipe):
    declarations = (
        f"{FLOATS} layout(binding = 1) readonly buffer X {{ float x[]; }}; shared float part[256];"
    )
    body = (
        "float s = subgroupAdd(x[i]); if (subgroupElect()) part[gl_SubgroupID] = s; barrier();"
        "s = 0; for (uint p = 0; p < gl_NumSubgroups; ++p) s += part[p]; y[gl_WorkGroupID.x] = s;"
    )
    on_lavapipe.write("s.comp", shader(declarations, body, width=256))
    on_lavapipe.save(x=np.random.default_rng(0).normal(0, 1000, 256_000).astype(np.float32))
    line = "s.comp --grid 1000 x=x.npy y=out:1000 --subgroup-size all"
    on_lavapipe.run(line)
    on_lavapipe.error(f"{line} --rtol 0 --atol 0", "subgroup-size")


SUM = (
    "float s = subgroupAdd(x[i]); if (subgroupElect()) part[gl_SubgroupID] = s; barrier();"
    "s = 0; for (uint p = 0; p < gl_NumSubgroups; ++p) s += part[p]; uint g = gl_WorkGroupID.x;"
)
STATS = (
    "struct Stat { float sum; uint count; }; shared float part[64];"
    "layout(binding = 0) readonly buffer X { float x[]; }; layout(binding = 1) buffer Y { %s };"
)


@pytest.mark.parametrize("value", ["out:100", "zeros:100x2:f32", "zeros:200:u32"])
def test_each_field_of_a_struct_is_compared_as_its_own_type(on_lavapipe, value):
    line = f"s.comp --grid 100 x=random:6400 y={value} --subgroup-size all"
    on_lavapipe.write("s.comp", shader(STATS % "Stat y[];", f"{SUM} y[g] = Stat(s, 64);"))
    on_lavapipe.run(line)
    finding = on_lavapipe.error(f"{line} --rtol 0 --atol 0", "subgroup-size")
    assert finding["message"].startswith("`y[].sum` depends")

    body = f"{SUM} y[g] = Stat(s, 1000000 + (g == 7 ? gl_NumSubgroups : 0));"
    on_lavapipe.write("s.comp", shader(STATS % "Stat y[];", body))
    finding = on_lavapipe.error(f"{line} --rtol 0.01", "subgroup-size")
    assert finding["message"] == "`y[].count` depends on the subgroup size in 1 of 100 elements"
    assert finding["element"]["index"] == "7"
    assert finding["detail"].splitlines() == [
        f"with subgroups of {size}, y[7].count is {1000000 + 64 // size}" for size in (4, 8, 16)
    ]


@pytest.mark.parametrize(
    ("members", "place", "numbers"),
    [
        ("uint count; float total;", "count", 2),
        ("float total; uvec3 counts[];", "counts[99999][2]", 400_004),
        ("float total; Stat stats[2][3];", "stats[1][2].count", 13),
    ],
)
def test_each_member_of_a_block_is_compared_as_its_own_type(on_lavapipe, members, place, numbers):
    body = f"{SUM} total = s; {place} = gl_NumSubgroups;"
    on_lavapipe.write("s.comp", shader(STATS % members, body))
    line = f"s.comp --grid 1 x=random:64 Y=zeros:{numbers}:f32 --subgroup-size all"
    assert on_lavapipe.error(line, "subgroup-size")["detail"].splitlines() == [
        f"with subgroups of {size}, Y.{place} is {64 // size}" for size in (4, 8, 16)
    ]


def test_an_emulation_that_is_too_slow_at_every_size_times_out(on_lavapipe):
    on_lavapipe.write("s.comp", shader(UINTS, "y[0] = 1;"))
    line = "s.comp --grid 60000,60000 y=ones:1 --subgroup-size all --timeout 0.5"
    job = on_lavapipe.run(line, "TIMED_OUT")
    assert [finding["kind"] for finding in errors(job)] == ["timeout"]
    assert (sizes(job, "FAILED"), sizes(job, "UNAVAILABLE")[:3]) == ([], [4, 8, 16])


def test_scratch_may_differ_and_outputs_are_those_of_the_largest_size(on_lavapipe):
    on_lavapipe.write("s.comp", shader(UINTS, "y[i] = gl_SubgroupSize;"))
    line = "s.comp --grid 1 --subgroup-size all"
    on_lavapipe.run(f"{line} y=scratch:64")
    on_lavapipe.run(f"{line} y=out:64 --save y=y.npy", "FAILED")
    assert_array_equal(on_lavapipe.load("y"), 16)


def test_a_fault_at_some_sizes_only_depends_on_the_size(on_lavapipe):
    on_lavapipe.write("s.comp", shader(UINTS, "y[gl_SubgroupID] = 1;"))
    job = on_lavapipe.job("check s.comp --grid 1 y=ones:8", "FAILED")
    assert (sizes(job, "FAILED"), sizes(job)) == ([4], [8, 16])
    assert [finding["kind"] for finding in errors(job)] == ["out-of-bounds", "subgroup-size"]


def test_one_size_alone_is_never_portable(on_lavapipe):
    # Too many turns for lavapipe, except in subgroups of 16.
    body = (
        "uint s = 0; for (uint t = 0; t < y[1] / gl_SubgroupSize; ++t) s += y[2]; y[0] = min(s, 1);"
    )
    on_lavapipe.write("s.comp", shader(UINTS, body))
    job = on_lavapipe.run("s.comp --grid 1 y=list:0,800000,1 --subgroup-size all", "SERVICE_ERROR")
    assert sizes(job) == [16]
    assert "only one size" in job["error"]


def test_a_gpu_with_one_size_is_not_enough(on_lavapipe, on_gpu):
    job = on_gpu.run(documented_command("shaders/reduce_warp32.comp"), "SERVICE_ERROR")
    assert (sizes(job), checks(job)["subgroup-size"]) == ([32], "UNAVAILABLE")


@pytest.mark.parametrize("width", [1, 2, 6, 64])
def test_the_size_is_measured_in_a_workgroup_of_any_width(on_lavapipe, width):
    on_lavapipe.write("s.comp", shader(UINTS, "y[0] = 1;", width))
    job = on_lavapipe.run("s.comp --grid 1 y=out:1 --subgroup-size 16")
    assert job["launches"][0]["subgroup_size"] == 16


def test_a_size_that_the_device_lacks_is_refused(on_lavapipe):
    line = "kernels/shaders/reduce.comp --grid 1 in=iota:8 out=zeros:1"
    refusal = on_lavapipe.refusal(f"{line} --subgroup-size 32")
    assert "no subgroups of 32" in refusal
    assert "has 4, 8, 16" in refusal


def test_devices_shows_sizes_and_operations(on_lavapipe):
    support = on_lavapipe.listed("devices", "lavapipe")["vulkan"]
    assert support["subgroup_sizes"] == [4, 8, 16]
    assert {"basic", "arithmetic", "shuffle"} <= set(support["subgroup_operations"])
    assert "subgroup sizes: 4, 8 and 16" in on_lavapipe("devices").stdout


def test_the_reports_have_the_sizes(on_lavapipe):
    line = documented_command("shaders/reduce_warp32.comp")
    on_lavapipe(f"run {line} --html r.html --sarif r.sarif", code=1)
    assert "Subgroup sizes" in (on_lavapipe.folder / "r.html").read_text()
    (run,) = json.loads((on_lavapipe.folder / "r.sarif").read_text())["runs"]
    assert [result["ruleId"] for result in run["results"]] == ["subgroup-size"]
