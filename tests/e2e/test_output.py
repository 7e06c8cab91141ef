"""What a script reads with --json, and what a person sees."""

import random
import re

import numpy as np
import pytest
from cli import ADD100, documented_command

PAST_END = documented_command("faults/past_end.cu")
ESCAPE = "\x1b"


def test_json_has_the_promised_fields_even_when_they_are_empty(gpujob):
    job = gpujob.run(ADD100)
    assert job["id"]
    assert job["device"]["id"].startswith(gpujob.device)
    assert ("emulation" in job["device"]["name"]) == (gpujob.device == "cpu")
    assert (job["stdout"], job["findings"]) == ("", [])
    assert job["checks"]
    (finding,) = gpujob.run(PAST_END, "FAILED")["findings"]
    assert {"kind", "severity", "message", "location", "related", "count", "hint"} <= set(finding)


def test_json_is_alone_on_standard_output(gpujob):
    assert gpujob.run("kernels/examples/hello.cu --block 1")["stdout"].startswith("hello")
    assert "107" in gpujob.run(f"{ADD100} --print data")["outputs"][0]["text"]


def test_the_result_has_the_time_of_each_phase(gpujob):
    gpujob.write("new.cu", f"__global__ void k(int* out) {{ *out = {random.randrange(1 << 30)}; }}")
    first, second = (gpujob.run("new.cu --block 1 out=out:1")["timings"] for _ in range(2))
    assert (first["compile_cached"], second["compile_cached"]) == (False, True)
    phases = [first[f"{phase}_ms"] for phase in ("compile", "upload", "kernel", "download")]
    assert min(phases) > 0
    assert first["queue_ms"] >= 0
    assert first["queue_ms"] + sum(phases) <= first["total_ms"]


def test_the_result_has_registers_shared_memory_and_occupancy(gpujob):
    (launch,) = gpujob.run(documented_command("examples/transpose.cu"))["launches"]
    assert launch["kernel"] == "transpose"
    assert launch["static_shared_bytes"] == 32 * 33 * 4
    assert 0 < launch["registers"] <= 64
    assert 0.5 <= launch["occupancy"] <= 1
    (small,) = gpujob.run(ADD100)["launches"]
    assert 0 < small["occupancy"] < launch["occupancy"]


def test_results_go_to_standard_output_and_the_summary_does_not(gpujob):
    ran = gpujob(f"run {ADD100} --print data")
    assert re.findall(r"\b1\d\d\b", ran.stdout) == [str(value) for value in range(100, 108)]
    assert gpujob.run(ADD100)["device"]["name"] in ran.stderr.splitlines()[-1]


def test_a_finding_has_a_compilers_form(gpujob):
    ran = gpujob(f"run {PAST_END}", code=1)
    assert ran.stdout == ""
    form = (
        r"^kernels/faults/past_end\.cu:(\d+)(?::\d+)?: error: .*`out`.* \[out-of-bounds\]\n +\1 \| "
    )
    assert re.search(form, ran.stderr, re.MULTILINE), ran.stderr
    assert "out[1000]" in ran.stderr
    assert "\n  hint: " in ran.stderr
    assert ran.stderr.splitlines()[-1].startswith("failed: 1 error")


@pytest.mark.parametrize("kernel", ["compile_error", "trap", "past_end", "unwritten"])
def test_an_error_is_not_followed_by_what_it_already_said(gpujob, kernel):
    said = gpujob(f"run {documented_command(f'faults/{kernel}.cu')}", code=1).stderr
    assert not re.search(r"^note: .*check|^  seen \d+ times", said, re.MULTILINE), said


def test_a_rejected_job_lists_its_checks_only_in_json(gpujob):
    assert "check" not in gpujob.refusal(f"{ADD100} typo=1")
    assert gpujob.run(f"{ADD100} typo=1", "REJECTED")["checks"][0]["status"] == "UNAVAILABLE"


