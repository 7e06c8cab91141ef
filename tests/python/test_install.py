"""Each way to install gives a package that runs a job, in a fresh environment."""

import os
import shutil
import sys
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from gpujobd import ROOT
from samples import STORE, output_of, run_script

# pip needs the caller's own settings, which are in the caller's home.
CALLERS = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
JOB = f"""import gpujob, sys
assert gpujob.__file__.startswith(sys.prefix)
print(gpujob.run({STORE!r}, block=1, args=[[0], 42])[0])"""


@pytest.fixture
def repository(tmp_path):
    """What a commit of the working tree would hold."""
    if not (ROOT / ".git").exists():
        pytest.skip("installing needs the repository and a package index")
    listed = output_of("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (tmp_path / "repository" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "repository" / name)
    assert not (tmp_path / "repository/client/python/gpujob/v1").exists()
    return tmp_path / "repository"


def install(*requirements):
    """Returns the packages that the new environment then has, once it has run a job."""
    venv.create("fresh", symlinks=True)
    python = str(Path("fresh/bin/python").absolute())
    pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check"]
    output_of(*pip, "install", "--no-compile", *requirements, env=CALLERS)
    assert output_of(python, "-I", "-c", JOB) == "[42]\n"
    return {path.name.split("-")[0] for path in Path("fresh").glob("lib/*/*/*.dist-info")}


def test_from_the_repositorys_url(repository, configured):
    identity = "-c user.name=test -c user.email=test@example.org"
    output_of(
        "sh", "-c", f"git init -q && git add . && git {identity} commit -qm All", cwd=repository
    )
    # The last is grpcio's.
    wanted = {"gpujob", "grpcio", "numpy", "protobuf", "typing_extensions"}
    assert install(f"git+{repository.as_uri()}") <= wanted


def test_from_a_wheel_made_from_the_sdist_with_the_oldest_dependencies(repository, configured):
    pytest.importorskip("hatchling", reason="the tools that build the wheel are not installed")
    output_of(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", repository)
    (wheel,) = Path("dist").glob("gpujob-*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"gpujob/py.typed", "gpujob/v1/job_pb2.pyi"} <= set(archive.namelist())
    bounds = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    # Those releases have no wheels for a later Python.
    oldest = [bound.replace(">=", "==") for bound in bounds] if sys.version_info < (3, 12) else []
    assert "gpujob" in install(wheel, *oldest)


def test_importing_it_does_nothing(home):
    script = """import logging, os, sys, threading
import grpc, numpy
def state():
    descriptors = os.listdir("/proc/self/fd")
    return threading.active_count(), dict(os.environ), descriptors, list(logging.root.handlers)
before = state()
import gpujob
print(state() == before, "IPython" in sys.modules)"""
    assert run_script(script) == "True False\n"
    assert not list(home.iterdir())
