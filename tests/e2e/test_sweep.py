"""Sweeps: what their axes stand for, which points are skipped, and how each is verified."""

import pytest
from cli import errors
from gpujobd import wait_for

SCALE = """
    #ifndef EACH
    #define EACH 1
    #endif
    static_assert(EACH < 64, "too many for one thread");

    template <typename T, int BLOCK>
    __global__ void scale(const T* x, T* y, int n) {
      int first = (blockIdx.x * BLOCK + threadIdx.x) * EACH;
      for (int i = first; i < first + EACH && i < n; ++i) y[i] = 2 * x[i] + (EACH == 3 && i == 4);
    }
    """
LAUNCH = "--kernel 'scale<T,BLOCK>' --grid 'cdiv(n,BLOCK*EACH)' --block BLOCK x=random:n y=out:n"


@pytest.fixture
def sweep(gpujob):
    def run(outcome="SUCCEEDED", options="", mode="run", **axes):
        gpujob.write("scale.cu", SCALE)
        axes = {"T": "float", "n": "500", "BLOCK": "32", "EACH": "1"} | axes
        swept = " ".join(f"--sweep {name}={values}" for name, values in axes.items())
        return gpujob.job(f"{mode} scale.cu {LAUNCH} n=1 {swept} {options}", outcome)

    return run


def column(job, name):
    return [point[name] for point in job["sweep"]["points"]]


def test_each_point_is_verified_by_the_first_with_its_inputs_and_each_problem_has_a_best(sweep):
    job = sweep(mode="bench", options="--sample-seconds 0.01", n="100,1e3", EACH="1,2,4")
    assert job["sweep"]["names"] == ["T", "n", "BLOCK", "EACH"]
    assert column(job, "problem") == [0, 0, 0, 1, 1, 1]
    small, large = (f"T=float n={n} BLOCK=32 EACH=1" for n in ("100", "1e3"))
    assert column(job, "verified_by") == ["", small, small, "", large, large]
    times = column(job, "kernel_ms")
    assert job["sweep"]["best"] == [times.index(min(times[:3])), times.index(min(times[3:]), 3)]
    assert [one["bytes"]["per_run"] for one in column(job, "benchmark")] == [800] * 3 + [8000] * 3


def test_invalid_points_are_explained_and_skipped(sweep):
    job = sweep(BLOCK="2048,64", EACH="64,2")
    assert column(job, "status") == ["SKIPPED", "SKIPPED", "SKIPPED", "GOOD"]
    reasons = column(job, "reason")
    assert "too many for one thread" in reasons[0]
    assert "1024" in reasons[1]
    assert job["findings"] == []
    assert job["sweep"]["best"] == [3]


def test_a_wrong_point_fails_the_job_and_the_sweep_goes_on(sweep):
    job = sweep("FAILED", EACH="1,3,4")
    assert column(job, "status") == ["GOOD", "FAILED", "GOOD"]
    (finding,) = errors(job)
    assert finding["message"].startswith("`y` differs from T=float n=500 BLOCK=32 EACH=1 in 1 of")
    assert finding["detail"].endswith("at T=float n=500 BLOCK=32 EACH=3")
    assert 1 not in job["sweep"]["best"]
    assert column(sweep(options="--no-compare", EACH="1,3"), "verified_by") == ["", ""]


def test_a_reference_verifies_the_first_point_too(sweep, gpujob):
    gpujob.write(
        "plain.cu",
        """
        __global__ void plain(const float* x, float* y, int n) {
          for (int i = 0; i < n; ++i) y[i] = x[i] + x[i];
        }
        """,
    )
    against = "--against plain.cu --against-grid 1 --against-block 1"
    job = sweep("FAILED", against, EACH="3,2")
    assert column(job, "status") == ["FAILED", "GOOD"]
    assert column(job, "verified_by") == ["", "the reference"]


def test_points_of_different_types_are_compared_only_within_their_type(sweep):
    job = sweep(T="float,double", EACH="1,2")
    verifiers = [name.partition(" ")[0] for name in column(job, "verified_by")]
    assert verifiers == ["", "T=float", "", "T=double"]


def test_a_sweep_with_no_valid_point_ends_as_its_first_would(sweep):
    assert errors(sweep("FAILED", EACH="64,65"))[0]["kind"] == "compile"
    assert "no parameter" in sweep("REJECTED", "z=1", EACH="1,2")["error"]


