"""Compute shaders run as kernels do: arguments by name, checks, references and benchmarks."""

import numpy as np
import pytest
from cli import Cli, checks, errors, shader
from gpujobd import SANITIZED, Daemon
from numpy.testing import assert_array_equal
from spirv import spirv_of

X_AND_Y = (
    "layout(binding = 0) readonly buffer X { float x[]; };"
    "layout(binding = 1) buffer Y { float y[]; };"
    "layout(push_constant) uniform Sizes { uint n; };"
)
SQUARE = shader(X_AND_Y, "if (i < n) y[i] = x[i] * x[i];")
ARGUMENTS = "--threads n n=1000 x=random:n y=out:n"
# Twice as many turns as it is given, on values that a compiler cannot know.
LOOPS = shader(
    "layout(binding = 0) buffer Y { uint y[]; }; layout(push_constant) uniform P { uint n; };",
    "uint s = 0; for (uint t = 0; t < n; ++t) s += y[1]; for (uint t = 0; t < n; ++t) s += y[2];"
    " if (i == 0) y[0] = s;",
)
BY_REFERENCE = """
    #version 450
    #extension GL_EXT_buffer_reference : require
    layout(local_size_x = 64) in;
    layout(buffer_reference) buffer Words { uint word[]; };
    layout(push_constant) uniform P { Words p; uint stride; };
    void main() {
      p.word[gl_GlobalInvocationID.x * stride] = 7;
    }
    """
FAR_AWAY = """
    #version 450
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_buffer_reference_uvec2 : require
    layout(local_size_x = 64) in;
    layout(buffer_reference) buffer Words { uint word[]; };
    layout(push_constant) uniform P { Words p; uint far; };
    void main() {
      Words(uvec2(p) + uvec2(0, far)).word[gl_GlobalInvocationID.x] = 7;
    }
    """


def test_every_kind_of_parameter_binds_by_name(shaders):
    declarations = (
        "layout(set = 1, binding = 3) readonly buffer X { float x[]; };"
        "layout(binding = 0) buffer Y { float y[]; };"
        "layout(binding = 1) uniform Terms { float first; vec3 second; } terms;"
        "layout(push_constant) uniform Pushed { uint n; float a; };"
        "layout(constant_id = 7) const int K = 1000;"
    )
    body = "if (i < n) y[i] += a * x[i] + terms.first + terms.second.z + K;"
    shaders.write("s.comp", shader(declarations, body))
    line = "s.comp --threads 100 a=2 n=100 y=ones:100 x=iota:100 second=list:1,2,300 first=20"
    assert_array_equal(shaders.result(line, "y"), 2 * np.arange(100) + 1321)
    assert_array_equal(shaders.result(f"{line} K=5000", "y"), 2 * np.arange(100) + 5321)
    assert "no value for `a`" in shaders.refusal(line.replace(" a=2", ""))


def test_a_large_array_goes_there_and_back(shaders):
    shaders.write("s.comp", SQUARE)
    shaders.save(x=np.arange(3_000_001, dtype=np.float32) % 1000)
    squares = shaders.result("s.comp --threads n 'n=size(x)' x=x.npy y=out:n", "y")
    assert_array_equal(squares, shaders.load("x") ** 2)


def test_a_job_file_runs_several_dispatches_on_one_buffer(shaders):
    shaders.write("s.comp", shader("layout(binding = 0) buffer Y { uint y[]; };", "y[i] *= 3;"))
    launch = '[[launch]]\ngrid = 1\nargs = { y = "data" }\n'
    shaders.write("job.toml", f'source = "s.comp"\n[buffers]\ndata = "iota:64"\n{launch * 2}')
    assert_array_equal(shaders.result("job.toml", "data"), 9 * np.arange(64))


