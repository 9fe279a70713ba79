import signal
from pathlib import Path

import long_job
import numpy as np
from launcher import DEVICE, load, regular, run, running, save


def job_file(*lines):
    Path("jobs.txt").write_text("\n".join(lines))


def inverse(source, output):
    return f"inverse {source} -o {output} --device {DEVICE}"


def test_goes_past_flags_stops_at_a_failure_and_skips_on_a_rerun():
    a = regular(3, 4, 4)
    save("zero.h5", A=0 * a)
    job_file(
        "generate frank --n 3 -o f.h5 --overwrite",
        inverse("zero.h5", "1.h5"),
        "",
        inverse("late.h5", "2.h5"),
        inverse("f.h5", "3.h5"),
    )
    assert "jobs.txt, line 4: " in run("run jobs.txt", 2, ranks=2).stderr
    finished = {path: path.stat().st_mtime_ns for path in Path().glob("*.h5")}
    assert {path.stem for path in finished} == {"zero", "f", "1"}
    save("late.h5", A=a)
    run("run jobs.txt", 3)
    assert finished == {path: path.stat().st_mtime_ns for path in finished} and Path("3.h5").exists()
    np.testing.assert_allclose(load("2.h5")["X"], np.linalg.inv(a), atol=1e-14)


def test_checks_every_line_first():
    for bad in "inverse in.h5", "run jobs.txt", "serve spool", "inverse --help", "inverse 'in.h5":
        job_file("generate frank --n 3 -o f.h5", bad)
        assert "jobs.txt, line 2: " in run("run jobs.txt", 2).stderr
        assert not Path("f.h5").exists()


def test_a_file_from_windows():
    Path("jobs.txt").write_bytes('\ufeff# é\r\n\r\ngenerate frank --n 3 -o "mes données.h5"\r\n'.encode())
    run("run jobs.txt")
    assert load("mes données.h5")["A"].shape == (3, 3)


def test_what_is_no_job_file():
    save("in.h5", A=np.eye(2))
    for name, cause in (
        ("absent", "No such file"),
        (".", "directory"),
        ("in.h5", "not UTF-8"),
        ("/dev/zero", "not UTF-8"),
    ):
        assert cause in run(f"run {name}", 2).stderr


def test_parts():
    job_file(*(f"generate frank --n 1 -o {i}.h5" for i in range(1, 8)))
    run("run jobs.txt --part 2 --parts 3")
    assert {path.stem for path in Path().glob("*.h5")} == {"2", "5"}
    for options in "--part 4 --parts 3", "--part 1", "--parts 3":
        run(f"run jobs.txt {options}", 2)


def test_resumes_within_a_line():
    long_job.prepare()
    job_file(long_job.LINE, "generate frank --n 3 -o f.h5")
    with running("run jobs.txt") as launch:
        assert launch.wait_until(long_job.has_saved_work)
        launch.signal_ranks(signal.SIGUSR1)
        launch.finish(75)
    assert not Path("f.h5").exists()
    run("run jobs.txt")
    long_job.check_resumed()
    assert Path("f.h5").exists()
