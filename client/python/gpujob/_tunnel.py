"""TLS to a server that is known by its key.

grpcio can check a certificate only against an authority, by its name and its dates, and an invite
vouches for the key alone. So gRPC talks to a port on loopback, and the TLS is done here. Not a byte
is passed on before the server has proved that it holds that key.
"""

import asyncio
import base64
import contextlib
import hashlib
import http.client
import socket
import ssl
import threading
from urllib.parse import unquote

from ._address import Address

WRONG_KEY = "its key is not the one in your invite"
_CONNECT_SECONDS = 9  # Less than gRPC waits, so that the cause is known by then.
_PIECE_BYTES = 1 << 20


class Tunnel:
    def __init__(self, server: Address, key_digest: bytes) -> None:
        self._server, self._key_digest = server, key_digest
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self.target = f"ipv4:127.0.0.1:{self._listener.getsockname()[1]}"
        self.failure = ""  # Why the latest attempt to connect failed, if it did.
        threading.Thread(target=self._run, name="gpujob-tls", daemon=True).start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._listen())

    async def _listen(self) -> None:
        server = await asyncio.start_server(self._serve, sock=self._listener, limit=_PIECE_BYTES)
        await self._closing.wait()
        server.close()

    async def _serve(self, from_grpc: asyncio.StreamReader, to_grpc: asyncio.StreamWriter) -> None:
        with contextlib.closing(to_grpc), contextlib.suppress(asyncio.CancelledError):
            try:
                from_server, to_server = await asyncio.wait_for(self._connect(), _CONNECT_SECONDS)
            except (OSError, http.client.HTTPException) as error:
                self.failure = str(error) or type(error).__name__
                return
            self.failure = ""
            await asyncio.gather(_pass_on(from_grpc, to_server), _pass_on(from_server, to_grpc))

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        context.set_alpn_protocols(["h2"])
        reader, writer = await asyncio.open_connection(
            sock=_dial(self._server),
            ssl=context,
            server_hostname=self._server.host,
            limit=_PIECE_BYTES,
        )
        certificate = writer.get_extra_info("ssl_object").getpeercert(binary_form=True)
        if hashlib.sha256(_public_key(certificate)).digest() != self._key_digest:
            writer.transport.abort()
            raise ConnectionError(WRONG_KEY)
        return reader, writer


def _dial(server: Address) -> socket.socket:
    """It blocks the loop, which has no other connection to serve while gRPC asks for one."""
    if not (proxy := server.proxy()):
        return socket.create_connection((server.host, server.port), _CONNECT_SECONDS)
    headers = {}
    if proxy.username:
        secret = unquote(f"{proxy.username}:{proxy.password or ''}").encode()
        headers["Proxy-Authorization"] = f"Basic {base64.b64encode(secret).decode()}"
    way = http.client.HTTPConnection(str(proxy.hostname), proxy.port, timeout=_CONNECT_SECONDS)
    way.set_tunnel(server.host, server.port, headers)
    way.connect()
    connected: socket.socket = way.sock
    return connected


async def _pass_on(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    try:
        with contextlib.suppress(OSError):
            while piece := await source.read(_PIECE_BYTES):
                sink.write(piece)
                await sink.drain()
    finally:
        sink.transport.abort()


def _public_key(certificate: bytes) -> bytes:
    """The SubjectPublicKeyInfo, as RFC 5280 places it in a certificate that OpenSSL has parsed."""
    fields = _members(_members(certificate)[0])
    has_version = fields[0][0] == 0xA0
    return fields[6 if has_version else 5]


def _members(sequence: bytes) -> list[bytes]:
    """Those of a DER sequence, each with its tag and length."""

    def extent(at: int) -> tuple[int, int]:
        length, start = sequence[at + 1], at + 2
        if length & 0x80:
            start += length & 0x7F
            length = int.from_bytes(sequence[at + 2 : start])
        return start, start + length

    members = []
    at, end = extent(0)
    while at < end:
        members.append(sequence[at : extent(at)[1]])
        at += len(members[-1])
    return members