def test_the_block_sets_a_workgroup_only_where_that_is_open(shaders):
    body = "layout(binding = 0) buffer Y { uint y[]; }; void main() { y[0] = gl_WorkGroupSize.x; }"
    shaders.write("open.comp", f"#version 450\nlayout(local_size_x_id = 0) in;\n{body}")
    shaders.write("fixed.comp", f"#version 450\nlayout(local_size_x = 8) in;\n{body}")
    assert shaders.result("open.comp --grid 1 --block 48 y=zeros:1", "y") == [48]
    assert "local_size_x is 8" in shaders.refusal("fixed.comp --grid 1 --block 48 y=zeros:1")
    finding = shaders.error("open.comp --grid 1 --block 4096 y=zeros:1", "launch-config")
    assert "local_size" in finding["hint"]


def test_shared_memory_is_measured_once_its_constants_are_known(shaders):
    declarations = f"{X_AND_Y} layout(constant_id = 0) const uint N = 32; shared float s[N * 2];"
    shaders.write("s.comp", shader(declarations, "s[i] = x[i]; barrier(); y[i] = s[63 - i];"))
    line = "s.comp --grid 1 n=0 x=iota:64 y=out:64"
    assert shaders.run(line)["launches"][0]["static_shared_bytes"] == 256
    assert shaders.run(f"{line} N=100")["launches"][0]["static_shared_bytes"] == 800
    assert "800000 bytes of shared" in shaders.error(f"{line} N=1e5", "launch-config")["message"]
    assert "the length 0" in shaders.error(f"{line} N=0", "launch-config")["message"]


def test_a_matrix_or_a_padded_array_takes_its_numbers_without_the_padding(shaders):
    declarations = (
        "layout(binding = 0) buffer Y { vec4 y[]; }; layout(push_constant) uniform P { mat3 r; };"
        "layout(binding = 1) uniform U { mat2 m[2]; float f[3]; };"
    )
    body = "y[0] = vec4(r[1], r[2].z); y[1] = vec4(m[0][1], m[1][0].y, f[2]);"
    shaders.write("s.comp", shader(declarations, body, width=1))
    shaders.save(r=np.arange(1, 10, dtype=np.float32).reshape(3, 3))
    line = "s.comp --grid 1 y=out:2 m=list:1,2,3,4,5,6,7,8 f=list:10,20,30"
    for matrix in ("list:1,2,3,4,5,6,7,8,9", "r.npy"):
        assert_array_equal(shaders.result(f"{line} r={matrix}", "y"), [[4, 5, 6, 9], [3, 4, 6, 30]])
    assert "mat3 holds 9 numbers" in shaders.refusal(f"{line} r=list:1,2,3")


@pytest.mark.parametrize(
    ("layout", "element", "used"), [("std430", "vec3", 3), ("std140", "float", 1)]
)
def test_a_padded_buffer_takes_only_rows_that_have_the_padding(shaders, layout, element, used):
    declarations = f"layout({layout}, binding = 0) buffer Y {{ {element} y[]; }};"
    shaders.write("s.comp", shader(declarations, "y[i] *= 2;", width=4))
    shaders.save(tight=np.ones((4, used), np.float32), flat=np.ones(4 * used, np.float32))
    for value in ("iota:4", "iota:4:f32", f"iota:4x{used}:f32", "tight.npy", "flat.npy"):
        refusal = shaders.refusal(f"s.comp --grid 1 y={value}")
        assert f"each {element} takes 16 bytes" in refusal
        assert "like random:4x4:f32" in refusal
    right = np.arange(16).reshape(4, 4)
    right[:, :used] *= 2
    assert_array_equal(shaders.result("s.comp --grid 1 y=iota:4x4:f32", "y"), right)


def test_a_compile_error_has_its_line_in_the_header_that_has_it(shaders):
    shaders.write("lib/sum.glsl", "// Lanes.\nuint lane() { return threadIdx.x; }\n")
    shaders.write("s.comp", '#version 450\n#include "sum.glsl"\nvoid main() { lane(); }\n')
    finding = shaders.error("s.comp -I lib --grid 1", "compile")
    assert (finding["location"]["file"], finding["location"]["line"]) == ("lib/sum.glsl", 2)
    assert "gl_LocalInvocationID" in finding["hint"]


