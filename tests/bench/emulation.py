"""A vector add on the cpu device, and as a plain C++ loop. The node verifies each sum."""

from collections.abc import Iterator

from gpujobd import BIN
from rig import Rig
from row import Row, Sample, Target
from stopwatch import timed

KERNEL = """
__global__ void add(const float* a, const float* b, float* sum, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}
"""
COUNT = 4_000_000


def timings(rig: Rig, mode: str, count: int, runs: int) -> tuple[Sample, Sample]:
    """Of the kernel, and of the whole job."""
    (rig.folder / "add.cu").write_text(KERNEL)
    words = [mode, "add.cu", "--device", "cpu", "--threads", str(count), "--expect", "sum=2"]
    words += [f"n={count}", f"a=ones:{count}", f"b=ones:{count}", f"sum=zeros:{count}"]
    jobs = [rig.cli(*words)[1]["timings"] for _ in range(runs)]
    kernel = Sample("", [job["kernel_ms"] for job in jobs])
    return kernel, Sample(f"{mode} of {count // 10**6}M", [job["total_ms"] for job in jobs])


def compared(work: str, ours: Sample, floor: Sample, most: float) -> Row:
    target = Target(ours.median / floor.median, "times as long", most=most)
    return Row(f"the cpu device: {work}", ours, floors=[floor], targets=[target])


def rows(rig: Rig) -> Iterator[Row]:
    (kernel, run), (_, check) = timings(rig, "run", COUNT, 3), timings(rig, "check", COUNT, 3)
    loop = timed(rig.folder, str(BIN / "vector_add_bench"), str(COUNT))[1].split()
    yield compared("a kernel adds 4M floats", kernel, Sample("a C++ loop", [*map(float, loop)]), 40)
    yield compared("a check of it", check, run, 15)
    for mode, small in (("run", run), ("check", check)):
        # Linear, with a fifth to spare.
        yield compared("ten times as many", timings(rig, mode, 10 * COUNT, 2)[1], small, 12)
