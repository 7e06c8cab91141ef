"""Programs and commands, and the folder that goes with them."""

import io
import os
from pathlib import Path

import gpujob
import pytest
from gpujobd import KERNELS, Daemon
from samples import need, output_of

LIST = "find . -mindepth 1 -printf '%y %m %p %l\\n' | sort"


def make(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def test_a_program_of_several_files_runs_with_its_inputs(client, device):
    main = """#include <cstdio>
    int twice(int);
    __global__ void show(int value) { printf("%d\\n", value); }
    int main(int, char** words) {
      show<<<1, 1>>>(twice(fgetc(fopen(words[1], "r")) - '0'));
      return cudaDeviceSynchronize() + 3;
    }"""
    make({"main.cu": main, "twice.cpp": "int twice(int x) { return 2 * x; }", "data/in": "4"})
    result = client.run(["main.cu", "twice.cpp"], argv=["data/in"], inputs=["data"], device=device)
    assert (result.stdout, result.exit_code, result.ok) == ("8\n", 3, False), str(result)


def test_a_command_has_its_input_and_gives_files_back(client, device):
    make({"notes.txt": "from disk "})
    large = os.urandom(3 << 20)
    script = 'mkdir out; cat > out/large; printf "$(cat notes.txt)$WHO" > out/small'
    result = client.exec(script, stdin=large, env={"WHO": "é"}, outputs=["./out/"], device=device)
    assert dict(result.files) == {"out/large": large, "out/small": "from disk é".encode()}
    assert not Path("out").exists()
    with pytest.raises(KeyError, match="`files`"):
        result["out/small"]


def test_words_are_taken_as_by_subprocess_or_refused(client):
    env = {"A": b"bytes", "B": None, "C": Path("a/b")}
    assert (
        client.exec([b"sh", "-c", "echo $A ${B-unset} $C"], env=env).stdout == "bytes unset a/b\n"
    )
    assert client.exec(Path("true"), gpu_memory=1e6).ok
    for name, value in {"command": "false", "stdin": io.StringIO()}.items():
        with pytest.raises(gpujob.RequestError, match=f"`{name}`"):
            client.exec("true", **{name: value})


def test_what_a_command_builds_is_checked(client, gpu):
    make({"k.cu": (KERNELS / "programs/add100.cu").read_text()})
    result = client.check(command="nvcc -std=c++20 k.cu && ./a.out", tools="memcheck")
    result.raise_for_errors()
    assert {check.name for check in result.checks} == {"errors", "memcheck"}


def test_a_failed_command_raises_with_what_it_said(client):
    with pytest.raises(gpujob.JobError, match=r"(?s)no such rule\n.*failed: exit code 2"):
        client.exec(["sh", "-c", "echo no such rule >&2; exit 2"]).raise_for_errors()


@pytest.mark.parametrize("in_repository", [False, True])
def test_the_folder_is_that_which_the_command_sends(client, configured, in_repository, caplog):
    make(dict.fromkeys(["a.log", "kept.log", "tracked.log", "src/k.cu", "src/é .h", "big/x"], "x"))
    make(
        dict.fromkeys(
            ["build/o", "env/pyvenv.cfg", "__pycache__/c", "src/deep/b.tmp", "named.log"], ""
        )
    )
    make(
        {
            ".gitignore": "*.log\r\nbuild/\r\n",
            ".gpujobignore": "!kept.log",
            "src/.gitignore": "*.tmp",
        }
    )
    Path("src/k.cu").chmod(0o755)
    Path("link").symlink_to("src/k.cu")
    Path("away").symlink_to("/usr")
    Path("empty").mkdir()
    os.mkfifo("pipe")
    if in_repository:
        need("git")
        output_of("sh", "-c", "git init -q && git add -f tracked.log")

    ours = client.exec(LIST, exclude=["big"], inputs=["named.log"]).stdout
    options = ["--exclude", "big", "--input", "named.log"]
    assert ours == output_of("gpujob", "exec", *options, "--", "sh", "-c", LIST, input="")
    assert ("tracked.log" in ours, "kept.log" in ours, "a.log" in ours) == (
        in_repository,
        True,
        False,
    )
    assert "'away' is not sent: it leads to /usr" in caplog.text


def test_the_folder_may_be_another_or_none(client):
    make({"project/inner": "", "outer": ""})
    assert client.exec(["ls"], folder="project").stdout == "inner\n"
    assert client.exec(["ls"], folder=None).stdout == ""
    with pytest.raises(gpujob.RequestError, match=r"cannot send \.\./outer: it leads to"):
        client.exec(["ls"], folder="project", inputs=["../outer"])
    with pytest.raises(gpujob.RequestError, match="absent: No such file"):
        client.exec(["ls"], folder="absent")


def test_a_folder_over_the_limit_is_refused_before_it_is_sent():
    make({"data/weights": "x" * 200_000})
    with (
        Daemon('[limits]\nfolder_bytes = "100KiB"') as daemon,
        gpujob.Client(daemon.address) as client,
    ):
        with pytest.raises(gpujob.RequestError, match=r"folder_bytes\), most in data"):
            client.exec(["true"])
        assert client.describe().usage.storage_bytes == 0
