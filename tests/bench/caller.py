"""Small jobs from Python, by plain grpcio. Every answer is verified, outside the timed part."""

import itertools
import time
from typing import Any, Self

import api
import grpc
import numpy as np
from gpujobd import KERNELS
from servers import ADD100, SMALL_ELEMENTS
from stopwatch import milliseconds_since

ADD100_TEXT = ADD100.read_bytes()
FAULTY_TEXT = (KERNELS / "faults/illegal_address.cu").read_bytes()


def _launch(request: Any, source: bytes, kernel: str, threads: int) -> Any:
    request.spec.files.add(path="kernel.cu").content.data = source
    request.spec.kernels.source = "kernel.cu"
    return request.spec.kernels.launches.add(kernel=kernel, grid=["1"], block=[str(threads)])


def _add100(request: Any, data: bytes) -> Any:
    launch = _launch(request, ADD100_TEXT, "add100", SMALL_ELEMENTS)
    array = launch.arguments.add(name="data").value.array
    array.type = api.I32
    array.shape.append(SMALL_ELEMENTS)
    array.content.data = data
    request.spec.outputs.add(name="data")
    return request


class Caller:
    """One connection: with a token to gpujobd, and without to the peer or the echo."""

    def __init__(self, address: str, token: str = "", addend: int = 100) -> None:
        # Without the first, grpcio hands each message of a stream from one thread to another.
        options = [("SingleThreadedUnaryStream", 1), ("grpc.use_local_subchannel_pool", 1)]
        self._channel = grpc.insecure_channel(address, [*options, ("grpc.enable_http_proxy", 0)])
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self._addend = addend
        self._firsts = itertools.count()
        self._run = self._channel.unary_stream(
            "/gpujob.v1.JobService/Run",
            api.RunRequest.SerializeToString,
            api.RunResponse.FromString,
        )
        self._submit = self._channel.unary_unary(
            "/gpujob.v1.JobService/Submit",
            api.SubmitRequest.SerializeToString,
            api.SubmitResponse.FromString,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.close()

    def describe(self) -> Any:
        call: Any = self._channel.unary_unary("/gpujob.v1.NodeService/Describe")
        return api.DescribeResponse.FromString(call(b"", metadata=self._metadata)).nodes[0]

    def add100(self) -> float:
        """Milliseconds for a job of 4 KiB, with an input of its own."""
        values = np.arange(SMALL_ELEMENTS, dtype=np.int32) + next(self._firsts)
        data = values.tobytes()
        start = time.perf_counter()
        if self._metadata:
            job = self._finished(_add100(api.RunRequest(), data))
        else:
            job = self._submit(_add100(api.SubmitRequest(), data)).job
        took = milliseconds_since(start)
        answers = [output.array.content.data for output in job.outputs]
        if job.outcome != api.SUCCEEDED or answers != [(values + self._addend).tobytes()]:
            raise RuntimeError(f"wrong answer: {job!s:.1000}")
        return took

    def fault(self) -> float:
        """Milliseconds for a job whose error sticks to a CUDA process."""
        request = api.RunRequest()
        launch = _launch(request, FAULTY_TEXT, "difference", 64)
        launch.arguments.add(name="in").value.text = "iota:64"
        launch.arguments.add(name="out").value.text = "zeros:64"
        start = time.perf_counter()
        job = self._finished(request)
        took = milliseconds_since(start)
        if job.outcome != api.FAILED or "illegal-address" not in (f.kind for f in job.findings):
            raise RuntimeError(f"the fault went unseen: {job!s:.1000}")
        return took

    def _finished(self, request: Any) -> Any:
        return list(self._run(request, metadata=self._metadata))[-1].events[-1].finished
