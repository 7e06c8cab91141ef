"""Keeps a bounded number of jobs under way, for `map`."""

import atexit
import contextlib
import queue
import threading
import time
from collections.abc import Generator, Iterable, Mapping
from typing import Any

from ._connection import Connection
from ._errors import RequestError
from ._job_spec import prepare
from ._job_stream import CANCEL_PATIENCE, JobStream
from ._options import Source, Spec, combine
from ._progress import Progress
from ._result import Origin, Result
from ._retry import Retry
from .v1 import job_pb2

# In order, results wait behind a slow job. No more jobs start once this many times the concurrency
# are waiting or under way.
_LOOKAHEAD = 8
# Once the server has left one request to cancel unanswered, the rest get only this long each.
_SECONDS_TO_SEND = 0.1


class Batch:
    """One thread follows each job. The caller's thread reads and sends it, so whatever yields the
    jobs may reuse its arrays."""

    def __init__(self, connection: Connection, common: Mapping[str, Any], concurrency: int) -> None:
        limits = connection.describe().limits
        self._connection, self._common = connection, common
        # Half of the calls are left for uploads, downloads and cancelling.
        self._concurrency = max(min(concurrency, limits.queued_jobs, limits.open_calls // 2), 1)
        # None for a job that could not be sent.
        self._under_way: dict[int, tuple[JobStream, threading.Thread] | None] = {}
        self._ended: queue.SimpleQueue[tuple[int, Result | Exception]] = queue.SimpleQueue()
        self._stop = threading.Event()

    def results(
        self, jobs: Iterable[Source | Spec], ordered: bool, progress: Progress
    ) -> Generator[Result, None, None]:
        waiting = enumerate(jobs)
        ready: dict[int, Result] = {}
        given = 0
        atexit.register(self._cancel)  # For a caller that ends with this generator still open.
        try:
            progress.draw()
            while True:
                while not self._ended.empty():
                    self._collect(ready, progress)
                # One job, then one result: either may keep the caller's code busy for long.
                job = next(waiting, None) if self._has_room(len(ready)) else None
                if job:
                    self._start(*job)
                turn = given if ordered else next(iter(ready), -1)
                if turn in ready:
                    given += 1
                    yield ready.pop(turn)
                elif not self._under_way:
                    return
                elif not job:
                    self._collect(ready, progress)
        finally:
            atexit.unregister(self._cancel)
            self._cancel()
            progress.close()

    def _collect(self, ready: dict[int, Result], progress: Progress) -> None:
        """Waits for a job to end."""
        index, result = self._ended.get()
        del self._under_way[index]
        if isinstance(result, Exception):
            raise result
        ready[index] = result
        progress.count(result)

    def _has_room(self, ready: int) -> bool:
        busy = len(self._under_way)
        return busy < self._concurrency and busy + ready < _LOOKAHEAD * self._concurrency

    def _start(self, index: int, job: Source | Spec) -> None:
        try:
            draft = prepare(self._connection, combine(job, self._common))
        except (OSError, TypeError, ValueError) as error:
            self._under_way[index] = None
            self._ended.put((index, self._refusal(index, error)))
            return
        stream = JobStream(self._connection, draft.spec)
        origin = Origin(self._connection, draft.sources.files, draft.values.forms)
        thread = threading.Thread(target=self._follow, args=(index, stream, origin), daemon=True)
        self._under_way[index] = stream, thread
        thread.start()

    def _follow(self, index: int, stream: JobStream, origin: Origin) -> None:
        try:
            for event in stream.events(
                Retry(self._connection, stop=self._stop, wait_for_room=True)
            ):
                if event.HasField("finished"):
                    self._ended.put((index, Result(event.finished, origin, index)))
                elif self._stop.is_set():
                    stream.abandon()
                    return
        except RequestError as error:
            self._ended.put((index, self._refusal(index, error)))
        except Exception as error:
            self._ended.put((index, error))

    def _refusal(self, index: int, error: Exception) -> Result:
        job = job_pb2.Job(phase=job_pb2.FINISHED, outcome=job_pb2.REJECTED, error=str(error))
        return Result(job, Origin(self._connection), index)

    def _cancel(self) -> None:
        """A job that has no id yet is cancelled by its own thread, as soon as it gets one."""
        self._stop.set()
        timeout: float = CANCEL_PATIENCE
        sent = list(filter(None, self._under_way.values()))
        # The newest first, or each would start as an older one makes way.
        for stream, thread in reversed(sent):
            if stream.job_id and thread.is_alive() and not stream.abandon(timeout):
                timeout = _SECONDS_TO_SEND
        deadline = time.monotonic() + timeout
        for _, thread in sent:
            with contextlib.suppress(RuntimeError):  # It was interrupted as it started.
                thread.join(max(deadline - time.monotonic(), 0))
        self._under_way.clear()
