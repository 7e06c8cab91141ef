"""Starts one job and reads its log, with no gap or repeat however often the connection breaks."""

import contextlib
import logging
import uuid
from collections.abc import Iterator
from typing import Any

import grpc

from ._connection import Connection
from ._errors import Error, RequestError
from ._failures import Failure
from ._retry import Retry
from .v1 import job_pb2
from .v1 import job_service_pb2 as service
from .v1.spec_pb2 import JobSpec

# Somebody who has pressed Ctrl-C does not wait long for a lost server.
CANCEL_PATIENCE = 5


class JobStream:
    """For a new job, given its spec, or for one that exists, given its id."""

    def __init__(self, connection: Connection, job: JobSpec | str) -> None:
        self._connection = connection
        self.job_id = job if isinstance(job, str) else ""
        self._spec = None if isinstance(job, str) else job
        self._request_id = uuid.uuid4().hex  # It makes a repeated request harmless.

    def submit(self, retry: Retry | None = None) -> None:
        request = service.SubmitRequest(spec=self._spec, request_id=self._request_id)
        answer = self._connection.call("JobService/Submit", request, service.SubmitResponse, retry)
        self.job_id, self._spec = answer.job.id, None  # A caller may keep thousands of these.

    def events(self, retry: Retry | None = None) -> Iterator[job_pb2.Event]:
        """From the first to the one that has the finished job."""
        retry = retry or Retry(self._connection)
        sequence = 0
        while True:
            call = self._open(sequence)
            try:
                for response in call:
                    for event in response.events:
                        if event.sequence <= sequence and not event.HasField("finished"):
                            continue
                        retry.note_progress()
                        sequence = event.sequence
                        self.job_id = self.job_id or event.accepted.job_id
                        yield event
                        if event.HasField("finished"):
                            return
                failure = Failure(grpc.StatusCode.UNAVAILABLE, "the stream ended before the job")
            except grpc.RpcError as error:
                failure = Failure.of(error)
            finally:
                call.cancel()
            retry.after(failure)

    def cancel(self, retry: Retry | None = None) -> job_pb2.Job:
        request = service.CancelRequest(job_id=self.job_id)
        return self._connection.call(
            "JobService/Cancel", request, service.CancelResponse, retry
        ).job

    def abandon(self, timeout: float = CANCEL_PATIENCE) -> bool:
        """Cancels the job, if there is one, for a caller that is on its way out. Returns whether
        the server answered in time."""
        retry = Retry(self._connection, timeout=timeout)
        try:
            if not self.job_id:
                # The request may have arrived although its answer did not. Repeating it names
                # that job.
                with contextlib.suppress(RequestError):
                    self.submit(retry)
            if self.job_id:
                self.cancel(retry)
        except Error as error:
            if self._connection.reached:
                job = f"job {self.job_id}" if self.job_id else "the job"
                logging.getLogger("gpujob").warning("%s may still be running: %s", job, error)
            return False
        return True

    @contextlib.contextmanager
    def cancelled_by_interrupt(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            self.abandon()
            raise

    def _open(self, sequence: int) -> Any:
        channel = self._connection.channel
        if self.job_id:
            watch = service.WatchRequest(job_id=self.job_id, after_sequence=sequence)
            return channel.stream("JobService/Watch", watch, service.WatchResponse)
        run = service.RunRequest(spec=self._spec, request_id=self._request_id)
        return channel.stream("JobService/Run", run, service.RunResponse)
