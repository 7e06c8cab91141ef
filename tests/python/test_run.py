"""run, its options and its result."""

import json
import pickle

import gpujob
import numpy as np
import pytest
from gpujobd import KERNELS
from samples import ENDLESS, SAXPY, SPIN, STORE, output_of

PAST_END = KERNELS / "faults/past_end.cu"


def test_arrays_go_in_and_come_back(client, device):
    x, y = np.arange(1000, dtype=np.float32), np.ones(1000, np.float32)
    arguments = {"a": 2, "x": x, "y": y, "n": 1000}
    result = client.run(SAXPY, grid=4, block=256, args=arguments, device=device)
    result.raise_for_errors()
    np.testing.assert_array_equal(result["y"], 2 * x + 1)
    assert (y == 1).all()
    assert result["y"].flags.writeable
    assert list(result.outputs) == ["x", "y"]
    assert result.outcome == "SUCCEEDED"
    assert result.timings.total_ms > 0
    assert result.launches[0].grid.x == 4


def test_arguments_and_outputs_go_by_position_too(client):
    assert client.run(STORE, block=1, args=["out:1", 7])[0].tolist() == [7]


def test_an_output_that_was_not_asked_for_is_named_as_missing(client):
    result = client.run(SAXPY, threads=2, args=[1, "iota:2", "ones:2", 2], outputs=["y"])
    with pytest.raises(KeyError, match=r"'x' is not among .*\['y'\]"):
        result["x"]


def test_a_finding_reads_as_from_the_command(client, configured, device):
    result = client.run(
        PAST_END, threads=1000, args={"out": "zeros:1000", "n": 1000}, device=device
    )
    (finding,) = result.findings
    assert (finding.kind, finding.severity, finding.line) == ("out-of-bounds", "error", 6)
    command = f"gpujob get {result.id} 2>&1"
    assert str(finding) in output_of("sh", "-c", command, code=1)
    assert json.loads(result.report("sarif"))["runs"][0]["results"][0]["ruleId"] == finding.kind

    with pytest.raises(gpujob.JobError, match="write past the end of `out`") as raised:
        result.raise_for_errors()
    assert raised.value.result is result
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.result.findings) == (str(raised.value), result.findings)


def test_a_result_can_go_to_another_process(client):
    result = client.run(STORE, block=1, args=["ones:500000", 7])
    copy = pickle.loads(pickle.dumps(result))
    assert (str(copy), copy[0].sum()) == (str(result), 500_006)
    assert client.run(STORE, block=1, args=[copy.remote(0), 8])[0].sum() == 500_007
    with pytest.raises(gpujob.Error, match="pickle"):
        copy.report()


def test_reading_an_output_of_a_failed_job_tells_why_there_is_none(client):
    result = client.run(STORE.replace("value;", "valeu;"), block=1, args=["out:1", 7])
    with pytest.raises(gpujob.JobError, match=r"kernel.cu:1: error: .*valeu"):
        result[0]


def test_the_server_judges_the_arguments(client):
    result = client.run(STORE, block=1, args={"out": "out:1", "value": 3_000_000_000})
    assert result.outcome is gpujob.Outcome.REJECTED
    assert "3000000000 does not fit int" in result.error
    assert result.error in str(result)


def test_a_time_limit_ends_a_kernel(client, device):
    result = client.run(SPIN, **ENDLESS | {"timeout": 0.2, "device": device})
    assert result.outcome is gpujob.Outcome.TIMED_OUT


def test_launches_share_buffers(client, device):
    result = client.run(
        KERNELS / "examples/two_pass.cu",
        buffers={"numbers": np.arange(5000, dtype=np.float32), "sums": "out:16", "total": "out:1"},
        launches=[
            {"grid": 16, "block": 256, "args": {"in": "numbers", "sums": "sums", "n": 5000}},
            {"block": 256, "args": {"in": "sums", "sums": "total", "n": 16}},
        ],
        device=device,
    )
    assert result["total"].tolist() == [12_497_500]


def test_structs_vectors_symbols_and_macros(client):
    source = """struct Span { float* data; float weights[2]; };
    __constant__ float gain;
    __global__ void k(Span span, float2 shift, const int* none) {
      *span.data = gain * (span.weights[1] + shift.y + OFFSET + ON) + (none != nullptr);
    }"""
    result = client.run(
        source,
        block=1,
        args={"span": {"data": "out:1", "weights": [1, 2]}, "shift": (3, 4.5), "none": None},
        symbols={"gain": np.float64(2)},
        defines={"OFFSET": 10, "ON": True},
        outputs=["span.data"],
    )
    assert result["span.data"].tolist() == [35]


def test_the_library_needs_no_file(client):
    assert client.run("@transpose", args={"rows": 4, "columns": 8}).ok


def test_a_call_adds_to_a_spec(client):
    spec = gpujob.Spec(STORE, block=1, args={"out": "out:1", "value": 1})
    assert client.run(spec, args={"value": 2})["out"].tolist() == [2]
    assert client.run(spec)["out"].tolist() == [1]


def test_options_may_be_numpys_or_none(client):
    assert client.run(STORE, block=np.array(1), args=["out:1", 7], seed=np.int8(1), folder=None).ok


def test_a_misspelt_option_is_named(client):
    with pytest.raises(TypeError, match="no option `blok`; did you mean `block`"):
        client.run(STORE, blok=1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"warm": True}, "`warm` does not go with this `run` of kernels"),
        ({"env": {"A": 1}}, "`env` does not go with"),
        ({"rtol": 0.1}, "`rtol` does not go with"),
        ({"timeout": "soon"}, "`timeout` cannot be 'soon'"),
        ({"seed": -1}, "`seed` cannot be -1"),
        ({"mode": "debug"}, "`mode` is 'run'"),
        ({"command": ["true"]}, "either a source or a `command`"),
        ({"args": 3}, "`args` takes a dict or a list"),
        ({"expect": [1]}, "`expect` takes a dict"),
        ({"launches": [{"blok": 1}]}, "`blok` does not go with one of `launches`"),
        ({"retries": 1000}, "retries"),
    ],
)
def test_a_wrong_option_is_refused_by_name(client, options, words):
    with pytest.raises(gpujob.RequestError, match=words):
        client.run(STORE, block=1, **options)


def test_no_time_is_counted_in_two_phases(client):
    source = "__global__ void k(int* out) { out[threadIdx.x] = 1; }"
    for _ in range(200):
        spent = client.run(source, block=1024, args=["out:1024"]).timings
        on_worker = spent.upload_ms + spent.kernel_ms + spent.download_ms
        assert spent.queue_ms + spent.compile_ms + on_worker <= spent.total_ms
