"""All that can be asked of one server."""

import os
import threading
from collections.abc import Generator, Iterable, Mapping, Sequence, Sized
from typing import Any, Self, Unpack

from . import _arrays
from ._batch import Batch
from ._cargo import Cargo
from ._connection import Connection
from ._errors import RequestError
from ._job import Job
from ._job_spec import prepare
from ._job_stream import JobStream
from ._logins import Login, choose_server
from ._options import FilePath, Options, Source, Spec, combine
from ._progress import Progress, is_watched
from ._remote_array import RemoteArray
from ._result import Origin, Result
from ._values import is_array
from .v1.content_pb2 import Array
from .v1.job_service_pb2 import GetRequest, GetResponse
from .v1.node_service_pb2 import DescribeResponse


class Client:
    """The connection to one server, made at the first call. Threads may share it.

    `server` is a login's name, "host:port" or "unix:PATH", and `local` chooses the private daemon.
    With neither of them nor a `token`, it goes where the gpujob command would. `patience` is how
    many seconds to keep trying once the server has been lost.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        token: str | None = None,
        local: bool = False,
        patience: float | None = None,
    ) -> None:
        if local and (server or token):
            raise RequestError("`local` does not go with a server or a token")
        self._server, self._token, self._local, self._patience = server, token, local, patience
        self._lock = threading.Lock()
        self._connections: dict[int, Connection] = {}  # By process: none survives a fork.

    def run(self, source: Source | Spec | None = None, **options: Unpack[Options]) -> Result:
        """Runs a kernel, a shader or a program, and waits for it. KeyboardInterrupt cancels it.

        `source` is code or a file. A job that fails still gives a result; see `raise_for_errors`.
        """
        return Job(*self._prepare(source, options), own=True).result()

    def check(self, source: Source | Spec | None = None, **options: Unpack[Options]) -> Result:
        """As `run`, under the sanitizers: bad accesses, races, barriers and uninitialised reads."""
        return self.run(_in_mode("check", source, options))

    def profile(self, source: Source | Spec | None = None, **options: Unpack[Options]) -> Result:
        """As `run`, and measures coalescing, bank conflicts and occupancy, line by line."""
        return self.run(_in_mode("profile", source, options))

    def bench(self, source: Source | Spec | None = None, **options: Unpack[Options]) -> Result:
        """As `run`, and times it with the device alone, by itself or `against` a reference."""
        return self.run(_in_mode("bench", source, options))

    def exec(self, words: str | Sequence[FilePath], /, **options: Unpack[Options]) -> Result:
        """Runs a command in a copy of the current folder. `sh` reads one that is a string."""
        if "command" in options:
            raise RequestError("`command` does not go with `exec`, whose first argument it is")
        return self.run(None, **options | {"command": words})

    def submit(self, source: Source | Spec | None = None, **options: Unpack[Options]) -> Job:
        """As `run`, but returns once the server has the job, with its arrays and its files."""
        stream, origin = self._prepare(source, options)
        with stream.cancelled_by_interrupt():
            stream.submit()
        return Job(stream, origin, own=True)

    def map(
        self,
        jobs: Iterable[Source | Spec],
        *,
        concurrency: int = 32,
        ordered: bool = True,
        progress: bool | None = None,
        **options: Unpack[Options],
    ) -> Generator[Result, None, None]:
        """Runs many jobs, `concurrency` at a time, and yields a result for each.

        `options` hold for all, where a job's `Spec` does not say otherwise. A job that cannot be
        sent is REJECTED, and the rest go on. Unless `ordered`, results come as the jobs end, and
        their `index` says which is which. By default, a terminal or a notebook shows `progress`.
        KeyboardInterrupt, or closing the generator, cancels the jobs that are under way.
        """
        if isinstance(jobs, str | bytes | os.PathLike | Spec | Mapping):
            raise RequestError("`map` takes several jobs, such as a list of sources")
        if concurrency < 1:
            raise RequestError(f"`concurrency` must be at least 1, not {concurrency}")
        common: dict[str, Any] = dict(Spec(**options).options)
        # The arrays that all jobs share are read once.
        for name in ("args", "expect", "buffers", "symbols"):
            if isinstance(values := common.get(name), Mapping):
                common[name] = {key: self._shared(key, value) for key, value in values.items()}
        total = len(jobs) if isinstance(jobs, Sized) else None
        bar = Progress(total, is_watched() if progress is None else progress)
        return Batch(self._connect(), common, concurrency).results(jobs, ordered, bar)

    def get(self, job_id: str) -> Job:
        """A job that was sent earlier, from anywhere."""
        connection = self._connect()
        request = GetRequest(job_id=job_id, include_spec=True)
        record = connection.call("JobService/Get", request, GetResponse)
        sources = {file.path: file.content.data for file in record.spec.files if file.content.data}
        return Job(JobStream(connection, record.job.id), Origin(connection, sources), own=False)

    def upload(self, array: object) -> RemoteArray:
        """Sends an array as it is now. Jobs that take the answer need not even read it again."""
        connection, message, cargo = self._connect(), Array(), Cargo()
        form = _arrays.encode(array, message, cargo)
        cargo.deliver(connection)
        return RemoteArray(connection, message, form)

    def describe(self) -> DescribeResponse:
        """The server's version, devices and tools, and your limits there."""
        return self._connect().describe()

    def close(self) -> None:
        """Jobs go on, and outputs that have not been downloaded are out of their results' reach."""
        if connection := self._connections.pop(os.getpid(), None):
            connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _choose_again(self) -> None:
        self._connections.pop(os.getpid(), None)

    def _connect(self) -> Connection:
        with self._lock:
            if os.getpid() not in self._connections:
                login = Login() if self._local else choose_server(self._server, self._token)
                self._connections[os.getpid()] = Connection(login, self._patience)
            return self._connections[os.getpid()]

    def _shared(self, name: str, value: object) -> object:
        try:
            return self.upload(value) if is_array(value) else value
        except RequestError as error:
            raise RequestError(f"`{name}`: {error}") from None

    def _prepare(self, source: Source | Spec | None, options: Options) -> tuple[JobStream, Origin]:
        job, connection = _with(source, options), self._connect()
        draft = prepare(connection, job)
        origin = Origin(connection, draft.sources.files, draft.values.forms)
        return JobStream(connection, draft.spec), origin


def _with(source: Source | Spec | None, options: Options) -> Spec:
    """The options of a call outrank those of the `Spec` that it is given."""
    if not isinstance(source, Spec):
        return Spec(source, **options)
    return combine(Spec(source.source, **options), source.options)


def _in_mode(mode: Any, source: Source | Spec | None, options: Options) -> Spec:
    if options.get("mode", mode) != mode:
        raise RequestError(f"`mode` does not go with `{mode}`")
    return _with(source, options | {"mode": mode})
