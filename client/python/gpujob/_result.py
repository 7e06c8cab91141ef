"""What came of a job."""

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from . import _annotated, _summary
from ._arrays import Form
from ._connection import Connection
from ._download import download, download_report
from ._errors import JobError, RequestError
from ._fetched import Fetched
from ._finding import Finding
from ._remote_array import RemoteArray
from ._terminal import printable
from .v1 import job_pb2
from .v1.benchmark_pb2 import Benchmark, SweepResult
from .v1.content_pb2 import Content
from .v1.inspection_pb2 import KernelProfile
from .v1.job_service_pb2 import ReportRequest

_MOST_SAID = 2000  # Of a failed job's standard error, in a JobError.


class Outcome(enum.StrEnum):
    """How a job ended. Each equals its name, as `gpujob --json` gives it."""

    SUCCEEDED = "SUCCEEDED"
    FAILED = "FAILED"
    REJECTED = "REJECTED"
    TIMED_OUT = "TIMED_OUT"
    CANCELLED = "CANCELLED"
    SERVICE_ERROR = "SERVICE_ERROR"
    INTERRUPTED = "INTERRUPTED"


_OUTCOMES = {job_pb2.Outcome.Value(outcome): outcome for outcome in Outcome}


@dataclass(frozen=True)
class Origin:
    """What only the client that sent a job knows of it."""

    connection: Connection
    sources: Mapping[str, bytes] = field(default_factory=dict)
    forms: Mapping[str, Form] = field(default_factory=dict)


class Result:
    """A job that has ended, well or not. `proto` is all that the server knows of it."""

    def __init__(self, job: job_pb2.Job, origin: Origin, index: int | None = None) -> None:
        self.proto = job
        self.id: str = job.id
        self.index = index  # Its place among the jobs that `map` was given.
        self.outcome = _OUTCOMES.get(job.outcome, Outcome.SERVICE_ERROR)
        self.ok: bool = self.outcome is Outcome.SUCCEEDED
        self.error: str = job.error  # Why it was rejected, or could not run.
        self.findings: Sequence[Finding] = [Finding._of(finding) for finding in job.findings]
        self.notes: Sequence[str] = list(job.notes)
        self.stdout: str = job.stdout
        self.stderr: str = job.stderr
        self.exit_code = job.process.exit_code if job.process.HasField("exit_code") else None
        self.device: str = job.device.name
        self.timings: job_pb2.Timings = job.timings
        self.checks: Sequence[job_pb2.Check] = job.checks
        self.launches: Sequence[job_pb2.LaunchReport] = job.launches
        self.profiles: Sequence[KernelProfile] = job.profiles
        self.benchmark: Benchmark | None = job.benchmark if job.HasField("benchmark") else None
        self.sweep: SweepResult | None = job.sweep if job.HasField("sweep") else None

        def reader(content: Content) -> Callable[[], bytes]:
            return lambda: bytes(download(origin.connection, content))

        self._origin = origin
        self._was_printed = False
        self._arrays = {
            output.name: RemoteArray(origin.connection, output.array, origin.forms.get(output.name))
            for output in job.outputs
        }
        self.outputs: Mapping[str, NDArray[Any]] = Fetched(
            {name: array.numpy for name, array in self._arrays.items()}
        )
        self.files: Mapping[str, bytes] = Fetched({f.path: reader(f.content) for f in job.files})
        self.artifacts: Mapping[str, bytes] = Fetched(
            {artifact.name: reader(artifact.content) for artifact in job.artifacts}
        )

    def __getitem__(self, name: str | int) -> NDArray[Any]:
        """An output. If the job failed before there were any, this raises its `JobError`."""
        self.remote(name)
        return self.outputs[str(name)]

    __iter__ = None  # Python would otherwise count through __getitem__.

    def remote(self, name: str | int) -> RemoteArray:
        """An output, to give to another job without downloading it."""
        if not self._arrays:
            self.raise_for_errors()
        if name in self.files:
            raise KeyError(f"{name!r} is a file, not an array; read it from the result's `files`")
        if str(name) not in self._arrays:
            raise KeyError(f"{name!r} is not among the job's outputs, {list(self._arrays)}")
        return self._arrays[str(name)]

    def raise_for_errors(self) -> None:
        """Raises `JobError` unless the job succeeded. Warnings do not count."""
        if not self.ok:
            said = printable(self.stderr[-_MOST_SAID:]).rstrip()
            error = JobError(f"{said}\n{self}".lstrip())
            error.result = self
            raise error

    def report(self, format: Literal["html", "sarif", "csv"] = "html") -> str:
        """The document that the gpujob command writes with --html, --sarif or --csv."""
        if format not in ("html", "sarif", "csv"):
            raise RequestError(f"a report is 'html', 'sarif' or 'csv', not {format!r}")
        if not self.id:
            self.raise_for_errors()
        request = ReportRequest(job_id=self.id, format=format.upper())
        return download_report(self._origin.connection, request)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle has no way to the server, so it takes along all that is still there."""
        fetched = {name: dict(getattr(self, name)) for name in ("outputs", "files", "artifacts")}
        return Result, (self.proto, self._origin, self.index), fetched

    def __str__(self) -> str:
        lines = [*map(str, self.findings), *_summary.remarks(self.proto)]
        return printable("\n".join([*lines, _summary.verdict(self.proto)]))

    def __repr__(self) -> str:
        return f"<gpujob.Result {printable(_summary.verdict(self.proto))}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        sources = self._origin.sources
        return _annotated.render(self.proto, self.findings, sources, printed=not self._was_printed)
