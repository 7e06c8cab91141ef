"""Hands out a job's options, each once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from google.protobuf.message import Message

from ._errors import RequestError


class Unread:
    """Options that have yet to find their place in a spec, so that none is dropped unnoticed."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._left = {k: v for k, v in options.items() if v is not None or k == "folder"}

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def names(self) -> list[str]:
        return list(self._left)

    def take(self, name: str, default: Any = None) -> Any:
        return self._left.pop(name, default)

    def take_list(self, name: str) -> list[Any]:
        return as_list(self.take(name, ()))

    def take_dict(self, name: str) -> dict[str, Any]:
        value = self.take(name, {})
        if not isinstance(value, Mapping):
            raise RequestError(f"`{name}` takes a dict, not {type(value).__name__}")
        return {str(key): part for key, part in value.items()}

    def move(self, name: str, message: Message, field: str = "") -> None:
        if name in self:
            set_field(message, field or name, self.take(name), name)

    def finish(self, what: str) -> None:
        for name, value in self._left.items():
            if value is not None:
                raise RequestError(f"`{name}` does not go with {what}")


def as_list(value: Any) -> list[Any]:
    """One value counts as a list of it."""
    lone = isinstance(value, str | bytes | Mapping) or not np.iterable(value)
    return [value] if lone else list(value)


def set_field(message: Message, field: str, value: object, option: str) -> None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # 8e9 is how one writes a size.
    try:
        setattr(message, field, value)
    except (TypeError, ValueError):
        raise RequestError(f"`{option}` cannot be {value!r}") from None
