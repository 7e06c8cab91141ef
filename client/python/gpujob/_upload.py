"""Sends the blobs that a server lacks, each from where it broke off."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import grpc

from ._connection import Connection
from ._errors import RequestError
from ._failures import Failure
from ._retry import Retry
from .v1.blob_service_pb2 import (
    FindMissingRequest,
    FindMissingResponse,
    UploadRequest,
    UploadResponse,
)
from .v1.content_pb2 import Blob

_CHUNK_BYTES = 1 << 20
# The server keeps only whole chunks. They start small, so that a connection that keeps breaking
# gets some through.
_FIRST_CHUNK_BYTES = 32 << 10
# A small blob's time is nearly all waiting, so several go at once.
_MOST_AT_ONCE = 16
_MOST_ASKED = 2000


@dataclass(frozen=True)
class Payload:
    """Bytes in memory or in a file. Neither is copied whole."""

    origin: memoryview | Path
    size: int

    def read(self, offset: int, count: int) -> bytes:
        count = min(count, self.size - offset)
        if isinstance(self.origin, memoryview):
            return bytes(self.origin[offset : offset + count])
        try:
            with self.origin.open("rb") as file:
                file.seek(offset)
                data = file.read(count)
        except OSError as error:
            raise RequestError(f"cannot read {self.origin}: {error.strerror}") from None
        if len(data) < count:
            raise RequestError(f"{self.origin} changed while it was being sent")
        return data

    def blob(self) -> Blob:
        digest = hashlib.sha256()
        for offset in range(0, self.size, _CHUNK_BYTES):
            digest.update(self.read(offset, _CHUNK_BYTES))
        return Blob(digest=digest.hexdigest(), size=self.size)


def upload(connection: Connection, payloads: Sequence[Payload]) -> list[Blob]:
    blobs = [payload.blob() for payload in payloads]
    by_digest = {blob.digest: payload for blob, payload in zip(blobs, payloads, strict=True)}
    distinct = [Blob(digest=digest, size=payload.size) for digest, payload in by_digest.items()]
    for first in range(0, len(distinct), _MOST_ASKED):
        _send_until_stored(connection, distinct[first : first + _MOST_ASKED], by_digest)
    return blobs


def _send_until_stored(
    connection: Connection, blobs: list[Blob], payloads: dict[str, Payload]
) -> None:
    retry = Retry(connection)
    left_before = 0
    while True:
        request = FindMissingRequest(blobs=blobs)
        missing = connection.call("BlobService/FindMissing", request, FindMissingResponse).missing
        left = sum(lack.blob.size - lack.received_bytes for lack in missing)
        if left < left_before:
            retry.note_progress()
        left_before = left
        for first in range(0, len(missing), _MOST_AT_ONCE):
            if failure := _send(connection, missing[first : first + _MOST_AT_ONCE], payloads):
                retry.after(failure)
                break
        else:
            return


def _send(
    connection: Connection,
    missing: Sequence[FindMissingResponse.Missing],
    payloads: dict[str, Payload],
) -> Failure | None:
    """One attempt at each. Returns the first failure."""
    unreadable: list[RequestError] = []

    def chunks(lack: FindMissingResponse.Missing) -> Iterator[UploadRequest]:
        payload, offset = payloads[lack.blob.digest], lack.received_bytes
        yield UploadRequest(blob=lack.blob, offset=offset)
        try:
            while offset < payload.size:
                count = min(max(offset - lack.received_bytes, _FIRST_CHUNK_BYTES), _CHUNK_BYTES)
                yield UploadRequest(data=payload.read(offset, count))
                offset += count
        except RequestError as error:
            unreadable.append(error)  # This runs on a thread of gRPC's, which would only log it.

    calls = [
        connection.channel.send("BlobService/Upload", chunks(lack), UploadResponse)
        for lack in missing
    ]
    try:
        for lack, call in zip(missing, calls, strict=True):
            if call.exception():
                failure = Failure.of(call)
                # What had arrived has expired since, or was damaged and has now been dropped.
                stale = failure.code == grpc.StatusCode.INVALID_ARGUMENT and lack.received_bytes
                return Failure(grpc.StatusCode.ABORTED, failure.message) if stale else failure
            if unreadable:
                raise unreadable[0]
            if call.result().received_bytes != lack.blob.size:
                return Failure(grpc.StatusCode.UNAVAILABLE, "the upload ended early")
        return None
    finally:
        for call in calls:
            call.cancel()
