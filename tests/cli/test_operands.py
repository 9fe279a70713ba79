"""Input files as other programs write them. A dataset is read back as its product with the identity."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from launcher import random, refusal, regular, result, run, save
from numpy.testing import assert_allclose, assert_array_equal

WHOLE = np.arange(60.0).reshape(5, 3, 4)
COMPLEX = WHOLE + 1j * WHOLE[::-1]


def read_back(operand, columns=4, options="", code=0, ranks=1):
    save("eye.h5", B=np.eye(columns, dtype="float16"))
    return result(f"gemm {operand} --b eye.h5 {options}", code, ranks)


def save_marked(data, path="in.h5", **attributes):
    with h5py.File(path, "w") as file:
        file.create_dataset("A", data=data).attrs.update(attributes)


def records(part, real, imaginary, reverse=False):
    fields = [(real, part), (imaginary, part)]
    data = np.zeros(COMPLEX.shape, fields[::-1] if reverse else fields)
    data[real], data[imaginary] = COMPLEX.real, COMPLEX.imag
    return data


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        *[(WHOLE.astype(kind), WHOLE) for kind in ("u1", ">i2", "i8", ">f8", np.longdouble)],
        *[(WHOLE.astype(kind), WHOLE.astype("f4")) for kind in ("f2", ">f2", ">f4")],
        (WHOLE > 30, (WHOLE > 30) * 1.0),
        (COMPLEX.astype(">c8"), COMPLEX.astype("c8")),
        (COMPLEX.astype(np.clongdouble), COMPLEX),
        (records("f2", "real", "imag"), COMPLEX.astype("c8")),
        (records("i4", "RE", "Im"), COMPLEX),
        (records("f8", "r", "i", reverse=True), COMPLEX),
    ],
    ids=lambda array: str(array.dtype),
)
def test_types(stored, expected):
    save("in.h5", A=stored)
    c = read_back("in.h5")["C"]
    assert c.dtype == expected.dtype
    assert_array_equal(c, expected)


@pytest.mark.parametrize("part", ["f2", ">f4", "f8", "i2"])
def test_pairs_on_the_last_axis(part):
    pairs = np.stack([COMPLEX.real, COMPLEX.imag], -1).astype(part)
    save_marked(pairs, __complex__=1)
    assert_array_equal(read_back("in.h5")["C"], COMPLEX)
    save("in.h5", A=pairs)
    assert_array_equal(read_back("in.h5", options="--complex-pairs")["C"], COMPLEX)


def test_pairs_are_never_guessed():
    save("in.h5", both=regular(2, 2, 2), pairs=random(5, 5, 2), plain=np.eye(3))
    assert "--real" in refusal("inverse in.h5:/both")
    assert result("inverse in.h5:/both --real")["X"].shape == (2, 2, 2)
    assert "--complex-pairs" in refusal("inverse in.h5:/pairs")
    assert "length 2" in refusal("inverse in.h5:/plain --complex-pairs")


@pytest.mark.parametrize(
    "attributes", [{"order": "column"}, {"order": np.bytes_("Column  ")}, {"MATLAB_class": "double"}]
)
def test_column_order_by_attribute(attributes):
    save_marked(WHOLE, **attributes)
    r = read_back("in.h5", 3)
    assert "4x3, float64, column order" in r["stdout"]
    assert_array_equal(r["C"], WHOLE)


def test_jld2_is_in_column_order():
    with h5py.File("in.jld2", "w", userblock_size=512) as file:
        file["only"] = WHOLE
    with Path("in.jld2").open("r+b") as file:
        file.write(b"HDF5-based Julia Data Format, version 0.2.0")
    assert "column order (Julia)" in read_back("in.jld2", 3)["stdout"]


@pytest.mark.parametrize(
    ("data", "attributes", "cause"),
    [
        (WHOLE, {"order": "F"}, "row or column"),
        (WHOLE, {"__complex__": 1}, "pairs"),
        (WHOLE, {"MATLAB_class": "char"}, "MATLAB text"),
        (WHOLE, {"MATLAB_class": "cell"}, "MATLAB cell"),
        (WHOLE.astype("S4"), {}, "text"),
        (records("f8", "x", "y"), {}, "(x, y)"),
        (3.0, {}, "scalar"),
        (h5py.Empty("f8"), {}, "not a matrix"),
        (np.ones(4), {}, "(4,)"),
    ],
)
def test_what_is_not_a_matrix_is_named(data, attributes, cause):
    save_marked(data, **attributes)
    assert cause in refusal("inverse in.h5")


def test_matlab_empty():
    save_marked(np.array([0, 4], "uint64"), MATLAB_class="double", MATLAB_empty=1)
    assert read_back("in.h5")["C"].shape == (4, 0)


def test_netcdf_missing_and_packed_values():
    packed = WHOLE.astype("int16")
    packed[1, 2, 3], packed[4, 0, 0] = -32767, -1
    save_marked(packed, _FillValue=np.int16(-32767), missing_value=-1, scale_factor=0.5, add_offset=10.0)
    r = read_back("in.h5", code=3)
    assert_array_equal(r["info"], [0, -1, 0, 0, -1])
    assert_array_equal(r["C"][2:4], WHOLE[2:4] / 2 + 10)
    save_marked(WHOLE, scale_factor=0.5)  # not netCDF, so it may mean anything
    assert_array_equal(read_back("in.h5")["C"], WHOLE)


@pytest.mark.parametrize("chunks", [None, True, (1, 1, 6, 6), (3, 700, 2, 5), (1, 900, 6, 1)])
def test_chunked_storage_over_several_batch_axes(chunks):
    a = random(5, 1001, 6, 6)
    with h5py.File("in.h5", "w", userblock_size=1024) as file:
        file.create_dataset("A", data=a, chunks=chunks, compression="gzip" if chunks else None)
    assert_array_equal(read_back("in.h5", 6, "--memory 1M", ranks=2)["C"], a)


def save_virtual():
    Path("data").mkdir()
    layout = h5py.VirtualLayout(WHOLE.shape, float)
    for i, matrix in enumerate(WHOLE):
        save(f"data/part{i}.h5", M=matrix)
        layout[i] = h5py.VirtualSource(f"part{i}.h5", "M", matrix.shape)
    with h5py.File("data/in.h5", "w") as file:
        file.create_virtual_dataset("A", layout)
        file["link"] = h5py.ExternalLink("part2.h5", "/M")


def test_a_missing_source_is_refused_rather_than_read_as_zeros():
    save_virtual()
    assert_array_equal(read_back("data/in.h5")["C"], WHOLE)
    assert_array_equal(read_back("data/in.h5:/link")["C"], WHOLE[2])
    assert "would replace the input" in run("gemm data/in.h5 --b eye.h5 -o data/part3.h5 --overwrite", 2).stderr
    Path("data/part2.h5").unlink()
    assert "part2.h5" in refusal("gemm data/in.h5 --b eye.h5")
    assert "part2.h5" in refusal("gemm data/in.h5:/link --b eye.h5")


def test_a_short_external_file_is_refused():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("A", data=WHOLE, external=[("raw.bin", 16, h5py.h5f.UNLIMITED)])
    assert_array_equal(read_back("in.h5")["C"], WHOLE)
    os.truncate("raw.bin", WHOLE.nbytes)
    assert "raw.bin is truncated" in refusal("gemm in.h5 --b eye.h5")


def test_a_missing_filter_is_named():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("A", (4, 4), float, chunks=True, compression=40123, allow_unknown_filter=True)
    assert "filter 40123" in refusal("inverse in.h5")
    with h5py.File("in.h5", "r+") as file:
        file.move("A", "overlap")
        file["lattice"] = np.eye(3)
    assert "filter 40123" in refusal("inverse in.h5"), "the one readable matrix may not be the one that is meant"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"1 2\n3 4\n", "not an HDF5"), (b"MATLAB 5.0 MAT-file", "-v7.3"), (b"\x93NUMPY\1\0", ".npy")],
)
def test_other_formats_are_named(content, cause):
    Path("in.dat").write_bytes(content)
    assert cause in refusal("inverse in.dat")


@pytest.mark.parametrize("user_block", [0, 512])
def test_a_truncated_file_is_named(user_block):
    with h5py.File("in.h5", "w", userblock_size=user_block) as file:
        file["A"] = regular(9, 9, 9)
    os.truncate("in.h5", Path("in.h5").stat().st_size - 8)
    assert "truncated" in refusal("inverse in.h5", ranks=2)


@pytest.mark.parametrize("shape", [(10**13, 8, 8), (10**7, 10**7), (2**30, 2**30, 2**20, 2**20)])
def test_an_absurd_shape_is_refused(shape):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("A", shape, float, chunks=(1,) * len(shape))
    assert "too large" in refusal("inverse in.h5")


def test_a_matrix_far_beyond_the_memory_cap_is_refused():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("A", (4000, 4000), float)
    assert "--memory" in refusal("inverse in.h5 --memory 16M")


def test_a_bare_file_means_its_only_matrix():
    with h5py.File("in.h5", "w") as file:
        file.update({"run 1/énergie": 2 * np.eye(3), "weights": np.ones(3), "loop": h5py.SoftLink("/")})
    assert_array_equal(result("inverse in.h5")["X"], np.eye(3) / 2)
    assert "énergie" in refusal("inverse 'in.h5:/run 1'") and "FILE:/dataset" in refusal("inverse in.h5:weights")
    assert "no dataset /B" in refusal("solve in.h5")
    save("in.h5", first=np.eye(3), second=np.ones((2, 5, 5)))
    message = refusal("inverse in.h5")
    assert "/first  (3, 3)" in message and "/second  (2, 5, 5)" in message


@pytest.mark.parametrize("ranks", [1, 3])
def test_patterns_pair_up_by_the_matched_text(ranks):
    sizes = {i: (i % 4, 1 + i % 23) for i in range(150)}
    a = {i: regular(count, n, n, dtype=[float, complex][i % 2]) for i, (count, n) in sizes.items()}
    b = {i: random(count, n, 2) for i, (count, n) in sizes.items()}
    save("in.h5", **{f"k{i}/H": a[i] for i in a}, **{f"rhs/{i}": b[i] for i in b}, kind="text")
    r = result("solve in.h5:/k*/H --b in.h5:/rhs/* --memory 1M --real", ranks=ranks)
    for i in sizes:
        assert_allclose(r[f"k{i}/H/X"], np.linalg.solve(a[i], b[i]), atol=1e-13)
    assert "pairs up with" in refusal("solve in.h5:/k*/H --b in.h5:/rhs/? --real")
    assert "matches" in refusal("inverse in.h5:/q*")


def test_a_damaged_chunk_ends_all_ranks_with_one_message():
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("A", data=regular(3000, 8, 8), chunks=(100, 8, 8), compression="gzip")
        dataset.id.write_direct_chunk((2000, 0, 0), b"damage")
    message = run("inverse in.h5 -o out.h5 --memory 1M", 1, ranks=3).stderr
    assert message.count("\n") == 1 and f"on {os.uname().nodename}" in message and "in.h5:/A" in message
    assert not Path("out.h5").exists()
