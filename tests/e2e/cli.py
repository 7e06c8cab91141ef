"""The gpujob command, run as a user would run it."""

import json
import os
import pty
import shlex
import subprocess
import textwrap
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from gpujobd import BIN, KERNELS, PATIENCE, ROOT, clean_environment, wait_for

EXIT_CODES = {
    "SUCCEEDED": 0,
    "FAILED": 1,
    "REJECTED": 2,
    "SERVICE_ERROR": 3,
    "INTERRUPTED": 3,
    "TIMED_OUT": 124,
    "CANCELLED": 130,
}
MODES = ("run", "exec", "check", "profile", "bench", "debug")
RECORDED = ROOT / "tests/unit/tools/recordings/kernels"
ADD100 = "kernels/examples/add100.cu --block 8 data=iota:8"
ENDLESS = "kernels/faults/spin.cu --block 1 flag=zeros:1 --timeout 300"


def documented_command(kernel):
    """What follows `gpujob run`, or another mode, in the first line of kernels/KERNEL."""
    first_line = (KERNELS / kernel).read_text().partition("\n")[0]
    _, _, _, name, rest = first_line.split(" ", 4)
    assert name == Path(kernel).name
    return f"kernels/{kernel} {rest}"


def line_with(text, kernel):
    """The number of the one line of code in kernels/KERNEL that has `text`."""
    lines = enumerate((KERNELS / kernel).read_text().splitlines(), start=1)
    (number,) = (n for n, line in lines if text in line and not line.startswith("//"))
    return number


def shader(declarations, body, width=64):
    """GLSL with `declarations` on line 4, and `body` on line 7. `i` is the invocation's index."""
    return (
        "#version 450\n"
        "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
        f"layout(local_size_x = {width}) in;\n"
        f"{declarations}\n"
        "void main() {\n"
        "  uint i = gl_GlobalInvocationID.x;\n"
        f"  {body}\n"
        "}\n"
    )


def errors(job):
    return [finding for finding in job["findings"] if finding["severity"] == "ERROR"]


def checks(job):
    return {check["name"]: check["status"] for check in job["checks"]}


def explanation(finding):
    return "\n".join(finding.get(part, "") for part in ("message", "detail", "hint"))


@dataclass(frozen=True)
class Cli:
    """Works in `folder`, where kernels/ is the project's. Command lines are split as by a shell."""

    folder: Path
    device: str
    variables: dict[str, str] = field(default_factory=dict)

    def with_variables(self, **variables):
        return replace(self, variables=self.variables | variables)

    def at(self, daemon, device="cpu"):
        return replace(self, device=device).with_variables(GPUJOB_SERVER=daemon.address)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)

    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)

    def load(self, name):
        return np.load(self.folder / f"{name}.npy")

    def start(self, line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, stdin=subprocess.DEVNULL):
        words = shlex.split(line)
        if words and words[0] in MODES and "--device" not in words and self.device:
            words[1:1] = ["--device", self.device]
        return subprocess.Popen(
            [BIN / "gpujob", *words],
            cwd=self.folder,
            env=clean_environment() | self.variables,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            encoding="utf-8",
        )

    def __call__(self, line, code=0):
        """Runs `gpujob LINE`, which must exit with `code` unless that is None."""
        return finish(self.start(line), code)

    def on_terminal(self, line):
        """All that `gpujob LINE` shows on a terminal."""
        ours, theirs = pty.openpty()
        process = self.with_variables(TERM="xterm").start(line, stdout=theirs, stderr=theirs)
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal:
            try:
                while piece := terminal.read(65536):
                    shown += piece
            except OSError:  # How a terminal says that its other end has closed.
                pass
        process.wait(PATIENCE)
        return shown.decode()

    def job(self, line, outcome="SUCCEEDED"):
        """The job that `gpujob LINE --json` gives, which must have ended so."""
        ran = self(line.replace(" ", " --json ", 1), code=None)
        assert ran.stdout, ran.stderr
        job = json.loads(ran.stdout)
        assert job["outcome"] == outcome, (job.get("error"), job["findings"])
        assert ran.returncode == EXIT_CODES[outcome], ran.stderr
        return job

    def run(self, line, outcome="SUCCEEDED"):
        return self.job(f"run {line}", outcome)

    def result(self, line, name):
        """The buffer NAME after a run that finds nothing wrong."""
        assert errors(self.run(f"{line} --save {name}=result.npy")) == []
        return self.load("result")

    def error(self, line, kind):
        """The one error of a run that fails."""
        found = errors(self.run(line, "TIMED_OUT" if kind == "timeout" else "FAILED"))
        assert [finding["kind"] for finding in found] == [kind], found
        return found[0]

    def refusal(self, line):
        """What a run that is refused says."""
        ran = self(f"run {line}", code=2)
        assert ran.stdout == ""
        return ran.stderr

    def detach(self, line):
        return self(f"run {line} --detach").stdout.strip()

    def get(self, job_id):
        return json.loads(self(f"get {job_id} --json", code=None).stdout)

    def listed(self, kind, name):
        """The one of the server's "devices" or "tools" whose name begins so."""
        (node,) = json.loads(self("devices --json").stdout)["nodes"]
        (found,) = (one for one in node[kind] if one["name"].startswith(name))
        return found

    def wait_for_phase(self, job_id, phase):
        wait_for(f"{job_id} to be {phase}", lambda: self.get(job_id)["phase"] == phase)


def finish(process, code=0):
    try:
        stdout, stderr = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert code in (None, process.returncode), f"exit {process.returncode}:\n{stderr}\n{stdout}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
