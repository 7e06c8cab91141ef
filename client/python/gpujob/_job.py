"""A job that runs while its caller does something else."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from ._finding import Finding
from ._job_stream import JobStream
from ._result import Origin, Result
from ._summary import verdict
from .v1 import job_pb2
from .v1.job_service_pb2 import GetRequest, GetResponse


@dataclass(frozen=True)
class Event:
    """What a job did just now. `text` is the phase, what was printed, or what was found."""

    kind: Literal["progress", "stdout", "stderr", "finding", "note", "finished"]
    text: str
    proto: job_pb2.Event = field(repr=False, hash=False)
    finding: Finding | None = field(default=None, repr=False)


def _translate(event: job_pb2.Event) -> Event | None:
    match event.WhichOneof("kind"):
        case "progress" if event.progress.phase in job_pb2.Phase.values():
            return Event("progress", job_pb2.Phase.Name(event.progress.phase).lower(), event)
        case "printed" if event.printed.stderr:
            return Event("stderr", event.printed.stderr, event)
        case "printed":
            return Event("stdout", event.printed.stdout, event)
        case "finding":
            finding = Finding._of(event.finding)
            return Event("finding", str(finding), event, finding)
        case "note":
            return Event("note", event.note, event)
        case "finished":
            return Event("finished", verdict(event.finished), event)
    return None


class Job:
    """From `submit` or `get`. It goes on if this object or this process goes away.

    KeyboardInterrupt, while `events` or `result` waits, cancels a job that came from `submit`.
    """

    def __init__(self, stream: JobStream, origin: Origin, *, own: bool) -> None:
        self._stream, self._origin = stream, origin
        self._guard = stream.cancelled_by_interrupt if own else contextlib.nullcontext
        self._result: Result | None = None

    @property
    def id(self) -> str:
        return self._stream.job_id

    def events(self) -> Iterator[Event]:
        """Yields each as it happens, from the job's first to "finished"."""
        with self._guard():
            yield from self._read()

    def result(self) -> Result:
        """Waits for the job to end."""
        return self._follow(lambda _: None)

    def done(self) -> bool:
        """Whether it has ended. It does not wait."""
        if self._result:
            return True
        request = GetRequest(job_id=self.id)
        job = self._origin.connection.call("JobService/Get", request, GetResponse).job
        return job.phase == job_pb2.FINISHED

    def cancel(self) -> Result:
        """Stops it. A job that had already ended keeps its outcome."""
        self._stream.cancel()
        return self.result()

    def __repr__(self) -> str:
        return f"<gpujob.Job {self.id}>"

    def _follow(self, show: Callable[[Event], None]) -> Result:
        """Unlike a loop over `events`, it also sees an interrupt that falls between two of them."""
        with self._guard():
            while self._result is None:
                for event in self._read():
                    show(event)
        return self._result

    def _read(self) -> Iterator[Event]:
        for event in self._stream.events():
            if event.HasField("finished"):
                self._result = self._result or Result(event.finished, self._origin)
            if known := _translate(event):
                yield known
