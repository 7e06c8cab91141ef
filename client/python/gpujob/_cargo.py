"""Decides which of a job's bytes ride in its request, and uploads the rest."""

from pathlib import Path

from ._connection import Connection
from ._errors import RequestError
from ._upload import Payload, upload
from .v1.content_pb2 import Content

_INLINE_BYTES = 1 << 20
# Up to this size, sending bytes again takes less time than asking whether the server has them.
_SMALL_BYTES = 64 << 10


class Cargo:
    def __init__(self) -> None:
        self._pieces: list[tuple[bool, Payload, Content]] = []

    def add(
        self, content: Content, origin: bytes | memoryview | Path, *, inline: bool = False
    ) -> None:
        """`deliver` fills `content`. What is marked as `inline` is the first to ride along."""
        if isinstance(origin, Path):
            try:
                payload = Payload(origin, origin.stat().st_size)
            except OSError as error:
                raise RequestError(f"cannot read {origin}: {error.strerror}") from None
            if not origin.is_file():
                raise RequestError(f"{origin} is not a regular file")
        else:
            payload = Payload(memoryview(origin), len(origin))
        content.SetInParent()
        self._pieces.append((inline, payload, content))

    def deliver(self, connection: Connection) -> None:
        """From its return on, the job no longer depends on the caller's arrays and files."""
        room = _INLINE_BYTES
        excess = []
        for inline, payload, content in sorted(self._pieces, key=lambda p: (not p[0], p[1].size)):
            if payload.size <= room and (inline or payload.size <= _SMALL_BYTES):
                content.data = payload.read(0, payload.size)
                room -= payload.size
            else:
                excess.append((payload, content))
        blobs = upload(connection, [payload for payload, _ in excess])
        for (_, content), blob in zip(excess, blobs, strict=True):
            content.blob.CopyFrom(blob)
