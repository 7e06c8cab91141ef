"""Verifying kernels against others, and formulas in place of sizes."""

import numpy as np
import pytest
from cli import checks, errors

ARGUMENTS = "--threads n n=1000 x=random:n y=out:n"


def square(body="y[i] = x[i] * x[i];", parameters="const float* x, float* y, int n", name="square"):
    return f"""
        __global__ void {name}({parameters}) {{
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n) {{ {body} }}
        }}
        """


@pytest.fixture
def against(gpujob):
    """Runs one source against another."""

    def run(ours, theirs=None, words=ARGUMENTS, outcome="SUCCEEDED", mode="run"):
        gpujob.write("ours.cu", ours)
        gpujob.write("theirs.cu", theirs or square())
        return gpujob.job(f"{mode} ours.cu {words} --against theirs.cu", outcome)

    return run


@pytest.mark.parametrize("mode", ["run", "check", "profile"])
def test_a_difference_is_counted_with_its_first_and_its_worst(against, mode):
    assert checks(against(square(), mode=mode))["against"] == "COMPLETE"
    wrong = square("y[i] = x[i] * x[i] + (i == 17) + 5 * (i == 900) + 2 * (i == 999);")
    (finding,) = errors(against(wrong, outcome="FAILED", mode=mode))
    assert finding["kind"] == "mismatch"
    assert finding["message"] == "`y` differs from the reference in 3 of 1000 elements"
    assert finding["detail"].startswith("first: y[17] is ")
    assert "\nworst: y[900] is " in finding["detail"]
    assert finding["location"]["file"] == "ours.cu"


@pytest.mark.parametrize(
    "theirs",
    [
        square(parameters="int n, float* y, const float* x"),
        square("b[i] = a[i] * a[i];", "const float* a, float* b, int n"),
        square("y[i] = x[i] * x[i];", "const float* x, float* y, long long n"),
    ],
    ids=["by name", "by position", "another scalar type"],
)
def test_the_reference_gets_the_jobs_inputs(against, theirs):
    against(square(), theirs)
    against(square("y[i] = x[i];"), theirs, outcome="FAILED")


def test_inputs_from_files_and_in_place_are_the_same_for_both(against, gpujob):
    gpujob.save(x=np.arange(400_000, dtype=np.float32))
    twice = square("x[i] *= 2;", "float* x, int n")
    words = "--threads 'size(x)' x=x.npy 'n=size(x)' --save x=result.npy"
    against(square("x[i] += x[i];", "float* x, int n"), twice, words)
    assert np.array_equal(gpujob.load("result"), 2 * gpujob.load("x"))


@pytest.mark.parametrize("scale", ["1e-9f", "1.f", "1e9f"])
def test_the_tolerance_follows_the_size_of_the_values(against, scale):
    theirs = square(f"y[i] = {scale} * x[i];")
    against(square(f"y[i] = {scale} * (x[i] + 1e-6f);"), theirs)
    against(square(f"y[i] = {scale} * (x[i] + 1e-3f);"), theirs, outcome="FAILED")
    against(square("y[i] = 0;"), theirs, outcome="FAILED")


def test_a_tolerance_can_be_given(against):
    rough = square("y[i] = x[i] * x[i] + 1e-3f;")
    against(rough, words=f"{ARGUMENTS} --atol 2e-3")
    (warning,) = against(rough, words=f"{ARGUMENTS} --atol 2")["findings"]
    assert "all zeros would pass" in warning["message"]


def test_a_change_to_a_const_input_is_reported(against, gpujob):
    sneaky = square("y[i] = x[i] * x[i]; if (i == 5) const_cast<float*>(x)[i] = 7;")
    for job in (
        against(sneaky, outcome="FAILED"),
        gpujob.run("ours.cu --threads 8 n=8 x=ones:8 y=out:8 --expect y=1", "FAILED"),
    ):
        (finding,) = errors(job)
        assert finding["message"].startswith("`x` is const, but was changed in 1 of")
        assert finding["detail"].startswith("x[5] is 7, but was ")


def test_scratch_buffers_and_the_references_own_are_not_compared(against):
    parameters = "const float* x, float* y, int* notes, int n"
    ours, theirs = (square(f"y[i] = x[i]; notes[i] = {note};", parameters) for note in (1, 2))
    against(ours, theirs, f"{ARGUMENTS} notes=zeros:n", "FAILED")
    against(ours, theirs, f"{ARGUMENTS} notes=scratch:n")
    against(square("y[i] = x[i];"), theirs, f"{ARGUMENTS} --against-arg notes=zeros:n")


def test_a_reference_in_the_same_file_has_its_own_launch_and_variables(gpujob):
    gpujob.write(
        "both.cu",
        """
        __device__ int total;
        __global__ void wide(const int* x, int* sum) { atomicAdd(sum, x[threadIdx.x]); }
        __global__ void lone(const int* x, int* sum) {
          for (int i = 0; i < 64; ++i) total += x[i];
          *sum = total;
        }
        """,
    )
    line = "both.cu --kernel wide --block 64 x=random:64 sum=zeros:1 --against-kernel lone"
    assert checks(gpujob.run(f"{line} --against-block 1"))["against"] == "COMPLETE"


def test_a_job_file_is_compared_launch_for_launch(gpujob):
    job = "kernels/examples/two_pass.toml"
    source = (gpujob.folder / "kernels/examples/two_pass.cu").read_text()
    gpujob.write("old.cu", source)
    gpujob.run(f"{job} --against old.cu")
    gpujob.write("old.cu", source.replace("float mine = 0", "float mine = 1"))
    found = errors(gpujob.run(f"{job} --against old.cu", "FAILED"))
    assert {finding["element"]["argument"] for finding in found} == {"sums", "total"}


