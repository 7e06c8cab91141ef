"""gpujob check: NVIDIA's sanitizers, as findings, and never a clean result that was not earned."""

import json
import os
import signal
import time

import pytest
from cli import ADD100, RECORDED, checks, documented_command, errors, finish, line_with
from gpujobd import Daemon, wait_for

TOOLS = ["memcheck", "racecheck", "synccheck", "initcheck"]
# For each file in kernels/faults: its finding's kind, and the text at its line.
FAULTS = {
    "assert": ("assert", "assert(i < n)"),
    "bad_mask": ("barrier", "__syncwarp"),
    "illegal_address": ("illegal-address", "in[i - 1]"),
    "leak": ("leak", "malloc"),
    "loop_race": ("shared-race", "tile[threadIdx.x] ="),
    "misaligned": ("misaligned", "reinterpret_cast"),
    "missing_barrier": ("shared-race", "tile[63"),
    "past_end": ("out-of-bounds", "i <= n"),
    "read_past_end": ("out-of-bounds", "in[i + 1]"),
    "shared_past_end": ("out-of-bounds", "tile[threadIdx.x] ="),
    "trap": ("trap", "__trap"),
    "uninitialized": ("uninitialized", "+="),
    "unwritten": ("unwritten-output", "__global__"),
    "warp_race": ("shared-race", "% 32"),
}
FLOOD = "__global__ void k(float* out) { out[1000 + blockIdx.x * blockDim.x + threadIdx.x] = 1; }"


def check(gpujob, line, outcome="FAILED"):
    return gpujob.job(f"check {line}", outcome)


def only_error(gpujob, line):
    (finding,) = errors(check(gpujob, line))
    return finding


def fault(name):
    return documented_command(f"faults/{name}.cu")


def recorded(name, block):
    return f"{RECORDED}/{name}.cu --block {block} in=iota:64 out=out:64 n=64"


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_gives_its_kind_and_line_and_its_fix_is_clean(gpujob, name):
    kind, text = FAULTS[name]
    found = errors(check(gpujob, fault(name)))
    assert {finding["kind"] for finding in found} == {kind}
    finding = min(found, key=lambda finding: finding["location"]["line"])
    assert finding["location"]["file"] == f"kernels/faults/{name}.cu"
    assert finding["location"]["line"] == line_with(text, f"faults/{name}.cu")
    assert finding["hint"]

    fixed = check(gpujob, fault(f"{name}_fixed"), "SUCCEEDED")
    assert fixed["findings"] == []
    assert [checks(fixed)[tool] for tool in TOOLS] == ["COMPLETE"] * 4


def test_an_address_becomes_an_element(gpujob):
    finding = only_error(gpujob, fault("past_end"))
    said = "thread (232,0,0) of block (3,0,0) wrote out[1000]; `out` has 1000 floats"
    assert said in finding["detail"]


