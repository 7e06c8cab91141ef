"""When a call that failed is made again."""

import logging
import threading
import time
from typing import TYPE_CHECKING

from . import _local_daemon
from ._errors import UnreachableError
from ._failures import Failure, plain_cause

if TYPE_CHECKING:
    from ._connection import Connection


class Retry:
    """Decides, for one call, whether a failed attempt gets another."""

    def __init__(
        self,
        connection: "Connection",
        *,
        timeout: float | None = None,
        stop: threading.Event | None = None,
        wait_for_room: bool = False,
    ) -> None:
        """`timeout` bounds a unary call with all its attempts, even if the server is silent."""
        self._connection = connection
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._stop = stop or threading.Event()
        self._wait_for_room = wait_for_room
        self._attempt_began = time.monotonic()
        self._first_failure: float | None = None
        self._failures = 0

    def seconds_left(self) -> float | None:
        return None if self._deadline is None else max(self._deadline - time.monotonic(), 0)

    def note_progress(self) -> None:
        """The call got further than before, which renews its patience."""
        self._connection.reached = True
        self._connection.told_of_loss = False
        self._first_failure = None
        self._failures = 0

    def after(self, failure: Failure) -> None:
        """Waits and returns if the call should try again. Otherwise raises what ends it."""
        if self.seconds_left() == 0:
            raise UnreachableError(self._describe(failure))
        if failure.was_reset:
            return
        if not failure.never_connected:
            self._connection.reached = True
        if failure.is_too_hasty or (self._wait_for_room and failure.lacks_room):
            self._first_failure = None
        elif failure.is_passing:
            self._bear_with(failure)
        else:
            raise failure.error()
        if self._stop.wait(0.01 * 2 ** min(self._failures, 6)):
            raise failure.error()
        self._failures += 1
        self._attempt_began = time.monotonic()

    def _bear_with(self, failure: Failure) -> None:
        connection, now = self._connection, time.monotonic()
        if failure.never_connected:
            connection.channel.reset()
        elif now - self._attempt_began > 1:
            # A job may be silent for hours. A stream that stood is not part of the last outage.
            self.note_progress()
        self._first_failure = self._first_failure or now
        if not connection.reached or now - self._first_failure >= connection.patience:
            raise UnreachableError(self._describe(failure))
        if connection.is_private and failure.never_connected:
            connection.channel.reset(_local_daemon.ensure_running())
        elif failure.never_connected and not connection.told_of_loss:
            connection.told_of_loss = True
            logging.getLogger("gpujob").warning("%s\ntrying again", self._describe(failure))

    def _describe(self, failure: Failure) -> str:
        connection, channel = self._connection, self._connection.channel
        cause = plain_cause((channel.tunnel and channel.tunnel.failure) or failure.message)
        # This is all that a server with TLS tells a client without.
        hung_up = any(sign in cause.lower() for sign in ("closed", "reset by peer", "end of"))
        if hung_up and channel.address.host and not (connection.has_token or connection.reached):
            cause = "it hung up; if it is a lab's server, call gpujob.login(INVITE) first"
        if proxy := channel.address.proxy():
            cause += f" (through the proxy {proxy.hostname}; add the host to no_proxy to go direct)"
        what = "lost" if connection.reached else "cannot reach"
        return f"{what} the server at {channel.name}: {cause}"
