"""The life of the output: refusals, checkpoints, signals, kills and full disks."""

import os
import pty
import resource
import signal
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from launcher import DEVICE, load, regular, run, running, save
from numpy.testing import assert_allclose

OUTPUT, PARTIAL = Path("out.h5"), Path("out.h5.partial")
JOB = f"inverse in.h5 -o out.h5 --device {DEVICE}"
SLOWLY = f"{JOB} --memory 1M --checkpoint 0"
KILL_ROUNDS = int(os.environ.get("SHOAL_KILL_ROUNDS", "3"))


@pytest.fixture
def batch():
    a = regular(6000, 24, 24)
    a[3] = 0
    save("in.h5", A=a)
    return a


def saved():
    try:
        with h5py.File(PARTIAL, locking=False) as file:
            return file.attrs["checkpoint"][0]
    except OSError:
        return 0


def freeze(job):
    """Leaves the job stopped with some of its work saved. It runs in short steps, so that it cannot finish unseen."""

    def step():
        job.signal_ranks(signal.SIGCONT)
        time.sleep(0.002)
        job.signal_ranks(signal.SIGSTOP)
        return saved() > 3

    assert job.wait_until(step)


def leave_partial():
    with running(SLOWLY) as job:
        freeze(job)


def assert_complete(a):
    r = load("out.h5")
    assert r["@flagged"] == 1 and np.flatnonzero(r["info"]).tolist() == [3]
    assert_allclose(np.delete(r["X"] @ a - np.eye(a.shape[-1]), 3, 0), 0, atol=1e-12)
    assert_allclose(r["logabsdet"], np.linalg.slogdet(a)[1])
    return r


def test_an_existing_output_needs_permission():
    save("in.h5", A=regular(3, 4, 4))
    run(JOB)
    before = OUTPUT.read_bytes()
    assert "--overwrite" in run(JOB, 2).stderr
    assert "nothing to do" in run(f"{JOB} --skip-existing --memory 9M").stdout
    assert "--no-check" in run(f"{JOB} --skip-existing --no-check", 2).stderr
    os.utime("in.h5", (0, 0))
    assert "in.h5" in run(f"{JOB} --skip-existing", 2).stderr
    assert OUTPUT.read_bytes() == before
    run(f"{JOB} --overwrite")
    assert OUTPUT.read_bytes() != before


@pytest.mark.parametrize("output", ["in.h5", "hard.h5", "soft.h5", "folder", "folder/", "absent/out.h5", "pipe", "''"])
def test_impossible_outputs(output):
    save("in.h5", A=np.eye(3))
    os.link("in.h5", "hard.h5")
    Path("soft.h5").symlink_to("in.h5")
    Path("folder").mkdir()
    os.mkfifo("pipe")
    before = Path("in.h5").read_bytes(), set(Path().rglob("*"))
    run(f"inverse in.h5 -o {output} --overwrite", 2)
    assert (Path("in.h5").read_bytes(), set(Path().rglob("*"))) == before


def test_an_output_that_is_a_link_is_written_where_it_points():
    save("in.h5", A=np.eye(3))
    Path("scratch").mkdir()
    OUTPUT.symlink_to("scratch/x.h5")
    run(JOB)
    assert OUTPUT.is_symlink() and "X" in load("scratch/x.h5")


@pytest.mark.parametrize(("number", "before", "after"), [(signal.SIGUSR1, 1, 3), (signal.SIGTERM, 2, 1)])
def test_a_signal_saves_the_work(batch, number, before, after):
    with running(SLOWLY, before) as job:
        freeze(job)
        job.signal_ranks(number)
        job.signal_ranks(signal.SIGCONT)
        assert job.finish(75).stderr.count("resume") == 1
    kept = saved()
    assert not OUTPUT.exists()
    assert "matrix 3: info 1" in run(f"{JOB} --overwrite", 3, after).stdout
    assert assert_complete(batch)["@resumed"] == kept > 0


