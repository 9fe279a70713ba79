"""The batch commands: that each option and operand reaches the library, and each result its dataset."""

import os

import h5py
import numpy as np
import pytest
from launcher import load, random, refusal, regular, result, run, save
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import lu_factor

OPS = {"N": lambda a: a, "T": lambda a: a.swapaxes(-1, -2), "C": lambda a: a.conj().swapaxes(-1, -2)}
STORE = {"row": OPS["N"], "column": OPS["T"]}
orders = pytest.mark.parametrize("order", STORE)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_inverse(dtype):
    a = regular(2, 3, 7, 7, dtype=dtype)
    save("in.h5", A=a)
    r = result("inverse in.h5")
    wide = a.astype(complex if a.dtype.kind == "c" else float)
    assert r["X"].dtype == dtype and r["info"].shape == (2, 3) and not r["info"].any()
    assert_allclose(r["X"], np.linalg.inv(wide), atol=10 * np.finfo(dtype).eps)
    assert_allclose((r["sign"], r["logabsdet"]), np.linalg.slogdet(wide))
    assert_allclose(1 / r["rcond"], abs(np.linalg.cond(wide, 1)), rtol=1e-5)


@orders
def test_transposed_inverse(order):
    a = regular(4, 5, 5, dtype=complex)
    save("in.h5", A=STORE[order](a))
    assert_allclose(STORE[order](result(f"inverse in.h5 --order {order} --transpose")["X"]), OPS["T"](np.linalg.inv(a)))


@pytest.mark.parametrize("ranks", [1, 3])
def test_flagged_matrices_are_listed_and_leave_the_others_alone(ranks):
    a = regular(4000, 8, 8)
    a[17], a[2500, 3, 3] = 0, np.inf
    a[3999, 0] *= 1e-30
    save("in.h5", A=a)
    r = result("inverse in.h5 --memory 1M", 3, ranks)
    assert dict(zip(np.flatnonzero(r["info"]), r["info"][r["info"] != 0], strict=True)) == {17: 1, 2500: -1, 3999: 9}
    assert (r["@flagged"], r["@ranks"], r["@rank_seconds"].shape) == (3, ranks, (ranks, 4))
    assert all(f"matrix {i}: info" in r["stdout"] for i in (17, 2500, 3999))
    good = r["info"] == 0
    assert_allclose(r["X"][good], np.linalg.inv(a[good]), atol=1e-11)


def test_check_options():
    save("in.h5", A=regular(3, 9, 9))
    r = result("inverse in.h5 --threshold 1e-40 --allow-flagged")
    assert (r["info"] == -4).all() and "(limit 1e-40)" in r["stdout"]
    r = result("inverse in.h5 --no-check --quiet")
    assert "residual" not in r and not r["stdout"]


@pytest.mark.parametrize("command", ["inverse", "getrf", "solve", "gemm", "eigh", "eigcheck"])
@pytest.mark.parametrize("shape", [(0, 4, 4), (3, 0, 0), (2, 0, 4, 4)])
def test_empty_batches_and_matrices(command, shape):
    save("in.h5", A=np.ones(shape), B=np.ones(shape), Z=np.ones(shape), W=np.ones(shape[:-1]))
    r = result(f"{command} in.h5")
    assert r["info"].shape == shape[:-2] and not r["info"].any()


@orders
@pytest.mark.parametrize("op", OPS)
def test_getrf_feeds_getrs(order, op):
    a, b = random(6, 9, 9, dtype=complex), random(6, 9, 4)
    save("in.h5", A=STORE[order](a), B=b)
    run(f"getrf in.h5 -o lu.h5 --order {order}")
    assert_allclose(STORE[order](result(f"getrs lu.h5 --b in.h5 --trans {op}")["X"]), np.linalg.solve(OPS[op](a), b))


def test_getrs_takes_scipys_factors_and_refuses_impossible_pivots():
    a, b = random(9, 9), random(5, 9, 3)
    lu, pivots = lu_factor(a)
    save("in.h5", LU=lu, pivots=pivots, B=b, halves=pivots + 0.5, matlab=pivots[None] + 1.0)
    assert_allclose(result("getrs in.h5 --pivot-base 0")["X"], np.linalg.solve(a, b))
    assert_allclose(result("getrs in.h5 --pivots in.h5:/matlab")["X"], np.linalg.solve(a, b))
    assert "--pivot-base 0" in refusal("getrs in.h5", ranks=2)
    assert "whole number" in refusal("getrs in.h5 --pivots in.h5:/halves --pivot-base 0")


@pytest.mark.parametrize(
    ("a_shape", "b_shape", "options", "vectors"),
    [
        ((4, 5, 5), (4, 5), "", True),
        ((4, 5, 5), (5,), "", True),
        ((5, 5), (5,), "", True),
        ((5, 5), (7, 5), "--rhs vectors", True),
        ((5, 5, 5), (5, 5), "--rhs vectors", True),
        ((5, 5, 5), (5, 5), "--rhs matrix", False),
        ((1, 5, 5), (3, 2, 5, 4), "", False),
        ((5, 5), (9000, 5, 3), "--memory 1M", False),
    ],
)
def test_right_hand_sides(a_shape, b_shape, options, vectors):
    a, b = regular(*a_shape), random(*b_shape)
    save("in.h5", A=a, B=b)
    expected = (np.linalg.inv(a) @ b[..., None])[..., 0] if vectors else np.linalg.inv(a) @ b
    x = result(f"solve in.h5 {options}")["X"]
    assert x.shape == expected.shape
    assert_allclose(x, expected, atol=1e-13)


