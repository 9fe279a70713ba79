"""shoal lra: its files, its memory, its ranks and how it fails."""

import os
import signal
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from launcher import DEVICE, load, random, refusal, result, run, running, save
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal

# NCCL takes ranks with different host IDs for different hosts, so it lets them share a GPU and uses loopback.
AS_HOSTS = ["sh", "-c", 'NCCL_HOSTID=host$OMPI_COMM_WORLD_RANK exec "$@"', "sh"]
needs_gpu = pytest.mark.skipif(
    DEVICE != "gpu" and os.environ.get("SHOAL_REQUIRE_GPU") != "1", reason="NCCL needs a GPU: set SHOAL_DEVICE=gpu"
)


def decaying(rows, cols, dtype=float, terms=60):
    weights = 10 ** (-np.arange(terms) / 4)
    return (random(rows, terms, dtype=dtype, seed=1) * weights @ random(terms, cols, dtype=dtype)).astype(dtype)


def assert_within(tolerance, a, out, group="", select="columns"):
    x, indices = out[group + "X"].astype(complex if np.iscomplexobj(a) else float), out[group + "indices"]
    error = norm(a - (a[:, indices] @ x if select == "columns" else x @ a[indices])) / norm(a)
    assert error <= tolerance and out[group + "info"] == 0 and out[group + "rank"] == len(indices)
    assert_allclose(out[group + "error"], error, rtol=0.02, atol=1e-15)


@pytest.mark.parametrize("order", ["row", "column"])
@pytest.mark.parametrize("select", ["columns", "rows"])
def test_every_result_when_streamed_over_ranks(select, order):
    a = decaying(301, 211, complex)
    save("in.h5", A=a if order == "row" else a.T)
    out = result(f"lra in.h5 --tol 1e-9 --select {select} --order {order} --skeleton --svd --memory 500K", ranks=2)
    if order == "column":
        out |= {name: out[name].T for name in ("X", "skeleton", "U", "Vh")}
    assert_within(1e-9, a, out, select=select)
    assert_array_equal(out["skeleton"], a.take(out["indices"], axis=1 if select == "columns" else 0))
    assert norm(a - out["U"] * out["S"] @ out["Vh"]) <= 1e-9 * norm(a)
    assert all(word in out["stdout"] for word in (f"rank {out['rank']}", "streamed", "kernels", "through MPI"))


def test_a_group_for_each_matrix_of_each_dataset():
    batch = np.array([decaying(40, 30, np.float32, terms) for terms in (1, 2, 3, 4)])
    half = decaying(50, 20).astype(np.float16)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("k/H1", data=batch.reshape(2, 2, 40, 30), chunks=(1, 1, 7, 30), compression="gzip")
        file.update({"k/H2": half, "k/H3": np.zeros((0, 4, 4)), "k/H4": np.zeros((0, 4))})
    out = result("lra 'in.h5:/k/H*' --svd", ranks=2)
    for i, a in enumerate(batch):
        assert_within(1e-5, a, out, f"k/H1/{i}/")
        assert out[f"k/H1/{i}/rank"] == i + 1
    assert_within(1e-2, half.astype(float), out, "k/H2/")
    assert out["k/H2/X"].dtype == out["k/H2/S"].dtype == np.float32 and out["k/H4/X"].shape == (0, 4)


@pytest.mark.parametrize("select", ["columns", "rows"])
def test_a_very_wide_matrix(select):
    a = decaying(40, 150_000, terms=6)
    save("in.h5", A=a)
    out = result(f"lra in.h5 --select {select}")
    assert_within(1e-12, a, out, select=select)
    assert out["rank"] == 6


@pytest.mark.skipif(DEVICE == "gpu", reason="the buffers are then on the GPU")
def test_memory_does_not_grow_with_the_rows(monkeypatch):
    # Left alone, glibc and AddressSanitizer hold back a varying amount of freed memory.
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "131072")
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=0", prepend=":")
    measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    peaks = []
    for rows in 40_000, 400_000:
        save("in.h5", A=decaying(rows, 40, terms=5))
        line = "lra in.h5 -o out.h5 --overwrite --quiet --device cpu --memory 8M --skeleton"
        peaks.append(int(run(line, prefix=[sys.executable, "-c", measure]).stdout))
    assert peaks[1] - peaks[0] < 8 * 1024


