"""A mapping whose values are still on the server."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

T = TypeVar("T")


class Fetched(Mapping[str, T]):
    """Downloads each value when it is first asked for."""

    def __init__(self, fetchers: Mapping[str, Callable[[], T]]) -> None:
        self._fetchers = fetchers
        self._values: dict[str, T] = {}

    def __getitem__(self, name: str) -> T:
        if name not in self._values:
            self._values[name] = self._fetchers[name]()
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        return name in self._fetchers

    def __iter__(self) -> Iterator[str]:
        return iter(self._fetchers)

    def __len__(self) -> int:
        return len(self._fetchers)

    def __repr__(self) -> str:
        return f"<{', '.join(map(repr, self)) or 'nothing'}>"