@pytest.mark.parametrize(
    ("b_shape", "options", "cause"),
    [((5, 5), "", "--rhs"), ((5, 5), "--order column", "--rhs"), ((5, 4, 2), "", "4 rows"), ((3, 5, 2), "", "batch")],
)
def test_unfitting_right_hand_sides(b_shape, options, cause):
    save("in.h5", A=regular(5, 5, 5), B=random(*b_shape))
    assert cause in refusal(f"solve in.h5 {options}")


@orders
@pytest.mark.parametrize("c_batch", [(), (3000,)])
def test_gemm_with_each_operand_in_its_own_order(order, c_batch):
    a, b, c = random(3000, 4, 3, dtype="float32"), random(5, 4, dtype=complex), random(*c_batch, 3, 5)
    save("in.h5", A=STORE[order](a), B=STORE[order](b), C=OPS["T"](c))
    with h5py.File("in.h5", "r+") as file:
        file["C"].attrs["order"] = "column"
    r = result(f"gemm in.h5 --order {order} --trans-a T --trans-b C --alpha 2-i --beta -0.5 --memory 1M")
    assert_allclose(STORE[order](r["C"]), (2 - 1j) * OPS["T"](a).astype(float) @ OPS["C"](b) - 0.5 * c)


@pytest.mark.parametrize(("text", "alpha"), [("-3", -3), ("1e-1+2e+1i", 0.1 + 20j), ("-2.5j", -2.5j), ("i", 1j)])
def test_a_complex_factor_makes_the_product_complex(text, alpha):
    save("in.h5", A=np.eye(3, dtype="float32"), B=np.eye(3, dtype="float32"))
    c = result(f"gemm in.h5 --alpha={text}")["C"]
    assert c.dtype == ("complex64" if isinstance(alpha, complex) else "float32")
    assert_allclose(c, alpha * np.eye(3), rtol=1e-6)


@pytest.mark.parametrize(
    "option",
    [
        *[f"--alpha {text}" for text in ("nan", "1+2", "1i2", "1e300", "''", "+")],
        *["--memory lots", "--memory 0", "--checkpoint -1", "--threshold nan", "--compare-tol 1", "--trans-a H"],
    ],
)
def test_bad_options_are_named(option):
    save("in.h5", A=np.eye(3, dtype="float32"), B=np.eye(3, dtype="float32"))
    assert option.split()[0] in refusal(f"gemm in.h5 {option}")


@orders
def test_eigh_feeds_eigcheck(order):
    lower = np.tril(random(5, 6, 6, dtype=complex), -1) + np.eye(6)
    save("in.h5", A=STORE[order](lower))
    run(f"eigh in.h5 -o pairs.h5 --order {order} --uplo lower")
    pairs = load("pairs.h5")
    assert_allclose(pairs["W"], np.linalg.eigvalsh(lower, "L"))
    assert "Z" not in result(f"eigh in.h5 --order {order} --uplo lower --values-only")
    assert (result(f"eigh in.h5 --order {order}", 3)["info"] == -2).all()
    pairs["W"][3, 1] += 1e-6
    save("w.h5", values=pairs["W"])
    r = result(f"eigcheck in.h5 --order {order} --uplo lower --w w.h5 --z pairs.h5", 3)
    assert_array_equal(r["info"], [0, 0, 0, -4, 0])
    assert "matrix 3: info -4" in r["stdout"] and "orthogonality" in r["stdout"]


@pytest.mark.parametrize(("command", "name"), [("inverse", "X"), ("getrf", "LU"), ("solve", "X"), ("eigh", "W")])
def test_compare(command, name):
    a = regular(4, 6, 6, dtype="float32")
    save("in.h5", A=a + OPS["T"](a), B=random(4, 6, dtype="float32"))
    theirs = result(f"{command} in.h5")[name].astype(float)
    theirs[2] *= 1.01
    save("theirs.h5", **{name: theirs, "short": theirs[..., :-1], "complex": theirs + 1j})
    r = result(f"{command} in.h5 --compare theirs.h5", 3)
    assert_array_equal(r["info"], [0, 0, -4, 0])
    assert_allclose(r["deviation"], [0, 0, 0.01, 0], atol=1e-6)
    assert not result(f"{command} in.h5 --compare theirs.h5 --compare-tol 0.1")["info"].any()
    assert "short" in refusal(f"{command} in.h5 --compare theirs.h5:/short")
    assert "is complex" in refusal(f"{command} in.h5 --compare theirs.h5:/complex")


@pytest.mark.parametrize("command", ["inverse", "getrf", "getrs", "solve", "gemm", "eigh", "eigcheck"])
def test_help_has_examples(command):
    assert f"shoal {command} " in run(f"{command} --help").stdout.split("Examples:")[1]


@pytest.mark.skipif(os.cpu_count() < 2, reason="one core is all there is")
def test_a_starved_rank_says_so():
    save("in.h5", A=np.eye(3))
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    assert "bound to only 1 of" in run("inverse in.h5 -o out.h5", prefix=one_core).stdout
