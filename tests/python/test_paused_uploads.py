"""What uploads cost the daemon while their senders pause, and afterwards. It takes bare gRPC."""

import threading
from pathlib import Path

import grpc
import pytest
from digests import MIB, tree_digest
from gpujob.v1.blob_service_pb2 import UploadRequest, UploadResponse
from gpujob.v1.content_pb2 import Blob
from gpujobd import PATIENCE, SANITIZED, Daemon, wait_for


@pytest.mark.skipif(SANITIZED, reason="a sanitizer keeps freed memory")
def test_paused_uploads_hold_neither_their_chunks_nor_threads():
    resume = threading.Event()

    def messages(number):
        blob = Blob(digest=tree_digest(bytes([number])), size=64 * MIB)
        yield UploadRequest(blob=blob, data=bytes(3 * MIB))
        yield UploadRequest(data=bytes(3 * MIB))
        resume.wait(PATIENCE)

    options = [("grpc.default_authority", "localhost")]
    with Daemon() as daemon, grpc.insecure_channel(daemon.address, options) as channel:
        upload = channel.stream_unary(
            "/gpujob.v1.BlobService/Upload",
            UploadRequest.SerializeToString,
            UploadResponse.FromString,
        )
        calls = []

        def pause_more(count):
            calls.extend([upload.future(messages(len(calls) + i)) for i in range(count)])
            parts = daemon.folder / "state/blobs"
            wait_for(
                "the chunks to be stored",
                lambda: (
                    sum(part.stat().st_size == 6 * MIB for part in parts.rglob("*")) == len(calls)
                ),
            )

        def mappings():
            return Path(f"/proc/{daemon.process.pid}/maps").read_text().count("\n")

        try:
            pause_more(4)
            memory_before, mappings_before = daemon.resident_mebibytes(), mappings()
            pause_more(60)
            wait_for("memory to go back", lambda: daemon.resident_mebibytes() < memory_before + 32)
            # Each thread's stack would be two.
            assert mappings() < mappings_before + 100
        finally:
            resume.set()
        assert {call.result().received_bytes for call in calls} == {6 * MIB}