def test_one_dead_rank_ends_the_job(batch):
    with running(SLOWLY, 2) as job:
        freeze(job)
        os.kill(job.rank_ids()[1], signal.SIGKILL)
        job.signal_ranks(signal.SIGCONT)
        assert job.finish().returncode not in (0, 3)
    run(JOB, 3)
    assert assert_complete(batch)["@resumed"] > 0


@pytest.mark.parametrize("seed", range(KILL_ROUNDS))
def test_kills_at_random_moments(batch, seed):
    """Each run is killed a random time after it has claimed the output, until one finishes."""
    generator = np.random.default_rng(seed)
    lock, kills = Path("out.h5.partial.lock"), 0
    while not OUTPUT.exists():
        line = f"{JOB} --memory {generator.integers(1, 9)}M --checkpoint {generator.choice([0, 0.02])}"
        with running(line, generator.integers(1, 4)) as job:
            job.wait_until(lambda: lock.exists() and any(f"process {i};" in text_of(lock) for i in job.rank_ids()))
            time.sleep(generator.uniform(0, 1) ** 2 * 0.1 * 2**kills)
            job.signal_ranks(signal.SIGKILL)
            assert not job.finish().stderr
        kills += 1
    assert_complete(batch)


def text_of(path):
    try:
        return path.read_text()
    except FileNotFoundError:
        return ""


@pytest.mark.usefixtures("batch")
def test_another_jobs_partial_file_is_refused():
    leave_partial()
    before = PARTIAL.read_bytes()
    assert "--transpose" in run(f"{JOB} --transpose", 2).stderr
    assert "input has changed" in run(f"{JOB} --order column", 2).stderr
    os.utime("in.h5", (0, 0))
    assert "input has changed" in run(JOB, 2).stderr
    assert PARTIAL.read_bytes() == before
    run(f"{JOB} --overwrite", 3)
    assert load("out.h5")["@resumed"] == 0


@pytest.mark.parametrize("damage", ["truncated", "header", "data"])
def test_a_damaged_partial_file_is_refused(batch, damage):
    leave_partial()
    with h5py.File(PARTIAL) as file:
        data = file["X"].id.get_offset()
    with PARTIAL.open("r+b") as file:
        if damage == "truncated":
            file.truncate(data + 99)
        else:
            file.seek(data + 99 if damage == "data" else 0)
            file.write(b"oops")
    assert "damaged" in run(JOB, 2, ranks=2).stderr
    run(f"{JOB} --overwrite", 3)
    assert assert_complete(batch)["@resumed"] == 0


def test_a_second_writer_is_refused(batch):
    with running(SLOWLY) as job:
        freeze(job)
        assert f"process {job.pid}" in run(f"{JOB} --overwrite", 2).stderr
        job.signal_ranks(signal.SIGCONT)
        job.finish(3)
    assert_complete(batch)


@pytest.mark.usefixtures("batch")
def test_an_input_that_changes_under_the_job_gives_no_result():
    with running(SLOWLY) as job:
        freeze(job)
        os.utime("in.h5", (0, 0))
        job.signal_ranks(signal.SIGCONT)
        assert "changed" in job.finish(1).stderr
    assert not OUTPUT.exists()


def test_a_write_that_fails_loses_nothing(batch):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (batch.nbytes // 2, resource.RLIM_INFINITY))

    assert "File too large" in run(JOB, 1, preexec_fn=limit_files).stderr
    assert set(Path().iterdir()) == {Path("in.h5")}
    leave_partial()
    kept = saved()
    assert "File too large" in run(JOB, 1, preexec_fn=limit_files).stderr
    run(JOB, 3)
    assert assert_complete(batch)["@resumed"] == kept


@pytest.mark.usefixtures("batch")
def test_a_terminal_gets_a_bar():
    reader, terminal = pty.openpty()
    with os.fdopen(reader, "rb", buffering=0) as screen, running(SLOWLY, stderr=terminal) as job:
        os.close(terminal)
        freeze(job)
        time.sleep(0.15)
        job.signal_ranks(signal.SIGCONT)
        assert b"inverse [" in screen.read(4096)
        job.finish(3)
