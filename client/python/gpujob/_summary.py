"""A finished job in a few lines, for text and for HTML alike."""

from collections.abc import Iterator

from .v1.benchmark_pb2 import Benchmark, SweepPoint, Timing
from .v1.device_pb2 import Device
from .v1.finding_pb2 import Finding
from .v1.job_pb2 import REJECTED, SUCCEEDED, Check, Job, Outcome

_CHECKS_OF_EVERY_RUN = ("errors", "bounds", "unwritten-output", "expect")


def _duration(ms: float) -> str:
    if ms < 1:
        return f"{ms * 1000:.4g} µs"
    return f"{ms:.4g} ms" if ms < 1000 else f"{ms / 1000:.1f} s"


def _words(name: str) -> str:
    return name.lower().replace("_", " ")


def verdict(job: Job) -> str:
    """As in: failed: 1 error · NVIDIA H100 · 74 ms · job fhwpmqfvbm"""
    errors = sum(finding.severity == Finding.ERROR for finding in job.findings)
    counts = {"error": errors, "warning": len(job.findings) - errors}
    causes = [f"{n} {what}{'s' if n > 1 else ''}" for what, n in counts.items() if n]
    if job.process.signal or job.process.exit_code:
        causes.append(job.process.signal or f"exit code {job.process.exit_code}")
    outcome = _words(Outcome.Name(job.outcome)) if job.outcome in Outcome.values() else "ended"
    parts = [f"{outcome}: {', '.join(causes)}" if causes else outcome, job.device.name]
    if job.id:
        parts += [_duration(job.timings.total_ms), f"job {job.id}"]
    return " · ".join(filter(None, parts))


def remarks(job: Job) -> Iterator[str]:
    """All that there is to say beside the findings and the verdict."""
    if job.error:
        yield f"error: {job.error}"
    yield from (f"note: {note}" for note in job.notes)
    yield from _shortfalls(job)
    mark = " (emulated)" if job.device.kind == Device.CPU or job.device.vulkan.software else ""
    for profile in job.profiles:
        figures = [_duration(profile.kernel_ms) + mark] if profile.kernel_ms else []
        figures += (
            f"{getattr(profile, name):.0%} {_words(name).removesuffix(' share')}"
            for name in ("memory_share", "arithmetic_share", "achieved_occupancy")
            if profile.HasField(name)
        )
        if figures:
            yield " · ".join([profile.kernel, *figures])
    if job.HasField("benchmark"):
        yield from _benchmark(job.benchmark, mark)
    for index, point in enumerate(job.sweep.points):
        name = " ".join(map("=".join, zip(job.sweep.names, point.values, strict=True)))
        if point.status == SweepPoint.GOOD:
            best = " · best" if index in job.sweep.best else ""
            yield f"{name}: {_duration(point.kernel_ms)}{mark}{best}"
        else:
            yield f"{name}: {_words(SweepPoint.Status.Name(point.status))}: {point.reason}"


def _shortfalls(job: Job) -> Iterator[str]:
    """What the checks left out, unless the cause is on show already."""
    errors = {finding.kind for finding in job.findings if finding.severity == Finding.ERROR}
    if job.outcome == REJECTED or "compile" in errors:
        return
    for check in job.checks:
        complete = check.status == Check.COMPLETE
        if check.name in _CHECKS_OF_EVERY_RUN and (complete or job.outcome != SUCCEEDED):
            continue
        if not complete:
            status = "cut short" if check.status == Check.CUT_SHORT else "skipped"
            yield f"note: the `{check.name}` check was {status}: {check.detail}"
        elif check.detail:
            yield f"note: {check.name}: {check.detail}"


def _benchmark(benchmark: Benchmark, mark: str) -> Iterator[str]:
    def times(timing: Timing) -> str:
        return (
            f"{_duration(timing.median_ms)}{mark} · median of {timing.samples} runs, 95% interval "
            f"{_duration(timing.low_ms)} to {_duration(timing.high_ms)}"
        )

    flaws = [flaw for flaw in ("noisy", "throttled") if getattr(benchmark, flaw)]
    yield " · ".join([f"time       {times(benchmark.kernels)}", *flaws])
    for name, rate, unit in (
        ("memory", benchmark.bytes, "GB"),
        ("compute", benchmark.flops, "GFLOP"),
    ):
        if rate.per_second:
            yield f"{name:<10} {rate.per_second / 1e9:.4g} {unit}/s{mark}"
    if benchmark.verdict:
        yield f"reference  {times(benchmark.reference)}"
        yield (
            f"verdict    {_words(Benchmark.Verdict.Name(benchmark.verdict))} · "
            f"{benchmark.speedup:.3f} times the reference's speed, 99% interval "
            f"{benchmark.speedup_low:.3f} to {benchmark.speedup_high:.3f}"
        )