@pytest.mark.parametrize(
    ("theirs", "kind", "outcome"),
    [
        (square("y[i] = z;"), "compile", "FAILED"),
        (square("y[i] = y[n] = x[i] * x[i];"), "out-of-bounds", "FAILED"),
        (square("while (((volatile float*)x)[i] < 9) {}"), "timeout", "TIMED_OUT"),
    ],
    ids=["compile", "overrun", "endless"],
)
def test_a_fault_of_the_references_is_not_blamed_on_the_job(against, theirs, kind, outcome):
    finding = errors(against(square(), theirs, f"{ARGUMENTS} --timeout 2", outcome))[0]
    assert finding["kind"] == kind
    assert finding["location"]["file"] == "theirs.cu" or "the reference" in finding["message"]


@pytest.mark.parametrize(
    ("parameters", "body", "words"),
    [
        ("const double* x, double* y, int n", "y[i] = x[i];", "`x` as 7.8 KiB of double"),
        ("const float* x, float* y, float a, int n", "y[i] = a;", "--against-arg a=VALUE"),
        ("const float* x, int n", "", "nothing to compare"),
    ],
)
def test_a_reference_that_does_not_fit_is_refused(against, parameters, body, words):
    error = against(square(), square(body, parameters), outcome="REJECTED")["error"]
    assert error.startswith("the reference: ")
    assert words in error


def test_a_reference_from_the_library_keeps_its_own_launches(gpujob):
    gpujob.run("@scan n=20000 --against @scan_plain")
    gpujob.run("@scan_plain n=20000 --against @scan")
    gpujob.write("mine.cu", square("y[i] += a * x[i];", "const float* x, float* y, float a, int n"))
    line = "mine.cu --threads n n=1000 x=random:n y=random:n --against @saxpy"
    gpujob.run(f"{line} a=3")
    assert "it takes a=… n=… x=… y=…" in gpujob.refusal("@saxpy length=4")


def test_each_file_is_compiled_as_if_the_other_were_not_there(against):
    theirs = square("b[i] = a[i] * a[i];", "const float* a, float* b, int n", name="other")
    assert against(square(), f"#include <iostream>\n{theirs}")["notes"] == []


def test_formulas_give_sizes_and_values(gpujob):
    gpujob.write("k.cu", square("y[i] = x[i] * gridDim.x;"))
    line = "k.cu -DB=64 -DROWS=10 --grid 'cdiv(n,B)' --block B 'n=size(x)' x=ones:ROWSx13"
    assert np.array_equal(gpujob.result(f"{line} y=out:ROWSx13", "y"), np.full((10, 13), 3))
    assert "`n/B` gives 2.03125" in gpujob.refusal(f"{line} y=out:n".replace("cdiv(n,B)", "n/B"))
    assert "did you mean `ROWS`?" in gpujob.refusal(f"{line} 'y=out:13*ROW'")


def test_a_reference_in_another_file_gets_the_symbols_that_it_has(gpujob):
    scaled = "__constant__ float w[2];" + square("y[i] = w[1] * x[i];")
    gpujob.write("theirs.cu", scaled)
    gpujob.write("literal.cu", square("y[i] = 3 * x[i];"))
    gpujob.write(
        "job.toml",
        """
        source = "ours.cu"
        symbols = { w = [2, 3] }
        [[launch]]
        threads = 100
        args = { x = "random:100", y = "zeros:100", n = 100 }
        """,
    )
    gpujob.write("ours.cu", scaled)
    for reference in "theirs.cu", "literal.cu":
        assert checks(gpujob.run(f"job.toml --against {reference}"))["against"] == "COMPLETE"
    gpujob.write("ours.cu", scaled.replace("w[1] * x[i]", "0 * w[1]"))
    gpujob.job("run job.toml --against theirs.cu", "FAILED")


def test_output_that_the_reference_leaves_unwritten_is_its_own_fault(against):
    job = against(square(), words=f"{ARGUMENTS} --against-threads 256", outcome="FAILED")
    (finding,) = errors(job)
    assert finding["kind"] == "unwritten-output"
    assert finding["message"].startswith("in the reference: ")
    assert "--against-grid" in finding["hint"]
    assert checks(job)["against"] == "CUT_SHORT"


def test_notes_say_what_the_comparison_does_not_cover(against):
    assert against(square(), words="--threads n n=1000 x=random:n y=zeros:n")["notes"] == []
    (note,) = against(square(), words="--threads 256 n=1000 x=random:n y=zeros:n")["notes"]
    assert note.startswith("the reference left the last 744 of the 1000 elements of `y`")
    both = square("y[i] = x[i] * x[i]; z[i] = 7;", "const float* x, float* y, float* z, int n")
    (note,) = against(both, words=f"{ARGUMENTS} z=out:n")["notes"]
    assert note == "`z` is not verified, since the reference does not write it"


def test_a_struct_of_mixed_types_is_said_to_be_compared_as_bytes(against):
    def tagged(factor):
        return "struct P { float x; int id; };" + square(
            f"y[i] = {{{factor} * x[i], i}};", "const float* x, P* y, int n"
        )

    (finding,) = errors(against(tagged("1.000001f"), tagged("1.f"), outcome="FAILED"))
    assert "the fields of P are compared as bytes" in finding["detail"]
