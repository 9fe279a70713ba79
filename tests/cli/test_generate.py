from pathlib import Path

import numpy as np
import pytest
from launcher import load, run

KINDS = ["random", "dominant", "conditioned", "hermitian", "frank", "clustered", "sphere", "oscillatory"]


def generate(line, ranks=1):
    run(f"generate {line} -o made.h5 --overwrite", ranks=ranks)
    return load("made.h5")


def test_bits_do_not_depend_on_ranks_or_threads(monkeypatch):
    line = "random --m 301 --n 257 --batch 61 --nrhs 2 --seed 9"  # three tiles, which end within rows
    alone = generate(line)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    shared = generate(line, ranks=2)
    assert all(np.array_equal(alone[name], shared[name]) for name in "AB")
    values = np.concatenate([alone["A"].ravel(), alone["B"].ravel()])
    assert len(np.unique(values)) == len(values) and abs(values).max() <= 0.5
    assert abs(values.mean()) < 1e-3 and abs(values.var() - 1 / 12) < 1e-3


@pytest.mark.parametrize("kind", KINDS)
def test_narrow_types_are_the_rounded_doubles(kind):
    line = f"{kind} --n 9 --batch 2" + (" --condition 10" if kind == "conditioned" else "")
    Path("jobs.txt").write_text("".join(f"generate {line} --type {t} -o {t}.h5\n" for t in "sdczhj"))
    run("run jobs.txt")
    a = {t: load(f"{t}.h5")["A"] for t in "sdczhj"}
    assert np.array_equal(a["s"], a["d"].astype("f4")) and np.array_equal(a["h"], a["d"].astype("f2"))
    assert np.array_equal(a["c"], a["z"].astype("c8"))
    assert np.array_equal(a["j"].view("f2"), a["z"].view("f8").astype("f2"))


@pytest.mark.parametrize("letter", "dz")
@pytest.mark.parametrize(("n", "condition"), [(1, 1e3), (2, 1e3), (7, 1), (50, 1e10)])
def test_conditioned_has_geometric_singular_values(letter, n, condition):
    a = generate(f"conditioned --n {n} --batch 3 --condition {condition} --type {letter}")["A"]
    assert np.abs(np.linalg.svd(a)[1] - np.geomspace(1, 1 / condition, n)).max() < 1e-14


@pytest.mark.parametrize("letter", "dz")
def test_spectra(letter):
    n = 20
    a = {kind: generate(f"{kind} --n {n} --type {letter}")["A"] for kind in ("hermitian", "frank", "clustered")}
    assert all(np.array_equal(each, each.conj().T) for each in a.values())
    frank = 1 / (2 - 2 * np.cos((2 * np.arange(n, 0, -1) - 1) * np.pi / (2 * n + 1)))
    np.testing.assert_allclose(np.linalg.eigvalsh(a["frank"]), frank, rtol=1e-12)
    np.testing.assert_allclose(np.linalg.eigvalsh(a["clustered"]), [-1, *[1] * (n - 2), 2], atol=1e-9)


def test_dominant():
    a = abs(generate("dominant --n 5 --batch 100 --type z")["A"])
    assert (2 * np.diagonal(a, axis1=1, axis2=2) > a.sum(2)).all()


def test_wave_kernels():
    def kernel(rows, cols):
        distance = np.linalg.norm(rows[:, None] - cols, axis=2)
        return np.exp(2.5j * distance) / distance

    x, turn = np.linspace(1, -1, 30), np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(30))
    ring = np.sqrt(1 - x**2) * turn
    spiral = np.stack([x, ring.real, ring.imag], 1)
    a = generate("sphere --m 19 --n 11 --wavenumber 2.5 --type z")["A"]
    np.testing.assert_allclose(a, kernel(spiral[11:], spiral[:11]), rtol=1e-12)
    grid = np.stack(np.divmod(np.arange(1000), 128), 1)
    a = generate("oscillatory --m 130 --n 140 --wavenumber 2.5 --separation 3")["A"]
    np.testing.assert_allclose(a, kernel(grid[:130], grid[640:780]).real, atol=1e-13)


@pytest.mark.parametrize(
    ("line", "shape"), [("--n 0", (0, 0)), ("--n 3 --batch 0", (0, 3, 3)), ("--m 0 --n 1", (0, 1))]
)
def test_empty(line, shape):
    assert generate(f"sphere {line}")["A"].shape == shape


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("frank --n 3 --m 4", "square"),
        ("random --n 3 --wavenumber 2", "--wavenumber"),
        ("frank --n 70000 --type h", "overflow"),
        ("random --n 100000000", "too large"),
        ("random --n 4000000000 --batch 4000000000", "too large"),
        ("magic --n 3", "sphere"),
    ],
)
def test_refusals(line, cause):
    assert cause in run(f"generate {line} -o made.h5", 2).stderr
    assert not list(Path().iterdir())


def test_only_the_same_job_is_skipped():
    run("generate random --n 3 -o made.h5")
    run("generate random --n 3 -o made.h5", 2)
    assert "nothing to do" in run("generate random --n 3 -o made.h5 --skip-existing").stdout
    for change in "--seed 1", "--type s", "--batch 1", "--nrhs 1":
        run(f"generate random --n 3 -o made.h5 --skip-existing {change}", 2)
