"""What a call that failed means."""

from dataclasses import dataclass
from typing import Any, Self

from grpc import StatusCode

from ._errors import AccessError, Error, RequestError, ServiceError
from ._terminal import printable
from ._tunnel import WRONG_KEY

# A broken connection shows as any of the first three. ABORTED is two uploads of one blob.
_PASSING = (StatusCode.UNAVAILABLE, StatusCode.CANCELLED, StatusCode.UNKNOWN, StatusCode.ABORTED)
_ERRORS: dict[StatusCode, type[Error]] = {
    StatusCode.INVALID_ARGUMENT: RequestError,
    StatusCode.FAILED_PRECONDITION: RequestError,
    StatusCode.NOT_FOUND: RequestError,
    StatusCode.OUT_OF_RANGE: RequestError,
    StatusCode.UNAUTHENTICATED: AccessError,
    StatusCode.PERMISSION_DENIED: AccessError,
}
_CAUSES = {
    "dns resolution failed": "the host's name could not be resolved",
    "errors resolving": "the host's name could not be resolved",
    "connection refused": "connection refused; is gpujobd running there?",
    "no such file or directory": "there is no such socket; is gpujobd running?",
    "permission denied": "permission denied",
    "http1.x server": "what answers there is not a gRPC server",
    WRONG_KEY: "it is not the server that invited you, or it has a new key; if so, ask for a new "
    "invite",
    "certificate verify failed": "its certificate has expired, or this machine does not trust its "
    "signer",
    "not in peer certificate": "its certificate is for another name than that in your invite",
    "hostname verification": "its certificate is for another name than that in your invite",
    "wrong version number": "it does not speak TLS, as the server that invited you does",
    "timeout": "no answer",
    "timed out": "no answer",
}


@dataclass(frozen=True)
class Failure:
    code: StatusCode
    message: str

    @classmethod
    def of(cls, call: Any) -> Self:
        return cls(call.code(), call.details() or "")

    @property
    def never_connected(self) -> bool:
        """gRPC has no code for a call that never left this machine; only its words tell."""
        return self.message.startswith(("failed to connect", "DNS resolution", "errors resolving"))

    @property
    def was_reset(self) -> bool:
        """Another thread closed the channel under it, which says nothing of the server."""
        return self.code == StatusCode.CANCELLED and self.message.startswith("Channel closed")

    @property
    def is_too_hasty(self) -> bool:
        """The user is at a limit on calls, which says nothing of this one's request."""
        return self._is_at("calls_per_second", "open_calls")

    @property
    def lacks_room(self) -> bool:
        """The user is at a limit that lifts as their other jobs end."""
        return self._is_at("queued_jobs", "unfinished_spec_bytes")

    @property
    def is_passing(self) -> bool:
        return self.code in _PASSING

    def error(self) -> Error:
        return _ERRORS.get(self.code, ServiceError)(printable(self.message))

    def _is_at(self, *limits: str) -> bool:
        return self.code == StatusCode.OUT_OF_RANGE and any(name in self.message for name in limits)


def plain_cause(message: str) -> str:
    """Without gRPC's jargon."""
    lowered = message.lower().replace("_", " ")
    known = (words for sign, words in _CAUSES.items() if sign in lowered)
    return next(known, printable(message.rpartition("last error: ")[2]))
