"""Blobs that are large enough for digests of the tree form."""

import numpy as np
from cli import Cli
from digests import MIB, tree_digest


def test_a_large_output_has_the_digest_of_the_api_and_need_not_be_sent_back(
    unconnected, shared_daemon
):
    variables = unconnected.variables | {"GPUJOB_SERVER": shared_daemon.address}
    on_cpu = Cli(unconnected.folder, "cpu", variables)
    count = 4 * MIB + 3
    line = "kernels/examples/add100.cu --block 8"
    job = on_cpu.run(f"{line} data=iota:{count} --save data=x.npy")
    x = np.arange(count, dtype=np.int32)
    x[:8] += 100
    np.testing.assert_array_equal(on_cpu.load("x"), x)
    digest = job["outputs"][0]["array"]["content"]["blob"]["digest"]
    assert digest == tree_digest(x.tobytes())

    audit = shared_daemon.folder / "state/audit.log"
    uploads = audit.read_text().count('"upload"')
    on_cpu.run(f"{line} data=x.npy")
    assert audit.read_text().count('"upload"') == uploads
    on_cpu.save(x=x + 1)
    on_cpu.run(f"{line} data=x.npy")
    assert tree_digest((x + 1).tobytes()) in audit.read_text()


def test_a_file_that_grows_into_a_tree_or_shrinks_out_of_one_is_not_taken_for_edited(on_cpu):
    on_cpu.write("work/grows", b"x")
    on_cpu.write("work/shrinks", bytes(16 * MIB))
    inside = Cli(on_cpu.folder / "work", on_cpu.device, on_cpu.variables)
    inside("exec --output . -- sh -c 'truncate -s 17M grows; truncate -s 2M shrinks'")
    sizes = {path.name: path.stat().st_size for path in inside.folder.iterdir()}
    assert sizes == {"grows": 17 * MIB, "shrinks": 2 * MIB}
