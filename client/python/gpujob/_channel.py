"""The gRPC channel to one server, with the trust and the token that a login gives."""

import os
import ssl
import threading
import weakref
from collections.abc import Iterator
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from . import _credential
from ._address import Address
from ._errors import Error, RequestError
from ._tunnel import Tunnel
from .v1.account_service_pb2 import Credential

Response = TypeVar("Response", bound=Message)

_OPTIONS = {
    # A job may be silent for minutes, so only pings can tell that the server is gone.
    "grpc.keepalive_time_ms": 30_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
    # Despite its name, this is how long one attempt to connect may take.
    "grpc.min_reconnect_backoff_ms": 10_000,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_retries": 0,
    "grpc.service_config_disable_resolution": 1,
    "grpc.max_receive_message_length": -1,
}


class Channel:
    """Starts calls, and neither waits for them nor repeats them. Thread-safe."""

    def __init__(self, address: str, token: str) -> None:
        self.name = address
        self.address = Address.parse(address)
        self._metadata: tuple[tuple[str, str], ...] = ()
        self._trust = Credential()
        if token and self.address.host:
            self._trust = _credential.parse("token", token)
            if not self._trust.WhichOneof("trust") and not self.address.is_local:
                raise RequestError(
                    f"the token is for a server without TLS, so it is not sent to {address}; "
                    "reach that server through `ssh -L`"
                )
            self._metadata += (
                ("authorization", f"Bearer {_credential.format_token(self._trust)}"),
            )
        if user := os.environ.get("GPUJOB_USER"):
            if not (user.isascii() and user.isprintable()):
                raise RequestError(f"GPUJOB_USER, {user!r}, is not printable ASCII")
            self._metadata += (("gpujob-user", user),)

        self.tunnel = None
        if self._trust.key_digest:
            self.tunnel = Tunnel(self.address, self._trust.key_digest)
            self._close_tunnel = weakref.finalize(self, self.tunnel.close)
            self._close_tunnel.atexit = False
        self._lock = threading.Lock()
        self._grpc: grpc.Channel | None = None
        self._closed = False

    def unary(self, method: str, request: Message, response: type[Response]) -> Any:
        with self._lock:
            stub = self._open().unary_unary(*_signature(method, response))
            return stub.future(request, metadata=self._metadata)

    def stream(self, method: str, request: Message, response: type[Response]) -> Any:
        with self._lock:
            stub = self._open().unary_stream(*_signature(method, response))
            return stub(request, metadata=self._metadata)

    def send(self, method: str, requests: Iterator[Message], response: type[Response]) -> Any:
        with self._lock:
            stub = self._open().stream_unary(*_signature(method, response))
            return stub.future(requests, metadata=self._metadata)

    def reset(self, address: str | None = None) -> None:
        """A channel that failed to connect repeats that for a while, without looking again."""
        with self._lock:
            if address:
                self.name, self.address = address, Address.parse(address)
            if self._grpc:
                self._grpc.close()
            self._grpc = None

    def close(self) -> None:
        self._closed = True
        self.reset()
        if self.tunnel:
            self._close_tunnel()

    def _open(self) -> grpc.Channel:
        if self._closed:
            raise Error("the client has been closed, or left behind by a pickle")
        if self._grpc:
            return self._grpc
        direct = bool(self.tunnel) or self.address.is_local
        options: list[tuple[str, Any]] = [*_OPTIONS.items(), ("grpc.enable_http_proxy", not direct)]
        target = self.tunnel.target if self.tunnel else self.address.target
        if self._trust.certified_name:
            options.append(("grpc.ssl_target_name_override", self._trust.certified_name))
            self._grpc = grpc.secure_channel(target, _trust_in_authorities(), options)
        else:
            self._grpc = grpc.insecure_channel(target, options)
        return self._grpc


def _signature(method: str, response: type[Message]) -> tuple[str, Any, Any]:
    return f"/gpujob.v1.{method}", lambda message: message.SerializeToString(), response.FromString


def _trust_in_authorities() -> grpc.ChannelCredentials:
    """Those of this machine, such as a university's own; grpcio would trust only its own list."""
    if "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH" in os.environ:
        return grpc.ssl_channel_credentials()
    authorities = ssl.create_default_context().get_ca_certs(binary_form=True)
    pem = "".join(map(ssl.DER_cert_to_PEM_cert, authorities))
    return grpc.ssl_channel_credentials(pem.encode() or None)