def test_a_missed_tolerance_is_flagged():
    save("in.h5", A=decaying(60, 50))
    out = result("lra in.h5 --tol 1e-9 --max-rank 5", code=3)
    assert (out["rank"], out["info"], out["@flagged"]) == (5, -4, 1) and "missed" in out["stdout"]
    run(f"lra in.h5 -o out.h5 --device {DEVICE} --tol 1e-9 --max-rank 5 --skip-existing", 3)
    run(f"lra in.h5 -o out.h5 --device {DEVICE} --tol 1e-9 --max-rank 6 --skip-existing", 2)


def test_refusals_name_their_cause():
    batch = random(3, 20, 30, dtype=np.float32)
    batch[2, 17, 4] = np.inf
    save("in.h5", A=batch, wide=np.ones((2, 9000)))
    with h5py.File("in.h5", "a") as file:
        file.create_dataset("absurd", (10**9, 10**10), float, chunks=(10, 10))
    message = refusal("lra in.h5 --select rows", ranks=2)
    assert "matrix 2 of in.h5:/A" in message and "row 17, column 4" in message
    assert "single precision" in refusal("lra in.h5 --tol 1e-10")
    assert "--abs-tol" in refusal("lra in.h5 --tol 1e-3 --abs-tol 1")
    assert "MiB" in refusal("lra in.h5:/wide --method exact --memory 100M")
    assert "too large" in refusal("lra in.h5:/absurd")


@pytest.mark.parametrize("prefix", [[], pytest.param(AS_HOSTS, marks=needs_gpu)], ids=["mpi", "nccl"])
def test_one_ranks_failure_ends_all(prefix):
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("A", data=decaying(900, 20), chunks=(100, 20), compression="gzip")
        dataset.id.write_direct_chunk((700, 0), b"damage")
    message = run(f"lra in.h5 -o out.h5 --device {DEVICE}", 1, ranks=3, prefix=prefix).stderr
    assert message.count("shoal: ") == 1 and "rank 2" in message and "in.h5:/A" in message
    assert not list(Path().glob("out.h5*"))


@pytest.mark.parametrize("prefix", [[], pytest.param(AS_HOSTS, marks=needs_gpu)], ids=["mpi", "nccl"])
@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGKILL], ids=["stopped", "killed"])
def test_a_signal_to_one_rank_ends_the_job(number, prefix):
    save("in.h5", A=random(20_000, 6, 5))
    with running(f"lra in.h5 -o out.h5 --device {DEVICE}", 2, prefix=prefix) as job:
        assert job.wait_until(Path("out.h5.partial").exists)
        os.kill(job.rank_ids()[1], number)
        code = job.finish().returncode
    assert code == 75 if number == signal.SIGUSR1 else code not in (0, 3)
    assert not Path("out.h5").exists()


@needs_gpu
@pytest.mark.parametrize("ranks", [2, 4])
def test_nccl(ranks):
    """Three jobs in one launch, which keeps its communicator."""
    tall, wide = decaying(9001, 100), decaying(70, 900, complex)
    save("in.h5", A=tall, wide=wide)
    jobs = {"fast": "in.h5 --method fast", "exact": "in.h5 --method exact", "wide": "in.h5:/wide --svd"}
    Path("jobs").write_text("".join(f"lra {job} -o {name}.h5 --device gpu\n" for name, job in jobs.items()))
    assert run("run jobs", ranks=ranks, prefix=AS_HOSTS).stdout.count("through NCCL") == 3
    for name, a in ("fast", tall), ("exact", tall), ("wide", wide):
        assert_within(1e-12, a, load(f"{name}.h5"))
    run("lra in.h5 --method exact -o alone.h5 --device gpu")
    assert load("exact.h5")["X"].tobytes() == load("alone.h5")["X"].tobytes()
