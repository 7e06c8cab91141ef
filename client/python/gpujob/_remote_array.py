"""An array that stays on the server until it is asked for."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _arrays
from ._connection import Connection
from ._download import download
from .v1.content_pb2 import Array


class RemoteArray:
    """From `Result.remote` or `upload`. It can be an argument of any job on the same server."""

    def __init__(self, connection: Connection, array: Array, form: _arrays.Form | None) -> None:
        self._connection, self._array, self._form = connection, array, form

    @property
    def shape(self) -> tuple[int, ...]:
        return _arrays.layout(self._array, self._form).shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of `numpy()`, which gives bfloat16 as float32."""
        return _arrays.layout(self._array, self._form).dtype

    def numpy(self) -> NDArray[Any]:
        """Downloads it."""
        data = download(self._connection, self._array.content)
        return _arrays.decode(self._array, self._form, data)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        return f"<gpujob.RemoteArray {self.shape} {self.dtype}>"
