"""Generates the package gpujob.v1 from proto/. Run it to work on the client in a checkout.

The modules that protoc writes refuse any protobuf runtime older than that protoc, and users' other
packages often hold protobuf back. So protoc gives only the descriptors and the .pyi files, and each
module is the form that every runtime since 3.20 loads.
"""

import tempfile
from importlib import resources
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_tools import protoc

HERE = Path(__file__).resolve().parent
PROTO = HERE.parents[1] / "proto"
MODULE = """\
# Generated from {source}. Do not edit.
from google.protobuf import descriptor_pool as _descriptor_pool
from google.protobuf.internal import builder as _builder

{imports}
DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile({descriptor!r})
_builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
_builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
"""


def module_of(source: str) -> str:
    return source.removesuffix(".proto") + "_pb2"


def generate() -> None:
    package = HERE / "gpujob/v1"
    package.mkdir(exist_ok=True)
    for stale in package.glob("*_pb2.py*"):
        stale.unlink()
    (package / "__init__.py").write_text('"""The messages of the API, from proto/gpujob/v1."""\n')

    with tempfile.TemporaryDirectory() as scratch:
        descriptors = Path(scratch, "descriptors")
        command = ["protoc", f"-I{PROTO}", f"-I{resources.files('grpc_tools') / '_proto'}"]
        command += [f"--pyi_out={HERE}", f"--descriptor_set_out={descriptors}"]
        if protoc.main([*command, *map(str, sorted(PROTO.glob("gpujob/v1/*.proto")))]) != 0:
            raise RuntimeError(f"protoc could not compile {PROTO}")
        files = FileDescriptorSet.FromString(descriptors.read_bytes()).file

    for file in files:
        imports = (f"import {module_of(name).replace('/', '.')}\n" for name in file.dependency)
        text = MODULE.format(
            source=file.name, imports="".join(imports), descriptor=file.SerializeToString()
        )
        (HERE / f"{module_of(file.name)}.py").write_text(text)


if __name__ == "__main__":
    generate()