def test_spirv_runs_and_is_validated_first(shaders):
    shaders.write("s.comp", SQUARE)
    code = spirv_of(shaders, "s.comp")
    assert_array_equal(shaders.result("a.spv --threads 4 n=4 x=iota:4 y=out:4", "y"), [0, 1, 4, 9])
    shaders.write("cut.spv", code[:-4])
    assert shaders.error(f"cut.spv {ARGUMENTS}", "compile")["tool"] == "spirv-val"


def test_a_plain_run_finds_an_overrun_and_unwritten_output(shaders):
    shaders.write("over.comp", shader(X_AND_Y, "if (i <= n) y[i] = 1;"))
    assert shaders.error(f"over.comp {ARGUMENTS}", "out-of-bounds")["element"]["index"] == "1000"
    shaders.write("short.comp", shader(X_AND_Y, "if (i + 1 < n) y[i] = 1;"))
    shaders.error(f"short.comp {ARGUMENTS}", "unwritten-output")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("if (i <= n) y[i] = 1;", "write past the end of `y`"),
        ("if (i < n) y[i] = x[i + 1];", "read past the end of `x`"),
    ],
)
def test_check_names_the_line_and_the_invocation_of_a_bad_access(shaders, body, message):
    # The layer by itself would name one of the lines that follow.
    shaders.write("s.comp", shader(X_AND_Y, body + "\n  if (i == 0) y[0] += 1;" * 5))
    job = shaders.job(f"check s.comp {ARGUMENTS}", "FAILED")
    (finding,) = errors(job)
    assert (finding["kind"], finding["message"]) == ("out-of-bounds", message)
    assert (finding["location"]["line"], finding["element"]["index"]) == (7, "1000")
    assert finding["threads"][0]["block"]["x"] == 15
    assert checks(job)["validation"] == "COMPLETE"


def test_check_sees_an_atomic_outside_its_buffer(shaders):
    shaders.write(
        "s.comp", shader("layout(binding = 0) buffer Y { uint y[]; };", "atomicAdd(y[i], 1);")
    )
    # A sweep on a GPU alone would have one size, and so not count as complete.
    one_size = "--subgroup-size 32" if shaders.device == "cuda" else ""
    shaders.job(f"check s.comp --grid 2 y=zeros:128 --expect y=1 {one_size}")
    (finding,) = errors(shaders.job("check s.comp --grid 2 y=zeros:127", "FAILED"))
    assert (finding["message"], finding["location"]["line"]) == ("write past the end of `y`", 7)


@pytest.mark.parametrize("access", ["WORD = 7", "atomicAdd(WORD, 7)"])
def test_check_follows_a_buffer_reference(shaders, access):
    word = "p.word[gl_GlobalInvocationID.x * stride]"
    shaders.write("s.comp", BY_REFERENCE.replace(f"{word} = 7", access.replace("WORD", word)))
    assert_array_equal(shaders.result("s.comp --grid 1 p=zeros:64 stride=1", "p"), 7)
    (finding,) = errors(shaders.job("check s.comp --grid 1 p=zeros:63 stride=1", "FAILED"))
    assert (finding["message"], finding["location"]["line"]) == ("write past the end of `p`", 7)


def test_expect_and_against_find_a_wrong_result(shaders):
    shaders.write("right.comp", SQUARE)
    shaders.write("wrong.comp", shader(X_AND_Y, "if (i < n) y[i] = x[i] * x[i] + float(i == 17);"))
    assert (
        checks(shaders.run(f"right.comp {ARGUMENTS} --against right.comp"))["against"] == "COMPLETE"
    )
    finding = shaders.error(f"wrong.comp {ARGUMENTS} --against right.comp", "mismatch")
    assert finding["element"]["index"] == "17"
    small = "right.comp --threads 3 n=3 x=iota:3 y=out:3"
    shaders.run(f"{small} --expect y=list:0,1,4")
    shaders.error(f"{small} --expect y=list:0,1,5", "mismatch")