def test_a_macro_that_would_change_nothing_is_refused(sweep, gpujob):
    assert "neither the source nor the command uses it" in sweep("REJECTED", EAHC="1,2")["error"]
    gpujob.write("fixed.cu", "#define TILE 16\n__global__ void k(int* x) { *x = TILE; }")
    error = gpujob.run("fixed.cu --block 1 x=out:1 --sweep TILE=8,32", "REJECTED")["error"]
    assert "fixed.cu:1 defines TILE itself" in error


@pytest.mark.parametrize(
    ("axis", "advice"),
    [
        ("block", "to sweep --block, write --block BLOCK --sweep BLOCK="),
        ("UNROL", "did you mean `UNROLL`?"),
    ],
)
def test_part_of_a_word_is_no_use_of_an_axis(on_cpu, axis, advice):
    source = "enum { UNROLL };\n__global__ void k(int* x) { *x = blockDim.x + UNROLL; }"
    line = f"k.cu --block 1 x=out:1 --sweep {axis}=32,64"
    on_cpu.write("k.cu", source)
    assert advice in on_cpu.run(line, "REJECTED")["error"]
    on_cpu.write("k.cu", f"#include <cstdint>\n{source}")
    (note,) = [note for note in on_cpu.run(line)["notes"] if "is swept" in note]
    assert advice in note


@pytest.mark.parametrize(
    ("value", "options", "noted"),
    [
        ("1", "--sweep NDEBUG=0,1", True),
        ("GLUE(SI, ZE)", "--sweep SIZE=1,2", True),
        ("WIDTH", "-DWIDTH=2*SIZE --sweep SIZE=1,2", False),
        ("WIDTH", "--sweep WIDTH=3,SIZE --sweep SIZE=1", False),
        ("1", "--against macro.cu --sweep SIZE=1,2", False),
        ("1", "--against template.cu --against-kernel 'r<SIZE>' --sweep SIZE=1,2", False),
    ],
)
def test_an_axis_that_is_used_out_of_sight_is_not_refused(on_cpu, value, options, noted):
    glue = "#define GLUE(a, b) a##b\n" if "GLUE" in value else ""
    on_cpu.write("k.cu", f"{glue}__global__ void k(int* x) {{ *x = {value} > 0; }}")
    on_cpu.write("macro.cu", "__global__ void r(int* x) { *x = SIZE > 0; }")
    on_cpu.write("template.cu", "template <int N> __global__ void r(int* x) { *x = N > 0; }")
    job = on_cpu.run(f"k.cu --block 1 x=out:1 {options}")
    assert column(job, "status") == ["GOOD", "GOOD"]
    assert any("is swept" in note for note in job["notes"]) == noted


def test_an_error_at_a_constant_of_a_swept_name_says_what_to_write(on_cpu):
    constant, kernel = "constexpr int N = 4;\n", "__global__ void k(int* x) { *x = N / N; }"
    on_cpu.write("fixed.cu", constant + kernel)
    on_cpu.write("open.cu", f"#ifndef N\n{constant}#endif\n{kernel}")
    line = "--block 1 x=out:1 --sweep N=2,4"
    for files in ("fixed.cu", "open.cu --against fixed.cu"):
        hint = errors(on_cpu.run(f"{files} {line}", "FAILED"))[0]["hint"]
        assert "the sweep makes N a macro" in hint
        assert "between #ifndef N and #endif" in hint
    assert column(on_cpu.run(f"open.cu {line}"), "status") == ["GOOD", "GOOD"]


def test_an_error_at_a_templates_parameter_of_a_swept_name_says_what_to_write(on_cpu):
    on_cpu.write("k.cu", "template <int N, int M = 1>\n__global__ void k(int* x) { *x = N / N; }")
    line = "k.cu --block 1 x=out:1 --sweep N=2,4"
    assert "--kernel 'NAME<N>'" in errors(on_cpu.run(line, "FAILED"))[0]["hint"]
    assert column(on_cpu.run(f"{line} --kernel 'k<N>'"), "status") == ["GOOD", "GOOD"]


