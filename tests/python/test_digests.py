"""The outputs of the command's jobs may have digests of the tree form."""

import json
import subprocess
from pathlib import Path

import gpujob
import numpy as np
import pytest
from gpujobd import KERNELS, PATIENCE


def test_a_tree_is_downloaded_and_one_wrong_byte_of_it_shows(client, daemon, configured):
    count = (4 << 20) + 3
    command = ["gpujob", "run", str(KERNELS / "examples/add100.cu"), "--device", "cpu", "--json"]
    command += ["--block", "8", f"data=iota:{count}", "--save", "data=y.npy"]
    job = json.loads(subprocess.check_output(command, timeout=PATIENCE))
    np.testing.assert_array_equal(client.get(job["id"]).result()["data"], np.load("y.npy"))

    (blob,) = (daemon.folder / "state/blobs").glob("*/tree_*")
    with blob.open("r+b") as file:
        file.seek(-1, 2)
        file.write(b"x")
    with pytest.raises(gpujob.ServiceError, match="other bytes"):
        client.get(job["id"]).result()["data"]


def test_the_command_reruns_a_job_with_a_large_plain_file_and_finds_it_unchanged(
    client, configured
):
    Path("big.bin").write_bytes(bytes(16 << 20))
    job = client.submit(None, command="true", device="cpu", outputs=["big.bin"])
    job.result().raise_for_errors()
    Path("big.bin").write_text("edited")
    said = subprocess.check_output(
        ["gpujob", "rerun", job.id], stderr=subprocess.STDOUT, text=True, timeout=PATIENCE
    )
    assert "unchanged" in said
    assert [path.name for path in Path().iterdir()] == ["big.bin"]
