"""The file of logins that the gpujob command keeps too, and the choice of a server."""

import contextlib
import json
import os
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from . import _credential
from ._errors import RequestError
from ._paths import xdg_folder

if sys.platform != "win32":
    import fcntl


@dataclass(frozen=True)
class Login:
    address: str = ""  # Empty for the private daemon.
    user: str = ""
    token: str = field(default="", repr=False)


@dataclass
class Logins:
    usual: str = ""
    servers: dict[str, Login] = field(default_factory=dict)

    @classmethod
    def read(cls) -> Self:
        file = _file()
        try:
            top = tomllib.loads(file.read_text("utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            return cls()
        except (OSError, ValueError) as error:
            raise RequestError(f"cannot read {file}: {error}") from None
        logins = cls(str(top.get("default", "")))
        servers = top.get("servers")
        for name, entry in servers.items() if isinstance(servers, dict) else ():
            if not isinstance(entry, dict) or not entry.get("address"):
                raise RequestError(f"{file}: the server `{name}` has no address")
            parts = (str(entry.get(key, "")) for key in ("address", "user", "token"))
            logins.servers[name] = Login(*parts)
        return logins

    @classmethod
    @contextlib.contextmanager
    def edit(cls) -> Iterator[Self]:
        """Reads them, and writes them back after the block. Other edits wait their turn."""
        file = _file()
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.with_suffix(".lock").open("a") as lock:
                if sys.platform != "win32":
                    with contextlib.suppress(OSError):  # Some network file systems have no locks.
                        fcntl.flock(lock, fcntl.LOCK_EX)
                logins = cls.read()
                yield logins
                logins._write()
        except OSError as error:
            raise RequestError(f"cannot keep a login in {file}: {error.strerror}") from None

    def _write(self) -> None:
        """Whole or not at all, and for its owner's eyes only."""
        lines = ["# Written by `gpujob login`. Whoever reads a token can act as you."]
        lines.append(f"default = {_quoted(self.usual)}")
        for name, login in self.servers.items():
            lines += ["", f"[servers.{_quoted(name)}]"]
            lines += [f"{key} = {_quoted(value)}" for key, value in vars(login).items()]
        file = _file().resolve()
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            pending = Path(scratch, file.name)
            pending.touch(mode=0o600)
            with pending.open("w", encoding="utf-8") as stream:
                print(*lines, sep="\n", file=stream, flush=True)
                os.fsync(stream.fileno())
            pending.replace(file)

    def named(self, name: str) -> Login:
        if name in self.servers:
            return self.servers[name]
        others = f"; you have {', '.join(self.servers)}" if self.servers else ""
        raise RequestError(f"you have not logged in to a server named `{name}`{others}")

    def choose(self, server: str) -> Login:
        """By a login's name or by an address; with neither, the default."""
        if not server:
            return self.named(self.usual) if self.usual else Login()
        if server in self.servers or (self.servers and not {":", "/"} & set(server)):
            return self.named(server)
        usual = self.servers.get(self.usual, Login())
        for login in (usual, *self.servers.values()):
            if login.address == server:
                return login
        # It may be a tunnel to the usual one. A token that knows its server goes to no other.
        knows = usual.token and _credential.parse("token", usual.token).WhichOneof("trust")
        return Login(server, token=usual.token if knows else "")


def _file() -> Path:
    return xdg_folder("XDG_CONFIG_HOME", ".config") / "gpujob/servers.toml"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def choose_server(server: str | None, token: str | None) -> Login:
    """What the caller names outranks the environment, which outranks the default login."""
    wanted = server or ("" if token else os.environ.get("GPUJOB_SERVER", ""))
    if wanted.startswith("unix:"):
        return Login(wanted)
    logins = Logins.read()
    origin = "token" if token else "GPUJOB_TOKEN"
    if not token and server not in logins.servers:
        token = os.environ.get("GPUJOB_TOKEN")
    if not token:
        return logins.choose(wanted)
    try:
        credential = _credential.parse("token", token)
    except RequestError as error:
        raise RequestError(f"{origin}: {error}") from None
    return Login(logins.choose(wanted or credential.address).address, token=token)
