"""Whatever NumPy can view reaches the kernel with the values that NumPy reads."""

import array
import re

import gpujob
import numpy as np
import pytest
from samples import STORE, leave

GRID = np.arange(12, dtype=np.float32).reshape(3, 4)
HALVES = "#include <cuda_bf16.h>\n__global__ void k(__nv_bfloat16* x) { x[1] = x[0]; }"


class ByProtocol:
    def __array__(self, dtype=None, copy=None):
        return GRID


class ByDlpack:
    def __dlpack__(self, **options):
        return GRID.__dlpack__(**options)

    def __dlpack_device__(self):
        return GRID.__dlpack_device__()


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (GRID.T, GRID.T),
        (GRID[::-1, ::2], GRID[::-1, ::2]),
        (GRID.astype(">f4"), GRID),
        (np.broadcast_to(np.float32(7), (2, 3)), np.full((2, 3), 7)),
        (GRID.astype(np.float16), GRID),
        (GRID > 5, GRID > 5),
        (np.empty((0, 3), np.float32), np.empty((0, 3))),
        (GRID.tolist(), GRID),
        (range(3), [0, 1, 2]),
        (memoryview(GRID), GRID),
        (array.array("f", [1, 2]), [1, 2]),
        (GRID.tobytes(), GRID.ravel()),
        (ByProtocol(), GRID),
        (ByDlpack(), GRID),
    ],
    ids=lambda value: type(value).__name__,
)
def test_each_form_gives_its_values(client, given, wanted):
    np.testing.assert_array_equal(leave(client, given)["x"], np.float32(wanted), strict=True)


@pytest.mark.parametrize("value", [np.int64(7), np.array(7, ">i2"), np.float64(7), 7.0, "3+4"])
def test_a_lone_value_is_a_scalar(client, value):
    result = client.run(STORE, block=1, args={"out": "out:1", "value": value})
    assert {name: output.tolist() for name, output in result.outputs.items()} == {"out": [7]}


def test_a_conversion_is_noted(client):
    assert "from double to float" in leave(client, np.ones(3)).notes[0]


def test_structs_come_back_as_they_were_given(client):
    given = np.array([(1, 2.5), (3, 4.5)], np.dtype([("tag", ">i2"), ("mass", ">f8")], align=True))
    source = (
        "struct P { short tag; double mass; }; __global__ void k(P* p) { p[1].mass += p->tag; }"
    )
    assert client.run(source, block=1, args=[given])[0].tolist() == [(1, 2.5), (3, 5.5)]


@pytest.mark.parametrize("uploaded", [False, True])
def test_records_without_the_structs_padding_are_refused(client, uploaded):
    packed = np.zeros(8, [("tag", "i2"), ("mass", "f8")])  # As long as five of the structs.
    source = "struct P { short tag; double mass; }; __global__ void k(P* p) { p->tag = 1; }"
    result = client.run(source, block=1, args=[client.upload(packed) if uploaded else packed])
    assert result.outcome is gpujob.Outcome.REJECTED
    assert re.search(r"has 10 bytes, and a P has 16.*align=True", result.error)


def test_records_of_doubles_for_a_struct_of_floats_are_noted(client):
    source = "struct P { float x, y; }; __global__ void k(P* p) { p->x = 1; }"
    (note,) = client.run(source, block=1, args=[np.zeros(3, "f8,f8")]).notes
    assert "records of 16 bytes, and a P has 8, so it is taken byte for byte as 6 Ps" in note


def test_records_that_came_back_as_numbers_are_converted_like_any(client):
    source = "__global__ void k(%s* p) { p->x += 1; }"
    first = client.run(source % "double3", block=1, args=[np.zeros(2, "f8,f8,f8")])
    (note,) = client.run(source % "float3", block=1, args=[first.remote(0)]).notes
    assert "converted from double to float" in note


def test_records_for_a_variable_are_held_against_its_structs(client):
    source = """template <class> struct Tagged { int a; float b; };
        __constant__ Tagged<int*> t[3];
        __global__ void k(float* out) { *out = t[1].b; }"""
    result = client.run(source, block=1, args=["out:1"], symbols={"t": np.zeros(2, "i4,f8")})
    assert re.search(r"has 12 bytes, and a Tagged<int ?\*> has 8", result.error)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_numbers_are_pairs(client, dtype):
    source = "__global__ void k(float2* z) { z[1].y = z[0].x; }"
    result = client.run(source, block=1, args=[np.array([1 + 2j, 3 + 4j], dtype)])
    np.testing.assert_array_equal(result[0], np.complex64([1 + 2j, 3 + 1j]), strict=True)


@pytest.mark.parametrize(
    ("c_type", "value"),
    [("float2", 1 + 2j), ("float2", np.complex64(1 + 2j)), ("P", np.array([(1, 2)], "f4,f4")[0])],
)
def test_a_lone_complex_number_or_record_goes_by_value(client, c_type, value):
    source = "struct P { float x, y; }; __global__ void k(%s z, float* out) { *out = z.y; }"
    source %= c_type
    assert client.run(source, block=1, args=[value, "out:1"])[1].tolist() == [2]


def test_bfloat16_goes_as_it_is_and_comes_back_as_float32(client):
    bfloat16 = pytest.importorskip("ml_dtypes", reason="ml_dtypes is not installed").bfloat16
    result = client.run(HALVES, block=1, args=[np.array([1.5, 2, -3], bfloat16)])
    np.testing.assert_array_equal(result[0], np.float32([1.5, 1.5, -3]), strict=True)
    assert not any("convert" in note for note in result.notes)


def test_tensors_of_pytorch(client):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    np.testing.assert_array_equal(
        leave(client, torch.tensor(GRID, requires_grad=True).T)["x"], GRID.T
    )
    halves = torch.tensor([1.5, 9, 2, 9, -3], dtype=torch.bfloat16)[::2]
    assert client.run(HALVES, block=1, args=[halves])[0].tolist() == [1.5, 1.5, -3]
    with pytest.raises(gpujob.RequestError, match="`x`: NumPy cannot view this Tensor"):
        leave(client, torch.ones(2, device="meta"))


def test_files_are_read_as_by_the_command(client, tmp_path):
    np.save("x.npy", GRID.astype(">f8").T)
    GRID.tofile("x.bin")
    np.testing.assert_array_equal(leave(client, "x.npy")["x"], GRID.T)
    np.testing.assert_array_equal(leave(client, tmp_path / "x.bin")["x"], GRID.ravel())
    (tmp_path / "x.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-8])
    with pytest.raises(gpujob.RequestError, match=r"`x`: NumPy cannot view x\.npy"):
        leave(client, "x.npy")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (np.array(["a"]), "an array of <U1 has no form on a GPU"),
        ({1, 2}, "a set has no form on a GPU"),
        ([[1], [2, 3]], "NumPy cannot view this list"),
        (np.ma.array([1, 2], mask=[0, 1]), "masked elements"),
        ("absent.bin", "cannot read absent.bin"),
    ],
    ids=["text", "set", "ragged", "masked", "file"],
)
def test_what_has_no_form_is_refused_with_its_name(client, given, words):
    with pytest.raises(gpujob.RequestError, match=f"`x`: .*{re.escape(words)}"):
        leave(client, given)
