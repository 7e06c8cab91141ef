"""Puts Python's values into a spec as they are. The server types and binds them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

from . import _arrays
from ._cargo import Cargo
from ._errors import RequestError
from ._remote_array import RemoteArray
from .v1.spec_pb2 import Argument, Value

_MADE_BUFFER = re.compile(r"(zeros|ones|iota|random|out):")


def as_text(value: object) -> str:
    """A number, or a formula, as the server reads it."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    return repr(float(value)) if isinstance(value, float) else str(value)


def is_array(value: object) -> bool:
    """Whether its bytes have to be sent."""
    if isinstance(value, str):
        return value.lower().endswith((".npy", ".bin"))
    is_number = isinstance(value, int | float | complex | np.complexfloating)
    return not (is_number or isinstance(value, tuple | Mapping | RemoteArray | None))


class Values:
    """Writes those of one job."""

    def __init__(self, cargo: Cargo) -> None:
        self._cargo = cargo
        self.buffer_names: set[str] = set()
        self.forms: dict[str, _arrays.Form] = {}

    def is_buffer(self, name: str, value: Value) -> bool:
        """Whether it looks meant for a pointer, and so can come back. Only the server knows."""
        if not value.HasField("array"):
            return bool(_MADE_BUFFER.match(value.text))
        if name in self.forms:
            return bool(self.forms[name].shape)
        return bool(value.array.shape) or not value.array.type

    def put_arguments(
        self, given: object, arguments: RepeatedCompositeFieldContainer[Argument], within: str = ""
    ) -> None:
        """By name from a mapping, and by position from a sequence."""
        if isinstance(given, Mapping):
            for name, value in given.items():
                self.put(f"{within}{name}", value, arguments.add(name=str(name)).value)
        elif isinstance(given, Sequence) and not isinstance(given, str | bytes):
            for position, value in enumerate(given):
                self.put(f"{within}{position}", value, arguments.add().value)
        else:
            raise RequestError(f"`args` takes a dict or a list, not {type(given).__name__}")

    def put(self, name: str, given: Any, value: Value) -> None:
        form = None
        if isinstance(given, complex | np.complexfloating):
            given = given.real, given.imag
        if isinstance(given, RemoteArray):
            value.array.CopyFrom(given._array)
            form = given._form
            if given._array.content.HasField("data"):  # Several may be too much for one request.
                self._cargo.add(value.array.content, given._array.content.data)
        elif isinstance(given, str) and given in self.buffer_names:
            value.buffer = given
        elif isinstance(given, tuple | Mapping):
            value.fields.SetInParent()
            parts = given._asdict() if hasattr(given, "_asdict") else given
            self.put_arguments(parts, value.fields.fields, f"{name}.")
        elif is_array(given):
            try:
                # The server takes an array that is part of a struct only inline.
                form = _arrays.encode(given, value.array, self._cargo, inline="." in name)
            except RequestError as error:
                raise RequestError(f"`{name}`: {error}") from None
        else:
            value.text = "null" if given is None else as_text(given)
        if form:
            self.forms.setdefault(name, form)
            if form.dtype.names:
                value.array.record_size = form.dtype.itemsize
