"""Runs CUDA kernels, programs and commands on a GPU that is somewhere else.

    result = gpujob.run("saxpy.cu", threads=n, args={"a": 2, "x": x, "y": y, "n": n})
    result.raise_for_errors()
    print(result["y"])

The functions here are those of a `Client` that goes where the gpujob command would.
"""

from . import _joining
from ._client import Client
from ._errors import AccessError, Error, JobError, RequestError, ServiceError, UnreachableError
from ._finding import Finding
from ._job import Event, Job
from ._magic import load_ipython_extension as load_ipython_extension
from ._options import Launch, Options, Spec
from ._remote_array import RemoteArray
from ._result import Outcome, Result

__version__ = "0.1.0"
__all__ = [
    "AccessError",
    "Client",
    "Error",
    "Event",
    "Finding",
    "Job",
    "JobError",
    "Launch",
    "Options",
    "Outcome",
    "RemoteArray",
    "RequestError",
    "Result",
    "ServiceError",
    "Spec",
    "UnreachableError",
    "bench",
    "check",
    "describe",
    "get",
    "login",
    "profile",
    "run",
    "submit",
    "upload",
]  # `exec` and `map` are left out, so that `import *` hides no builtin.

_usual = Client()
run = _usual.run
check = _usual.check
profile = _usual.profile
bench = _usual.bench
exec = _usual.exec
submit = _usual.submit
map = _usual.map
get = _usual.get
upload = _usual.upload
describe = _usual.describe


def login(invite: str, *, server: str | None = None, name: str | None = None) -> str:
    """Joins a lab's server with an invite or a token, and returns your user name there.

    It becomes the default, for the gpujob command too. `server` is the address to reach it by, if
    not that in the invite, and `name` what to call it, if not by its host.
    """
    user = _joining.join(invite, server, name)
    _usual._choose_again()
    return user


for _error in (Error, RequestError, ServiceError, UnreachableError, AccessError, JobError):
    _error.__module__ = __name__  # As a traceback should name it.
