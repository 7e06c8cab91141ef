"""Brings content and reports back."""

import grpc

from ._connection import Connection
from ._digest import has_digest
from ._errors import ServiceError
from ._failures import Failure
from ._retry import Retry
from .v1.blob_service_pb2 import DownloadRequest, DownloadResponse
from .v1.content_pb2 import Content
from .v1.job_service_pb2 import ReportRequest, ReportResponse


def download(connection: Connection, content: Content) -> bytearray:
    """Resumes where it broke off, and verifies what came."""
    if not content.HasField("blob"):
        return bytearray(content.data)
    request, retry = DownloadRequest(blob=content.blob), Retry(connection)
    data = bytearray()
    for response in connection.stream("BlobService/Download", request, DownloadResponse, retry):
        retry.note_progress()
        data += response.data
        request.offset = len(data)
        if len(data) > content.blob.size:
            break
    if not has_digest(data, content.blob.digest):
        raise ServiceError(f"the server sent other bytes than those of blob {content.blob.digest}")
    return data


def download_report(connection: Connection, request: ReportRequest) -> str:
    """A report cannot be resumed, so after a break it starts over."""
    retry = Retry(connection)
    while True:
        call = connection.channel.stream("JobService/Report", request, ReportResponse)
        try:
            return b"".join(piece.data for piece in call).decode()
        except grpc.RpcError as error:
            failure = Failure.of(error)
        finally:
            call.cancel()
        retry.after(failure)
