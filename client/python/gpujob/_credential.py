"""Invites and tokens as text. account_service.proto has the format."""

import base64
import contextlib
import hashlib
import re
from typing import Literal

from google.protobuf.message import DecodeError

from ._errors import RequestError
from .v1.account_service_pb2 import Credential

Kind = Literal["invite", "token"]


def _with_checksum(message: bytes) -> bytes:
    return message + hashlib.sha256(message).digest()[:4]


def _without_padding(text: str) -> str:
    """Mail and chat add line breaks, and spaces of no width."""
    return re.sub(r"[^!-~]", "", text)


def claims_to_be(kind: Kind, text: str) -> bool:
    return _without_padding(text).startswith(f"gpujob_{kind}_")


def format_token(credential: Credential) -> str:
    encoded = base64.urlsafe_b64encode(_with_checksum(credential.SerializeToString()))
    return "gpujob_token_" + encoded.decode().rstrip("=")


def parse(kind: Kind, text: str) -> Credential:
    if kind == "token" and claims_to_be("invite", text):
        raise RequestError("this is an invite, not a token; give it to gpujob.login()")
    if not claims_to_be(kind, text):
        raise RequestError(f"this is no {kind}; one begins with `gpujob_{kind}_`")
    encoded = _without_padding(text).removeprefix(f"gpujob_{kind}_")
    with contextlib.suppress(ValueError, DecodeError):
        data = base64.urlsafe_b64decode(encoded + "==")
        if _with_checksum(data[:-4]) == data:
            return Credential.FromString(data[:-4])
    raise RequestError(f"the {kind} is cut short or mistyped; copy all of it again")