def test_bench_times_the_dispatch_and_tells_the_faster_shader(shaders):
    slowly = "float s = x[i]; for (uint t = 0; t < n; ++t) s = max(s, x[t] - 9); y[i] = s * s;"
    shaders.write("fast.comp", SQUARE)
    shaders.write("slow.comp", shader(X_AND_Y, f"if (i < n) {{ {slowly} }}"))
    job = shaders.job(f"bench fast.comp {ARGUMENTS} --against slow.comp --sample-seconds 0.5")
    benchmark = job["benchmark"]
    assert benchmark["verdict"] == "FASTER"
    assert 0 < benchmark["kernels"]["median_ms"] < benchmark["reference"]["median_ms"]
    on_gpu = shaders.device == "cuda"
    assert ("ceiling_per_second" in benchmark["bytes"]) == on_gpu
    assert ("throttled_runs" in benchmark) == on_gpu


def test_a_sweep_takes_specialisation_constants_and_macros(shaders):
    declarations = (
        "layout(binding = 0) buffer Y { uint y[]; };\nlayout(constant_id = 0) const uint K = 1;"
    )
    shaders.write("s.comp", shader(declarations, "y[i] = K * M;"))
    line = "s.comp --grid 1 y=out:64 --expect y=6 --sweep K=2,3"
    job = shaders.run(f"{line} K=1 --sweep M=2,3", "FAILED")
    statuses = [point["status"] for point in job["sweep"]["points"]]
    assert statuses == ["FAILED", "GOOD", "GOOD", "FAILED"]
    assert "K is a specialisation constant" in shaders.run(f"{line} -D M=2", "REJECTED")["error"]
    shaders.write("own.comp", shader("#define M 2", ""))
    own = shaders.run("own.comp --grid 1 --sweep M=3,4", "REJECTED")
    assert "own.comp:4 defines M itself" in own["error"]


def test_a_hang_ends_at_the_time_limit_and_the_next_job_runs(shaders):
    # lavapipe ends every loop by itself, so there it is the workgroups that take too long.
    shaders.write("s.comp", LOOPS)
    finding = shaders.error("s.comp --grid 60000,60000 y=ones:3 n=4e9 --timeout 1", "timeout")
    assert "barrier()" in finding["hint"]
    assert shaders.result("s.comp --grid 1 y=ones:3 n=5", "y")[0] == 10


def test_a_wild_write_loses_the_device_and_the_next_job_runs(shaders):
    if SANITIZED and shaders.device == "lavapipe":
        pytest.skip("a sanitizer would report lavapipe's crash")
    shaders.write("s.comp", FAR_AWAY)
    # A terabyte on. NVIDIA's driver lets a write pass that is only some gigabytes off.
    finding = shaders.error("s.comp --grid 1 p=zeros:64 far=256", "device-lost")
    assert "likely causes" in finding["hint"]
    assert_array_equal(shaders.result("s.comp --grid 1 p=zeros:64 far=0", "p"), 7)


@pytest.mark.parametrize("options", ["", "--subgroup-size 4", "--subgroup-size all"])
def test_loops_that_lavapipe_cuts_short_never_pass(on_lavapipe, options):
    on_lavapipe.write("s.comp", LOOPS)
    line = f"s.comp --grid 2 y=ones:3 {options}"
    whole = on_lavapipe.run(f"{line} n=32000 --expect y=list:64000,1,1")
    assert (whole["findings"], checks(whole)["loops"]) == ([], "COMPLETE")
    cut = on_lavapipe.run(f"{line} n=33000", "SERVICE_ERROR")
    assert [(f["severity"], f["kind"]) for f in cut["findings"]] == [("WARNING", "unsupported")]
    assert checks(cut)["loops"] == "CUT_SHORT"


def test_a_sweep_skips_a_point_whose_loops_are_cut(on_lavapipe):
    on_lavapipe.write("s.comp", LOOPS)
    points = on_lavapipe.run("s.comp --grid 1 y=ones:3 n=1 --sweep n=5,33000")["sweep"]["points"]
    assert [point["status"] for point in points] == ["GOOD", "SKIPPED"]
    assert "cut the shader's loops short" in points[1]["reason"]


