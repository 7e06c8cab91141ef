"""Reads under an `if`, of which the compiler makes a load by all threads and a choice."""

import random

import pytest
from cli import errors

# Each reads s[i] only where i < n.
READS = {
    "a sum": "if (i < n) a += s[i];",
    "the other branch": "a = i >= n ? a : a * s[i];",
    "two uses": "if (i < n) a += s[i], b += s[i] * s[i];",
    "two conditions": "if (i < n) { if (t != i) a += s[i]; }",
    "and": "if (i < n && s[i] > t) a += 1;",
    "or": "if (i >= n || s[i] > t) a += 1;",
    "a maximum": "if (i < n && s[i] > a) a = s[i];",
    "a minimum": "if (i >= n || s[i] > a) continue; a = s[i];",
    "a conversion": "if (i < n) a += (int)s[i];",
}


def check(on_cpu, body, arguments, outcome):
    on_cpu.write(
        "k.cu",
        f"__device__ float g;\n__global__ void k(float* out, int n, int w) {{\n"
        f"  int t = threadIdx.x; float a = out[t], b = 0;\n  {body}\n  out[t] = a + b;\n}}",
    )
    job = on_cpu.job(f"check k.cu --block 64 out=ones:64 {arguments}", outcome)
    return [(finding["kind"], finding["location"]["line"]) for finding in errors(job)]


def after_writing(read, alignment=4):
    return f"""__shared__ __align__({alignment}) float s[8]; if (t < w) s[t] = t; __syncthreads();
        _Pragma("unroll") for (int i = 0; i < 8; ++i) {{ {read} }}"""


@pytest.mark.parametrize("alignment", [4, 16])
@pytest.mark.parametrize("name", READS)
def test_only_a_value_that_is_kept_must_have_been_written(on_cpu, name, alignment):
    body = after_writing(READS[name], alignment)
    n = random.Random(f"{name} {alignment}").randrange(1, 8)
    assert check(on_cpu, body, f"n={n} w={n}", "SUCCEEDED") == []
    assert check(on_cpu, body, f"n={n} w={n - 1}", "FAILED") == [("uninitialized", 5)]


@pytest.mark.parametrize(
    "read",
    [
        "if (s[i] > t) a = s[i];",
        "if (s[i] > t & s[7 - i] > t) a += 1;",
        "if (i < n) a += s[i]; b += s[i];",
        "a += i < n ? s[i] : 2 * s[i] + t;",
    ],
)
def test_a_value_that_counts_either_way_is_judged(on_cpu, read):
    assert check(on_cpu, after_writing(read), "n=0 w=0", "FAILED") == [("uninitialized", 5)]


def test_the_guard_may_come_from_shared_memory(on_cpu):
    body = "__shared__ int count; if (t == 0) count = n;" + after_writing(
        "if (i < count && s[i] > a) a = s[i];"
    )
    assert check(on_cpu, body, "n=5 w=5", "SUCCEEDED") == []
    assert check(on_cpu, body, "n=5 w=4", "FAILED") == [("uninitialized", 5)]


def test_two_unwritten_values_do_not_excuse_each_other(on_cpu):
    on_cpu.write(
        "k.ptx",
        """.version 8.0
        .target sm_90
        .address_size 64
        .visible .entry k(.param .u64 out) {
          .reg .pred %p<3>; .reg .b32 %r<3>; .reg .b64 %rd; .shared .align 4 .b8 s[8];
          ld.param.u64 %rd, [out];
          ld.shared.u32 %r0, [s]; ld.shared.u32 %r1, [s+4];
          setp.eq.u32 %p0, %r0, 7; setp.eq.u32 %p1, %r1, 7; and.pred %p2, %p0, %p1;
          selp.u32 %r2, 1, 0, %p2; st.global.u32 [%rd], %r2;
          setp.eq.u64 %p0, %rd, 1; setp.eq.u64 %p1, %rd, 2;
        }""",
    )
    (finding,) = errors(on_cpu.job("check k.ptx --block 1 zeros:1:u32", "FAILED"))
    assert (finding["kind"], finding["location"]["line"]) == ("uninitialized", 7)


@pytest.mark.parametrize(("variable", "kind"), [("s", "shared-race"), ("g", "global-race")])
def test_only_a_value_that_is_kept_can_race(on_cpu, variable, kind):
    body = (
        f"__shared__ float s; if (t == 0) {variable} = a; __syncwarp(); if (t < n) a = {variable};"
    )
    assert check(on_cpu, body, "n=32 w=0", "SUCCEEDED") == []
    assert check(on_cpu, body, "n=33 w=0", "FAILED") == [(kind, 4)]
