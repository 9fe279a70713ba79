import json
import os
import random
import shlex
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import long_job
import numpy as np
import pytest
from launcher import DEVICE, PATIENCE, PROGRAM, load, regular, run, running, save

A = regular(3, 4, 4)


@pytest.fixture(autouse=True)
def small_input(in_empty_folder):
    save("in.h5", A=A)


def inverse(output, source="in.h5"):
    return f"inverse {source} -o {shlex.quote(output)} --device {DEVICE}"


def submit(line, **options):
    return int(run(f"submit spool -- {line}", **options).stdout)


def states():
    return [(job["state"], job["exit_code"]) for job in json.loads(run("status spool --json").stdout)["jobs"]]


def check(output):
    np.testing.assert_allclose(load(output)["X"], np.linalg.inv(A), atol=1e-14)


def test_a_bad_job_fails_alone():
    save("zero.h5", A=0 * A)
    Path("gone").mkdir()
    run(f"submit ../spool -- {inverse('x.h5')}", cwd="gone")
    Path("gone").rmdir()
    Path("spool/queued/2").write_text("damaged")
    with running(f"serve {Path('spool').absolute()}", ranks=2, cwd="/") as service:
        jobs = [
            (inverse("1.h5", "absent.h5"), 2, "absent.h5"),
            (inverse("1.h5") + " --wrong", 2, "--wrong"),
            ("stop spool", 2, "command line"),
            (inverse("1.h5", "zero.h5"), 3, "wrote"),
            (inverse("2.h5"), 0, "wrote"),
        ]
        for number, (line, code, said) in enumerate(jobs, 3):
            words = [f"{PROGRAM}-submit", "spool", "--wait", "--", *shlex.split(line)]  # which checks nothing itself
            done = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE)
            assert (done.returncode, done.stdout) == (code, f"{number}\n") and said in done.stderr
        run("stop spool")
        service.finish(0)
    check("2.h5")
    assert states() == [("done", code) for code in (2, 2, 2, 2, 2, 3, 0)]


def test_words_arrive_unchanged():
    names = ["$(touch planted); *.h5", "[a,b]", "two\nlines é", "\udce9.h5"]
    for name in names:
        submit(inverse(name))
    run("serve spool --idle-exit 0")
    assert {path.name for path in Path().iterdir()} == {"in.h5", "spool", *names}
    assert states() == [("done", 0)] * 4


def test_submit_checks_the_line_and_queues_it_once():
    run("submit spool -- inverse in.h5", 2)
    run("submit spool --wait -- inverse in.h5", 2)
    run("submit spool doctor", 2)
    assert submit("doctor", ranks=2) == 1
    assert states() == [("queued", None)]


def test_concurrent_submissions_get_their_own_numbers():
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(submit, ["doctor"] * 24)) == list(range(1, 25))


def test_spool_is_private():
    Path("spool").mkdir()
    Path("spool").chmod(0o777)
    submit("doctor")
    assert Path("spool").stat().st_mode & 0o777 == 0o700
    for folder in Path("spool"), Path("spool/queued"):
        folder.chmod(0o770)
        assert "other users" in run("serve spool", 2).stderr
        folder.chmod(0o700)
    assert "not a spool" in run("status .", 2).stderr
    run("status absent", 2)
    assert {path.name for path in Path().iterdir()} == {"in.h5", "spool"}


def test_one_service_at_a_time_and_an_old_stop_is_forgotten():
    submit(inverse("1.h5"))
    assert "No service" in run("stop spool").stdout
    with running("serve spool") as service:
        assert service.wait_until(Path("1.h5").exists)
        run("serve spool", 2)
        assert json.loads(run("status spool --json").stdout)["served"]
        run("stop spool")
        service.finish(0)


def test_cancel():
    long_job.prepare()
    lengthy, dropped = submit(long_job.LINE), submit(inverse("dropped.h5"))
    run(f"cancel spool {dropped}")
    with running("serve spool", ranks=2) as service:
        assert service.wait_until(long_job.has_saved_work)
        service.signal_ranks(signal.SIGSTOP)
        run(f"cancel spool {lengthy}")
        time.sleep(0.1)
        service.signal_ranks(signal.SIGCONT)
        run(f"submit spool --wait -- {inverse('next.h5')}")
        assert states() == [("cancelled", None), ("cancelled", None), ("done", 0)]
    assert not long_job.OUTPUT.exists() and not Path("dropped.h5").exists()
    run("cancel spool 3", 2)
    run("cancel spool 4", 2)


@pytest.mark.parametrize(("number", "state"), [(signal.SIGKILL, "interrupted"), (signal.SIGUSR1, "queued")])
def test_the_job_in_hand_is_resumed(number, state):
    long_job.prepare()
    with running(f"submit spool --wait -- {long_job.LINE}") as waiter:
        with running("serve spool") as service:
            assert service.wait_until(long_job.has_saved_work)
            service.signal_ranks(number)
            service.finish(75, -signal.SIGKILL)
        assert states() == [(state, None)]
        run("serve spool --idle-exit 0", ranks=2)
        waiter.finish(0)
    long_job.check_resumed()


def test_kills_at_random_moments_lose_no_job():
    count = int(os.environ.get("SHOAL_KILLS", 12)) * 2
    for i in range(count):
        submit(inverse(f"{i}.h5"))
    moments = random.Random(1)
    for i in range(0, count, 2):
        with running("serve spool") as service:
            service.wait_until(Path(f"{i}.h5").exists)
            time.sleep(moments.uniform(0, 0.004))
    run("serve spool --idle-exit 0")
    assert states() == [("done", 0)] * count
    for i in range(count):
        check(f"{i}.h5")
