"""The messages of gpujob.v1, from the descriptors that the build leaves beside the programs."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from gpujobd import BIN

_pool = descriptor_pool.DescriptorPool()
for _file in descriptor_pb2.FileDescriptorSet.FromString(
    (BIN / "gpujob.protoset").read_bytes()
).file:
    _pool.Add(_file)


def _message(name: str) -> Any:
    return message_factory.GetMessageClass(_pool.FindMessageTypeByName(f"gpujob.v1.{name}"))


RunRequest, RunResponse = _message("RunRequest"), _message("RunResponse")
SubmitRequest, SubmitResponse = _message("SubmitRequest"), _message("SubmitResponse")
DescribeResponse = _message("DescribeResponse")
CUDA = _pool.FindEnumTypeByName("gpujob.v1.Device.Kind").values_by_name["CUDA"].number
I32 = _pool.FindEnumTypeByName("gpujob.v1.ElementType").values_by_name["I32"].number
_outcomes = _pool.FindEnumTypeByName("gpujob.v1.Outcome").values_by_name
SUCCEEDED, FAILED = _outcomes["SUCCEEDED"].number, _outcomes["FAILED"].number
