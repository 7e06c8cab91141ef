"""Where a server is, and whether a proxy stands in the way."""

import os
import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import SplitResult, quote, urlsplit

from ._errors import RequestError

_LONGEST_SOCKET_PATH = 107
_LOOPBACK = re.compile(r"(.*\.)?localhost|::1?|0\.0\.0\.0|127\.[0-9.]+")


@dataclass(frozen=True)
class Address:
    target: str  # As gRPC takes it.
    host: str = ""  # Empty for a socket.
    port: int = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        if text.startswith("unix:"):
            path = os.fsencode(re.sub("^/+", "/", text.removeprefix("unix:")))
            if not 0 < len(path) <= _LONGEST_SOCKET_PATH:
                raise RequestError(
                    f"the path in `{text}` has {len(path)} bytes, and a socket's has 1 to "
                    f"{_LONGEST_SOCKET_PATH}"
                )
            return cls(f"unix:{quote(path)}")
        parts = re.fullmatch(r"(\[[^/ @]+\]|[^/ @:]+):([0-9]{1,5})", text)
        if not parts or not 0 < int(parts[2]) < 1 << 16:
            raise RequestError(f"`{text}` is not a server's address; write host:port or unix:PATH")
        return cls(f"dns:///{quote(text, safe=':')}", parts[1].strip("[]").lower(), int(parts[2]))

    @property
    def is_local(self) -> bool:
        return not self.host or bool(_LOOPBACK.fullmatch(self.host))

    def proxy(self) -> SplitResult | None:
        """gRPC picks the proxy by itself and does not say so. This follows its rules."""
        exceptions = _first_set("no_grpc_proxy", "no_proxy").lower().replace(" ", "").split(",")
        if self.is_local or self.host.endswith(tuple(filter(None, exceptions))):
            return None
        url = urlsplit(_first_set("grpc_proxy", "https_proxy", "http_proxy"))
        return url if url.hostname else None


def _first_set(*variables: str) -> str:
    return next((os.environ[name] for name in variables if name in os.environ), "")
