"""A long way between a client and a port on loopback."""

import contextlib
import queue
import socket
import threading
import time
from collections.abc import Callable
from typing import Self


class SlowLink:
    """Listens on a loopback port within a `with` block, and delays each byte by half a round trip.

    A connection's first bytes wait a whole one more, for the handshake that TCP would have had.
    """

    def __init__(self, target: str, round_trip_ms: float) -> None:
        host, _, port = target.rpartition(":")
        self._target = host, int(port)
        self._round_trip = round_trip_ms / 1000
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets: list[socket.socket] = []
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> Self:
        self._start(self._accept)
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._threads[0].join()
        for one in self._sockets:
            with contextlib.suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            thread.join()
        for one in (self._listener, *self._sockets):
            one.close()

    def _start(self, work: Callable[[], None]) -> None:
        self._threads.append(thread := threading.Thread(target=work))
        thread.start()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                established = time.monotonic() + self._round_trip
                self._sockets.append(client)
                self._sockets.append(server := socket.create_connection(self._target))
                self._relay(client, server, established)
                # The server accepts only once the handshake's last packet has reached it.
                self._relay(server, client, established + self._round_trip / 2)

    def _relay(self, source: socket.socket, sink: socket.socket, not_before: float) -> None:
        under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def take() -> None:
            while True:
                try:
                    data = source.recv(1 << 16)
                except OSError:
                    data = b""
                under_way.put((max(time.monotonic(), not_before) + self._round_trip / 2, data))
                if not data:
                    return

        def deliver() -> None:
            with contextlib.suppress(OSError):
                while True:
                    due, data = under_way.get()
                    time.sleep(max(due - time.monotonic(), 0))
                    if not data:
                        return sink.shutdown(socket.SHUT_WR)
                    sink.sendall(data)

        self._start(take)
        self._start(deliver)
