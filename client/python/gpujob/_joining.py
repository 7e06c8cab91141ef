"""Becoming one of a server's users."""

import contextlib
import logging
import os
import secrets

from . import _credential
from ._connection import Connection
from ._logins import Login, Logins
from .v1.account_service_pb2 import Credential, JoinRequest, JoinResponse

_SECRET_BYTES = 24


def join(text: str, address: str | None, name: str | None) -> str:
    """Keeps a login for an invite or a token, makes it the default, and returns the user."""
    is_token = _credential.claims_to_be("token", text)
    server = _credential.parse("token" if is_token else "invite", text)
    with Logins.edit():
        pass  # An invite must not be spent on a token that cannot be kept.

    request = JoinRequest(
        invite_secret=server.secret, token_secret=secrets.token_bytes(_SECRET_BYTES)
    )
    if not is_token:
        server.secret = request.token_secret
    login = Login(address or server.address, token=_credential.format_token(server))
    with contextlib.closing(Connection(login)) as connection:
        if is_token:
            user = connection.describe().user
        else:
            user = connection.call("AccountService/Join", request, JoinResponse).user

    with Logins.edit() as logins:
        logins.usual = name or _name_for(server, logins)
        logins.servers[logins.usual] = Login(login.address, user, login.token)
    for variable in filter(os.environ.get, ("GPUJOB_SERVER", "GPUJOB_TOKEN")):
        logging.getLogger("gpujob").warning("%s is set, and outranks the default server", variable)
    return user


def _name_for(server: Credential, logins: Logins) -> str:
    """The host's, unless another server has that name."""
    host = server.address.rpartition(":")[0]
    with contextlib.suppress(KeyError, ValueError):
        if _credential.parse("token", logins.servers[host].token).address != server.address:
            return server.address
    return host
