"""What the package raises."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._result import Result


class Error(Exception):
    """The base of every exception of gpujob's own."""


class RequestError(Error, ValueError):
    """The request is wrong: an option, a value, a file that cannot be read, or a limit."""


class ServiceError(Error):
    """The service is at fault."""


class UnreachableError(ServiceError):
    """The server cannot be reached, or was lost and did not come back."""


class AccessError(ServiceError):
    """The server does not accept the token or the invite, or does not allow this."""


class JobError(Error):
    """From `Result.raise_for_errors`: the job did not succeed."""

    result: "Result"