def test_a_missing_barrier_gives_both_lines_both_threads_and_the_address(gpujob):
    finding = only_error(gpujob, fault("missing_barrier"))
    assert finding["race"]["type"] == "READ_AFTER_WRITE"
    assert (finding["related"][0]["line"], finding["location"]["line"]) == (6, 7)
    assert "__syncthreads() between line 6 and line 7" in finding["hint"]
    writer, reader = (thread["thread"]["x"] for thread in finding["threads"])
    assert (reader, int(finding["race"]["shared_address"]) // 4) == (63 - writer, writer)


@pytest.mark.parametrize("kind", ["read_after_write", "write_after_write", "write_after_read"])
def test_a_race_has_the_type_that_its_source_means(gpujob, kind):
    finding = only_error(gpujob, recorded(f"race_{kind}", 64) + " --tool racecheck")
    assert finding["race"]["type"] == kind.upper()
    assert len(finding["threads"]) == 2


def test_a_race_round_a_loop_asks_for_a_barrier_at_its_end(gpujob):
    finding = only_error(gpujob, fault("loop_race"))
    assert finding["race"]["type"] == "WRITE_AFTER_READ"
    assert "after line 10" in finding["hint"]


def test_a_race_within_a_warp_is_an_error_that_asks_for_syncwarp(gpujob):
    finding = only_error(gpujob, fault("warp_race"))
    assert finding["race"]["within_warp"]
    assert "__syncwarp()" in finding["hint"]


def test_a_divergent_barrier_is_found(gpujob):
    job = check(gpujob, f"{recorded('barrier_divergent', 64)} --tool synccheck")
    assert [(f["kind"], f["location"]["line"]) for f in errors(job)] == [("barrier", 6)]
    assert list(checks(job)) == ["synccheck"]


def test_a_clean_result_says_what_was_not_covered_and_keeps_outputs_and_text(on_gpu):
    on_gpu.write("k.cu", '__global__ void k(int* out) { *out = 7; printf("once\\n"); }')
    job = check(on_gpu, "k.cu --block 1 out=out:1 --save out=out.npy", "SUCCEEDED")
    assert (job["stdout"], on_gpu.load("out")) == ("once\n", [7])
    assert "global" in next(c["detail"] for c in job["checks"] if c["name"] == "racecheck")
    assert len(job["launches"]) == 1
    assert job["artifacts"] == []


def test_an_overrun_cuts_racecheck_short_and_the_race_is_found_after_its_fix(gpujob):
    gpujob.write(
        "k.cu",
        """
        __global__ void k(float* data, int extra) {
          __shared__ float tile[64];
          tile[threadIdx.x] = data[threadIdx.x + extra];
          data[threadIdx.x] = tile[63 - threadIdx.x];
        }
        """,
    )
    job = check(gpujob, "k.cu --block 64 data=iota:64 extra=1")
    assert [finding["kind"] for finding in job["findings"]] == ["out-of-bounds"]
    assert checks(job)["racecheck"] == "CUT_SHORT"
    assert only_error(gpujob, "k.cu --block 64 data=iota:64 extra=0")["kind"] == "shared-race"


def test_a_million_faulting_threads_are_quick_and_blind_no_later_job(on_gpu):
    on_gpu.write("k.cu", FLOOD)
    on_gpu("devices")  # It waits while a new daemon tries its tools, which holds up the GPU.
    check(on_gpu, ADD100, "SUCCEEDED")
    job = check(on_gpu, "k.cu --threads 1e6 out=zeros:1000")
    assert job["findings"]
    assert all(finding["count_is_minimum"] for finding in job["findings"])
    assert job["timings"]["total_ms"] - job["timings"]["queue_ms"] < 1000
    assert only_error(on_gpu, fault("past_end"))["count"] == 1


def test_back_to_back_jobs_keep_their_own_findings(gpujob):
    lines = [fault(name) for name in ("past_end", "past_end_fixed", "read_past_end")] * 4
    ids = [gpujob(f"check {line} --detach").stdout.strip() for line in lines]
    jobs = [json.loads(gpujob(f"watch {job_id} --json", code=None).stdout) for job_id in ids]
    found = [[(f["message"], f["count"]) for f in job["findings"]] for job in jobs]
    assert (
        found == [[("write past the end of `out`", 1)], [], [("read past the end of `in`", 1)]] * 4
    )


def test_an_endless_kernel_times_out_and_is_not_a_complete_check(gpujob):
    job = check(gpujob, fault("spin"), "TIMED_OUT")
    assert checks(job) == dict.fromkeys(TOOLS, "CUT_SHORT")


def test_a_finding_is_shown_while_the_job_still_runs(on_gpu):
    on_gpu.write(
        "k.cu",
        """
        __global__ void k(volatile int* unset, volatile int* flag) {
          int value = *unset;
          while (*flag == 0) {}
          *flag = value;
        }
        """,
    )
    log = on_gpu.folder / "log"
    with log.open("w") as shown:
        job = on_gpu.start(
            "check k.cu --block 1 unset=out:1 flag=zeros:1 --tool initcheck", stderr=shown
        )
    wait_for("the finding", lambda: "[uninitialized]" in log.read_text() or job.poll())
    job.send_signal(signal.SIGINT)
    finish(job, code=130)


def test_a_fault_inside_nvidias_headers_is_placed_on_the_users_line(gpujob):
    gpujob.write(
        "my dir/k.cu",
        """
        #include <cub/block/block_load.cuh>
        #include <cub/block/block_reduce.cuh>
        __global__ void k(float* data, int at) {
          using Reduce = cub::BlockReduce<float, 64>;
          __shared__ Reduce::TempStorage storage;
          float own[1];
          cub::LoadDirectBlocked(threadIdx.x, data + at, own);
          float first = Reduce(storage).Sum(own[0]);
          float second = Reduce(storage).Sum(first + own[0]);
          if (threadIdx.x == 0) data[0] = second;
        }
        """,
    )
    overrun = only_error(gpujob, "'my dir/k.cu' --block 64 data=iota:64 at=1")
    assert (overrun["location"]["file"], overrun["location"]["line"]) == ("my dir/k.cu", 7)
    race = only_error(gpujob, "'my dir/k.cu' --block 64 data=iota:64 at=0")
    assert {race["location"]["line"], race["related"][0]["line"]} <= {8, 9}


def test_an_overrun_far_into_where_a_neighbour_would_be_is_seen(gpujob):
    gpujob.write("k.cu", "__global__ void k(float* a, float* b, int at) { a[at] = b[0]; }")
    finding = only_error(gpujob, "k.cu --block 1 a=zeros:128 b=zeros:128 at=130")
    assert (finding["element"]["argument"], int(finding["element"]["index"])) == ("a", 130)


def test_the_raw_log_can_be_fetched(on_gpu):
    on_gpu(f"fetch {check(on_gpu, fault('past_end'))['id']}")
    assert "Invalid __global__ write" in (on_gpu.folder / "memcheck.log").read_text()


def test_one_compilation_serves_all_tools_and_its_warning_comes_once(gpujob):
    gpujob.write("k.cu", f"__global__ void k() {{ int unused{time.time_ns()}; }}")
    job = check(gpujob, "k.cu --block 1", "SUCCEEDED")
    assert [(finding["kind"], finding["count"]) for finding in job["findings"]] == [("compile", 1)]
    assert not job["timings"]["compile_cached"]


def test_a_launch_that_cannot_run_is_not_a_clean_check(gpujob):
    job = check(gpujob, "kernels/examples/add100.cu --block 1025 data=iota:2048")
    assert [finding["kind"] for finding in job["findings"]] == ["launch-config"]
    assert "COMPLETE" not in checks(job).values()


def test_doctor_reports_each_tool_as_proven(on_gpu):
    lines = on_gpu("doctor").stdout.splitlines()
    proven = [line.split()[1] for line in lines if line.startswith("ok")]
    assert {*TOOLS, "ncu", "cuda-gdb"} <= set(proven)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('while [ "${1#*gpujob-worker}" = "$1" ]; do shift; done; exec "$@"', "known fault"),
        ('echo "========= Error: no luck"; exit 3', "no luck"),
    ],
    ids=["blind", "broken"],
)
def test_a_tool_that_checks_nothing_is_unavailable(unconnected, tmp_path, script, cause):
    toolkit = tmp_path / "toolkit"
    (toolkit / "bin").mkdir(parents=True)
    real = os.path.realpath("/usr/local/cuda")
    for name in ("include", "lib64"):
        (toolkit / name).symlink_to(f"{real}/{name}")
    (toolkit / "bin/compute-sanitizer").write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && exit\n{script}\n'
    )
    (toolkit / "bin/compute-sanitizer").chmod(0o755)
    with Daemon(f'[node]\ntoolkit = "{toolkit}"\n') as daemon:
        gpujob = unconnected.with_variables(GPUJOB_SERVER=daemon.address)
        job = check(gpujob, ADD100, "SERVICE_ERROR")
        assert set(checks(job).values()) == {"UNAVAILABLE"}
        assert cause in job["error"]
        assert cause in gpujob("devices").stdout + gpujob("doctor", code=None).stdout
        # A plain run still gives what it can.
        assert gpujob.error(fault("illegal_address"), "illegal-address")["location"]["line"] == 4


def test_the_cpu_device_has_no_debugger_and_that_is_exit_code_3(anywhere):
    job = anywhere.job(f"debug {ADD100} --device cpu", "SERVICE_ERROR")
    assert "UNAVAILABLE" in checks(job).values()
    assert "GPU" in job["error"]


@pytest.mark.parametrize("mode", ["check", "profile", "debug"])
def test_an_error_in_the_code_outranks_a_tool_that_cannot_run(anywhere, mode):
    job = anywhere.job(f"{mode} {fault('compile_error')} --device cpu", "FAILED")
    assert [finding["count"] for finding in errors(job)] == [1]
    assert "COMPLETE" not in checks(job).values()


def test_an_unknown_tool_is_refused_with_the_known_ones(anywhere):
    assert "racecheck" in anywhere(f"check {ADD100} --tool race", code=2).stderr