def test_the_empty_lanes_of_a_subgroup_use_up_no_turns(on_lavapipe):
    body = "uint k = i; while (y[k] != 7) ++k; y[0] = k;"
    on_lavapipe.write("s.comp", shader("layout(binding = 0) buffer Y { uint y[]; };", body, 1))
    assert on_lavapipe.result("s.comp --grid 1 y=list:1,1,1,7", "y")[0] == 3


def test_a_capability_that_gpujob_does_not_enable_is_not_blamed_on_the_device(shaders):
    declarations = (
        "#extension GL_NV_cooperative_matrix : require\n"
        f"#extension GL_KHR_memory_scope_semantics : require\n{X_AND_Y}"
    )
    body = "coopMatStoreNV(fcoopmatNV<32, gl_ScopeSubgroup, 16, 16>(1.0), y, 0, 16, false);"
    shaders.write("s.comp", shader(declarations, body))
    finding = shaders.error(f"s.comp {ARGUMENTS}", "unsupported")
    assert finding["message"] == "gpujob does not enable SPIR-V's capability CooperativeMatrixNV"


def test_what_a_device_lacks_is_named(on_lavapipe):
    clustered = "#extension GL_KHR_shader_subgroup_clustered : require\n" + X_AND_Y
    on_lavapipe.write("s.comp", shader(clustered, "y[i] = subgroupClusteredAdd(x[i], 2);"))
    support = on_lavapipe.listed("devices", "lavapipe")["vulkan"]
    if "clustered" in support["subgroup_operations"]:
        pytest.skip("this lavapipe has clustered operations")
    finding = on_lavapipe.error(f"s.comp {ARGUMENTS}", "unsupported")
    assert "clustered subgroup operations" in finding["message"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"profile s.comp {ARGUMENTS}", "no profiler for shaders"),
        (f"debug s.comp {ARGUMENTS}", "no debugger for shaders"),
        (f"check s.comp {ARGUMENTS} --tool racecheck", "CUDA"),
        (f"run s.comp {ARGUMENTS} --against kernels/examples/saxpy.cu", "shader and CUDA"),
        (f"run s.comp {ARGUMENTS} --shared 64", "shared"),
        ("run kernels/examples/hello.cu --block 1", "for CUDA code"),
    ],
)
def test_what_shaders_cannot_do_is_refused(on_lavapipe, line, cause):
    on_lavapipe.write("s.comp", SQUARE)
    assert cause in on_lavapipe(line.replace(" ", " --device vulkan ", 1), code=2).stderr


def test_without_a_driver_cuda_still_runs_and_a_shader_says_what_to_install(
    on_lavapipe, monkeypatch, tmp_path
):
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "none.json"))
    with Daemon() as daemon:
        bare = Cli(tmp_path, "", on_lavapipe.variables | {"GPUJOB_SERVER": daemon.address})
        bare.write("s.comp", SQUARE)
        assert "mesa-vulkan-drivers" in bare.run(f"s.comp {ARGUMENTS}", "SERVICE_ERROR")["error"]
        bare.run("kernels/examples/hello.cu --block 1 --device cpu")


def test_without_the_layer_check_does_the_rest_and_does_not_pass(
    on_lavapipe, monkeypatch, tmp_path
):
    monkeypatch.setenv("VK_LAYER_PATH", str(tmp_path / "kernels"))
    with Daemon() as daemon:
        bare = on_lavapipe.with_variables(GPUJOB_SERVER=daemon.address)
        bare.write("s.comp", SQUARE)
        job = bare.job(f"check s.comp {ARGUMENTS}", "SERVICE_ERROR")
    assert (checks(job)["validation"], checks(job)["subgroup-size"]) == ("UNAVAILABLE", "COMPLETE")
    assert "vulkan-validationlayers" in job["error"]