def test_an_error_at_a_shaders_constant_of_a_swept_name_says_what_to_write(on_lavapipe):
    on_lavapipe.write("k.comp", "#version 450\nconst int N = 4;\nvoid main() {}\n")
    job = on_lavapipe.run("k.comp --grid 1 --sweep N=2,4", "FAILED")
    assert "between #ifndef N and #endif" in errors(job)[0]["hint"]


def test_a_failed_assertion_about_a_swept_value_is_not_blamed_on_the_macro(sweep):
    assert "macro" not in errors(sweep("FAILED", EACH="64"))[0]["hint"]


def test_a_parameter_is_not_swept_as_a_macro(gpujob):
    gpujob.write("k.cu", "__global__ void k(int* y, size_t n) { y[n - 1] = 1; }")
    line = "k.cu --block 1 y=zeros:n --sweep n=10,100"
    assert "also give it as an argument: n=1" in gpujob.run(line, "REJECTED")["error"]
    assert column(gpujob.run(f"{line} n=1"), "status") == ["GOOD", "GOOD"]


def test_an_endless_or_faulting_point_costs_only_itself(gpujob):
    gpujob.write(
        "k.cu",
        """
        __global__ void k(volatile int* x, int fate) {
          while (fate == 1 && *x == 0) {}
          if (fate == 2) __trap();
        }
        """,
    )
    # A GPU can take a second to report a fault while it ends another worker's kernel.
    limit = f"--timeout {4 if gpujob.device == 'cuda' else 1}"
    job = gpujob.run(f"k.cu --block 1 x=zeros:1 fate=0 --sweep fate=1,2,3 {limit}", "FAILED")
    assert column(job, "status") == ["FAILED", "FAILED", "GOOD"]
    assert [finding["kind"] for finding in errors(job)] == ["timeout", "trap"], job["sweep"]


def test_a_cancelled_sweep_keeps_the_points_that_it_has(gpujob):
    gpujob.write("k.cu", "__global__ void k(volatile int* x, int n) { while (*x < n) {} }")
    job = gpujob.detach("k.cu --block 1 x=zeros:1 n=0 --sweep n=-1,0,1,2 --timeout 300")
    wait_for("two points", lambda: len(gpujob.get(job).get("sweep", {}).get("points", [])) == 2)
    gpujob(f"cancel {job}", code=None)
    assert column(gpujob.get(job), "status") == ["GOOD", "GOOD"]


def test_a_thousand_points_are_taken_and_one_more_is_not(on_cpu):
    on_cpu.write("k.cu", "__global__ void k(int a, int b) {}")
    values = ",".join(map(str, range(1000)))
    line = f"k.cu --grid 1 --block a/b a=1 b=1 --sweep a={values}"
    job = on_cpu.run(f"{line} --sweep b=999")
    assert column(job, "status") == ["SKIPPED"] * 999 + ["GOOD"]
    assert "sweep_points" in on_cpu.refusal(f"{line},1000")


def test_points_are_compared_within_a_tolerance_that_is_given(sweep):
    assert column(sweep(options="--atol 1.5", EACH="1,3"), "status") == ["GOOD", "GOOD"]


def test_a_point_that_goes_wrong_in_its_timed_runs_fails(gpujob):
    gpujob.write(
        "tired.cu",
        """
        __device__ int runs;
        __global__ void tired(const float* x, float* y) { *y = runs++ < RUNS ? *x : 1; }
        """,
    )
    line = "bench tired.cu --block 1 x=random:1 y=out:1 --sweep RUNS=1e9,1 --sample-seconds 0.01"
    job = gpujob.job(line, "FAILED")
    assert column(job, "status") == ["GOOD", "FAILED"]
    assert "the last timed one" in errors(job)[0]["detail"]


def test_a_launch_that_covers_too_little_is_never_the_best(gpujob):
    gpujob.write(
        "twice.cu",
        """
        __global__ void twice(const float* x, float* y) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          y[i] = 2 * x[i];
        }
        """,
    )
    line = "run twice.cu --grid 4 --block B x=random:1024 y=zeros:1024 --sweep B=32,256"
    verified = gpujob.job(f"{line} --against twice.cu")
    assert verified["sweep"]["best"] == [1]
    assert verified["notes"][-1].startswith("1 point could not be named best")
    assert gpujob.job(line, "FAILED")["sweep"]["best"] == []
