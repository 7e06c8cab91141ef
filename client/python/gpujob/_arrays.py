"""From whatever NumPy can view to the API's Array, and back."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._cargo import Cargo
from ._errors import RequestError
from ._paths import local_path
from .v1 import content_pb2 as types
from .v1.content_pb2 import Array

_DTYPES = {
    types.BOOL: "bool",
    types.I8: "int8",
    types.U8: "uint8",
    types.I16: "int16",
    types.U16: "uint16",
    types.I32: "int32",
    types.U32: "uint32",
    types.I64: "int64",
    types.U64: "uint64",
    types.F16: "float16",
    types.BF16: "bfloat16",
    types.F32: "float32",
    types.F64: "float64",
}
_TYPES = {name: element for element, name in _DTYPES.items()}


@dataclass(frozen=True)
class Form:
    """Of an array of structs or of complex numbers, which the server knows only by their parts."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]


def encode(value: object, array: Array, cargo: Cargo, *, inline: bool = False) -> Form | None:
    """Fills `array`, but for the content, which `cargo` delivers."""
    array.SetInParent()
    if isinstance(value, str | os.PathLike):
        value = local_path(value)
        if value.suffix.lower() != ".npy":
            cargo.add(array.content, value, inline=inline)
            return None
    if isinstance(value, bytes | bytearray):
        cargo.add(array.content, memoryview(value), inline=inline)
        return None

    view, type_name = _view(value)
    view = view.astype(view.dtype.newbyteorder("<"), order="C", copy=False)
    if type_name in _TYPES:
        array.type = _TYPES[type_name]
        array.shape[:] = view.shape
    elif type_name in ("complex64", "complex128"):
        array.type = _TYPES[view.real.dtype.name]
        array.shape[:] = (*view.shape, 2)
    elif view.dtype.names is None or view.dtype.hasobject:
        what = f"an array of {view.dtype}" if view.ndim else f"a {type(value).__name__}"
        raise RequestError(f"{what} has no form on a GPU")
    cargo.add(array.content, view.reshape(-1).view(np.uint8).data, inline=inline)
    return None if type_name in _TYPES else Form(view.dtype, view.shape)


def _view(value: Any) -> tuple[NDArray[Any], str]:
    """The values, and the name of their type, which NumPy itself may lack."""
    try:
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor):
            value = value.detach().resolve_conj().resolve_neg()
            if value.dtype == torch.bfloat16:
                return value.view(torch.int16).numpy(), "bfloat16"
        if isinstance(value, Path):
            view = np.lib.format.open_memmap(value, mode="r")  # type: ignore[no-untyped-call]
        elif isinstance(value, np.ma.MaskedArray) and value.mask.any():
            raise ValueError("its masked elements have no value; use .filled()")
        elif hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
            view = np.from_dlpack(value)
        else:
            view = value
        view = np.asarray(view)
    except (TypeError, ValueError, RuntimeError, BufferError, OSError, EOFError) as error:
        what = value if isinstance(value, Path) else f"this {type(value).__name__}"
        raise RequestError(f"NumPy cannot view {what}: {error}") from None
    return view, view.dtype.name


def layout(array: Array, form: Form | None) -> Form:
    """The dtype and the shape that `decode` gives."""
    if array.type not in _DTYPES:
        size = array.content.blob.size or len(array.content.data)
        plain = Form(np.dtype(np.uint8), (size,))
    else:
        name = "float32" if array.type == types.BF16 else _DTYPES[array.type]
        plain = Form(np.dtype(name).newbyteorder("<"), tuple(array.shape))
    if form is None or array.type == types.BF16:
        return plain
    # The server may have converted the parts of complex numbers to the kernel's type.
    dtype = np.result_type(plain.dtype, np.complex64) if form.dtype.kind == "c" else form.dtype
    same_size = np.prod(form.shape) * dtype.itemsize == np.prod(plain.shape) * plain.dtype.itemsize
    return Form(dtype, form.shape) if same_size else plain


def decode(array: Array, form: Form | None, data: bytearray) -> NDArray[Any]:
    wanted = layout(array, form)
    if array.type == types.BF16:
        widened = np.frombuffer(data, "<u2").astype("<u4") << 16
        return widened.view(wanted.dtype).reshape(wanted.shape)
    return np.frombuffer(data, wanted.dtype).reshape(wanted.shape)
