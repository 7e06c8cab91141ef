"""Properties, each tried on the same cases in every run."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from gpujob import RequestError, _credential
from gpujob._ignore_rules import IgnoreRules
from gpujob._logins import Login, Logins
from gpujob.v1.account_service_pb2 import Credential
from samples import leave, need

pytest.importorskip("hypothesis", reason="Hypothesis is not installed")

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
C_TYPES = {"?": "bool", "u1": "unsigned char", "i2": "short", "i8": "long long", "f8": "double"}


@seeded
@given(st.data(), st.sampled_from(sorted(C_TYPES)), st.sampled_from("<>"))
def test_any_view_of_an_array_comes_back_bit_for_bit(client, data, code, order):
    whole = data.draw(arrays.arrays(np.dtype(code).newbyteorder(order), arrays.array_shapes()))
    view = whole[tuple(data.draw(st.slices(size)) for size in whole.shape)]
    view = view.transpose(data.draw(st.permutations(range(view.ndim))))
    back = leave(client, view, C_TYPES[code])["x"]
    assert (back.shape, back.tobytes()) == (view.shape, view.astype(code).tobytes())


@seeded
@given(st.floats(allow_nan=False), st.integers(0, 2**64 - 1))
def test_a_number_arrives_exactly(client, real, whole):
    source = "__global__ void k(double* x, size_t* y, double a, size_t b) { *x = a; *y = b; }"
    result = client.run(source, block=1, args=["zeros:1", "zeros:1", real, whole])
    assert (result[0].item().hex(), result[1].item()) == (real.hex(), whole)


@seeded
@given(st.text(), st.binary(min_size=24, max_size=24), st.data())
def test_a_token_survives_wrapping_but_not_cutting(address, secret, data):
    credential = Credential(address=address, secret=secret)
    token = _credential.format_token(credential)
    at = data.draw(st.integers(0, len(token) - 1))
    assert _credential.parse("token", f" {token[:at]}\r\n\u200b{token[at:]}\n") == credential
    with pytest.raises(RequestError):
        _credential.parse("token", token[:at])


@seeded
@given(st.dictionaries(st.text(), st.builds(Login, st.text(min_size=1), st.text(), st.text())))
def test_logins_are_read_as_they_were_written(servers):
    with Logins.edit() as logins:
        logins.usual, logins.servers = next(iter(servers), ""), servers
    assert Logins.read() == logins


NAMES = st.text("ab.", min_size=1, max_size=2).filter(lambda name: name.strip("."))
STEPS = st.lists(
    st.sampled_from(["a", "b", ".", "*", "?", "[ab]", "[!a]", r"\a"]), min_size=1, max_size=2
)
PATTERNS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "!", "/"]),
    st.lists(STEPS.map("".join) | st.just("**"), min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "/", " "]),
)


@seeded
@given(
    st.lists(PATTERNS, min_size=1, max_size=4),
    st.lists(st.lists(NAMES, min_size=1, max_size=3), min_size=8, max_size=16),
)
def test_patterns_ignore_what_git_does(patterns, paths):
    need("git")
    rules = IgnoreRules(patterns)
    ours = {
        "/".join(path)
        for path in paths
        for depth in range(1, len(path) + 1)
        if rules.verdict("/".join(path[:depth]), is_folder=depth < len(path))
    }
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "--quiet", "--template=", folder], check=True)
        Path(folder, ".gitignore").write_text("\n".join(patterns))
        command = ["git", "check-ignore", *map("/".join, paths)]
        gits = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert ours == set(gits.stdout.split())
