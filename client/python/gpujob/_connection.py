"""Calls to one server that outlast a broken network."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import grpc
from google.protobuf.message import Message

from . import _local_daemon
from ._channel import Channel
from ._failures import Failure
from ._logins import Login
from ._retry import Retry
from .v1.node_service_pb2 import DescribeRequest, DescribeResponse

Response = TypeVar("Response", bound=Message)

# Long enough to walk to another building, or for a laptop to find its network.
_REMOTE_PATIENCE = 600
_LOCAL_PATIENCE = 30


class Connection:
    """Thread-safe."""

    def __init__(self, login: Login, patience: float | None = None) -> None:
        self.is_private = not login.address
        self.has_token = bool(login.token)
        self.channel = Channel(login.address or _local_daemon.ensure_running(), login.token)
        usual_patience = _LOCAL_PATIENCE if self.is_private else _REMOTE_PATIENCE
        self.patience = usual_patience if patience is None else patience
        self.reached = self.is_private  # Until it is, a failure to connect is final.
        self.told_of_loss = False

    def close(self) -> None:
        self.channel.close()

    def __reduce__(self) -> tuple[Callable[[], "Connection"], tuple[()]]:
        """A pickle must not hold the token, so it gives a connection that is closed."""
        return _closed, ()

    def describe(self) -> DescribeResponse:
        return self.call("NodeService/Describe", DescribeRequest(), DescribeResponse)

    def call(
        self, method: str, request: Message, response: type[Response], retry: Retry | None = None
    ) -> Response:
        """Makes a unary call, which must be harmless to repeat."""
        retry = retry or Retry(self)
        while True:
            call = self.channel.unary(method, request, response)
            try:
                answer: Response = call.result(retry.seconds_left())
            except grpc.FutureTimeoutError:
                failure = Failure(grpc.StatusCode.UNAVAILABLE, "timed out")
            except grpc.RpcError as error:
                failure = Failure.of(error)
            else:
                retry.note_progress()
                return answer
            finally:
                call.cancel()
            retry.after(failure)

    def stream(
        self, method: str, request: Message, response: type[Response], retry: Retry
    ) -> Iterator[Response]:
        """Yields answers until a stream ends well. After a break, it sends `request` again as that
        then stands, so a caller resumes by changing it."""
        while True:
            call = self.channel.stream(method, request, response)
            try:
                yield from call
            except grpc.RpcError as error:
                failure = Failure.of(error)
            else:
                return
            finally:
                call.cancel()
            retry.after(failure)


def _closed() -> Connection:
    connection = Connection(Login("unix:nowhere"))
    connection.close()
    return connection
