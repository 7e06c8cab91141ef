"""What gpujob is measured against, a plain server of grpcio and CuPy.

It is one process with no isolation, history or checks. It borrows gpujob's messages, so both
servers get the same bytes, but answers with one unary call, which is grpcio's quickest.
"""

import functools
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import api
import cupy
import grpc
import numpy as np


@functools.cache
def compiled(source: bytes, name: str) -> Any:
    return cupy.RawModule(code=source.decode(), name_expressions=[name]).get_function(name)


def run(request: Any, _: grpc.ServicerContext) -> Any:
    launch = request.spec.kernels.launches[0]
    kernel = compiled(request.spec.files[0].content.data, launch.kernel)
    data = cupy.asarray(np.frombuffer(launch.arguments[0].value.array.content.data, np.int32))
    kernel((int(launch.grid[0]),), (int(launch.block[0]),), (data,))
    response = api.SubmitResponse()
    response.job.outcome = api.SUCCEEDED
    response.job.outputs.add().array.content.data = data.get().tobytes()
    return response


def main() -> None:
    submit: grpc.RpcMethodHandler[Any, Any] = grpc.unary_unary_rpc_method_handler(
        run, api.SubmitRequest.FromString, api.SubmitResponse.SerializeToString
    )
    handler = grpc.method_handlers_generic_handler("gpujob.v1.JobService", {"Submit": submit})
    options = [("grpc.max_receive_message_length", -1)]
    server = grpc.server(ThreadPoolExecutor(4), [handler], options=options)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"127.0.0.1:{port} grpcio {grpc.__version__} + CuPy {cupy.__version__}", flush=True)
    # It goes when the benchmark does.
    sys.stdin.read()
    server.stop(None)


if __name__ == "__main__":
    main()