def test_colour_is_only_for_a_terminal_that_wants_it(gpujob):
    colour = re.compile(ESCAPE + r"\[[\d;]*m")
    assert ESCAPE not in gpujob(f"run {PAST_END}", code=1).stderr
    assert colour.search(gpujob.on_terminal(f"run {PAST_END}"))
    assert not colour.search(gpujob.with_variables(NO_COLOR="1").on_terminal(f"run {PAST_END}"))


def test_a_large_transfer_has_a_progress_bar_only_on_a_terminal(gpujob):
    def line():
        gpujob.save(big=np.full(1 << 25, random.randrange(1 << 30), np.int32))
        return "run kernels/examples/add100.cu --block 1 data=big.npy --save data=big.npy"

    assert re.search(r"uploading.*\d+%", gpujob.on_terminal(line()))
    assert not re.search(r"uploading.*\d+%", gpujob(line()).stderr)
    (gpujob.folder / "big.npy").unlink()


def test_a_byte_that_is_not_text_does_not_break_the_stream(gpujob):
    gpujob.write("k.cu", '__global__ void k() { printf("a%cb\\n", 255); printf("after\\n"); }')
    assert gpujob.run("k.cu --block 1")["stdout"] == "a\ufffdb\nafter\n"
    assert gpujob("run k.cu --block 1").stdout == "a\ufffdb\nafter\n"


def test_a_kernel_cannot_steer_the_terminal(gpujob):
    gpujob.write("k.cu", '__global__ void k() { printf("%c]0;title%c\\n", 27, 7); }')
    shown = gpujob.on_terminal("run k.cu --block 1")
    assert "]0;title" in shown
    assert f"{ESCAPE}]0;title" not in shown


def test_a_million_printed_lines_are_cut_and_marked_as_cut(gpujob):
    gpujob.write(
        "k.cu",
        '__global__ void k() { printf("line %d\\n", blockIdx.x * blockDim.x + threadIdx.x); }',
    )
    job = gpujob.run("k.cu --threads 1e6")
    assert job["stdout_cut"]
    assert 1000 < job["stdout"].count("\n") < 10**6
    assert re.search(r"\bcut\b", gpujob(f"get {job['id']}").stderr)
    assert not gpujob.run("k.cu --block 1")["stdout_cut"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "run"),
        ("frobnicate", "frobnicate"),
        (f"run {ADD100} --no-such-option", "--no-such-option"),
        ("run missing.cu --block 1", "missing.cu"),
        ("run kernels/examples/add100.cu --block 1 data=missing.npy", "missing.npy"),
        ("run kernels/examples/add100.cu data=iota:8", "--threads"),
        (f"run {ADD100} --device abacus", "abacus"),
        (f"run {ADD100} --save data=no/such/folder.npy", "no/such"),
        ("get no-such-job", "no-such-job"),
    ],
)
def test_a_wrong_request_exits_with_2_and_names_the_cause(anywhere, line, cause):
    ran = anywhere(line, code=2)
    assert cause in ran.stderr + ran.stdout


def test_an_unreachable_server_exits_with_3_and_is_no_reason_to_run_elsewhere(unconnected):
    address = f"unix:{unconnected.folder}/nobody"
    ran = unconnected(f"run {ADD100} --server {address}", code=3)
    assert address in ran.stderr
    assert list((unconnected.folder / "XDG_STATE_HOME").iterdir()) == []


def test_devices_lists_the_device(gpujob):
    device = gpujob.run(ADD100)["device"]
    table = gpujob("devices").stdout.partition("\n\n")[0]
    (row,) = (row for row in table.splitlines() if row.startswith(device["id"]))
    assert device["name"] in row


def test_doctor_reports_each_part(anywhere):
    said = anywhere("doctor").stdout
    assert [part for part in ("driver", "nvrtc", "nvcc", "sandbox") if part not in said] == []


def test_a_job_goes_to_a_gpu_if_there_is_one_and_never_passes_for_one(anywhere, has_gpu):
    assert anywhere.run(ADD100)["device"]["kind"] == ("CUDA" if has_gpu else "CPU")
    assert anywhere(f"run {ADD100} --device cuda", code=None).returncode == (0 if has_gpu else 2)
